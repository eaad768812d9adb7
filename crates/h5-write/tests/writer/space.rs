//! Space is used again within an opening and across openings, and what is removed is gone.

use h5_write::{Format, ReadArray, Result, Unnamed, Writer, sel};

use crate::recorder::Recorder;
use crate::{FORMATS, counting, open, values, written};

/// The file after `count` openings, each of which makes one `change`.
fn after_openings(mut image: Vec<u8>, count: u32, change: impl Fn(&mut Writer, u32) -> Result<()>) -> Result<Vec<u8>> {
    for round in 0..count {
        let mut out = Writer::options().edit_bytes(image)?;
        change(&mut out, round)?;
        image = out.into_bytes()?;
    }
    Ok(image)
}

fn empty(format: Format) -> Result<Vec<u8>> {
    written(Writer::options().format(format), |_| Ok(()))
}

fn noise(count: u32) -> Vec<u64> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..count).map(|_| rng.u64(..)).collect()
}

#[test]
fn a_dataset_that_is_replaced_at_each_opening_takes_its_room_once() -> Result<()> {
    for format in FORMATS {
        let image = after_openings(empty(format)?, 100, |out, round| {
            _ = out.remove("d");
            out.dataset("d").write(vec![round + 1; 20_000]).map(drop)
        })?;
        assert!(image.len() < 90_000, "{}", image.len());
        assert_eq!(values::<u32>(&open(image)?, "d")?, vec![100; 20_000]);
    }
    Ok(())
}

#[test]
fn a_deflated_log_that_is_reopened_stays_near_its_size() -> Result<()> {
    for format in FORMATS {
        let start = written(Writer::options().format(format), |out| {
            out.dataset("d").shape([0]).unlimited(0).chunks([3000]).deflate(1).create::<u64>().map(drop)
        })?;
        let all = noise(5000);
        let image = after_openings(start, 100, |out, round| out.append("d", &all[50 * round as usize..][..50]))?;
        assert!(image.len() < 8 * 5000 * 5 / 4, "{}", image.len());
        assert_eq!(values::<u64>(&open(image)?, "d")?, all);
    }
    Ok(())
}

#[test]
fn text_that_is_set_at_each_opening_shares_its_heap() -> Result<()> {
    let start = written(Writer::options(), |out| out.dataset("d").shape([20_000]).create::<String>().map(drop))?;
    let image = after_openings(start, 100, |out, round| {
        out.write_slice("d", sel![round], "line")?;
        out.set_attr("d", "status", format!("step {round}"))
    })?;
    assert!(image.len() < 16 * 20_000 + 20_000, "{}", image.len());
    let dataset = open(image)?.dataset("d")?;
    assert_eq!(dataset.read_slice::<String>(sel![99..101])?[..], ["line", ""]);
    assert_eq!(dataset.attr("status")?.read_scalar::<String>()?, "step 99");
    Ok(())
}

#[test]
fn chunks_that_were_viewed_while_incomplete_leave_no_holes() -> Result<()> {
    let image = written(Writer::options().chunk_cache(1 << 20), |out| {
        (0..6).try_for_each(|number| {
            let stack =
                out.dataset(number.to_string()).shape([0]).unlimited(0).chunks([100_000]).deflate(1).create::<u64>()?;
            out.append(&stack, noise(9000))?;
            out.view(&stack).map(drop)
        })
    })?;
    assert!(image.len() < 6 * 8 * 9000 * 3 / 2, "{}", image.len());
    assert_eq!(values::<u64>(&open(image)?, "3")?, noise(9000));
    Ok(())
}

fn with_hole() -> Result<Vec<u8>> {
    let start = written(Writer::options(), |out| {
        out.dataset("gone").write(counting(10_000))?;
        out.dataset("last").write(counting(10_000)).map(drop)
    })?;
    after_openings(start, 1, |out, _| out.remove("gone"))
}

#[test]
fn a_hole_is_used_by_a_later_opening_unless_it_was_filled() -> Result<()> {
    let mut image = with_hole()?;
    let add = |image| after_openings(image, 1, |out, _| out.dataset("new").write(counting(9000)).map(drop));
    assert!(add(image.clone())?.len() < image.len() + 1000);
    image[20_000] = 1;
    let added = add(image.clone())?;
    assert!(added.len() >= image.len() + 36_000 && added[20_000] == 1);
    Ok(())
}

