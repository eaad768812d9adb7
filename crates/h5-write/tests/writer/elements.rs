//! Types, dataspaces and references.

use h5_write::{
    Array, ByteOrder, DType, DynArray, Element, Encoding, ReadArray, Reference, ReferenceKind, Result, Selection,
    Unnamed, Writer, sel,
};

use crate::{counting, in_each_format, open, values, written};

#[derive(Element, Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
enum Quality {
    Good = 1,
    Suspect = 7,
}

#[derive(Element, Clone, Debug, PartialEq)]
struct Position {
    corner: [f32; 2],
    is_fixed: bool,
}

#[derive(Element, Clone, Debug, PartialEq)]
struct Reading {
    time: i64,
    quality: Quality,
    station: String,
    position: Position,
    notes: Vec<String>,
}

fn readings() -> Vec<Reading> {
    let reading = |time, quality, station: &str, notes: &[&str]| Reading {
        time,
        quality,
        station: station.into(),
        position: Position { corner: [0.5, time as f32], is_fixed: time > 0 },
        notes: notes.iter().map(|&note| note.into()).collect(),
    };
    vec![reading(-3, Quality::Good, "Tromsø", &[]), reading(4, Quality::Suspect, "", &["wind", "", "ice"])]
}

#[test]
fn nested_records_keep_their_strings_sequences_and_enums() -> Result<()> {
    let write = |out: &mut Writer| {
        out.dataset("table").write(readings())?;
        out.dataset("packed").deflate(1).write(readings())?;
        out.set_attr("table", "copy", readings())
    };
    in_each_format(write, |file| {
        assert_eq!([values::<Reading>(file, "table")?, values(file, "packed")?], [readings(), readings()]);
        assert_eq!(file.dataset("table")?.attr("copy")?.read::<Reading>()?.into_vec(), readings());
        Ok(())
    })
}

#[test]
fn values_are_converted_to_a_stated_type() -> Result<()> {
    let big_endian = DType::of::<i16>().with_order(ByteOrder::Big);
    let write = |out: &mut Writer| {
        out.dataset("numbers").dtype(&big_endian).write([1, -2])?;
        out.set_attr_as("numbers", "unit", "mm", DType::fixed_string(5, Encoding::Ascii)?)
    };
    in_each_format(write, |file| {
        let numbers = file.dataset("numbers")?;
        assert_eq!((numbers.dtype(), numbers.read_dyn()?.as_bytes()), (&big_endian, Some(&[0, 1, 0xff, 0xfe][..])));
        assert_eq!(numbers.attr("unit")?.read_dyn()?.as_bytes(), Some(&b"mm\0\0\0"[..]));
        Ok(())
    })
}

#[test]
fn scalar_empty_and_null_dataspaces_differ() -> Result<()> {
    let write = |out: &mut Writer| {
        out.dataset("scalar").write(2.5)?;
        out.dataset("empty").deflate(1).write(Array::<u8>::from_shape_vec([3, 0], Vec::new())?)?;
        out.dataset("unwritten").shape(()).fill_value(7).create::<u8>()?;
        out.dataset("null").write(DynArray::null(DType::of::<f32>()))?;
        out.set_attr("null", "null", DynArray::null(DType::of::<String>()))
    };
    in_each_format(write, |file| {
        assert_eq!((file.dataset("scalar")?.shape(), file.dataset("empty")?.shape()), (&[][..], &[3, 0][..]));
        assert_eq!((values::<f64>(file, "scalar")?, values::<u8>(file, "unwritten")?), (vec![2.5], vec![7]));
        assert!(file.dataset("null")?.is_null() && file.dataset("null")?.attr("null")?.is_null());
        Ok(())
    })
}

#[test]
fn strings_of_all_lengths_fill_many_heap_collections() -> Result<()> {
    let strings: Vec<String> = (0..400).map(|index| "é".repeat(index * index % 2500)).collect();
    let write = |out: &mut Writer| out.dataset("strings").write(&strings).map(drop);
    in_each_format(write, |file| values::<String>(file, "strings").map(|found| assert_eq!(found, strings)))
}

#[test]
fn references_lead_forwards_in_cycles_and_to_unnamed_objects() -> Result<()> {
    let write = |out: &mut Writer| {
        let list = out.dataset("list").shape([4]).create::<Reference>()?;
        let hidden = out.dataset(Unnamed).write(42)?;
        let references = [out.reference("/")?, out.reference(&list)?, out.reference(&hidden)?, Reference::default()];
        out.write_slice(&list, sel![..], references)
    };
    in_each_format(write, |file| {
        let references = values::<Reference>(file, "list")?;
        assert_eq!(file.dereference(&references[0])?.id(), file.id());
        assert_eq!(file.dereference(&references[1])?.id(), file.dataset("list")?.id());
        assert_eq!(file.dereference(&references[2])?.into_dataset()?.read_scalar::<i32>()?, 42);
        assert!(references[3].is_null());
        Ok(())
    })
}

