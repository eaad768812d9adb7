//! What waits in memory: scattered writes, the end of a file on its way to the disk, and links that are only counted.

use h5_write::{File, Format, ObjectKind, ReadArray, Result, Writer, sel};

use crate::recorder::Recorder;
use crate::{FORMATS, counting, open, values};

const ROWS: u32 = 3000;
const COLUMNS: u32 = 50;

fn write_columns(out: &mut Writer, offset: u32) -> Result<()> {
    (0..COLUMNS).try_for_each(|column| {
        let cells: Vec<_> = (0..ROWS).map(|row| row * COLUMNS + column + offset).collect();
        out.write_slice("table", sel![.., column], cells)
    })
}

#[test]
fn columns_take_one_pass_over_their_table() -> Result<()> {
    let storage = Recorder::default();
    let mut out = Writer::options().create_on(storage.clone())?;
    out.dataset("table").shape([ROWS, COLUMNS]).create::<u32>()?;
    out.flush()?;
    write_columns(&mut out, 7)?;
    out.flush()?;
    write_columns(&mut out, 0)?;
    out.finish()?;
    let record = storage.record();
    assert!(record.bytes_written < 8 * (ROWS * COLUMNS * 4) as usize, "{} bytes", record.bytes_written);
    assert_eq!(values::<u32>(&open(record.image.clone())?, "table")?, counting(ROWS * COLUMNS));
    Ok(())
}

#[test]
fn the_latest_write_wins_whether_or_not_it_waits() -> Result<()> {
    const LENGTH: usize = 200_000;
    for budget in [64 << 10, 2 << 20, 48 << 20] {
        let mut out = Writer::options().staging_budget(budget).in_memory()?;
        let data = out.dataset("data").shape([LENGTH]).create::<u32>()?;
        let mut expected = vec![0; LENGTH];
        let mut flushed = expected.clone();
        out.flush()?;
        for round in 1..300usize {
            let start = round * 7919 % (LENGTH / 2);
            let step = [1, 1, 3, 70_001, 997][round % 5];
            let end = LENGTH.min(start + [1, 40, 3000, 90_000][round % 4] * step);
            let cells: Vec<_> = (start..end).step_by(step).map(|at| (at + round) as u32).collect();
            out.write_slice(&data, sel![start..end;step], &cells)?;
            (start..end).step_by(step).zip(cells).for_each(|(at, cell)| expected[at] = cell);
            if round % 61 == 0 {
                out.flush()?;
                flushed.clone_from(&expected);
            } else if round % 97 == 0 {
                out.rollback()?;
                expected.clone_from(&flushed);
            } else if round % 43 == 0 {
                assert!(out.view(&data)?.into_dataset()?.read::<u32>()?[..] == expected[..], "round {round}");
            }
        }
        assert!(values::<u32>(&open(out.into_bytes()?)?, "data")? == expected);
    }
    Ok(())
}

#[test]
fn columns_outlast_a_full_disk() -> Result<()> {
    let storage = Recorder::default();
    let mut out = Writer::options().create_on(storage.clone())?;
    out.dataset("table").shape([ROWS, COLUMNS]).create::<u32>()?;
    out.flush()?;
    storage.record().capacity = Some(100_000);
    write_columns(&mut out, 0)?;
    assert!(out.flush().is_err());
    storage.record().capacity = None;
    out.finish()?;
    assert_eq!(values::<u32>(&open(storage.record().image.clone())?, "table")?, counting(ROWS * COLUMNS));
    Ok(())
}

#[test]
fn rows_on_their_way_to_the_disk_are_seen_and_can_be_rolled_back() -> Result<()> {
    const WIDTH: u32 = 3001;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("rows.h5");
    let mut out = Writer::options().sync(false).create(&path)?;
    out.flush()?;
    let empty_len = path.metadata()?.len();
    let all = counting(500 * WIDTH);
    for is_kept in [false, true] {
        let data = out.dataset("rows").shape([500, WIDTH]).create::<u32>()?;
        for (index, row) in all.chunks(WIDTH as usize).enumerate() {
            out.write_slice(&data, sel![index], row)?;
            if index % 90 == 89 {
                let seen = out.view(&data)?.into_dataset()?.read_slice::<u32>(sel![..=index])?;
                assert!(seen[..] == all[..(index + 1) * WIDTH as usize]);
            }
        }
        if !is_kept {
            out.rollback()?;
            assert_eq!(path.metadata()?.len(), empty_len);
        }
    }
    out.finish()?;
    assert!(values::<u32>(&File::open(&path)?, "rows")? == all);
    Ok(())
}

