//! Removing and renaming, and the use of the space again.

use h5_write::{DType, ErrorKind, ReadArray, Result, Writer};

use crate::editing::edited;
use crate::{FORMATS, counting, open, values, written};

#[test]
fn a_tree_that_is_removed_leaves_no_byte_in_use() -> Result<()> {
    for format in FORMATS {
        let mut out =
            Writer::options().format(format).edit_bytes(written(Writer::options().format(format), |_| Ok(()))?)?;
        for index in 0..300u32 {
            let words =
                out.dataset(format!("tree/{}/{index}", index % 3)).unlimited(0).chunks([2]).write(["a", "b", "c"])?;
            (0..index % 12).try_for_each(|name| out.set_attr(&words, name.to_string(), "text"))?;
        }
        out.flush()?;
        out.remove("tree")?;
        assert_eq!(out.audit()?, 0);
        assert_eq!(open(out.into_bytes()?)?.entries()?.count(), 0);
    }
    Ok(())
}

#[test]
fn replacing_a_dataset_again_and_again_stops_growing_the_file() -> Result<()> {
    let size_after = |format, rounds: u32, flushes: bool| {
        let bytes = written(Writer::options().format(format), |out| {
            for round in 0..rounds {
                if round > 0 {
                    out.remove("x")?;
                }
                out.dataset("x").write(vec![round; 50_000])?;
                out.set_attr("x", "note", format!("round {round}"))?;
                if flushes {
                    out.flush()?;
                }
            }
            assert!(out.audit()? < 64);
            Ok(())
        });
        bytes.map(|bytes| bytes.len())
    };
    for format in FORMATS {
        assert!(size_after(format, 200, true)? < 620_000 && size_after(format, 200, false)? < 10 << 20);
    }
    Ok(())
}

#[test]
fn a_handle_keeps_a_removed_object_alive() -> Result<()> {
    let before = written(Writer::options(), |out| out.dataset("g/x").write(counting(9)).map(drop))?;
    let after = edited(before, |out| {
        let x = out.handle("g/x")?;
        out.remove("g")?;
        out.flush()?;
        out.dataset("other").write(vec![0u32; 9])?;
        assert_eq!(out.view(&x)?.into_dataset()?.read::<u32>()?.into_vec(), counting(9));
        out.hard_link("y", &x)
    })?;
    assert_eq!(values::<u32>(&open(after)?, "y")?, counting(9));
    Ok(())
}

#[test]
fn a_committed_type_outlives_its_name() -> Result<()> {
    let after = written(Writer::options(), |out| {
        let kind = out.datatype("kind").create(DType::of::<u32>())?;
        out.dataset("x").dtype(&kind).write(counting(3))?;
        drop(kind);
        out.remove("kind")?;
        out.flush()?;
        out.dataset("filler").write(vec![9u8; 40]).map(drop)
    })?;
    assert_eq!(values::<u32>(&open(after)?, "x")?, counting(3));
    Ok(())
}

#[test]
fn a_rename_that_would_lose_objects_is_refused() -> Result<()> {
    let mut out = Writer::in_memory();
    let inner = out.group("a/b").create()?;
    out.soft_link("s", "a/b")?;
    out.dataset("x").write(1)?;
    for new in ["a/c", "a/b/c/d", "s/c", "x"] {
        assert_eq!(out.rename("a", new).unwrap_err().kind(), ErrorKind::InvalidInput, "{new}");
    }
    assert_eq!(out.rename("a", (&inner, "c")).unwrap_err().kind(), ErrorKind::InvalidInput);
    assert_eq!(out.rename("missing", "y").unwrap_err().kind(), ErrorKind::NotFound);
    out.rename("x", "x")?;
    out.rename("x", "s/y")?;
    assert_eq!(values::<i32>(&open(out.into_bytes()?)?, "a/b/y")?, [1]);
    Ok(())
}

#[test]
fn attributes_are_renamed_and_removed_in_their_order() -> Result<()> {
    for count in [4, 40] {
        let before = written(Writer::options().track_order(true), |out| {
            (0..count).rev().try_for_each(|n| out.set_attr("/", n.to_string(), n))
        })?;
        let file = open(edited(before, |out| {
            out.rename_attr("/", "2", "two")?;
            out.remove_attr("/", "1")?;
            out.set_attr("/", "1", "again")?;
            assert_eq!(out.rename_attr("/", "0", "two").unwrap_err().kind(), ErrorKind::InvalidInput);
            assert_eq!(out.remove_attr("/", "2").unwrap_err().kind(), ErrorKind::NotFound);
            Ok(())
        })?)?;
        let attributes = file.attrs_by_creation()?;
        assert_eq!(
            Vec::from_iter(attributes[count as usize - 4..].iter().map(|attribute| attribute.name())),
            ["3", "two", "0", "1"]
        );
        assert_eq!(file.attr("two")?.read_scalar::<i32>()?, 2);
    }
    Ok(())
}

#[test]
fn scales_are_detached_from_what_is_removed() -> Result<()> {
    let before = written(Writer::options(), |out| {
        ["x", "a", "b", "g/c"].iter().try_for_each(|path| out.dataset(path).write([1, 2]).map(drop))?;
        ["a", "b", "g/c"].iter().try_for_each(|path| out.attach_scale(path, 0, "x"))
    })?;
    let after = edited(before, |out| {
        assert!(out.remove_with_scales("x", false).unwrap_err().to_string().contains("attached to /a"));
        out.remove_with_scales("g", false)?;
        out.detach_scale("a", 0, "x")?;
        assert_eq!(out.detach_scale("a", 0, "x").unwrap_err().kind(), ErrorKind::NotFound);
        Ok(())
    })?;
    let file = open(after.clone())?;
    assert_eq!(file.dataset("x")?.attr("REFERENCE_LIST")?.shape(), [1]);
    assert_eq!((file.dataset("a")?.has_attr("DIMENSION_LIST")?, file.dataset("b")?.scales(0)?.len()), (false, 1));
    let file = open(edited(after, |out| out.remove_with_scales("x", true))?)?;
    assert!(!file.dataset("b")?.has_attr("DIMENSION_LIST")?);
    Ok(())
}
