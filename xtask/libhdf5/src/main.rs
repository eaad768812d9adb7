//! Answers xtask's requests with the system's libhdf5. `xtask/src/hdf5/reference.rs` describes the protocol.

#![allow(unsafe_code, reason = "this program is nothing but calls of a C library")]

mod edit;
mod elements;
mod fixtures;
mod follow;
mod handle;
mod listing;

use std::{io, ptr};

use anyhow::{Result, bail};
use hdf5_sys::h5::H5open;
use hdf5_sys::h5e::{H5E_DEFAULT, H5Eget_auto2, H5Eset_auto2};
use serde_json::{Value, from_str, from_value, json};

use crate::follow::Follower;
use crate::handle::call;

fn main() -> Result<()> {
    call!(H5open())?;
    let mut follower = Follower::default();
    for line in io::stdin().lines() {
        let (task, path, argument): (String, String, Value) = from_str(&line?)?;
        match answer(&task, &path, argument, &mut follower) {
            Ok(result) => println!("{}", json!({ "result": result })),
            Err(error) => println!("{}", json!({ "error": format!("{error:#}") })),
        }
    }
    Ok(())
}

fn answer(task: &str, path: &str, argument: Value, follower: &mut Follower) -> Result<Value> {
    match task {
        "describe" => listing::describe(path).map(Value::from),
        "describe_quietly" => quietly(|| listing::describe(path))?.map(Value::from),
        "repeat_steps" => edit::repeat(path, argument).map(Value::from),
        "fixtures" => fixtures::write(path).map(Value::from),
        "follow" => follower.read(path, from_value(argument)?).map(Value::from),
        _ => bail!("there is no task {task}"),
    }
}

/// Keeps libhdf5 from printing its errors, for a task that is expected to fail at times.
fn quietly<T>(task: impl FnOnce() -> T) -> Result<T> {
    let mut print = None;
    let mut stream = ptr::null_mut();
    call!(H5Eget_auto2(H5E_DEFAULT, &mut print, &mut stream))?;
    call!(H5Eset_auto2(H5E_DEFAULT, None, ptr::null_mut()))?;
    let outcome = task();
    call!(H5Eset_auto2(H5E_DEFAULT, print, stream))?;
    Ok(outcome)
}