#[test]
fn counts_and_kinds_follow_every_change() -> Result<()> {
    for format in FORMATS {
        let mut out = Writer::options().format(format).in_memory()?;
        for index in 0..30 {
            out.dataset(format!("runs/{index}")).write(index)?;
            out.set_attr("runs", format!("{index}"), index)?;
        }
        let mut out = Writer::options().edit_bytes(out.into_bytes()?)?;
        let counts = |out: &mut Writer| -> Result<_> { Ok([out.member_count("runs")?, out.attr_count("runs")?]) };
        out.remove("runs/0")?;
        out.remove_attr("runs", "0")?;
        out.set_attr("runs", "1", "replaced")?;
        assert_eq!(counts(&mut out)?, [29, 29]);
        out.flush()?;
        out.rename("runs/1", "moved")?;
        out.rename("runs/2", "runs/two")?;
        out.soft_link("runs/new/link", "/nowhere")?;
        out.datatype("runs/type").create(h5_write::DType::of::<u8>())?;
        out.set_attr("runs", "new", 1)?;
        assert_eq!(counts(&mut out)?, [30, 30]);
        assert_eq!([out.member_count("/")?, out.member_count("runs/new")?, out.attr_count("runs/new")?], [2, 1, 0]);
        let kinds = [out.kind("runs/new")?, out.kind("moved")?, out.kind("runs/type")?];
        assert_eq!(kinds, [ObjectKind::Group, ObjectKind::Dataset, ObjectKind::Datatype]);
        assert!(out.member_count("moved").is_err());
        out.rollback()?;
        assert_eq!(counts(&mut out)?, [29, 29]);
    }
    Ok(())
}

#[test]
fn large_overwrites_come_home_whole_or_in_stretches() -> Result<()> {
    const LENGTH: u32 = 3_000_001;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("large.h5");
    for overwritten in [0..LENGTH, 1000..LENGTH - 7] {
        let mut out = Writer::options().sync(false).create(&path)?;
        // Only its first element has ever been written, so the rest of the file is a gap.
        let data = out.dataset("data").shape([LENGTH]).create::<u32>()?;
        out.write_slice(&data, sel![0], 0_u32)?;
        out.flush()?;
        let home = out.view(&data)?.into_dataset()?.byte_range()?;
        out.write_slice(&data, sel![overwritten.clone()], Vec::from_iter(overwritten.clone()))?;
        out.flush()?;
        out.dataset("later").write(counting(10))?;
        out.finish()?;
        let file = File::open(&path)?;
        let expected = (0..LENGTH).map(|at| if overwritten.contains(&at) { at } else { 0 });
        assert!(values::<u32>(&file, "data")?.into_iter().eq(expected), "{overwritten:?}");
        assert_eq!((file.dataset("data")?.byte_range()?, values::<u32>(&file, "later")?), (home, counting(10)));
    }
    Ok(())
}

#[test]
fn a_followed_chunk_grows_in_its_new_place_after_it_has_moved() -> Result<()> {
    let mut out = Writer::options().format(Format::V1_10).in_memory()?;
    let log = out.dataset("log").shape([0]).unlimited(0).chunks([16]).create::<u32>()?;
    out.start_swmr()?;
    for step in 0..40_u32 {
        out.append(&log, [step + 100])?;
        out.flush()?;
        if step % 5 == 4 {
            out.write_slice(&log, sel![step - 4..=step], Vec::from_iter(step - 4..=step))?;
            out.flush()?;
        }
    }
    assert_eq!(values::<u32>(&open(out.into_bytes()?)?, "log")?, counting(40));
    Ok(())
}
