//! Every way through the copy engine, against index arithmetic. Each stored element is its own position in C order.

use std::io;
use std::sync::Mutex;

use array_core::internal::{Backend, Input, Plan, Target, Tiling, parallel, strides};
use array_core::{ByteOrder, DType, ErrorKind, MemorySource, ReadArray, Result, Selection, Selector, Source, sel};
use proptest::prelude::*;

#[derive(Clone, Debug)]
enum Storage {
    Memory,
    File,
    Stream,
    FortranFile,
    FortranStream,
    Chunks(Vec<u64>),
    UnfilteredChunks(Vec<u64>),
}

struct Positions {
    shape: Vec<u64>,
    dtype: DType,
    storage: Storage,
    reads: Mutex<Vec<(u64, usize)>>,
}

/// Hides that the bytes are in memory, and logs the reads.
struct Logged<'a>(MemorySource<Vec<u8>>, &'a Mutex<Vec<(u64, usize)>>);

impl Source for Logged<'_> {
    fn len(&self) -> io::Result<u64> {
        self.0.len()
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.1.lock().unwrap().push((offset, buffer.len()));
        self.0.read_at(buffer, offset)
    }
}

/// The sums of one term from each list, the last list varying fastest.
fn outer_sums(terms: impl IntoIterator<Item = Vec<u64>>) -> Vec<u32> {
    terms.into_iter().fold(vec![0], |sums, axis| {
        sums.iter().flat_map(|sum| axis.iter().map(move |&term| sum + term as u32)).collect()
    })
}

impl Positions {
    fn new(shape: &[u64], order: ByteOrder, storage: Storage) -> Self {
        Self { shape: shape.to_vec(), dtype: DType::of::<u32>().with_order(order), storage, reads: Mutex::default() }
    }

    fn bytes(&self, origin: &[u64], size: &[u64], is_fortran: bool) -> Vec<u8> {
        let axes = strides(&self.shape).into_iter().enumerate();
        let mut terms: Vec<Vec<u64>> =
            axes.map(|(axis, stride)| (0..size[axis]).map(|at| (origin[axis] + at) * stride).collect()).collect();
        if is_fortran {
            terms.reverse();
        }
        let is_big = self.dtype.to_string() == ">u4";
        outer_sums(terms)
            .iter()
            .flat_map(|value| if is_big { value.to_be_bytes() } else { value.to_le_bytes() })
            .collect()
    }
}

fn forward_only(bytes: Vec<u8>) -> impl FnMut(u64, &mut [u8]) -> Result<()> {
    let mut position = 0;
    move |offset, buffer| {
        assert!(offset as usize >= position, "a stream cannot go back");
        position = offset as usize + buffer.len();
        buffer.copy_from_slice(&bytes[offset as usize..position]);
        Ok(())
    }
}

impl Backend for Positions {
    fn stored_shape(&self) -> &[u64] {
        &self.shape
    }

    fn stored_dtype(&self) -> &DType {
        &self.dtype
    }

    fn stored_chunk(&self) -> Option<&[u64]> {
        if let Storage::Chunks(chunk) = &self.storage { Some(chunk) } else { None }
    }

    fn fill(&self, plan: &Plan, target: &mut Target<'_>) -> Result<()> {
        let whole = |is_fortran| self.bytes(&vec![0; self.shape.len()], &self.shape, is_fortran);
        let file = |bytes| Input::new(Logged(MemorySource::new(bytes), &self.reads));
        match &self.storage {
            Storage::Memory => target.read_contiguous(plan, &Input::new(MemorySource::new(whole(false)))?, 0),
            Storage::File => target.read_contiguous(plan, &file(whole(false))?, 0),
            Storage::FortranFile => target.read_fortran(plan, &file(whole(true))?, 0),
            Storage::Stream => target.read_stream(plan, &mut forward_only(whole(false))),
            Storage::FortranStream => target.read_fortran_stream(plan, &mut forward_only(whole(true))),
            Storage::Chunks(chunk) | Storage::UnfilteredChunks(chunk) => {
                let tiles = target.tiles(plan, chunk)?;
                parallel::for_each(tiles.batches(3), 2, Vec::new, |scratch, mut batch| {
                    batch.try_for_each(|mut tile| {
                        let bytes = self.bytes(&tile.origin(), chunk, false);
                        if matches!(self.storage, Storage::UnfilteredChunks(_)) {
                            return tile.read_from(&file(bytes)?, 0, scratch);
                        }
                        let done = tile
                            .fill_rows(|first, row| row.copy_from_slice(&bytes[first as usize * 4..][..row.len()]))?;
                        if done { Ok(()) } else { tile.copy_from(&bytes) }
                    })
                })
            }
        }
    }
}

