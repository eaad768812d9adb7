//! What reads ask of their source.
//!
//! The files are too large to commit. The quick tests have h5-write make some, and `cargo xtask check read-costs` runs
//! the same checks on every kind of index from libhdf5.

use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use h5_read::{File, MemorySource, OpenOptions, ReadArray, Source, sel};
use h5_write::{Array, Writer};

const COUNT: u32 = 100_000;

/// Records what is read.
struct Counting {
    bytes: MemorySource<Vec<u8>>,
    gap: u64,
    reads: Mutex<Vec<Range<u64>>>,
}

impl Counting {
    fn open(bytes: Vec<u8>, gap: u64, options: OpenOptions) -> (File, Arc<Self>) {
        let source = Arc::new(Self { bytes: MemorySource::new(bytes), gap, reads: Mutex::default() });
        (options.open_source(source.clone(), "counted").unwrap(), source)
    }

    fn take(&self) -> Vec<Range<u64>> {
        std::mem::take(&mut self.reads.lock().unwrap())
    }

    /// An index of 100,000 entries has up to five levels, and a group's search reads some names at each.
    #[track_caller]
    fn assert_one_descent(&self, most_reads: usize) {
        let reads = self.take();
        let bytes: u64 = reads.iter().map(|read| read.end - read.start).sum();
        assert!(
            reads.len() <= most_reads && bytes <= (most_reads as u64) << 14,
            "{} reads of {bytes} bytes",
            reads.len()
        );
    }
}

impl Source for Counting {
    fn len(&self) -> io::Result<u64> {
        self.bytes.len()
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.reads.lock().unwrap().push(offset..offset + buffer.len() as u64);
        self.bytes.read_at(buffer, offset)
    }

    fn merge_gap(&self) -> u64 {
        self.gap
    }
}

const LOCAL: u64 = 4096;

/// `many` has soft links from `0` to `99999`, each to its own name.
fn check_links(bytes: Vec<u8>) {
    let (file, source) = Counting::open(bytes, LOCAL, File::options());
    for name in ["0", "31415", "99999"] {
        assert_eq!(file.link(format!("many/{name}")).unwrap(), h5_read::Link::Soft(name.into()));
        source.assert_one_descent(24);
    }
}

/// Each dataset has the shape `[100000, 1]`, chunks of one element, and its row numbers as values.
fn check_chunks(bytes: Vec<u8>) {
    let (file, source) = Counting::open(bytes, LOCAL, File::options());
    for entry in file.entries().unwrap() {
        for row in [0, 31_415, COUNT - 1] {
            assert_eq!(file.dataset(entry.name()).unwrap().read_slice::<u32>(sel![row]).unwrap()[..], [row]);
            source.assert_one_descent(9);
        }
    }
}

/// `planes` is filtered, and has four planes of `f32` that hold their numbers, with 32 chunks under each pair.
fn check_planes(bytes: Vec<u8>, options: OpenOptions) {
    let (file, source) = Counting::open(bytes, 0, options);
    let chunks = file.dataset("planes").unwrap().chunks().unwrap();
    source.take();
    for plane in 0..4_u8 {
        let values = file.dataset("planes").unwrap().read_slice::<f32>(sel![plane]).unwrap();
        assert_eq!([values[0], values[values.len() - 1]], [f32::from(plane); 2]);
    }
    let reads = source.take();
    assert_eq!(chunks.len(), 64);
    for chunk in chunks {
        assert_eq!(reads.iter().filter(|read| read.contains(&chunk.byte_range().start)).count(), 1, "{chunk:?}");
    }
}

fn written(fill: impl FnOnce(&mut Writer) -> h5_write::Result<()>) -> Vec<u8> {
    let mut writer = Writer::options().in_memory().unwrap();
    fill(&mut writer).unwrap();
    writer.into_bytes().unwrap()
}

#[test]
fn one_link_among_100_000_costs_one_descent() {
    check_links(written(|out| (0..COUNT).try_for_each(|n| out.soft_link(format!("many/{n}"), n.to_string()))));
}

#[test]
fn one_element_among_100_000_chunks_costs_one_descent() {
    check_chunks(written(|out| {
        let rows = out.dataset("rows").shape([COUNT, 1]).chunks([1, 1]).create::<u32>()?;
        (0..COUNT).try_for_each(|row| out.write_chunk(&rows, [row, 0], &row.to_ne_bytes(), 0))
    }));
}

#[test]
fn reading_plane_by_plane_decodes_each_chunk_once() {
    let values = [0.0_f32, 1.0, 2.0, 3.0].map(|plane| [plane].repeat(256 * 256)).concat();
    let planes = Array::from_shape_vec([4, 256, 256], values).unwrap();
    let bytes = written(|out| out.dataset("planes").chunks([2, 32, 64]).shuffle().write(&planes).map(drop));
    check_planes(bytes, File::options().chunk_cache(36 * (16 << 10)));
}

#[test]
fn a_loop_over_small_rows_makes_few_requests() {
    let table = Array::from_shape_vec([10_000, 4], (0..40_000_u32).collect()).unwrap();
    let bytes = written(|out| {
        out.dataset("contiguous").write(&table)?;
        out.dataset("chunked").chunks([100, 4]).write(&table)?;
        out.dataset("deflated").chunks([1, 4]).deflate(1).write(&table).map(drop)
    });
    let (file, source) = Counting::open(bytes, LOCAL, File::options());
    for name in ["contiguous", "chunked", "deflated"] {
        let dataset = file.dataset(name).unwrap();
        for row in 0..10_000_u32 {
            assert_eq!(dataset.read_slice::<u32>(sel![row]).unwrap()[..], [0, 1, 2, 3].map(|at| 4 * row + at));
        }
        let requests = source.take().len();
        assert!(requests < 500, "{name}: {requests}");
    }
}

#[test]
fn neighbouring_chunks_share_a_request() {
    let (file, source) = Counting::open(crate::fixtures::bytes("index_btree1.h5"), 1 << 18, File::options());
    for dataset in crate::fixtures::datasets(&file) {
        dataset.read_dyn().unwrap();
    }
    // One for all the metadata, and one for each of the three datasets that have chunks.
    assert_eq!(source.take().len(), 4);
}

#[test]
#[ignore = "cargo xtask check read-costs makes the files"]
fn the_costs_hold_for_files_from_libhdf5() {
    let folder = PathBuf::from(std::env::var_os("READ_COSTS_FOLDER").unwrap());
    let read = |name: String| std::fs::read(folder.join(name)).unwrap();
    for version in ["earliest", "latest"] {
        check_links(read(format!("links_{version}.h5")));
        check_chunks(read(format!("chunks_{version}.h5")));
        check_planes(read(format!("planes_{version}.h5")), File::options());
    }
}
