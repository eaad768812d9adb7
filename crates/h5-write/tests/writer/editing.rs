//! Taking up a file that exists.

use std::path::Path;

use h5_read::Layout;
use h5_write::{Array, DType, ErrorKind, Format, ReadArray, Result, VirtualSource, Writer, sel};

use crate::recorder::Recorder;
use crate::{FORMATS, counting, open, values, written};

pub fn edited(bytes: Vec<u8>, edit: impl FnOnce(&mut Writer) -> Result<()>) -> Result<Vec<u8>> {
    let mut out = Writer::options().edit_bytes(bytes)?;
    edit(&mut out)?;
    out.audit()?;
    out.into_bytes()
}

fn log(format: Format) -> Result<Vec<u8>> {
    written(Writer::options().format(format), |out| {
        out.dataset("log").unlimited(0).chunks([4]).deflate(1).write(counting(10))?;
        out.set_attr("log", "units", "s")
    })
}

#[test]
fn a_log_is_resumed() -> Result<()> {
    for format in FORMATS {
        let file = open(edited(log(format)?, |out| {
            assert_eq!((out.shape("log")?, out.chunk_shape("log")?), (vec![10], Some(vec![4])));
            out.append("log", &counting(1000)[10..])
        })?)?;
        assert_eq!(values::<u32>(&file, "log")?, counting(1000));
        assert_eq!(file.dataset("log")?.attr("units")?.read_scalar::<String>()?, "s");
    }
    Ok(())
}

#[test]
fn a_file_that_is_not_changed_or_not_flushed_keeps_its_bytes() -> Result<()> {
    for format in FORMATS {
        let before = log(format)?;
        assert_eq!(edited(before.clone(), |out| out.view("log").map(drop))?, before);
        let storage = Recorder::holding(before.clone());
        let mut out = Writer::options().edit_on(storage.clone())?;
        out.append("log", counting(100))?;
        out.dataset("past the write buffer").write(vec![9u8; 1 << 18])?;
        out.set_attr("log", "units", "ms")?;
        out.view("log")?;
        drop(out);
        assert_eq!(storage.record().image, before);
    }
    Ok(())
}

#[test]
fn a_user_block_and_the_superblocks_version_stay() -> Result<()> {
    let before =
        written(Writer::options().format(Format::Classic).user_block(*b"MATLAB"), |out| out.set_attr("/", "a", 1))?;
    let after = edited(before.clone(), |out| out.dataset("x").write([1, 2]).map(drop))?;
    assert_eq!(after[..512 + 9], before[..512 + 9]);
    assert_eq!(values::<i32>(&open(after)?, "x")?, [1, 2]);
    assert_eq!(Writer::options().user_block([1]).edit_bytes(before).unwrap_err().kind(), ErrorKind::InvalidInput);
    Ok(())
}

#[test]
fn new_objects_track_the_order_if_the_root_does() -> Result<()> {
    let before = written(Writer::options().track_order(true), |_| Ok(()))?;
    let file = open(edited(before, |out| out.dataset("a/b").write(1).map(drop))?)?;
    assert!(file.group("a")?.tracks_attr_order() && file.dataset("a/b")?.tracks_attr_order());
    Ok(())
}

#[test]
fn a_classic_object_takes_what_only_newer_structures_hold() -> Result<()> {
    let file = open(edited(log(Format::Classic)?, |out| {
        out.set_attr("log", "large", counting(20_000))?;
        out.external_link("elsewhere", "other.h5", "/")
    })?)?;
    assert_eq!(file.dataset("log")?.attr("large")?.read::<u32>()?.into_vec(), counting(20_000));
    assert_eq!((file.entries()?.count(), values::<u32>(&file, "log")?), (2, counting(10)));
    Ok(())
}

