//! When values are written, and what a write that fails leaves.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use arrayio_serde::h5;
use h5_read::ReadArray;
use serde::{Serialize, Serializer};

use crate::{convert, reopen, to_h5};

struct Broken;

impl Serialize for Broken {
    fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        Err(serde::ser::Error::custom("the lock is poisoned"))
    }
}

#[derive(Serialize)]
struct Pair<A, B> {
    first: A,
    second: B,
}

#[test]
fn a_write_that_fails_has_no_effect() {
    let value = Pair { first: 1, second: Pair { first: vec![1], second: [Broken] } };
    let mut out = h5_write::Writer::options().name("run.h5").in_memory().unwrap();
    out.dataset("old").write([1]).unwrap();
    for (path, place) in [("/", "/second/second[0]"), ("new", "/new/second/second[0]")] {
        let error = h5::write(&mut out, path, &value).unwrap_err();
        assert_eq!(error.to_string(), format!("run.h5: {place}: the lock is poisoned"));
    }
    out.set_attr("/", "second", 7).unwrap();
    assert!(h5::write(&mut out, "old", &1).is_err());
    assert!(h5::write(&mut out, "/", &Pair { first: 1, second: 2 }).is_err());
    assert!(h5::write(&mut out, "/", &BTreeMap::from([("a", 1), ("old", 2)])).is_err());

    let left: serde_json::Value = h5::read(&reopen(out), "/").unwrap();
    assert_eq!(left, serde_json::json!({"old": [1], "second": 7}));
}

#[test]
fn a_key_cannot_come_twice() {
    #[derive(Serialize)]
    struct Clash {
        a: u8,
        #[serde(flatten)]
        rest: BTreeMap<&'static str, u8>,
    }
    for outcome in convert::<()>(&Clash { a: 1, rest: [("a", 2)].into() }) {
        assert!(outcome.unwrap_err().to_string().ends_with("two keys are both named \"a\""));
    }
}

/// A sequence that can be serialised only once.
struct Stream<I>(RefCell<Option<I>>);

impl<I: Iterator<Item: Serialize>> Serialize for Stream<I> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(self.0.take().expect("this is the first time"))
    }
}

#[test]
fn each_tensor_is_written_before_the_next_is_made() {
    let written = Cell::new(0);
    let made = Cell::new(0);
    let layers = (0..5).map(|index| {
        assert_eq!(written.get(), made.replace(index + 1));
        Pair { first: index, second: vec![0f32; 10] }
    });
    let mut out = h5_write::Writer::in_memory();
    h5::write_with(&mut out, "layers", &Stream(RefCell::new(Some(layers))), |dataset| {
        written.set(written.get() + 1);
        dataset
    })
    .unwrap();
    assert_eq!((made.get(), written.into_inner()), (5, 5));
}

#[test]
fn an_iterator_in_a_tuple_is_serialised_once() {
    let file = to_h5(&(1u8, 2u8, Stream(RefCell::new(Some(0..3u8))))).unwrap();
    assert_eq!(h5::read::<(u8, u8, Vec<u8>)>(&file, "/").unwrap(), (1, 2, vec![0, 1, 2]));
}

#[test]
fn a_sequence_of_unknown_length_is_one_dataset() {
    let file = to_h5(&Stream(RefCell::new(Some((0..1000u16).filter(|number| number % 3 == 0))))).unwrap();
    assert!(file.dataset("value").unwrap().read::<u16>().unwrap().into_iter().eq((0..1000).step_by(3)));
}
