//! A checkpoint of 1,000 tensors, through direct calls and through serde.

use std::ops::Deref;

use anyhow::{Result, bail};
use arrayio::serde::h5 as through_serde;
use arrayio::{Array, ReadArray, h5};
use bench_harness::{Digest, Task};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Checkpoint<T> {
    step: u64,
    layers: Vec<Layer<T>>,
}

#[derive(Serialize, Deserialize)]
struct Layer<T> {
    weight: T,
    bias: T,
}

pub fn run(task: &Task) -> Result<()> {
    match (task.implementation.as_str(), task.operation.as_str()) {
        ("serde", _) => time_serde::<Array<f32>>(task),
        ("serde-vec", _) => time_serde::<Vec<f32>>(task),
        (_, "h5-checkpoint-read") => task.time(|| read(task), feed),
        (_, "h5-checkpoint-write") => {
            let checkpoint = read(task)?;
            task.time(|| write(task, &checkpoint), Digest::nothing)
        }
        (_, other) => bail!("{other} is no operation"),
    }
}

fn time_serde<T: Serialize + DeserializeOwned + Deref<Target = [f32]>>(task: &Task) -> Result<()> {
    let load = || Ok(through_serde::load::<Checkpoint<T>>(&task.input)?);
    if task.operation == "h5-checkpoint-read" {
        return task.time(load, feed);
    }
    let checkpoint = load()?;
    task.time(|| Ok(through_serde::save(&task.output, &checkpoint)?), Digest::nothing)
}

fn read(task: &Task) -> Result<Checkpoint<Array<f32>>> {
    let file = h5::File::open(&task.input)?;
    let group = file.group("layers")?;
    let layer = |index: usize| {
        let layer = group.group(index.to_string())?;
        Ok(Layer { weight: layer.dataset("weight")?.read()?, bias: layer.dataset("bias")?.read()? })
    };
    let layers = (0..group.entries()?.len()).map(layer).collect::<Result<_>>()?;
    Ok(Checkpoint { step: file.attr("step")?.read_scalar()?, layers })
}

fn write(task: &Task, checkpoint: &Checkpoint<Array<f32>>) -> Result<()> {
    let mut out = h5::Writer::create(&task.output)?;
    out.set_attr("/", "step", checkpoint.step)?;
    for (index, layer) in checkpoint.layers.iter().enumerate() {
        out.dataset(format!("layers/{index}/weight")).write(&layer.weight)?;
        out.dataset(format!("layers/{index}/bias")).write(&layer.bias)?;
    }
    Ok(out.finish()?)
}

fn feed<T: Deref<Target = [f32]>>(digest: &mut Digest, checkpoint: &Checkpoint<T>) {
    digest.numbers(&[checkpoint.step]);
    for layer in &checkpoint.layers {
        digest.numbers(&layer.weight);
        digest.numbers(&layer.bias);
    }
}
