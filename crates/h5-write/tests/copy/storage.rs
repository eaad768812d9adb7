//! Chunks and filters of the copy.

use h5_filters::{ChunkInfo, Pipeline, Registry, Scratch};
use h5_read::{Dataset, Layout};
use h5_write::{Codec, DType, ErrorKind, Field, Kind, StoredFilter, sel};

use crate::*;

fn storage(file: &File, path: &str) -> Result<(Option<Vec<u64>>, Vec<u16>)> {
    let dataset = file.dataset(path)?;
    Ok((dataset.chunk_shape().map(Vec::from), dataset.filters()?.iter().map(StoredFilter::id).collect()))
}

fn stored_chunks(dataset: &Dataset) -> Result<Vec<Vec<u8>>> {
    dataset.chunks()?.iter().map(|chunk| dataset.read_chunk(chunk)).collect()
}

#[test]
fn chunks_travel_as_stored_even_without_their_filter() -> Result<()> {
    let file = built(|out| {
        let unknown = [StoredFilter::new(40_000, [])];
        let data = out.dataset("x").shape([7]).chunks([4]).stored_filters(unknown).create::<u8>()?;
        out.write_chunk(&data, [4], b"opaque", 0)
    })?;
    assert_eq!(stored_chunks(&copied(&file, |copy| copy)?.0.dataset("x")?)?, [b"opaque"]);
    Ok(())
}

#[test]
fn a_huge_sparse_dataset_takes_new_chunks_only_where_it_has_values() -> Result<()> {
    let file = built(|out| {
        let data = out.dataset("x").shape([1u64 << 30, 1 << 20]).chunks([2, 3]).fill_value(-1).create::<i32>()?;
        out.write_slice(&data, sel![1000, 7..11], [1, 2, 3, 4])
    })?;
    let (copy, _) = copied(&file, |copy| copy.chunks([4, 4]).filters([Codec::deflate(1)]))?;
    let data = copy.dataset("x")?;
    assert_eq!((storage(&copy, "x")?, data.chunks()?.len()), ((Some(vec![4, 4]), vec![1]), 2));
    assert_eq!(data.read_slice::<i32>(sel![1000, 6..12])?.into_vec(), [-1, 1, 2, 3, 4, -1]);
    Ok(())
}

#[test]
fn short_edge_chunks_become_whole() -> Result<()> {
    let checked = built(|out| out.dataset("x").chunks([2]).fletcher32().write([5u8, 6]).map(drop))?.dataset("x")?;
    let file = built(|out| {
        let data = out.dataset("x").shape([6]).chunks([4]).fletcher32().create::<u8>()?;
        out.write_slice(&data, sel![..4], [1u8, 2, 3, 4])?;
        out.write_chunk(&data, [4], &stored_chunks(&checked)?[0], 0)
    })?;
    let (copy, _) = copied(&file, |copy| copy)?;
    assert_eq!(values::<u8>(&copy, "x")?, [1, 2, 3, 4, 5, 6]);
    assert_eq!(stored_chunks(&copy.dataset("x")?)?[1].len(), 4 + 4);
    Ok(())
}

#[test]
fn variable_length_data_keeps_filters_that_cannot_encode_it() -> Result<()> {
    // libhdf5 does not complete the client values of shuffle and SZIP for such data, and skips them.
    for unusable in [StoredFilter::new(2, []), StoredFilter::new(4, [169, 8])] {
        let filters = [unusable, StoredFilter::new(1, [5])].map(|filter| filter.with_flags(StoredFilter::OPTIONAL));
        let file = built(|out| {
            out.dataset("x").unlimited(0).chunks([64]).stored_filters(filters).write(["a", "bc"]).map(drop)
        })?;
        let (copy, _) = copied(&file, |copy| copy)?;
        assert_eq!(values::<String>(&copy, "x")?, ["a", "bc"]);
        assert_eq!(copy.dataset("x")?.chunks()?[0].filter_mask(), 1);
    }
    Ok(())
}

