//! A set as JSON (kerchunk's references specification, version 1).

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};

use crate::array::{Array, Data};
use crate::attributes::{DIMENSIONS, to_object};
use crate::chunks::{Chunk, Source};
use crate::contents::{Contents, join};

pub fn write(contents: &Contents, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(b"{\"version\":1,\"refs\":{")?;
    let mut separator = "";
    let mut add = |path: &str, name: &str, value: Json| {
        let before = std::mem::replace(&mut separator, ",");
        write!(out, "{before}\n{}:{value}", json!(join(path, name)))
    };
    for (path, attributes) in &contents.groups {
        add(path, ".zgroup", json!("{\"zarr_format\":2}"))?;
        add(path, ".zattrs", json!(to_object(attributes)))?;
    }
    for (path, array) in &contents.arrays {
        add_array(array, &mut |name, value| add(path, name, value))?;
    }
    out.write_all(b"\n}}\n")
}

fn add_array(array: &Array, add: &mut dyn FnMut(&str, Json) -> io::Result<()>) -> io::Result<()> {
    let name = DIMENSIONS.into();
    let dimensions = json!(array.dimensions).to_string();
    add(".zarray", json!(array.zarray().to_string()))?;
    add(".zattrs", json!(to_object(array.attributes.iter().chain([(&name, &dimensions)]))))?;
    match &array.data {
        Data::InPlace(chunks) => {
            for chunk in &chunks.stored {
                let key = chunk_key(chunk.origin.iter().zip(&chunks.shape).map(|(start, length)| start / length));
                add(&key, reference_to(chunk))?;
            }
        }
        Data::Inline(inline) => {
            if let Some(bytes) = inline.chunk() {
                add(&chunk_key(array.shape.iter().map(|_| 0)), copy_of(&bytes))?;
            }
        }
    }
    Ok(())
}

fn reference_to(Chunk { source, bytes, .. }: &Chunk) -> Json {
    match source {
        Source::File(file) => json!([**file, bytes.start, bytes.end - bytes.start]),
        Source::Made(made) => copy_of(&made[bytes.start as usize..bytes.end as usize]),
    }
}

fn copy_of(bytes: &[u8]) -> Json {
    json!(format!("base64:{}", BASE64_STANDARD.encode(bytes)))
}

fn chunk_key(coordinates: impl Iterator<Item = u64>) -> String {
    let parts: Vec<_> = coordinates.map(|at| at.to_string()).collect();
    if parts.is_empty() { "0".into() } else { parts.join(".") }
}
