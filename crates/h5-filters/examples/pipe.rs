//! Decodes or encodes the chunk on each line of JSON that it reads, on the last back end that is compiled in.
//! `cargo xtask check filters` compares its answers with libhdf5's.

#[path = "../tests/filters/json.rs"]
mod json;

use std::io;

use h5_filters::{Registry, Result, Scratch};
use serde_json::{Value, json};

fn main() -> io::Result<()> {
    let registry = json::registries().pop().unwrap_or_default();
    let mut scratch = Scratch::default();
    for line in io::stdin().lines() {
        let answer = answer(&serde_json::from_str(&line?)?, &registry, &mut scratch);
        println!("{}", answer.unwrap_or_else(|error| json!({ "error": error.to_string() })));
    }
    Ok(())
}

fn answer(request: &Value, registry: &Registry, scratch: &mut Scratch) -> Result<Value> {
    if let Some(stored) = request.get("stored").map(json::hex) {
        let decoded = json::reader(request, registry)?.decode(&stored, json::mask(request), scratch)?;
        return Ok(json!({ "bytes": hex(decoded) }));
    }
    let pipeline = json::writer(request, registry)?;
    let source = json::hex(&request["source"]);
    let (stored, mask) = pipeline.encode(&source, scratch)?;
    Ok(json!({ "filters": json::filters_of(&pipeline), "mask": mask, "bytes": hex(stored) }))
}

fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}
