//! Finds the first difference between two descriptions.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value as Json, json};

/// Keys that only h5py's listing has, and that follow from the values.
const DERIVED: [&str; 2] = ["dtype", "crc32"];

/// An error that names the place where `found` is not `expected`.
pub fn same(expected: &Json, found: &Json) -> Result<()> {
    if expected == found {
        return Ok(());
    }
    match (expected, found) {
        (Json::Array(expected), Json::Array(found)) => {
            for (index, (wanted, item)) in expected.iter().zip(found).enumerate() {
                same(wanted, item).with_context(|| wanted.get("path").map_or(format!("[{index}]"), Json::to_string))?;
            }
            ensure!(expected.len() == found.len(), "expected {} items, found {}", expected.len(), found.len());
        }
        (Json::Object(wanted), Json::Object(members)) => {
            let extra = members.keys().filter(|key| !wanted.contains_key(*key) && !DERIVED.contains(&key.as_str()));
            for key in wanted.keys().chain(extra) {
                same(&expected[key], &found[key]).with_context(|| key.clone())?;
            }
        }
        // NumPy's complex numbers and those of libhdf5 2.0 are pairs. h5-read does not tell them from h5py's compound.
        (Json::Array(_), Json::Object(parts)) if parts.keys().eq(["i", "r"]) || parts.keys().eq(["r", "i"]) => {
            same(expected, &json!([parts["r"], parts["i"]]))?;
        }
        (Json::Bool(truth), Json::Number(_)) => same(&u8::from(*truth).into(), found)?,
        _ => bail!("expected {:.200}, found {:.200}", expected.to_string(), found.to_string()),
    }
    Ok(())
}
