//! When a file appears, and what surrounds the HDF5 data.

use std::fs;

use h5_read::File;
use h5_write::{ErrorKind, Result, Writer};

use crate::{FORMATS, counting, open, values, written};

#[test]
fn a_file_is_replaced_at_the_first_flush_and_not_before() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("run.h5");
    fs::write(&path, "old")?;
    let start = || Writer::create(&path).and_then(|mut out| out.dataset("data").write(counting(100_000)).map(|_| out));
    drop(start()?);
    assert_eq!((fs::read(&path)?, fs::read_dir(folder.path())?.count()), (b"old".to_vec(), 1));

    let mut out = start()?;
    out.flush()?;
    out.dataset("unflushed").write(1)?;
    drop(out);
    let file = File::open(&path)?;
    assert_eq!((values(&file, "data")?, file.contains("unflushed")?), (counting(100_000), false));
    assert_eq!(fs::read_dir(folder.path())?.count(), 1);
    Ok(())
}

#[test]
fn a_path_and_memory_get_the_same_bytes() -> Result<()> {
    let write = |out: &mut Writer| {
        let data = out.dataset("data").shape([300, 400]).create::<u32>()?;
        (0..3).try_for_each(|column| out.write_slice(&data, h5_write::sel![.., 150 * column], counting(300)))
    };
    let folder = tempfile::tempdir()?;
    let mut out = Writer::create(folder.path().join("run.h5"))?;
    write(&mut out)?;
    out.finish()?;
    let bytes = written(Writer::options(), write)?;
    assert!(fs::read(folder.path().join("run.h5"))? == bytes);
    let expected = (0..120_000).map(|at| if at % 400 % 150 == 0 { at / 400 } else { 0 });
    assert!(values::<u32>(&open(bytes)?, "data")?.into_iter().eq(expected));
    Ok(())
}

#[test]
fn a_user_block_is_padded_to_a_power_of_two() -> Result<()> {
    for (format, version) in FORMATS.into_iter().zip([0, 2, 3]) {
        let bytes = written(Writer::options().format(format).user_block([7; 600]), |out| {
            out.flush()?;
            out.dataset("data").write(["a", "b"]).map(drop)
        })?;
        assert_eq!((&bytes[599..601], &bytes[1024..1028], bytes[1032]), (&[7, 0][..], &b"\x89HDF"[..], version));
        assert_eq!(values::<String>(&open(bytes)?, "data")?, ["a", "b"]);
    }
    let misleading = Writer::options().user_block(*b"\x89HDF\r\n\x1a\n").in_memory();
    assert_eq!(misleading.unwrap_err().kind(), ErrorKind::InvalidInput);
    Ok(())
}

#[test]
fn a_file_that_is_finished_without_a_flush_records_how_it_manages_space() -> Result<()> {
    for options in [Writer::options().pages(4096), Writer::options().keep_free_space(true)] {
        let image = crate::written(options, |out| out.dataset("x").write(1).map(drop))?;
        assert!(h5_format::superblock::Superblock::decode(&image)?.extension.is_some());
    }
    Ok(())
}
