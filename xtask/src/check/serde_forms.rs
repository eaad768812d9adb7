//! Saves one value of each form through serde, for `xtask/python/serde_forms/check.py` to read.

use std::collections::BTreeMap;
use std::ffi::CString;

use anyhow::Result;
use arrayio::Array;
use arrayio::serde::{h5, npz};
use serde::Serialize;

use crate::{process, python, workspace};

pub fn run() -> Result<()> {
    let folder = workspace::empty_folder("target/xtask/serde")?;
    let forms = forms()?;
    h5::save(folder.join("plain.h5"), &forms)?;
    npz::save(folder.join("plain.npz"), &forms)?;

    let mut out = arrayio::h5::Writer::create(folder.join("compressed.h5"))?;
    h5::write_with(&mut out, "/", &forms, |dataset| dataset.shuffle().deflate(4))?;
    out.finish()?;
    let mut archive = arrayio::npz::Writer::create(folder.join("compressed.npz"))?;
    npz::write_with(&mut archive, "/", &forms, |array| array.deflate(6))?;
    archive.finish()?;
    process::run(python::module("serde_forms.check")?.arg(folder))
}

/// Declares a struct together with its only value.
macro_rules! record {
    ($($(#[$option:meta])* $field:ident: $kind:ty = $value:expr),* $(,)?) => {{
        #[derive(Serialize)]
        struct Record { $($(#[$option])* $field: $kind),* }
        Record { $($field: $value),* }
    }};
}

fn forms() -> Result<impl Serialize> {
    Ok(record! {
        step: u64 = 7,
        rate: f32 = 0.5,
        is_done: bool = true,
        title: &'static str = "Tromsø",
        letter: char = 'x',
        nothing: Option<u8> = None,
        something: Option<i8> = Some(-1),
        small_128: i128 = -5,
        large_128: u128 = 1 << 100,
        unit_variant: Mode = Mode::Off,
        newtype_variant: Mode = Mode::Level(2),
        struct_variant: Mode = Mode::Window { width: 3 },
        tagged: Tagged = Tagged::Dropout { rate: 0.25 },
        #[serde(flatten)]
        rest: BTreeMap<&'static str, i16> = [("flattened", 4)].into(),
        numbers: Vec<f32> = vec![1.5, 2.5],
        #[serde(with = "arrayio::serde::bulk")]
        bulk: Vec<i16> = vec![1, 2, 3],
        flags: Vec<bool> = vec![true, false],
        halves: Vec<Half> = vec![Half(0x3e00), Half(0xc000)],
        names: Vec<&'static str> = vec!["a", "", "ø"],
        with_nul: &'static str = "a\0",
        bytes: CString = c"abc".into(),
        rectangular: Vec<Vec<[u16; 3]>> = vec![vec![[0, 1, 2], [3, 4, 5]], vec![[6, 7, 8], [9, 10, 11]]],
        own_array: Array<f64> = Array::from_shape_vec([2, 3], (0..6).map(f64::from).collect())?,
        ndarray: ndarray::Array2<i32> = ndarray::arr2(&[[0, 1, 2], [3, 4, 5]]).reversed_axes(),
        empty: Vec<u8> = vec![],
        empty_map: BTreeMap<u8, u8> = BTreeMap::new(),
        ragged: Vec<Vec<u8>> = vec![vec![1], vec![2, 3]],
        gaps: Vec<Option<f64>> = vec![Some(0.5), None],
        table: Vec<Row> = vec![
            Row { step: 1, station: "north", position: [1., 2.], at: Point { x: 3., y: 4. }, loss: None, tags: ["a", "b"] },
            Row { step: 2, station: "sør", position: [5., 6.], at: Point { x: 7., y: 8. }, loss: Some(0.5), tags: ["c", ""] },
        ],
        pairs: Vec<(char, u8)> = vec![('a', 1), ('b', 2)],
        tuple: (char, f64) = ('a', 0.5),
        layers: Vec<Layer> = vec![Layer { name: "dense", weights: vec![1.0] }],
        by_name: BTreeMap<&'static str, i32> = [("a/b", 1), ("", 2), ("50%", 3)].into(),
        by_number: BTreeMap<u8, [u8; 2]> = [(10, [1, 2])].into(),
        by_pair: BTreeMap<(u8, bool), &'static str> = [((1, true), "yes")].into(),
    })
}

#[derive(Serialize)]
enum Mode {
    Off,
    Level(u8),
    Window { width: u32 },
}

#[derive(Serialize)]
#[serde(tag = "type")]
enum Tagged {
    Dropout { rate: f64 },
}

/// As the `half` crate serialises its floats.
#[derive(Serialize)]
#[serde(rename = "f16")]
struct Half(u16);

#[derive(Serialize)]
struct Row {
    step: u32,
    station: &'static str,
    position: [f32; 2],
    at: Point,
    loss: Option<f64>,
    tags: [&'static str; 2],
}

#[derive(Serialize)]
struct Point {
    x: f32,
    y: f32,
}

#[derive(Serialize)]
struct Layer {
    name: &'static str,
    weights: Vec<f32>,
}
