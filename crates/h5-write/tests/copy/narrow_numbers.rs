//! libhdf5 accepts a number that uses under half its bits only in an object header with a checksum.

use h5_write::{ByteOrder, DType, Format, IntType, Kind};

use crate::*;

#[test]
fn a_classic_file_holds_them_in_headers_of_version_2() -> Result<()> {
    let int = |bits| DType::new(4, Kind::Int(IntType::new(true, bits, ByteOrder::Little)));
    let mut out = Writer::options().format(Format::Classic).in_memory()?;
    out.dataset("half").dtype(int(16)?).write([1, 2])?;
    out.dataset("narrow").dtype(int(15)?).write([1, 2])?;
    out.dataset("nested").dtype(DType::record([("a", DType::sequence(int(12)?))])?).shape([1]).create_dyn()?;
    out.datatype("committed").create(int(12)?)?;
    out.group("owner").create()?;
    out.set_attr_as("owner", "a", 5, int(12)?)?;
    let direct = out.into_bytes()?;

    let mut out = Writer::options().format(Format::Classic).in_memory()?;
    out.copy("/", &File::options().open_source(MemorySource::new(direct.clone()), "")?).create()?;
    for bytes in [direct, out.into_bytes()?] {
        let file = File::options().open_source(MemorySource::new(bytes.clone()), "")?;
        let has_checksum = |path| bytes[file.get(path).unwrap().id().address() as usize..].starts_with(b"OHDR");
        let paths = ["half", "narrow", "nested", "committed", "owner"];
        assert_eq!(paths.map(has_checksum), [false, true, true, true, true]);
        assert_eq!(values::<i32>(&file, "narrow")?, [1, 2]);
    }
    Ok(())
}
