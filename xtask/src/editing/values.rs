//! The types and values of a step, as `xtask/python/editing/values.py` defines them.

use anyhow::{Context, Result};
use arrayio::{
    ByteOrder, DType, DynArray, Element, Encoding, Kind, Limits, Padding, Reference, ReferenceKind, StringType, npy,
};
use h5_format::message::Datatype;
use h5_format::{Decoder, Sizes};
use h5_write::Writer;
use serde_json::{Value as Json, from_value};

use crate::json::selection::parse_axes;

const ENCODED: &str = "encoded ";

#[derive(Element, Clone)]
struct Record {
    number: u8,
    text: String,
}

#[derive(Element, Clone)]
struct Observation {
    station: String,
    samples: Vec<i16>,
    instrument: Reference,
}

pub fn dtype(name: &str) -> Result<DType> {
    if let Some(hex) = name.strip_prefix(ENCODED) {
        // libhdf5 puts two bytes before the datatype message.
        let bytes = (4..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16));
        let message = bytes.collect::<Result<Vec<_>, _>>()?;
        return Ok(Datatype::decode(&mut Decoder::new(&message, Sizes::STANDARD), &Limits::default())?.to_dtype()?);
    }
    Ok(match name {
        "|S3" => DType::new(3, Kind::String(StringType::new(Encoding::Ascii, Padding::NullPadded)))?,
        "|S250" => DType::new(250, Kind::String(StringType::new(Encoding::Ascii, Padding::NullPadded)))?,
        "text" => DType::of::<String>(),
        "pair" => DType::of::<[String; 2]>(),
        "sequence" => DType::of::<Vec<i16>>().with_order(ByteOrder::Little),
        "record" => DType::of::<Record>(),
        "reference" => DType::of::<Reference>(),
        "region" => DType::reference(ReferenceKind::Region),
        "observation" => DType::of::<Observation>(),
        number => npy::parse_descr(number)?,
    })
}

/// `out` gives the references.
pub fn array(values: &Json, out: &mut Writer) -> Result<DynArray> {
    let name = values["type"].as_str().context("no type")?;
    let dtype = dtype(name)?;
    let Some(shape) = from_value::<Option<Vec<u64>>>(values["shape"].clone())? else {
        return Ok(DynArray::null(dtype));
    };
    let seeds = || from_value::<Vec<u8>>(values["seeds"].clone()).map(Vec::into_iter);
    let targets = values["seeds"].as_array().context("no seeds")?.iter();
    let text = |seed: u8| "ab".repeat(seed.into());
    let sequence = |seed: usize| Vec::from_iter(0..(seed % 7) as i16);
    let flat = match name {
        "|S3" => DynArray::new(Vec::from_iter(seeds()?.map(|seed| seed.to_string()))),
        "|S250" => DynArray::new(Vec::from_iter(seeds()?.map(|seed| format!("{seed:03}").repeat(83)))),
        "text" => DynArray::new(Vec::from_iter(seeds()?.map(text))),
        "pair" => DynArray::new(Vec::from_iter(seeds()?.map(|seed| [text(seed), String::new()]))),
        "sequence" => DynArray::new(Vec::from_iter(seeds()?.map(|seed| sequence(seed.into())))),
        "record" => {
            DynArray::new(Vec::from_iter(seeds()?.map(|number| Record { number, text: "ö温".repeat(number.into()) })))
        }
        "reference" | "region" => DynArray::new(targets.map(|seed| reference(seed, out)).collect::<Result<Vec<_>>>()?),
        "observation" => {
            let observe = |seed: &Json| {
                let station = seed.as_str().unwrap_or_default().to_owned();
                Ok(Observation { samples: sequence(station.len()), station, instrument: reference(seed, out)? })
            };
            DynArray::new(targets.map(observe).collect::<Result<Vec<_>>>()?)
        }
        _ if name.starts_with(ENCODED) => return Ok(DynArray::from_bytes(shape, dtype, seeds()?.collect())?),
        _ => DynArray::new(Vec::from_iter(seeds()?)),
    };
    Ok(flat?.astype(&dtype)?.reshape(shape)?)
}

fn reference(seed: &Json, out: &mut Writer) -> Result<Reference> {
    Ok(match seed {
        Json::Null => Reference::default(),
        Json::String(path) => out.reference(path)?,
        region => out.region_reference(region[0].as_str().context("no path")?, parse_axes(&region[1])?)?,
    })
}
