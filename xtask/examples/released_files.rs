//! Writes the files of `fixtures/released` into the working folder. `cargo xtask fixtures released` builds this against
//! the release, so it may use only what that offers.

use arrayio::h5::{Bitshuffle, BloscCompressor, BloscShuffle, Codec, Format, Writer, Zfp};
use arrayio::{Array, DType, Element, ReferenceKind, Result, npy, npz, sel};

#[derive(Element, Clone)]
struct Reading {
    time: i64,
    value: f32,
    station: String,
}

fn main() -> Result<()> {
    for (format, suffix) in [(Format::Classic, "classic"), (Format::V1_8, "1_8"), (Format::V1_10, "1_10")] {
        let options = || Writer::options().format(format);
        let mut out = options().create(format!("objects_{suffix}.h5"))?;
        write_layouts(&mut out)?;
        write_names(&mut out)?;
        write_pointers(&mut out)?;
        out.finish()?;
        log(options().create(format!("flushed_{suffix}.h5"))?)?.finish()?;
    }
    drop(log(Writer::options().track_order(true).user_block([b'#'; 512]).create("unfinished.h5")?)?);
    write_filters()?;
    write_numpy()
}

/// 1, 2, 3, ... in C order.
fn ramp(rows: u64, columns: u64) -> Result<Array<i32>> {
    Array::from_shape_vec([rows, columns], (1..=(rows * columns) as i32).collect())
}

/// In the 1.10 format, each chunked dataset gets the index of its name.
fn write_layouts(out: &mut Writer) -> Result<()> {
    let values = ramp(9, 10)?;
    out.dataset("layouts/compact").compact().write(&values)?;
    out.dataset("layouts/contiguous").write(&values)?;
    out.dataset("layouts/unwritten").shape([3]).fill_value(0.5).create::<f64>()?;
    for (index, chunks, unlimited_axes) in
        [("single", [9, 10], 0), ("fixed_array", [2, 4], 0), ("extensible_array", [1, 1], 1), ("btree2", [2, 3], 2)]
    {
        for (suffix, codec) in [("", None), ("_filtered", Some(Codec::deflate(1)))] {
            let builder = out.dataset(format!("layouts/{index}{suffix}")).chunks(chunks);
            let builder = (0..unlimited_axes).fold(builder, |builder, axis| builder.unlimited(axis));
            codec.into_iter().fold(builder, |builder, codec| builder.filter(codec)).write(&values)?;
        }
    }
    let sparse = out.dataset("layouts/sparse").shape([40]).chunks([4]).fill_value(-1_i16).create::<i16>()?;
    out.write_slice(&sparse, sel![18..22], [1_i16, 2, 3, 4])
}

fn write_names(out: &mut Writer) -> Result<()> {
    let target = out.dataset("target").write([1_u8, 2, 3])?;
    for (name, is_ordered) in [("dense", false), ("ordered", true)] {
        let group = out.group(name).track_order(is_ordered).create()?;
        for number in (0..40_i32).rev() {
            out.hard_link((&group, format!("link {number}")), &target)?;
            out.set_attr(&group, format!("attribute {number}"), number)?;
        }
    }
    out.soft_link("links/soft", "/target")?;
    out.external_link("links/external", "filters.h5", "/deflate")?;
    out.set_attr("links", "over 4 KiB", ramp(11, 100)?)?;
    let committed = out.datatype("type").create(DType::of::<i32>())?;
    out.dataset("of_committed_type").dtype(&committed).write([7, 8]).map(drop)
}

fn write_pointers(out: &mut Writer) -> Result<()> {
    out.set_attr("/", "title", "Tromsø")?;
    out.dataset("strings").write(["one", "", "three"].map(String::from))?;
    out.dataset("sequences").chunks([2]).deflate(1).write(vec![vec![1_u16], vec![], vec![2, 3, 4]])?;
    out.dataset("records").write([reading(1), reading(2)])?;
    let field = out.dataset("field").unlimited(0).write(ramp(2, 3)?)?;
    let scales = [out.dataset("time").unlimited(0).write([0.0, 6.0])?, out.dataset("x").write([10, 20, 30])?];
    scales.iter().enumerate().try_for_each(|(axis, scale)| out.attach_scale(&field, axis, scale))?;
    out.set_label(&field, 1, "east")?;
    let objects = [out.reference(&field)?, out.reference("dense")?];
    out.dataset("object_references").write(objects)?;
    let region = out.region_reference(&field, sel![.., 1..])?;
    out.dataset("region_references").dtype(DType::reference(ReferenceKind::Region)).write([region]).map(drop)
}

