//! The types and values of a step, as `xtask/python/editing/values.py` defines them.

use anyhow::{Context, Result};
use h5_write::{ByteOrder, DType, DynArray, Element, Encoding, Kind, Padding, Reference, StringType, Writer};
use serde_json::{Value as Json, from_value};

#[derive(Element, Clone)]
struct Record {
    number: u8,
    text: String,
}

pub fn dtype(name: &str) -> Result<DType> {
    Ok(match name {
        "|S3" => DType::new(3, Kind::String(StringType::new(Encoding::Ascii, Padding::NullPadded)))?,
        "text" => DynArray::new([String::new()])?.dtype().clone(),
        "sequence" => DType::of::<Vec<i16>>().with_order(ByteOrder::Little),
        "record" => DynArray::new([Record { number: 0, text: String::new() }])?.dtype().clone(),
        "reference" => DType::of::<Reference>(),
        number => npy_core::parse_descr(&format!("'{number}'"))?,
    })
}

/// `out` gives the references.
pub fn array(values: &Json, out: &mut Writer) -> Result<DynArray> {
    let name = values["type"].as_str().context("no type")?;
    let seeds = || from_value::<Vec<u8>>(values["seeds"].clone()).map(Vec::into_iter);
    let text = |seed: u8| "ab".repeat(seed.into());
    let flat = match name {
        "|S3" => DynArray::new(Vec::from_iter(seeds()?.map(|seed| seed.to_string()))),
        "text" => DynArray::new(Vec::from_iter(seeds()?.map(text))),
        "sequence" => DynArray::new(Vec::from_iter(seeds()?.map(|seed| Vec::from_iter(0..i16::from(seed % 7))))),
        "record" => DynArray::new(Vec::from_iter(seeds()?.map(|number| Record { number, text: text(number) }))),
        "reference" => {
            let paths: Vec<String> = from_value(values["seeds"].clone())?;
            DynArray::new(paths.iter().map(|path| out.reference(path)).collect::<Result<Vec<_>, _>>()?)
        }
        _ => DynArray::new(Vec::from_iter(seeds()?)),
    };
    Ok(flat?.astype(&dtype(name)?)?.reshape(from_value::<Vec<u64>>(values["shape"].clone())?)?)
}
