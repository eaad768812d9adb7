//! Types as programs derive them.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use arrayio_serde::Array;
use ndarray::{Array0, Array1, Array2, ArrayD, arr0, arr1, arr2};
use serde::{Deserialize, Serialize};

use crate::{assert_round_trip, convert};

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
struct Everything {
    grid: Array2<f32>,
    own: Array<i16>,
    #[serde(with = "arrayio_serde::bulk")]
    bulk: Vec<f64>,
    points: Array1<[f32; 2]>,
    scalar: Array0<u8>,
    ragged: Vec<Vec<u8>>,
    by_number: BTreeMap<u32, String>,
    by_pair: BTreeMap<(i8, bool), u8>,
    gaps: Vec<Option<f32>>,
    pairs: Vec<(String, u8)>,
    nested_option: Option<Option<u8>>,
    empty: (Vec<String>, BTreeMap<String, u8>, String),
    with_nul: String,
    mode: Mode,
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
enum Mode {
    Off,
    Level(u8),
    Span(u8, f32),
    Window { width: u32 },
}

fn everything() -> Everything {
    Everything {
        grid: arr2(&[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]).reversed_axes(),
        own: Array::from_shape_vec([1, 2, 1], vec![-1, 1]).unwrap(),
        bulk: vec![0.1, 0.2],
        points: arr1(&[[0.5, 1.5], [2.5, 3.5], [4.5, 5.5]]),
        scalar: arr0(9),
        ragged: vec![vec![1], vec![2], vec![], vec![3, 4]],
        by_number: [(0, "zero".into()), (1, "one".into())].into(),
        by_pair: [((-1, true), 3)].into(),
        gaps: vec![None, Some(1.0)],
        pairs: vec![("a".into(), 1), ("b".into(), 2)],
        nested_option: Some(None),
        empty: Default::default(),
        with_nul: "a\0".into(),
        mode: Mode::Span(1, 0.5),
    }
}

#[test]
fn enums_round_trip_in_every_representation() {
    macro_rules! check {
        ($($representation:tt)*) => {{
            #[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
            #[serde($($representation)*)]
            enum Layer {
                Dense { contents: Box<Everything> },
                Dropout { rate: f32 },
                Flatten,
            }
            let dropout = Layer::Dropout { rate: 0.1 };
            assert_round_trip(vec![dropout.clone(), dropout.clone()]);
            assert_round_trip(vec![dropout, Layer::Dense { contents: Box::new(everything()) }, Layer::Flatten]);
        }};
    }
    check!(deny_unknown_fields);
    check!(tag = "type");
    check!(tag = "type", content = "settings");
    check!(untagged);
    assert_round_trip([Mode::Off, Mode::Level(1), Mode::Window { width: 3 }]);
}

#[test]
fn flattened_structs_round_trip() {
    #[derive(Serialize, Deserialize, Debug, PartialEq)]
    struct Outer<T> {
        id: u8,
        #[serde(flatten)]
        inner: T,
    }
    assert_round_trip(Outer { id: 1, inner: everything() });
    assert_round_trip([1, 2].map(|id| Outer { id, inner: BTreeMap::from([("a/b".to_owned(), 0.5)]) }));
}

#[test]
fn types_of_the_standard_library_round_trip() {
    let address: IpAddr = "::1".parse().unwrap();
    let time = SystemTime::UNIX_EPOCH + Duration::new(5, 7);
    assert_round_trip((address, vec![time; 2], PathBuf::from("a/b"), 1..4, Ok::<u8, ()>(1), c"text".to_owned()));
}

#[test]
fn long_sequences_keep_every_number() {
    for len in [255, 256, 257, 258, 512, 513, 5000] {
        assert_round_trip((0..len).map(|index| index as f32).collect::<Vec<_>>());
        assert_round_trip((0..len).map(|index| (index != 256).then_some(index)).collect::<Vec<_>>());
    }
}

#[test]
fn floats_keep_their_bits() {
    let floats = vec![-0.0, f32::from_bits(0x7fc0_1234), f32::INFINITY, f32::from_bits(1)];
    for back in convert::<Vec<f32>>(&floats) {
        assert!(back.unwrap().iter().map(|float| float.to_bits()).eq(floats.iter().map(|float| float.to_bits())));
    }
}

/// As the `half` crate serialises its floats.
#[derive(Serialize, Deserialize, Debug, PartialEq)]
#[serde(rename = "f16")]
struct F16(u16);

#[derive(Serialize, Deserialize, Debug, PartialEq)]
#[serde(rename = "bf16")]
struct Bf16(u16);

#[test]
fn floats_of_16_bits_are_numbers() {
    assert_round_trip((0..=0x7c00).flat_map(|bits| [F16(bits), F16(bits | 0x8000)]).collect::<Vec<_>>());
    assert_round_trip((0..=0x7f80).map(Bf16).collect::<Vec<_>>());
    for back in convert::<(Vec<f32>, f32)>(&(vec![F16(0x3e00), F16(1)], Bf16(0xc000))) {
        assert_eq!(back.unwrap(), (vec![1.5, 1.0 / 16_777_216.0], -2.0));
    }
    assert!(convert::<Vec<F16>>(&[1u16]).into_iter().all(|back| back.unwrap() == [F16(0x3c00)]));
    for inexact in [0.1f32, 65536.0, 1e-9] {
        assert!(convert::<F16>(&inexact).iter().all(Result::is_err));
    }
}

#[test]
fn arrays_of_both_crates_and_nested_sequences_read_as_each_other() {
    let rows = vec![vec![1u8, 2, 3], vec![4, 5, 6]];
    let ours = Array::from_shape_vec([2, 3], rows.concat()).unwrap();
    let theirs = arr2(&[[1u8, 2, 3], [4, 5, 6]]);
    assert!(convert::<Array<u8>>(&rows).into_iter().all(|back| back.unwrap() == ours));
    assert!(convert::<ArrayD<u8>>(&ours).into_iter().all(|back| back.unwrap() == theirs.clone().into_dyn()));
    assert!(convert::<Vec<Vec<u8>>>(&theirs).into_iter().all(|back| back.unwrap() == rows));
    assert_eq!(serde_json::to_string(&ours).unwrap(), r#"{"v":1,"dim":[2,3],"data":[1,2,3,4,5,6]}"#);
    assert_eq!(serde_json::from_str::<Array<u8>>(&serde_json::to_string(&theirs).unwrap()).unwrap(), ours);
    assert_round_trip(Array::from_shape_vec([2, 1], vec!["a".to_owned(), String::new()]).unwrap());
    assert_round_trip((Array2::<f32>::zeros((0, 3)), Array::<u8>::from_shape_vec([2, 0], vec![]).unwrap()));
    assert_round_trip(arr1(&[Mode::Off, Mode::Level(3)]));
}

#[test]
fn a_struct_that_only_has_the_names_of_an_array_stays_a_struct() {
    #[derive(Serialize, Deserialize, Debug, PartialEq)]
    struct Array {
        v: f32,
        dim: u8,
        data: u8,
    }
    assert_round_trip(vec![Array { v: 0.5, dim: 2, data: 3 }]);
}

#[derive(Serialize, Deserialize, Debug, PartialEq)]
struct Link {
    next: Option<Box<Link>>,
}

#[test]
fn values_nest_as_deep_as_they_can_be_read() {
    let chain = |len| (1..len).fold(Link { next: None }, |next, _| Link { next: Some(Box::new(next)) });
    assert_round_trip(vec![chain(100), chain(100)]);
    assert_round_trip(chain(128));
    let error = crate::to_h5(&chain(129)).unwrap_err();
    assert!(error.to_string().ends_with("groups nest more than 128 deep"), "{error}");
}

#[test]
fn a_programs_own_visitor_sees_each_number() {
    struct Doubling;
    impl<'de> serde::de::Visitor<'de> for Doubling {
        type Value = Vec<f32>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("numbers")
        }

        fn visit_seq<A: serde::de::SeqAccess<'de>>(self, mut numbers: A) -> Result<Vec<f32>, A::Error> {
            std::iter::from_fn(|| numbers.next_element::<f32>().transpose()).map(|number| Ok(2.0 * number?)).collect()
        }
    }
    fn doubled<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Vec<f32>, D::Error> {
        from.deserialize_seq(Doubling)
    }
    #[derive(Deserialize)]
    struct Doubled(#[serde(deserialize_with = "doubled")] Vec<f32>);

    for back in convert::<Doubled>(&vec![1f32, 2.5]) {
        assert_eq!(back.unwrap().0, [2.0, 5.0]);
    }
}
