//! The inner loops, each on data that fits the cache: `cargo bench -p benches`.

use std::hint::black_box;

use arrayio::internal::transpose;
use arrayio::{Array, ByteOrder, DType, DynArray, ReadArray, npy, sel};
use criterion::{Criterion, Throughput};
use h5_filters::{Bitshuffle, BloscCompressor, BloscShuffle, ChunkInfo, Codec, Pipeline, Registry, Scratch, Zfp};

const SHAPE: [u64; 3] = [16, 128, 128];

/// One chunk of a smooth field with noise in its low bits.
fn chunk() -> Array<f32> {
    let value = |at: u32| {
        let noise = at.wrapping_mul(at).wrapping_mul(0x9e37_79b1) >> 28;
        let wave = ((at % 128) as f32 / 40.0).sin() * ((at / 128) as f32 / 55.0).cos();
        ((280.0 + 15.0 * wave) * 128.0 + noise as f32).round() / 128.0
    };
    Array::from_shape_vec(SHAPE, (0..SHAPE.iter().product::<u64>() as u32).map(value).collect()).unwrap()
}

fn header(criterion: &mut Criterion) {
    let mut file = Vec::new();
    npy::WriteOptions::new().write(&mut file, chunk()).unwrap();
    criterion.bench_function("npy header", |run| run.iter(|| npy::View::new(black_box(&file[..])).unwrap()));
}

fn copies(criterion: &mut Criterion) {
    let native = DynArray::new(chunk()).unwrap();
    let swapped = native.clone().astype(&DType::of::<f32>().with_order(ByteOrder::Big)).unwrap();
    let bytes = native.as_bytes().unwrap();
    let mut result = vec![0f32; bytes.len() / 4];
    let mut group = criterion.benchmark_group("copy");
    for (name, array, selection) in [
        ("byte swap", &swapped, sel![]),
        ("box", &native, sel![.., 8..120, 8..120]),
        ("strides", &native, sel![.., ..;2, ..;2]),
        ("list", &native, sel![.., .., (0..64).map(|at| at * 37 % 128).collect::<Vec<u32>>()]),
    ] {
        let count = array.read_slice::<f32>(&selection).unwrap().len();
        group.throughput(Throughput::Bytes(4 * count as u64));
        group.bench_function(name, |run| run.iter(|| array.read_slice_into(&selection, &mut result[..count]).unwrap()));
    }
    group.throughput(Throughput::Bytes(bytes.len() as u64));
    group.bench_function("transpose", |run| {
        run.iter(|| transpose(bytes, bytemuck::cast_slice_mut(&mut result), &SHAPE, 4))
    });
}

fn codecs(criterion: &mut Criterion) {
    let chunk = chunk();
    let bytes: &[u8] = bytemuck::cast_slice(&chunk);
    let mut scratch = Scratch::default();
    let mut group = criterion.benchmark_group("codec");
    group.throughput(Throughput::Bytes(bytes.len() as u64));
    for (name, codecs) in [
        ("shuffle", vec![Codec::shuffle()]),
        ("fletcher32", vec![Codec::fletcher32()]),
        ("deflate", vec![Codec::deflate(4)]),
        ("shuffle and deflate", vec![Codec::shuffle(), Codec::deflate(4)]),
        ("shuffle and lzf", vec![Codec::shuffle(), Codec::lzf()]),
        ("shuffle and lz4", vec![Codec::shuffle(), Codec::lz4()]),
        ("zstd", vec![Codec::zstd(3)]),
        ("bzip2", vec![Codec::bzip2(9)]),
        ("bitshuffle", vec![Codec::bitshuffle(Bitshuffle::Plain)]),
        ("blosc", vec![Codec::blosc(BloscCompressor::Lz4, 5, BloscShuffle::Byte)]),
        ("zfp", vec![Codec::zfp(Zfp::Accuracy(0.01))]),
    ] {
        let layout = ChunkInfo::new(SHAPE, DType::of::<f32>()).unwrap();
        let pipeline = Pipeline::for_writing(&codecs, layout, &Registry::default()).unwrap();
        let (stored, mask) =
            pipeline.encode(bytes, &mut scratch).map(|(stored, mask)| (stored.to_vec(), mask)).unwrap();
        group.bench_function(format!("{name}/encode"), |run| {
            run.iter(|| pipeline.encode(bytes, &mut scratch).unwrap().1)
        });
        group.bench_function(format!("{name}/decode"), |run| {
            run.iter(|| pipeline.decode(&stored, mask, &mut scratch).unwrap().len())
        });
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    header(&mut criterion);
    copies(&mut criterion);
    codecs(&mut criterion);
    criterion.final_summary();
}
