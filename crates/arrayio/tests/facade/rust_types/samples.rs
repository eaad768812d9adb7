//! The Rust values of the arrays in `xtask/python/rust_types.py`. `cargo xtask check rust-types` writes them.

use std::fmt::Debug;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use arrayio::{Element, Result};

/// Reads or writes each sample.
pub trait Exchange {
    fn array<T: Element + PartialEq + Debug>(&mut self, name: &str, values: &[T]) -> Result<()>;
}

pub const POINTS: [[f32; 3]; 4] = [[0.0, 1.0, 2.0], [3.0, 4.0, 5.0], [6.0, 7.0, 8.0], [9.0, 10.0, 11.0]];

#[derive(Element, Debug, PartialEq)]
struct Reading {
    time: SystemTime,
    exposure: Duration,
    value: Option<f64>,
    #[element(none = -1)]
    channel: Option<i16>,
    #[element(none = "")]
    note: Option<String>,
    grade: char,
    file: PathBuf,
    range: (f32, f32),
    #[element(with = address_as_number, none = 0)]
    address: Option<Ipv4Addr>,
    #[element(skip)]
    is_plotted: bool,
}

mod address_as_number {
    use std::convert::Infallible;
    use std::net::Ipv4Addr;

    pub type Stored = u32;

    pub fn to_stored(address: &Ipv4Addr) -> Result<u32, Infallible> {
        Ok(address.to_bits())
    }

    pub fn from_stored(bits: u32) -> Result<Ipv4Addr, Infallible> {
        Ok(bits.into())
    }
}

/// 2024-02-29T12:30:00.000000001
pub fn leap_day() -> SystemTime {
    UNIX_EPOCH + Duration::new(1_709_209_800, 1)
}

pub fn exchange_all(with: &mut impl Exchange) -> Result<()> {
    let before_1970 = UNIX_EPOCH - Duration::from_millis(500);
    with.array("optional_floats", &[Some(1.5), None, Some(f64::NEG_INFINITY)])?;
    with.array("moments", &[leap_day(), before_1970])?;
    with.array("optional_moments", &[Some(leap_day()), None])?;
    with.array("durations", &[Some(Duration::from_millis(1500)), None])?;
    with.array("paths", &[PathBuf::from("runs/ø.h5"), PathBuf::new()])?;
    with.array("characters", &['a', '温', '\0'])?;
    with.array("tuples", &[(1, 0.5, String::from("one")), (2, 1.5, "two".into())])?;
    with.array("points", &POINTS)?;
    with.array("matrices", POINTS.as_chunks::<2>().0)?;
    with.array("pairs_of_names", &[["a", "bc"], ["", "ø"]].map(|pair| pair.map(String::from)))?;
    let full = Reading {
        time: leap_day(),
        exposure: Duration::from_millis(250),
        value: Some(2.5),
        channel: Some(3),
        note: Some("calm".into()),
        grade: 'A',
        file: "runs/1.raw".into(),
        range: (-1.0, 1.0),
        address: Some(Ipv4Addr::new(192, 0, 2, 1)),
        is_plotted: false,
    };
    let empty = Reading {
        time: before_1970,
        exposure: Duration::ZERO,
        value: None,
        channel: None,
        note: None,
        grade: 'ø',
        file: PathBuf::new(),
        range: (0.0, 0.0),
        address: None,
        is_plotted: false,
    };
    with.array("readings", &[full, empty])
}
