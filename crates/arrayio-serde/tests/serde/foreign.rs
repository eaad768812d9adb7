//! Files that h5py and NumPy wrote, in `xtask/python/serde_forms/fixtures.py`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use arrayio_serde::{Array, ErrorKind, h5, npz};
use ndarray::{Array2, arr2};
use serde::Deserialize;
use serde_json::json;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/serde").join(name)
}

#[derive(Deserialize, Debug, PartialEq)]
struct Experiment {
    title: String,
    seed: u16,
    rate: f64,
    is_done: bool,
    mode: Mode,
    note: Option<String>,
    tags: Vec<String>,
    model: Model,
    log: Vec<Row>,
    runs: Vec<Vec<u8>>,
    by_year: BTreeMap<u16, f32>,
    phases: Vec<(f32, f32)>,
    days: Vec<i64>,
    large: u128,
}

#[derive(Deserialize, Debug, PartialEq)]
struct Model {
    weights: Array2<f32>,
    big_endian: Array<u8>,
    #[serde(with = "arrayio_serde::bulk")]
    halves: Vec<f32>,
    points: Vec<Point>,
    empty: Vec<String>,
}

#[derive(Deserialize, Debug, PartialEq)]
struct Point(f64, f64);

#[derive(Deserialize, Debug, PartialEq)]
struct Row {
    station: String,
    step: usize,
    position: [f32; 2],
}

#[derive(Deserialize, Debug, PartialEq)]
enum Mode {
    Train,
    Test,
}

fn experiment() -> Experiment {
    let row = |station: &str, step, position| Row { station: station.into(), step, position };
    Experiment {
        title: "Tromsø".into(),
        seed: 42,
        rate: 0.001,
        is_done: true,
        mode: Mode::Train,
        note: None,
        tags: vec!["a".into(), "bc".into()],
        model: Model {
            weights: arr2(&[[0.0, 1.0, 2.0], [3.0, 4.0, 5.0]]),
            big_endian: Array::from_shape_vec([2, 1], vec![1, 200]).unwrap(),
            halves: vec![0.5, -1.5],
            points: vec![Point(0.0, 1.0), Point(2.0, 3.0)],
            empty: vec![],
        },
        log: vec![row("north", 1, [0.5, 1.5]), row("south", 2, [2.5, 3.5])],
        runs: (0..11).map(|len| (0..len).collect()).collect(),
        by_year: [(2023, 0.5), (2024, 0.25)].into(),
        phases: vec![(1.0, 2.0), (0.0, -0.5)],
        days: vec![0, 365],
        large: 1 << 100,
    }
}

#[test]
fn trees_from_h5py_and_numpy_fill_a_struct() {
    assert_eq!(h5::load::<Experiment>(fixture("experiment.h5")).unwrap(), experiment());
    assert_eq!(npz::load::<Experiment>(fixture("experiment.npz")).unwrap(), experiment());
    let (first, second): (Vec<u8>, f32) = npz::load(fixture("positional.npz")).unwrap();
    assert_eq!((first, second), (vec![1, 2], 0.5));
}

#[test]
fn what_only_hdf5_has_is_read() {
    #[derive(Deserialize, Debug, PartialEq)]
    struct Measured {
        units: String,
        scale: f32,
        data: Vec<i32>,
    }
    let file = h5_read::File::open(fixture("experiment.h5")).unwrap();
    let extras = file.group("extras").unwrap();
    let measured = Measured { units: "K".into(), scale: 0.5, data: vec![270, 280] };
    assert_eq!(h5::read::<Measured>(&extras, "measured").unwrap(), measured);
    assert_eq!(h5::read::<Vec<Mode>>(&extras, "modes").unwrap(), [Mode::Test, Mode::Train]);
    assert_eq!(h5::read::<Vec<u8>>(&extras, "modes").unwrap(), [7, 3]);
    assert_eq!(h5::read::<Vec<Vec<u8>>>(&extras, "ragged").unwrap(), [vec![1], vec![], vec![2, 3]]);
    assert_eq!(h5::read::<Vec<u8>>(&extras, "opaque").unwrap(), [0, 255]);
    assert_eq!(h5::read::<Vec<u8>>(&extras, "linked").unwrap(), [0, 1]);
    assert_eq!(h5::read::<f64>(&extras, "long_half").unwrap(), 0.5);
    assert_eq!(h5::read::<f64>(&extras, "long_third").unwrap_err().kind(), ErrorKind::TypeMismatch);
    assert_eq!(h5::read::<u64>(&extras, "reference").unwrap_err().kind(), ErrorKind::Unsupported);
    assert_eq!(h5::read::<u64>(&extras, "dangling").unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn a_tree_can_be_read_without_knowing_its_type() {
    let file = h5_read::File::open(fixture("experiment.h5")).unwrap();
    let model = json!({
        "weights": [[0.0, 1.0, 2.0], [3.0, 4.0, 5.0]],
        "big_endian": [[1], [200]],
        "halves": [0.5, -1.5],
        "points": [[0, 1], [2, 3]],
        "empty": [],
    });
    assert_eq!(h5::read::<serde_json::Value>(&file, "model").unwrap(), model);
}