#[test]
fn pytables_keeps_the_storage_that_it_depends_on() -> Result<()> {
    let file = built(|out| {
        out.set_attr("/", "PYTABLES_FORMAT_VERSION", "2.1")?;
        for (path, class) in [("indexed", "TABLE"), ("plain", "TABLE"), ("_i_indexed/x/abounds", "EARRAY")] {
            out.dataset(path).unlimited(0).chunks([64]).dtype(DType::of::<i64>()).write([1, 2, 3])?;
            out.set_attr(path, "CLASS", class)?;
        }
        out.set_attr("_i_indexed/x", "CLASS", "INDEX")?;
        out.dataset("other").chunks([2]).write([1, 2, 3]).map(drop)
    })?;
    let (copy, notes) = copied(&file, |copy| copy.chunks([3]).filters([Codec::deflate(1)]))?;
    assert_eq!(storage(&copy, "indexed")?, (Some(vec![64]), vec![1]));
    assert_eq!(storage(&copy, "plain")?, (Some(vec![3]), vec![1]));
    assert_eq!(storage(&copy, "_i_indexed/x/abounds")?, (Some(vec![64]), vec![]));
    assert_eq!((&notes[0][..], notes.len()), ("/indexed keeps its chunks, since PyTables depends on them", 2));
    let (copy, notes) = copied(&file, |copy| copy.contiguous())?;
    let layouts = [copy.dataset("plain")?.layout()?, copy.dataset("other")?.layout()?];
    assert_eq!((layouts, notes.len()), ([Layout::Chunked, Layout::Contiguous], 3));
    let (copy, _) = copied(&file, |copy| copy.filters([Codec::lzf()]))?;
    assert_eq!((storage(&copy, "plain")?.1, storage(&copy, "other")?.1), (vec![], vec![32000]));
    Ok(())
}

#[test]
fn only_chunks_with_something_in_their_gaps_are_encoded_again() -> Result<()> {
    // Each record is a `u8`, a gap of one byte, and a `u16`. The chunks are large enough to be shared among threads.
    const RECORDS: u64 = 50_000;
    let fields = [Field::new("a", 0, DType::of::<u8>()), Field::new("b", 2, DType::of::<u16>())];
    let dtype = DType::new(4, Kind::Record(fields.into()))?;
    let chunk = |number: u8, gap: u8| [number, gap, 7, 7].repeat(RECORDS as usize);
    let file = built(|out| {
        let builder = out.dataset("x").dtype(&dtype).shape([5 * RECORDS - 1]).chunks([RECORDS]);
        let data = builder.deflate(4).create_dyn()?;
        // These chunks skip the filter, which one that is encoded again does not. Chunk 2 is never written.
        for (number, gap) in [(0, 0), (1, 0xAA), (3, 0), (4, 0xAA)] {
            out.write_chunk(&data, [u64::from(number) * RECORDS], &chunk(number, gap), 1)?;
        }
        Ok(())
    })?;
    let expected = [chunk(0, 0), chunk(1, 0), vec![0; 4 * RECORDS as usize], chunk(3, 0), chunk(4, 0)].concat();
    for memory in [1, 1 << 20, 64 << 20] {
        let copy = copied(&file, |copy| copy.memory(memory))?.0.dataset("x")?;
        let masks: Vec<_> = copy.chunks()?.iter().map(|chunk| chunk.filter_mask()).collect();
        assert_eq!(masks, [1, 0, 1, 0]);
        let stored = stored_chunks(&copy)?;
        assert!(stored[0] == chunk(0, 0) && stored[2] == chunk(3, 0));
        let pipeline = Pipeline::new(copy.filters()?, ChunkInfo::new([RECORDS], dtype.clone())?, &Registry::default())?;
        assert!(pipeline.decode(&stored[1], 0, &mut Scratch::default())? == chunk(1, 0));
        assert!(copy.read_dyn()?.into_bytes()? == expected[..expected.len() - 4]);
    }
    Ok(())
}

#[test]
fn a_damaged_chunk_of_records_with_gaps_is_an_error() -> Result<()> {
    let dtype = DType::new(2, Kind::Record([Field::new("a", 0, DType::of::<u8>())].into()))?;
    let file = built(|out| {
        let data = out.dataset("x").dtype(&dtype).shape([4]).chunks([4]).deflate(4).create_dyn()?;
        out.write_chunk(&data, [0], b"no deflate", 0)
    })?;
    assert_eq!(copied(&file, |copy| copy).unwrap_err().kind(), ErrorKind::Corrupt);
    Ok(())
}
