//! Answers xtask's requests with the system's libhdf5. `xtask/src/hdf5/reference.rs` describes the protocol.

#![allow(unsafe_code, reason = "this program is nothing but calls of a C library")]

mod edit;
mod elements;
mod fixtures;
mod handle;
mod listing;

use std::io;

use anyhow::{Result, bail};
use hdf5_sys::h5::H5open;
use serde_json::{Value, from_str, json};

use crate::handle::call;

fn main() -> Result<()> {
    call!(H5open())?;
    for line in io::stdin().lines() {
        let (task, path, argument): (String, String, Value) = from_str(&line?)?;
        match answer(&task, &path, argument) {
            Ok(result) => println!("{}", json!({ "result": result })),
            Err(error) => println!("{}", json!({ "error": format!("{error:#}") })),
        }
    }
    Ok(())
}

fn answer(task: &str, path: &str, argument: Value) -> Result<Value> {
    match task {
        "describe" => listing::describe(path).map(Value::from),
        "edit" => edit::apply(path, argument).map(Value::from),
        "fixtures" => fixtures::write(path).map(Value::from),
        _ => bail!("there is no task {task}"),
    }
}