fn reading(step: u64) -> Reading {
    Reading { time: step as i64, value: step as f32 / 4.0, station: format!("station {step}") }
}

fn log(mut out: Writer) -> Result<Writer> {
    let counts = out.dataset("counts").shape([0]).unlimited(0).chunks([4]).shuffle().deflate(1).create::<u64>()?;
    let grid = out.dataset("grid").shape([0, 2]).unlimited(0).unlimited(1).chunks([3, 1]).create::<u64>()?;
    let readings = out.dataset("readings").shape([0]).unlimited(0).chunks([5]).create::<Reading>()?;
    let latest = out.dataset("latest").write([String::new()])?;
    for step in 0..24_u64 {
        out.append(&counts, [3 * step, 3 * step + 1, 3 * step + 2])?;
        out.append(&grid, [step, step * step])?;
        out.append(&readings, [reading(step)])?;
        out.write_slice(&latest, sel![..], [format!("step {step}")])?;
        out.dataset(format!("steps/{step}")).write([step])?;
        out.set_attr("/", format!("note {step}"), format!("after step {step}"))?;
        out.set_attr(&counts, "steps", step + 1)?;
        out.flush()?;
    }
    Ok(out)
}

fn write_filters() -> Result<()> {
    let values = Array::from_shape_vec([10, 30], (0..300).map(|at| 280.0 + (at / 3) as f32 / 8.0).collect())?;
    let blosc = |compressor, shuffle| vec![Codec::blosc(compressor, 5, shuffle)];
    let mut out = Writer::create("filters.h5")?;
    for (name, codecs) in [
        ("deflate", vec![Codec::deflate(6)]),
        ("shuffle_deflate_fletcher32", vec![Codec::shuffle(), Codec::deflate(1), Codec::fletcher32()]),
        ("lzf", vec![Codec::lzf()]),
        ("lz4", vec![Codec::lz4()]),
        ("zstd", vec![Codec::zstd(3)]),
        ("bzip2", vec![Codec::bzip2(1)]),
        ("bitshuffle", vec![Codec::bitshuffle(Bitshuffle::Plain)]),
        ("bitshuffle_lz4", vec![Codec::bitshuffle(Bitshuffle::Lz4)]),
        ("bitshuffle_zstd", vec![Codec::bitshuffle(Bitshuffle::Zstd(3))]),
        ("blosc_blosclz", blosc(BloscCompressor::BloscLz, BloscShuffle::Byte)),
        ("blosc_lz4", blosc(BloscCompressor::Lz4, BloscShuffle::Bit)),
        ("blosc_snappy", blosc(BloscCompressor::Snappy, BloscShuffle::Byte)),
        ("blosc_zlib", blosc(BloscCompressor::Zlib, BloscShuffle::None)),
        ("blosc_zstd", blosc(BloscCompressor::Zstd, BloscShuffle::Byte)),
        ("zfp_accuracy", vec![Codec::zfp(Zfp::Accuracy(0.01))]),
        ("zfp_precision", vec![Codec::zfp(Zfp::Precision(20))]),
        ("zfp_rate", vec![Codec::zfp(Zfp::Rate(12.0))]),
        ("zfp_reversible", vec![Codec::zfp(Zfp::Reversible)]),
    ] {
        let builder = out.dataset(name).chunks([8, 30]);
        codecs.into_iter().fold(builder, |builder, codec| builder.filter(codec)).write(&values)?;
    }
    out.finish()
}

fn write_numpy() -> Result<()> {
    let values = ramp(4, 5)?;
    npy::save("saved.npy", &values)?;
    npy::WriteOptions::new().fortran_order(true).save("fortran_order.npy", &values)?;
    let mut appender = npy::Appender::create("appended.npy", &DType::of::<i32>(), [5])?;
    for _ in 0..3 {
        appender.append(&values)?;
        appender.flush()?;
    }
    appender.finish()?;
    let mut archive = npz::Writer::create("members.npz")?;
    archive.array("stored").write(&values)?;
    archive.array("deflated").deflate(6).write(ramp(20, 20)?)?;
    archive.array("words").write(["Tromsø", "Oslo"].map(String::from))?;
    archive.finish()
}
