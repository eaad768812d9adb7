//! Everyday Rust types, against the files that NumPy and h5py have written in `fixtures/rust_types`.

mod samples;

use std::fmt::Debug;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use arrayio::prelude::*;
use arrayio::{DType, ErrorKind, File, MemorySource, Result, Source, h5, npy};

use self::samples::{Exchange, POINTS, leap_day};

fn fixtures() -> Result<[File; 2]> {
    let open = |name| arrayio::open(format!("{}/../../fixtures/rust_types/{name}", env!("CARGO_MANIFEST_DIR")));
    Ok([open("types.npz")?, open("types.h5")?])
}

impl Exchange for File {
    fn array<T: Element + PartialEq + Debug>(&mut self, name: &str, values: &[T]) -> Result<()> {
        let found = File::array(self, name)?.read::<T>()?;
        assert_eq!((found.shape(), &found[..]), (&[values.len() as u64][..], values), "{name}");
        Ok(())
    }
}

#[test]
fn pythons_forms_read_as_rust_types() -> Result<()> {
    fixtures()?.iter_mut().try_for_each(samples::exchange_all)
}

#[test]
fn times_are_read_from_other_units() -> Result<()> {
    let after = |seconds| UNIX_EPOCH + Duration::from_secs(seconds);
    for file in fixtures()? {
        assert_eq!(file.array("seconds")?.read::<Option<SystemTime>>()?[..], [Some(after(1_709_209_800)), None]);
        let march_1900 = UNIX_EPOCH - Duration::from_secs(2_203_891_200);
        assert_eq!(file.array("months")?.read::<SystemTime>()?[..], [after(1_709_251_200), march_1900]);
        assert_eq!(file.array("hours")?.read_scalar::<Duration>()?, Duration::from_secs(36 * 3600));
    }
    Ok(())
}

#[test]
fn a_struct_with_new_fields_reads_an_old_log() -> Result<()> {
    #[derive(Element, Debug, PartialEq)]
    struct Entry {
        #[element(default = "unknown")]
        operator: String,
        time: SystemTime,
        #[element(default = 99)]
        id: u32,
        #[element(default)]
        gain: Option<f32>,
    }
    for file in fixtures()? {
        let expected = Entry { operator: "unknown".into(), time: leap_day(), id: 7, gain: None };
        assert_eq!(file.array("old_log")?.read_scalar::<Entry>()?, expected);
        assert_eq!(file.array("old_log")?.read_scalar::<(u8, SystemTime)>()?, (7, leap_day()));
    }
    Ok(())
}

#[test]
fn last_axes_and_array_types_are_read_as_each_other() -> Result<()> {
    let [archive, file] = fixtures()?;
    assert_eq!(archive.array("fortran_points")?.read_slice::<[f32; 3]>(sel![..;-2])?[..], [POINTS[3], POINTS[1]]);
    let floats = file.array("array_type")?.read_slice::<f64>(sel![2..])?;
    assert_eq!((floats.shape(), floats[[1, 0]]), (&[2, 3][..], 9.0));
    assert_eq!(file.array("array_type")?.read_scalar::<[[f32; 3]; 4]>()?, POINTS);
    Ok(())
}

#[test]
fn an_enum_of_h5py_reads_as_its_names() -> Result<()> {
    let [_, file] = fixtures()?;
    assert_eq!(file.array("states")?.read::<String>()?[..], ["running", "idle"]);
    Ok(())
}

#[test]
fn triples_fill_a_last_axis_and_a_last_axis_fills_triples() -> Result<()> {
    let grid = Array::from_shape_vec([4, 3], POINTS.as_flattened().to_vec())?;
    let mut out = h5::Writer::in_memory();
    let axes = out.dataset("axes").shape([0, 3]).unlimited(0).create::<f64>()?;
    out.append(&axes, POINTS)?;
    out.write_slice(&axes, sel![..2], &POINTS[2..])?;
    assert_eq!(out.append(&axes, [[1.0f32; 2]; 3]).unwrap_err().kind(), ErrorKind::InvalidInput);
    assert_eq!(out.view(&axes)?.into_dataset()?.read_slice::<f64>(sel![.., 0])?[..], [6.0, 9.0, 6.0, 9.0]);

    let triples = out.dataset("triples").shape([0]).unlimited(0).fill_value([1, 2, 3]).create::<[f32; 3]>()?;
    out.append(&triples, &grid)?;
    out.append(&triples, [0.5f32; 3])?;
    assert_eq!(out.append(&triples, [0.5f32; 2]).unwrap_err().kind(), ErrorKind::TypeMismatch);
    out.resize(&triples, [6])?;
    let last = out.view(&triples)?.into_dataset()?.read_slice::<[f32; 3]>(sel![3..])?;
    assert_eq!(last[..], [POINTS[3], [0.5; 3], [1.0, 2.0, 3.0]]);

    let by_type = out.dataset("by type").dtype(DType::of::<f32>()).write(POINTS)?;
    let by_shape = out.dataset("by shape").shape([4, 3]).write(POINTS)?;
    let folded = out.dataset("folded").dtype(DType::of::<[f32; 3]>()).write(&grid)?;
    assert_eq!([out.shape(&by_type)?, out.shape(&by_shape)?, out.shape(&folded)?], [&[4, 3][..], &[4, 3], &[4]]);
    Ok(())
}

#[test]
fn twenty_columns_take_one_pass_over_the_file() -> Result<()> {
    struct Counting(MemorySource<Vec<u8>>, AtomicUsize);

    impl Source for Counting {
        fn len(&self) -> io::Result<u64> {
            self.0.len()
        }

        fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
            self.0.read_at(buffer, offset).inspect(|&count| _ = self.1.fetch_add(count, Relaxed))
        }
    }

    const ROWS: Range<u32> = 0..10_000;
    let names: Vec<String> = (0..20).map(|column| format!("c{column}")).collect();
    let column = |number: u32| ROWS.map(|row| 100 * row + number).collect::<Vec<_>>();
    let table = arrayio::DynArray::from_fields([ROWS.end], names.iter().zip((0..).map(column)))?;
    let mut bytes = Vec::new();
    npy::WriteOptions::new().write(&mut bytes, table)?;
    let size = bytes.len();
    let source = Arc::new(Counting(MemorySource::new(bytes), AtomicUsize::new(0)));
    let columns: Vec<Array<u32>> = npy::File::options().open_source(source.clone(), "")?.read_columns(&names)?;
    assert!(columns.into_iter().map(Vec::from).eq((0..20).map(column)));
    assert!((size..size + 8192).contains(&source.1.load(Relaxed)));
    Ok(())
}

#[test]
fn every_crate_has_a_derive_that_works_through_it() {
    macro_rules! derive_through {
        ($($library:ident)*) => {$({
            #[derive($library::Element)]
            struct Metres(f32);
            assert_eq!(DType::of::<Metres>(), DType::of::<f32>());
        })*};
    }
    derive_through!(array_core arrayio h5_matlab h5_netcdf h5_read h5_write npy_core npz);
}