#[test]
fn edit_or_create_starts_a_missing_file_and_resumes_it() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("log.h5");
    assert_eq!(Writer::edit(&path).unwrap_err().io_kind(), Some(std::io::ErrorKind::NotFound));
    for run in 0..3u32 {
        let mut out = Writer::options().edit_or_create(&path)?;
        if !out.contains("runs")? {
            out.dataset("runs").shape([0]).unlimited(0).create::<u32>()?;
        }
        out.append("runs", run)?;
        out.flush()?;
        assert!(Writer::edit(&path).unwrap_err().to_string().contains("locked"));
    }
    assert_eq!(values::<u32>(&h5_read::File::open(&path)?, "runs")?, counting(3));
    Ok(())
}

#[test]
fn a_virtual_dataset_joins_its_sources() -> Result<()> {
    let file = open(written(Writer::options(), |out| {
        out.dataset("100%").write([1, 2, 3, 4])?;
        let source = VirtualSource::new(".", "100%", [4]);
        let all = out.dataset("all").shape([3, 4]).fill_value(-1).map(sel![0], source.clone());
        all.map(sel![2, [0, 1, 3]], source.clone().slice(sel![1..])).create::<i32>()?;
        assert_eq!(out.write_slice("all", sel![0, 0], 1).unwrap_err().kind(), ErrorKind::Unsupported);
        let uneven = out.dataset("uneven").shape([3]).map(sel![..], source).create::<i32>();
        assert!(uneven.unwrap_err().to_string().contains("3 elements cannot come from 4"));
        Ok(())
    })?)?;
    assert_eq!(values::<i32>(&file, "all")?, [1, 2, 3, 4, -1, -1, -1, -1, 2, 3, -1, 4]);
    Ok(())
}

#[test]
fn external_storage_is_written_in_its_stretches() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("main.h5");
    let mut out = Writer::create(&path)?;
    out.dataset("x").external("a.raw", 2, 3).external("b.raw", 0, u64::MAX).write([1u8, 2, 3, 4, 5, 6])?;
    let outside = out.dataset("y").external("../outside.raw", 0, 1).write([1u8]).unwrap_err();
    assert_eq!(outside.io_kind(), Some(std::io::ErrorKind::PermissionDenied));
    out.finish()?;
    let mut out = Writer::edit(&path)?;
    out.write_slice("x", sel![..;2], [7u8, 8, 9])?;
    out.finish()?;
    let raw = |name: &str| std::fs::read(folder.path().join(name));
    assert_eq!((raw("a.raw")?, raw("b.raw")?), (vec![0, 0, 7, 2, 8], vec![4, 9, 6]));
    assert_eq!(values::<u8>(&h5_read::File::open(&path)?, "x")?, [7, 2, 8, 4, 9, 6]);
    Ok(())
}

#[test]
fn times_are_recorded_on_request() -> Result<()> {
    for format in FORMATS {
        let file = open(written(Writer::options().format(format).track_times(true), |out| {
            out.dataset("timed").write(1)?;
            out.reference("timed")?;
            out.dataset("untimed").track_times(false).write(1).map(drop)
        })?)?;
        assert!(file.times()?.changed().is_some() && file.dataset("timed")?.times()?.changed().is_some());
        assert_eq!(file.dataset("untimed")?.times()?.changed(), None);
    }
    Ok(())
}

