//! Expected values are arithmetic, what mat-io was given for `fixtures/matlab/objects.mat`, and the layout that
//! `cargo xtask check conventions` compares with matio's.

mod copies;
mod edits;
mod hostile;
mod objects;
mod values;

use h5_matlab::{Array, DynArray, Editor, Element, ErrorKind, File, ReadArray, Result, Struct, Value, Writer, h5, sel};

const OBJECTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/matlab/objects.mat");

fn in_memory() -> Result<Writer> {
    Ok(Writer::new(Writer::options().in_memory()?))
}

fn view(out: &mut h5::Writer) -> Result<File> {
    Ok(File::new(&out.view("/")?.file()))
}

fn values<T: Element>(file: &File, path: &str) -> Result<Vec<T>> {
    Ok(file.variable(path)?.array()?.read::<T>()?.into_vec())
}

fn members(file: &File, path: &str) -> Result<Vec<String>> {
    Ok(file.variable(path)?.members()?.map(|(name, _)| name).collect())
}

fn texts(items: &[&str]) -> Value {
    Value::Cell(items.iter().map(|text| Value::text(text)).collect::<Vec<_>>().into())
}

/// Whether the bytes of a file spell `text` as MATLAB does.
fn spells(bytes: &[u8], text: &str) -> bool {
    let wanted: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    bytes.windows(wanted.len()).any(|window| window == wanted)
}
