//! Finds the first difference between two descriptions.

use anyhow::{Context, Result, ensure};
use serde_json::Value as Json;

/// Keys that only h5py's listing has, and that follow from the values.
const DERIVED: [&str; 2] = ["dtype", "crc32"];

/// An error that names the place where `found` is not `expected`.
pub fn same(expected: &Json, found: &Json) -> Result<()> {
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
        _ => ensure!(expected == found, "expected {:.200}, found {:.200}", expected.to_string(), found.to_string()),
    }
    Ok(())
}