impl ReadArray for Positions {}

/// An extent, a chunk length, a selector, and the positions that it takes.
fn axis() -> impl Strategy<Value = (u64, u64, Selector, Vec<u64>)> {
    (1..9u64).prop_flat_map(|extent| {
        let pick = prop_oneof![
            Just((Selector::from(..), (0..extent).collect::<Vec<_>>())),
            (0..extent).prop_map(|at| (Selector::from(at), vec![at])),
            (0..extent, 0..extent + 3, 1..5usize).prop_map(move |(start, end, step)| {
                (Selector::from(start..end).step_by(step), (start..end.min(extent)).step_by(step).collect())
            }),
            prop::collection::vec(0..extent, 0..6).prop_map(|list| (Selector::from(&list), list)),
        ];
        (1..10u64, pick).prop_map(move |(chunk, (selector, taken))| (extent, chunk, selector, taken))
    })
}

fn storages(chunk: &[u64]) -> [Storage; 7] {
    use Storage::*;
    [Memory, File, Stream, FortranFile, FortranStream, Chunks(chunk.to_vec()), UnfilteredChunks(chunk.to_vec())]
}

fn expected(shape: &[u64], taken: &[Vec<u64>]) -> Vec<u32> {
    outer_sums(taken.iter().zip(strides(shape)).map(|(taken, stride)| taken.iter().map(|at| at * stride).collect()))
}

