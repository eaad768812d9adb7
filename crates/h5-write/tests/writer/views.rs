//! Reading through a writer.

use h5_write::{ErrorKind, ReadArray, Result, Writer, sel};

use crate::{FORMATS, counting, open, values};

fn seen(out: &mut Writer, path: &str) -> Result<Vec<u32>> {
    Ok(out.view(path)?.into_dataset()?.read()?.into_vec())
}

#[test]
fn a_view_shows_each_append() -> Result<()> {
    for format in FORMATS {
        let mut out = Writer::options().format(format).in_memory()?;
        out.dataset("log").shape([0]).unlimited(0).chunks([16]).shuffle().deflate(1).create::<u32>()?;
        for count in 0..100 {
            assert_eq!(seen(&mut out, "log")?, counting(count));
            out.append("log", count)?;
            if count % 30 == 0 {
                out.flush()?;
            }
        }
        seen(&mut out, "log")?;
        let file = open(out.into_bytes()?)?;
        assert_eq!(values::<u32>(&file, "log")?, counting(100));
        assert!(file.dataset("log")?.chunks()?.iter().all(|chunk| chunk.filter_mask() == 0));
    }
    Ok(())
}

#[test]
fn a_view_lasts_until_its_own_object_changes() -> Result<()> {
    let mut out = Writer::in_memory();
    out.dataset("a").shape([0]).unlimited(0).deflate(1).create::<u32>()?;
    out.append("a", counting(5))?;
    let view = out.view("a")?.into_dataset()?;
    out.dataset("b").write(counting(9))?;
    out.hard_link("c", &view)?;
    out.rename("a", "d")?;
    out.flush()?;
    assert_eq!(view.read::<u32>()?.into_vec(), counting(5));
    out.write_slice(&view, sel![0], 7u32)?;
    assert!(view.read::<u32>().unwrap_err().to_string().contains("has changed"));
    let view = out.view(&view)?.into_dataset()?;
    assert_eq!(view.read::<u32>()?.into_vec(), [7, 1, 2, 3, 4]);
    drop(out);
    assert!(view.read::<u32>().unwrap_err().to_string().contains("has ended"));
    Ok(())
}

#[test]
fn stored_chunks_have_been_through_their_filters() -> Result<()> {
    let mut out = Writer::in_memory();
    let log = out.dataset("log").shape([0]).unlimited(0).chunks([1000]).deflate(1).create::<u32>()?;
    out.append(&log, [1u32, 2])?;
    out.view(&log)?;
    out.store_chunks(&log)?;
    let view = out.view(&log)?.into_dataset()?;
    assert_eq!((view.path(), view.chunks()?[0].filter_mask()), ("/log", 0));
    assert!(view.storage_size()? < 100);
    Ok(())
}

#[test]
fn only_a_view_of_the_same_writer_is_a_location() -> Result<()> {
    let mut out = Writer::in_memory();
    let mut other = Writer::in_memory();
    out.dataset("a").write(1)?;
    let view = out.view("a")?;
    assert_eq!(other.handle(&view).unwrap_err().kind(), ErrorKind::InvalidInput);
    assert_eq!(out.handle(&view)?, out.handle("a")?);
    out.remove("a")?;
    out.flush()?;
    assert_eq!(out.handle(&view).unwrap_err().kind(), ErrorKind::NotFound);
    Ok(())
}
