//! What belongs elsewhere stays out of a file: another file's references, and the bytes between fields.

use h5_read::File;
use h5_write::{DType, DynArray, ErrorKind, Field, Kind, ReadArray, Reference, Result, Writer};

#[test]
fn a_reference_is_taken_only_by_the_file_that_it_came_from() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [own, other] = ["own.h5", "other.h5"].map(|name| folder.path().join(name));
    for path in [&own, &other] {
        let mut out = Writer::create(path)?;
        out.dataset("target").write([1, 2])?;
        let reference = out.reference("target")?;
        out.dataset("pointer").write(reference)?;
        out.finish()?;
    }
    let reference = File::open(&own)?.dataset("pointer")?.read_scalar::<Reference>()?;

    let mut out = Writer::options().edit(&other)?;
    assert_eq!(out.dataset("stray").write(reference.clone()).unwrap_err().kind(), ErrorKind::InvalidInput);
    assert_eq!(out.set_attr("/", "stray", reference.clone()).unwrap_err().kind(), ErrorKind::InvalidInput);
    out.finish()?;
    assert!(File::open(&other)?.dereference(&reference).is_err());

    let mut out = Writer::options().edit(&own)?;
    out.set_attr("/", "again", reference)?;
    out.finish()?;
    let file = File::open(&own)?;
    assert_eq!(file.dereference(&file.attr("again")?.read_scalar()?)?.path(), "/target");
    Ok(())
}

#[test]
fn gaps_in_records_are_zeros() -> Result<()> {
    let dtype = DType::new(7, Kind::Record(vec![Field::new("id", 0, DType::of::<u8>())].into()))?;
    let records = DynArray::from_bytes([2], dtype, b"\x01secret\x02secret".to_vec())?;
    let bytes = crate::written(Writer::options(), |out| {
        out.dataset("plain").write(&records)?;
        out.dataset("chunked").chunks([1]).write(&records)?;
        out.set_attr("/", "attribute", &records)
    })?;
    assert!(!bytes.windows(6).any(|window| window == b"secret"));
    assert_eq!(
        crate::open(bytes)?.dataset("chunked")?.read_dyn()?.as_bytes(),
        Some(&b"\x01\0\0\0\0\0\0\x02\0\0\0\0\0\0"[..])
    );
    Ok(())
}

/// A tag, a gap, and `count` items that each end with a gap.
fn with_padded_items(count: u64) -> Result<DType> {
    let item = DType::new(2, Kind::Record(vec![Field::new("id", 0, DType::of::<u8>())].into()))?;
    let fields = vec![Field::new("tag", 0, DType::of::<u8>()), Field::new("items", 2, DType::array(item, [count])?)];
    DType::new(2 + 2 * count as usize, Kind::Record(fields.into()))
}

#[test]
fn gaps_in_the_items_of_an_array_are_zeros() -> Result<()> {
    let records = DynArray::from_bytes([2], with_padded_items(2)?, b"\x01\0\x02\0\x03\0\x04\0\x05\0\x06x".to_vec())?;
    let bytes = crate::written(Writer::options(), |out| out.dataset("records").write(&records).map(drop))?;
    let stored = crate::open(bytes)?.dataset("records")?.read_dyn()?;
    assert_eq!(stored.as_bytes(), Some(&[1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0][..]));
    Ok(())
}

#[test]
fn one_byte_in_a_gap_is_found_among_many_records() -> Result<()> {
    for (items, count) in [(2, 3000), (5000, 3)] {
        let clean = [7, 0].repeat((1 + items) * count);
        for place in [1, 4095, 4097, clean.len() - 1] {
            let mut bytes = clean.clone();
            bytes[place] = b'x';
            let records = DynArray::from_bytes([count], with_padded_items(items as u64)?, bytes)?;
            let file = crate::written(Writer::options(), |out| out.dataset("records").write(&records).map(drop))?;
            assert_eq!(crate::open(file)?.dataset("records")?.read_dyn()?.as_bytes(), Some(&clean[..]), "{place}");
        }
    }
    Ok(())
}

#[test]
fn a_type_with_a_billion_gaps_costs_nothing_without_elements() -> Result<()> {
    let none = DynArray::from_bytes([0], with_padded_items(1 << 30)?, Vec::new())?;
    let bytes = crate::written(Writer::options(), |out| out.dataset("none").write(&none).map(drop))?;
    assert_eq!(crate::open(bytes)?.dataset("none")?.dtype(), none.dtype());
    Ok(())
}
