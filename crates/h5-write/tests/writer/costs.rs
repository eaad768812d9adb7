//! What flushes cost in bytes written and in the size of the file.

use h5_write::{Format, Result, Writer};

use crate::recorder::{Operation, Recorder};
use crate::{FORMATS, counting, open, values, written};

/// The most bytes that one of a few small flushes writes, after `size` links, attributes and chunks were flushed.
fn cost_of_small_flush(format: Format, size: u32) -> Result<usize> {
    let storage = Recorder::default();
    let mut out = Writer::options().format(format).create_on(storage.clone())?;
    (0..size).try_for_each(|index| out.soft_link(format!("links/{index}"), "/"))?;
    out.dataset("log").unlimited(0).chunks([1]).write(counting(size))?;
    out.flush()?;
    let flush_one_more = |index: u32| {
        let before = storage.record().bytes_written;
        out.soft_link(format!("links/{index}"), "/")?;
        out.append("log", index)?;
        out.flush().map(|()| storage.record().bytes_written - before)
    };
    let costs = (size..size + 4).map(flush_one_more).collect::<Result<Vec<_>>>()?;
    let file = open(storage.record().image.clone())?;
    assert_eq!(
        (values(&file, "log")?, file.group("links")?.entries()?.count()),
        (counting(size + 4), size as usize + 4)
    );
    Ok(costs.into_iter().max().unwrap())
}

#[test]
fn a_small_flush_after_a_large_one_writes_little() -> Result<()> {
    // The most is that of a classic group's names, which outgrow their 480 kB once. Their old block is zeroed.
    FORMATS
        .into_iter()
        .try_for_each(|format| cost_of_small_flush(format, 20_000).map(|bytes| assert!(bytes < 1_100_000, "{bytes}")))
}

#[test]
fn a_log_that_is_flushed_often_reuses_its_space() -> Result<()> {
    let log = |format, flushes: bool| {
        written(Writer::options().format(format), |out| {
            let numbers = out.dataset("numbers").shape([0]).unlimited(0).chunks([64]).deflate(1).create::<u32>()?;
            let words = out.dataset("words").shape([0]).unlimited(0).chunks([64]).create::<String>()?;
            (0..12).try_for_each(|index| out.set_attr(&numbers, format!("setting {index}"), index))?;
            (0..500u32).try_for_each(|index| {
                out.append(&numbers, index.wrapping_mul(0x9e37_79b9))?;
                out.append(&words, format!("word {index}"))?;
                out.set_attr(&numbers, "count", index)?;
                if flushes { out.flush() } else { Ok(()) }
            })
        })
    };
    for format in FORMATS {
        let often = log(format, true)?;
        let once = log(format, false)?;
        assert!(often.len() < once.len() + 24_000, "{} against {}", often.len(), once.len());
        assert_eq!(values::<String>(&open(often)?, "words")?[499], "word 499");
    }
    Ok(())
}

#[test]
fn a_file_without_a_flush_takes_few_writes_and_no_sync() -> Result<()> {
    let storage = Recorder::default();
    let mut out = Writer::options().create_on(storage.clone())?;
    for index in 0..1000 {
        let dataset = out.dataset(format!("{}/{index}", index / 100)).write([index; 16])?;
        out.set_attr(&dataset, "units", "kelvin")?;
    }
    out.finish()?;
    let record = storage.record();
    assert!(record.calls < 10 && !record.operations.iter().any(|operation| matches!(operation, Operation::Sync)));
    Ok(())
}

#[test]
fn a_flush_without_changes_does_nothing() -> Result<()> {
    let storage = Recorder::default();
    let mut out = Writer::options().create_on(storage.clone())?;
    out.flush()?;
    let calls = storage.record().calls;
    out.flush()?;
    out.finish()?;
    assert_eq!(storage.record().calls, calls);
    Ok(())
}