/// Halves each chunked dataset along every axis, and gives it its shape back.
#[test]
fn the_datasets_of_other_writers_shrink_and_grow() -> Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/hdf5");
    let mut count = 0;
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        let bytes = std::fs::read(&path).unwrap_or_default();
        let (Ok(before), Ok(mut out)) = (open(bytes.clone()), Writer::options().edit_bytes(bytes)) else { continue };
        let is_sound = out.audit().is_ok();
        for entry in before.walk().flatten() {
            let Ok(dataset) = entry.open().and_then(|object| object.into_dataset()) else { continue };
            let is_small = dataset
                .shape()
                .iter()
                .try_fold(1u64, |count, &extent| count.checked_mul(extent))
                .is_some_and(|count| count < 20_000);
            let is_plain = is_small
                && dataset.layout().ok() == Some(Layout::Chunked)
                && dataset.filters().is_ok_and(|filters| filters.iter().all(|filter| filter.id() <= 3));
            let Some(old) = is_plain.then(|| dataset.cast().read::<f64>().ok()).flatten() else { continue };
            let shape = dataset.shape();
            let name = entry.path_bytes();
            let fill =
                dataset.fill_value()?.map_or(Ok(0.0), |fill| fill.astype(&DType::of::<f64>())?.read_scalar::<f64>())?;
            out.resize(name, Vec::from_iter(shape.iter().map(|extent| extent / 2)))?;
            out.flush()?;
            out.resize(name, shape)?;
            let new: Array<f64> = out.view(name)?.into_dataset()?.cast().read()?;
            for (index, (old, new)) in old.iter().zip(new.iter()).enumerate() {
                let position = |axis: usize| index as u64 / shape[axis + 1..].iter().product::<u64>() % shape[axis];
                let is_kept = (0..shape.len()).all(|axis| position(axis) < shape[axis] / 2);
                assert_eq!(
                    new.to_bits(),
                    if is_kept { old } else { &fill }.to_bits(),
                    "{} {}",
                    path.display(),
                    entry.path()
                );
            }
            count += 1;
        }
        assert_eq!(out.audit().is_ok(), is_sound, "{}", path.display());
    }
    assert!(count > 50, "{count}");
    Ok(())
}

#[test]
fn elements_start_at_the_alignment() -> Result<()> {
    let file = open(written(Writer::options().alignment(100, 4096), |out| {
        for name in ["a", "b"] {
            out.dataset(name).write(counting(25))?;
        }
        out.dataset("small").write(counting(24))?;
        out.dataset("chunked").chunks([30]).write(counting(90)).map(drop)
    })?)?;
    let offset = |name| Ok::<_, h5_write::Error>(file.dataset(name)?.byte_range()?.unwrap().start % 4096);
    assert_eq!((offset("a")?, offset("b")?, offset("small")? == 0), (0, 0, false));
    assert!(file.dataset("chunked")?.chunks()?.iter().map(|chunk| chunk.byte_range().start % 4096).eq([0; 3]));
    assert_eq!(values::<u32>(&file, "chunked")?, counting(90));
    Ok(())
}

#[test]
fn metadata_fills_its_block_before_it_goes_among_the_elements() -> Result<()> {
    let file = open(written(Writer::options().metadata_block(2000), |out| {
        (0..100).try_for_each(|number| out.dataset(&*format!("d{number}")).write(counting(number + 1)).map(drop))?;
        out.flush().and_then(|()| out.audit()).map(drop)
    })?)?;
    let mut headers_in_block = 0;
    for number in 0..100 {
        let dataset = file.dataset(format!("d{number}"))?;
        assert!(
            dataset.byte_range()?.unwrap().start >= 2000 && dataset.read::<u32>()?.into_vec() == counting(number + 1)
        );
        headers_in_block += u32::from(dataset.id().address() < 2000);
    }
    assert!((1..100).contains(&headers_in_block));
    Ok(())
}

#[test]
fn a_virtual_dataset_grows_with_its_sources() -> Result<()> {
    let file = open(written(Writer::options(), |out| {
        let [even, odd] = ["even", "odd"].map(|name| VirtualSource::new(".", name, [0]).growing(0, 0));
        let bounded = out.dataset("bounded").shape([0]).map(sel![..], odd.clone()).create::<i32>();
        assert!(bounded.unwrap_err().to_string().contains("not unlimited"));
        out.dataset("all").shape([0]).unlimited(0).map(sel![..;2], even).map(sel![1..;2], odd).create::<i32>()?;
        out.dataset("none").shape([2]).fill_value(7).virtual_layout().create::<i32>()?;
        out.dataset("even").write([0, 2, 4])?;
        out.dataset("odd").write([1, 3]).map(drop)
    })?)?;
    assert_eq!(values::<i32>(&file, "all")?, [0, 1, 2, 3, 4]);
    assert_eq!((file.dataset("none")?.layout()?, values::<i32>(&file, "none")?), (Layout::Virtual, vec![7, 7]));
    Ok(())
}