#[test]
fn elements_stay_where_a_view_has_located_them() -> Result<()> {
    let start = written(Writer::options(), |out| out.dataset("old").write(counting(10_000)).map(drop))?;
    let mut out = Writer::options().edit_bytes(start)?;
    out.remove("old")?;
    let new = out.dataset("new").write(counting(10_000))?;
    let located = out.view(&new)?.into_dataset()?.byte_range()?;
    assert_eq!(open(out.into_bytes()?)?.dataset("new")?.byte_range()?, located);
    Ok(())
}

#[test]
fn what_is_removed_or_replaced_is_gone() -> Result<()> {
    const SECRET: &[u8; 6] = b"SECRET";
    let add = |out: &mut Writer| {
        out.dataset("plain").write(SECRET.repeat(99))?;
        out.dataset("tiles").chunks([60]).write(SECRET.repeat(99))?;
        out.dataset("words").write(["SECRET", "other"])?;
        out.set_attr("/", "who", "SECRET")?;
        for number in 0..30 {
            out.set_attr("words", number.to_string(), if number == 7 { *SECRET } else { [0; 6] })?;
            out.soft_link(format!("links/{number}"), "/")?;
        }
        out.soft_link("links/SECRET", "/SECRET")
    };
    let take = |out: &mut Writer| {
        out.write_slice("plain", sel![..], vec![1u8; 6 * 99])?;
        out.remove("tiles")?;
        out.write_slice("words", sel![0], "")?;
        out.set_attr("/", "who", "anon")?;
        out.remove_attr("words", "7")?;
        out.remove("links/SECRET")
    };
    let has_secret = |image: &[u8]| image.windows(6).any(|bytes| bytes == SECRET);
    for format in FORMATS {
        let options = Writer::options().format(format);
        let start = written(options.clone(), add)?;
        assert!(has_secret(&start) && !has_secret(&after_openings(start, 1, |out, _| take(out))?));
        assert!(!has_secret(&written(options.clone(), |out| add(out).and_then(|()| take(out)))?));
        assert!(!has_secret(&written(options, |out| add(out)
            .and_then(|()| out.audit())
            .and_then(|_| out.rollback()))?));
    }
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn a_sparse_dataset_in_reused_space_stays_sparse() -> Result<()> {
    use std::os::unix::fs::MetadataExt;

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("sparse.h5");
    let mut out = Writer::create(&path)?;
    out.dataset("dense").write(vec![1u8; 8 << 20])?;
    out.flush()?;
    out.remove("dense")?;
    out.flush()?;
    let sparse = out.dataset("sparse").shape([8 << 20]).create::<u8>()?;
    out.write_slice(&sparse, sel![5], 7u8)?;
    out.finish()?;
    let metadata = path.metadata()?;
    assert!(metadata.len() < 9 << 20 && metadata.blocks() * 512 < 1 << 20);
    assert_eq!(h5_read::File::open(&path)?.dataset("sparse")?.read_slice::<u8>(sel![4..7])?[..], [0, 7, 0]);
    Ok(())
}

#[test]
fn an_unnamed_object_stays_only_if_a_reference_leads_to_it() -> Result<()> {
    let image = written(Writer::options(), |out| {
        let group = out.group(Unnamed).create()?;
        let member = out.dataset((&group, "member")).write(7)?;
        let member = out.reference(&member)?;
        out.dataset(Unnamed).write(counting(10_000))?;
        out.flush()?;
        out.set_attr("/", "member", member)
    })?;
    assert!(image.iter().filter(|&&byte| byte != 0).count() < 1000);
    let file = open(image)?;
    let member = file.dereference(&file.attr("member")?.read_scalar()?)?;
    assert_eq!(member.into_dataset()?.read_scalar::<i32>()?, 7);
    Ok(())
}

#[test]
fn what_a_killed_writer_has_added_is_cut_off_and_other_bytes_stay() -> Result<()> {
    let start = written(Writer::options(), |out| out.dataset("d").write(counting(100_000)).map(drop))?;
    let storage = Recorder::holding(start.clone());
    let mut out = Writer::options().edit_on(storage.clone())?;
    out.write_slice("d", sel![..], vec![9u32; 100_000])?;
    let killed = storage.record().image.clone();
    assert!(killed.len() > start.len() + 400_000);
    assert_eq!(after_openings(killed, 1, |_, _| Ok(()))?, start);
    out.flush()?;
    assert_eq!(storage.record().image.len(), start.len());
    let with_trailer = [start, vec![7; 99]].concat();
    assert_eq!(after_openings(with_trailer.clone(), 1, |_, _| Ok(()))?, with_trailer);
    Ok(())
}