#[test]
fn regions_select_the_same_elements_after_a_copy() -> Result<()> {
    let parts = [sel![1..3, ..;3], sel![[3, 0], 1], Selection::points([[2, 2]]), sel![..0]];
    let regions = DType::reference(ReferenceKind::Region);
    let original = open(written(Writer::options(), |out| {
        let data = out.dataset("data").shape([4, 5]).write(counting(20))?;
        let references = parts.iter().map(|part| out.region_reference(&data, part)).collect::<Result<Vec<_>>>()?;
        out.dataset("regions").dtype(&regions).write(references).map(drop)
    })?)?;
    let copy = |out: &mut Writer| {
        let data = out.dataset("moved/data").write(original.dataset("data")?.read_dyn()?)?;
        let mut references = original.dataset("regions")?.read_dyn()?;
        references.references_mut().iter_mut().try_for_each(|old| out.retarget(old, &data).map(|new| *old = new))?;
        out.dataset("regions").dtype(original.dataset("regions")?.stored_type()?).write(references).map(drop)
    };
    in_each_format(copy, |file| {
        for (reference, expected) in values(file, "regions")?.iter().zip([&[5, 8, 10, 13][..], &[16, 1], &[12], &[]]) {
            let region = file.region(reference)?;
            assert_eq!(region.dataset().read_slice::<u32>(region.selection()?)?[..], *expected);
        }
        Ok(())
    })
}

#[test]
fn a_committed_type_is_shared_and_counts_its_uses() -> Result<()> {
    for format in crate::FORMATS {
        let bytes = written(Writer::options().format(format), |out| {
            let reading = out.datatype(Unnamed).create(DType::of::<Reading>())?;
            out.dataset("table").dtype(&reading).write(readings())?;
            out.set_attr_as("/", "first", &readings()[0], &reading)?;
            out.hard_link("types/reading", &reading)?;
            out.set_attr(&reading, "version", 2)
        })?;
        let file = open(bytes.clone())?;
        let id = file.get("types/reading")?.into_datatype()?.id();
        assert_eq!(file.dataset("table")?.committed_type()?.map(|shared| shared.id()), Some(id));
        assert_eq!(file.attr("first")?.committed_type()?.map(|shared| shared.id()), Some(id));
        assert_eq!((values(&file, "table")?, crate::crashes::link_count(&bytes, id.address())?), (readings(), 3));
    }
    Ok(())
}

#[test]
fn options_that_were_never_written_are_none() -> Result<()> {
    #[derive(Element, Debug, Default, PartialEq)]
    struct Gaps {
        count: u8,
        time: Option<std::time::SystemTime>,
        levels: [Option<f32>; 2],
        #[element(none = -1)]
        channel: Option<i16>,
        station: String,
    }
    in_each_format(
        |out| {
            out.dataset("records").shape([1]).create::<Gaps>()?;
            out.dataset("narrow").shape([1]).dtype(DType::of::<f32>()).create::<Option<f64>>()?;
            out.dataset("stated").shape([1]).fill_value(2.0).create::<Option<f64>>()?;
            out.dataset("plain").shape([1]).create::<f64>()?;
            out.dataset("grown").unlimited(0).write([Some(1.0)])?;
            out.resize("grown", [2])
        },
        |file| {
            assert_eq!(values::<Gaps>(file, "records")?, [Gaps::default()]);
            assert_eq!(values::<Option<f64>>(file, "narrow")?, [None]);
            assert_eq!(values::<Option<f64>>(file, "stated")?, [Some(2.0)]);
            assert_eq!(values::<Option<f64>>(file, "plain")?, [Some(0.0)]);
            assert_eq!(values::<Option<f64>>(file, "grown")?, [Some(1.0), None]);
            Ok(())
        },
    )
}

#[test]
fn errors_explain_that_an_element_keeps_its_axes() -> Result<()> {
    let points = [[1f32, 2.0, 3.0]; 4];
    let mut out = Writer::in_memory();
    out.dataset("grid").shape([0, 3]).unlimited(0).create::<[f32; 3]>()?;
    let errors = [out.append("grid", points).unwrap_err(), out.dataset("a").chunks([2, 3]).write(points).unwrap_err()];
    for error in errors {
        assert!(error.to_string().contains("whose axes are not in the shape"), "{error}");
    }
    out.dataset("b").chunks([2, 3]).dtype(DType::of::<f32>()).write(points)?;
    assert_eq!(out.shape("b")?, [4, 3]);
    Ok(())
}
