use npy_core::ErrorKind::{InvalidInput, Unsupported};
use npy_core::{
    ByteOrder, DType, DynArray, Encoding, File, IntType, Kind, Padding, ReadArray, Result, StringType, WriteOptions,
    descr, dtype_for, parse_descr, type_string,
};

use crate::{assert_fails, fixture, fixture_bytes, open, saved_fixtures};

fn saved(data: &DynArray) -> Result<File> {
    let mut bytes = Vec::new();
    WriteOptions::new().write(&mut bytes, data)?;
    open(bytes)
}

#[test]
fn a_descr_is_spelled_as_in_numpys_files_and_parsed_back() -> Result<()> {
    for name in saved_fixtures() {
        let file = File::open(fixture(&name))?;
        let text = descr(file.dtype())?;
        let bytes = fixture_bytes(&name);
        let latin_1: String = bytes.iter().map(|&byte| char::from(byte)).collect();
        assert!(latin_1.contains(&text) || String::from_utf8_lossy(&bytes).contains(&text), "{name}");
        assert_eq!(parse_descr(&text)?, *file.dtype());
    }
    assert_eq!(parse_descr(" >i2")?, DType::of::<i16>().with_order(ByteOrder::Big));
    assert_fails(parse_descr("[('x', '<i2'"), InvalidInput, "expected");
    assert_fails(parse_descr("|O"), Unsupported, "pickled");
    Ok(())
}

#[test]
fn a_type_string_is_given_only_for_the_same_bytes() -> Result<()> {
    let spelled = |size, kind| type_string(&DType::new(size, kind).unwrap());
    let text = |padding| Kind::String(StringType::new(Encoding::Utf8, padding));
    let bits = |precision| Kind::Bitfield(IntType::new(false, precision, ByteOrder::Big));
    assert_eq!([16, 12].map(|precision| spelled(2, bits(precision))), [Some(">u2".into()), None]);
    assert_eq!(spelled(5, text(Padding::NullTerminated)).as_deref(), Some("|S5"));
    assert_eq!(spelled(5, text(Padding::SpacePadded)), None);
    assert_eq!(spelled(8, Kind::Opaque("NUMPY:<M8[D]".into())).as_deref(), Some("<M8[D]"));
    Ok(())
}

#[test]
fn dates_with_h5pys_tag_are_saved_as_dates() -> Result<()> {
    let stored = DType::new(8, Kind::Opaque("NUMPY:<M8[s]".into()))?;
    let dates = DynArray::from_bytes([1], stored, 86400i64.to_le_bytes().into())?;
    assert_eq!(npy_core::descr(saved(&dates)?.dtype())?, "'<M8[s]'");
    let table = saved(&DynArray::from_fields([1], [("when", dates)])?)?;
    assert_eq!(npy_core::descr(table.dtype())?, "[('when', '<M8[s]')]");
    assert_eq!(table.field("when")?.read::<i64>()?[..], [86400]);
    Ok(())
}

#[test]
fn text_that_is_not_utf8_is_saved_as_its_bytes() -> Result<()> {
    // The one Latin-1 value is in a later block of the scan than the longest.
    let mut words = vec![b"a".to_vec(); 70_000];
    words[0] = "Tromsø".into();
    words[69_999] = b"caf\xe9".into();
    let text = |words: &[Vec<u8>]| DynArray::new(words)?.astype(&DType::of::<String>());
    let utf8 = vec![Vec::from("øø"); words.len()];
    let table = DynArray::from_fields([words.len()], [("mixed", text(&words)?), ("utf8", text(&utf8)?)])?;
    assert_eq!(descr(&dtype_for(&table)?.with_order(ByteOrder::Little))?, "[('mixed', '|S7'), ('utf8', '<U2')]");
    assert!(saved(&table)?.field("mixed")?.read::<Vec<u8>>()?[..] == words);
    Ok(())
}