fn check_everywhere(shape: &[u64], chunk: &[u64], selection: &Selection, expected: &[u32]) {
    for storage in storages(chunk) {
        let native = Positions::new(shape, ByteOrder::NATIVE, storage.clone());
        let mut buffer = vec![u32::MAX; expected.len()];
        native.read_slice_into(selection, &mut buffer).unwrap();
        assert!(buffer == expected, "{storage:?}");
        let widened = Positions::new(shape, ByteOrder::Big, storage.clone()).read_slice::<f64>(selection).unwrap();
        assert!(widened.iter().map(|&value| value as u32).eq(expected.iter().copied()), "{storage:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_outer_product_reads_and_gathers_the_right_elements(axes in prop::collection::vec(axis(), 0..5)) {
        let (shape, chunk): (Vec<_>, Vec<_>) = axes.iter().map(|axis| (axis.0, axis.1)).unzip();
        let selection: Selection = axes.iter().map(|axis| axis.2.clone()).collect();
        let values = expected(&shape, &axes.iter().map(|axis| axis.3.clone()).collect::<Vec<_>>());
        check_everywhere(&shape, &chunk, &selection, &values);

        let array = Positions::new(&shape, ByteOrder::NATIVE, Storage::Memory);
        let mut gathered = 0;
        for piece in Tiling::new(&Plan::new(&selection, &shape).unwrap(), &chunk).unwrap().pieces() {
            let stored = array.bytes(&piece.origin(), &chunk, false);
            let mut written = stored.clone();
            piece.gather(bytemuck::cast_slice(&values), &mut written, 4).unwrap();
            prop_assert_eq!(written, stored);
            gathered += piece.count();
        }
        prop_assert_eq!(gathered, values.len() as u64);
    }

    #[test]
    fn points_come_in_the_order_given(points in prop::collection::vec([0..5u64, 0..7u64, 0..3u64], 0..20)) {
        let values: Vec<u32> = points.iter().map(|[a, b, c]| (a * 21 + b * 3 + c) as u32).collect();
        check_everywhere(&[5, 7, 3], &[2, 3, 4], &Selection::points(&points), &values);
    }
}

#[test]
fn arrays_of_many_slabs_and_blocks_are_read_on_all_cores() {
    let shape = [70, 33, 500];
    let all: Vec<Vec<u64>> = shape.iter().map(|&extent| (0..extent).collect()).collect();
    let taken = [vec![69, 0, 69, 35], (1..33).step_by(2).collect(), (3..500).step_by(7).collect()];
    for storage in [Storage::File, Storage::FortranFile, Storage::Stream] {
        let array = Positions::new(&shape, ByteOrder::NATIVE, storage);
        assert!(array.read::<u32>().unwrap()[..] == expected(&shape, &all));
        assert!(array.read_slice::<u32>(sel![&taken[0], 1..;2, 3..;7]).unwrap()[..] == expected(&shape, &taken));
    }
}

#[test]
fn near_runs_share_a_read_and_far_ones_do_not() {
    let reads = |selection: Selection| {
        let array = Positions::new(&[10, 5000], ByteOrder::NATIVE, Storage::File);
        array.read_slice::<u32>(selection).unwrap();
        array.reads.into_inner().unwrap()
    };
    assert_eq!(reads(sel![2..4]), [(40_000, 40_000)]);
    assert_eq!(reads(sel![1, ..100;3]), [(20_000, 400)]);
    assert_eq!(reads(sel![..3, 7]), [(28, 4), (20_028, 4), (40_028, 4)]);
}

#[test]
fn rows_of_a_result_beyond_the_caches_arrive_at_every_alignment() -> Result<()> {
    // The last chunk of each row is narrower, and the odd widths move every row against the cache lines.
    let shape = [8200, 4099];
    let chunk = [1025, 1283];
    let row: Vec<u8> = (0..shape[1] + 251).map(|at| (at % 251) as u8).collect();
    let part_of = |y: u64, x: u64, len: usize| &row[((7 * y) % 251 + x) as usize..][..len];
    let mut result = vec![0xff; (shape[0] * shape[1]) as usize];
    let mut target = Target::unconverted(&mut result, 1);
    let tiles = target.tiles(&Plan::whole(&shape)?, &chunk)?;
    parallel::for_each(
        tiles.iter(),
        2,
        || (),
        |(), mut tile| {
            let origin = tile.origin();
            tile.fill_rows(|at, row| row.copy_from_slice(part_of(origin[0] + at / chunk[1], origin[1], row.len())))
                .map(drop)
        },
    )?;
    assert!(result.chunks(shape[1] as usize).zip(0..).all(|(found, y)| found == part_of(y, 0, found.len())));
    Ok(())
}

#[test]
fn a_huge_shape_costs_only_what_is_selected() {
    let plan = Plan::new(&sel![-2.., ..;1u64 << 62], &[u64::MAX, u64::MAX]).unwrap();
    let tiling = Tiling::new(&plan, &[10, 10]).unwrap();
    let origins: Vec<u64> = tiling.pieces().map(|piece| piece.origin()[1]).collect();
    assert_eq!(origins, [0, 1, 2, 3].map(|n| (n << 62) / 10 * 10));
    let error = Positions::new(&[1 << 30, 1 << 30], ByteOrder::NATIVE, Storage::File).read::<u32>().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!(error.to_string().contains("Limit::ReadBytes"), "{error}");
}

#[test]
fn blocks_follow_chunks_or_c_order() {
    let array = Positions::new(&[5, 7], ByteOrder::NATIVE, Storage::Chunks(vec![2, 3]));
    let boxes: Vec<_> = array.blocks(4 * 12).map(|block| [block.origin().to_vec(), block.shape().to_vec()]).collect();
    assert_eq!(boxes[..3], [[[0, 0], [2, 6]], [[0, 6], [2, 1]], [[2, 0], [2, 6]]]);
    assert_eq!(boxes.len(), 6);
    for bytes in [0, 4 * 5, 4 * 21, 1000] {
        let values =
            array.blocks(bytes).in_c_order().flat_map(|block| array.read_slice::<u32>(block.selection()).unwrap());
        assert!(values.eq(0..35));
    }
}
