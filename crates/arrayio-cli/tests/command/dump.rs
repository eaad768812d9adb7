//! `dump`, against what libhdf5 and NumPy read in the fixtures.

use std::fs;
use std::path::Path;

use arrayio::{DType, DynArray};
use serde_json::{Value, json};

use crate::sandbox::{CLIMATE, Sandbox, fixture};

/// The files below `folder` that have expected values beside them.
pub fn listed_fixtures(folder: &str) -> Vec<String> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path().to_str().unwrap().to_owned();
        match path.strip_suffix(".jsonl") {
            // NumPy's `long double` is the machine's own, and these are x86's.
            Some(file) if file.ends_with("long_double.npy") && !cfg!(target_arch = "x86_64") => {}
            Some(file) if Path::new(file).exists() => files.push(file.to_owned()),
            _ if Path::new(&path).is_dir() => files.extend(listed_fixtures(&path)),
            _ => {}
        }
    }
    files
}

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The first way in which the dump of `file` differs from the expected values of `original`.
pub fn difference(sandbox: &Sandbox, file: &str, original: &str) -> Option<String> {
    let outcome = sandbox.run(&["dump", "--json", "--max-values", "100", "--fill-missing", file]);
    let wanted = lines(&fs::read_to_string(format!("{original}.jsonl")).unwrap());
    let found = lines(&outcome.out);
    if outcome.status != Some(0) || wanted.len() != found.len() {
        return Some(format!(
            "{original}: {} lines for {}, {:.600}",
            found.len(),
            wanted.len(),
            format!("{outcome:?}")
        ));
    }
    let (wanted, found) = wanted.iter().zip(&found).find(|(wanted, found)| !agrees(wanted, found))?;
    Some(format!("{original}: {:.600} should be {:.600}", found.to_string(), wanted.to_string()))
}

/// h5py spells bools and complex numbers in its own way, and gives a `dtype` only for plain numbers.
fn agrees(wanted: &Value, found: &Value) -> bool {
    match (wanted, found) {
        (Value::Object(wanted), Value::Object(found)) => {
            wanted.iter().all(|(key, wanted)| found.get(key).is_some_and(|found| agrees(wanted, found)))
                && found.keys().all(|key| key == "dtype" || wanted.contains_key(key))
        }
        (Value::Object(parts), Value::Array(_)) => agrees(&json!([parts.get("r"), parts.get("i")]), found),
        (Value::Array(wanted), Value::Array(found)) => {
            wanted.len() == found.len() && wanted.iter().zip(found).all(|(wanted, found)| agrees(wanted, found))
        }
        (Value::Number(_), Value::Bool(found)) => *wanted == u8::from(*found),
        _ => wanted == found,
    }
}

#[test]
fn json_is_what_the_references_read_in_every_fixture() {
    let sandbox = Sandbox::new();
    let files = listed_fixtures(&fixture(""));
    let differences: Vec<_> = files.iter().filter_map(|file| difference(&sandbox, file, file)).collect();
    assert!(files.len() > 100 && differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn json_puts_an_error_into_its_object_and_goes_on() {
    let sandbox = Sandbox::new();
    sandbox.write_hdf5("a.h5", |out| {
        let damaged = out.dataset("damaged").shape([2]).chunks([2]).deflate(1).create::<u8>()?;
        out.write_chunk(&damaged, [0], b"no deflate", 0)?;
        out.dataset("sound").write([7u8]).map(drop)
    });
    let outcome = sandbox.run(&["dump", "--json", "a.h5"]);
    let lines = lines(&outcome.out);
    assert_eq!((outcome.status, &lines[2]["values"]), (Some(1), &json!([7])));
    assert!(lines[1]["error"].as_str().unwrap().contains("chunk [0]") && lines[1].get("crc32").is_none());
}

#[test]
fn json_flattens_an_array_of_arrays() {
    let sandbox = Sandbox::new();
    let dtype = DType::array(DType::array(DType::of::<u8>(), [2]).unwrap(), [2]).unwrap();
    sandbox.write_hdf5("a.h5", |out| {
        out.dataset("x").write(DynArray::from_bytes([1], dtype, vec![1, 2, 3, 4])?).map(drop)
    });
    assert_eq!(lines(&sandbox.ok(&["dump", "--json", "a.h5", "x"]))[0]["values"], json!([[1, 2, 3, 4]]));
}

#[test]
fn text_has_attributes_and_values() {
    let text = Sandbox::new().ok(&["dump", CLIMATE, "coordinates/month"]);
    assert!(text.starts_with("/coordinates/month  (12,)  <i4\n"), "{text}");
    assert!(
        text.ends_with("  @units  ()  string\n    month of the year\n  [ 1  2  3  4  5  6  7  8  9 10 11 12]\n"),
        "{text}"
    );
}
