//! Datasets that are filled piece by piece.

use h5_write::filter::{Call, Filter};
use h5_write::{Array, Codec, DatasetBuilder, ReadArray, Registry, Result, Selection, StoredFilter, Writer, sel};

use crate::{FORMATS, counting, in_each_format, open, values, written};

type Describe = fn(DatasetBuilder<'_>) -> DatasetBuilder<'_>;

const LAYOUTS: [Describe; 8] = [
    |builder| builder,
    |builder| builder.compact(),
    |builder| builder.chunks([9, 11]),
    |builder| builder.chunks([9, 11]).deflate(1),
    |builder| builder.chunks([2, 3]).max_shape([20, 30]),
    |builder| builder.chunks([4, 2]).unlimited(0).shuffle().deflate(1),
    |builder| builder.chunks([3, 4]).max_shape([13, 11]).unlimited(1),
    |builder| builder.chunks([1, 2]).unlimited(0).unlimited(1).fletcher32(),
];

#[test]
fn slices_come_in_any_order_whatever_the_layout_and_cache() -> Result<()> {
    for (seed, format) in (0..6).zip(FORMATS.into_iter().cycle()) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut expected = vec![-1; 9 * 11];
        let cache = if seed < 3 { 1 << 20 } else { 1000 };
        let mut out = Writer::options().format(format).chunk_cache(cache).in_memory()?;
        for (index, describe) in LAYOUTS.iter().enumerate() {
            describe(out.dataset(index.to_string()).shape([9, 11]).fill_value(-1)).create::<i32>()?;
        }
        for round in 0..12 {
            let top = random.usize(..9);
            let left = random.usize(..11);
            let step = random.usize(1..3);
            let rows = top..random.usize(top..9) + 1;
            let columns = left..random.usize(left..11) + 1;
            let positions =
                rows.clone().flat_map(|row| columns.clone().step_by(step).map(move |column| row * 11 + column));
            let data: Vec<i32> = positions.map(|at| (expected[at] = 100 * round + at as i32, expected[at]).1).collect();
            let part = sel![rows, columns;step];
            (0..LAYOUTS.len()).try_for_each(|index| out.write_slice(index.to_string(), &part, &data))?;
            if random.u8(..4) == 0 {
                out.flush()?;
            }
        }
        let file = open(out.into_bytes()?)?;
        (0..LAYOUTS.len())
            .try_for_each(|index| values::<i32>(&file, &index.to_string()).map(|found| assert_eq!(found, expected)))?;
    }
    Ok(())
}

#[test]
fn lists_and_points_select_what_is_written() -> Result<()> {
    for describe in LAYOUTS {
        let file = open(written(Writer::options(), |out| {
            let data = describe(out.dataset("data").shape([9, 11])).create::<u8>()?;
            out.write_slice(&data, sel![[8, 0], 10], [1, 2])?;
            out.write_slice(&data, Selection::points([[4, 4], [0, 1]]), [3, 4])
        })?)?;
        let set = values::<u8>(&file, "data")?.into_iter().enumerate().filter(|&(_, value)| value != 0);
        assert_eq!(set.collect::<Vec<_>>(), [(1, 4), (10, 2), (48, 3), (98, 1)]);
    }
    Ok(())
}

#[test]
fn appends_of_any_length_go_to_several_datasets_in_turn() -> Result<()> {
    let write = |out: &mut Writer| {
        let rows = out.dataset("rows").shape([0, 3]).unlimited(0).chunks([7, 2]).deflate(1).create::<u32>()?;
        let bounded = out.dataset("bounded").shape([0]).max_shape([200]).create::<u32>()?;
        let columns = out.dataset("columns").shape([2, 0]).unlimited(1).create::<u32>()?;
        for count in 0..12u32 {
            let start = count * count.saturating_sub(1) / 2;
            out.append(&rows, Array::from_shape_vec([count, 3], (3 * start..3 * (start + count)).collect())?)?;
            out.append(&bounded, (start..start + count).collect::<Vec<_>>())?;
            out.append(&columns, [count, 12 + count])?;
        }
        Ok(())
    };
    in_each_format(write, |file| {
        assert_eq!(file.dataset("rows")?.shape(), [66, 3]);
        assert_eq!(
            [values::<u32>(file, "rows")?, values(file, "bounded")?, values(file, "columns")?],
            [198, 66, 24].map(counting)
        );
        Ok(())
    })
}

#[test]
fn what_was_cut_off_comes_back_as_the_fill_value() -> Result<()> {
    let write = |out: &mut Writer| {
        let data = out.dataset("data").shape([5, 6]).chunks([2, 4]).fill_value(99).write(counting(30))?;
        let names = out.dataset("names").chunks([2]).fill_value("none").write(["a", "b", "c"])?;
        out.flush()?;
        out.resize(&data, [3, 2])?;
        out.resize(&data, [5, 5])?;
        out.resize(&names, [1])?;
        out.resize(&names, [3])
    };
    in_each_format(write, |file| {
        let expected = (0..25).map(|at| if at / 5 < 3 && at % 5 < 2 { at / 5 * 6 + at % 5 } else { 99 });
        assert_eq!(values::<u32>(file, "data")?, expected.collect::<Vec<_>>());
        assert_eq!(values::<String>(file, "names")?, ["a", "none", "none"]);
        Ok(())
    })
}

#[test]
fn indexes_of_many_levels_grow_in_any_order() -> Result<()> {
    let mut order = counting(6000);
    fastrand::Rng::with_seed(2).shuffle(&mut order);
    let write = |out: &mut Writer| {
        let fixed = out.dataset("fixed").shape([6000]).chunks([1]).create::<u32>()?;
        let free = out.dataset("free").shape([6000, 1]).chunks([1, 1]).unlimited(0).unlimited(1).create::<u32>()?;
        for batch in [&order[..1], &order[1..100], &order[100..5000], &order[5000..5003], &order[5003..]] {
            out.write_slice(&fixed, sel![batch], batch)?;
            out.write_slice(&free, sel![batch], batch)?;
            out.flush()?;
        }
        Ok(())
    };
    in_each_format(write, |file| {
        assert_eq!([values::<u32>(file, "fixed")?, values(file, "free")?], [counting(6000), counting(6000)]);
        assert_eq!(file.dataset("free")?.read_slice::<u32>(sel![&order[..200]])?[..], order[..200]);
        Ok(())
    })
}

#[test]
fn a_huge_shape_stores_only_what_is_written() -> Result<()> {
    let written_at: [u64; 7] = [3, 4, 243, 244, 131_060, 140_000, 999_999];
    let write = |out: &mut Writer| {
        let growing = out.dataset("growing").shape([1_000_000]).unlimited(0).chunks([1]).deflate(1).create::<u64>()?;
        let vast = out.dataset("vast").shape([1u64 << 28, 1 << 28]).chunks([2, 2]).create::<u64>()?;
        written_at.iter().try_for_each(|&at| {
            out.write_slice(&growing, sel![at], at)?;
            out.write_slice(&vast, sel![at, -1], at)?;
            out.flush()
        })
    };
    in_each_format(write, |file| {
        assert!(file.size() < 400_000);
        assert_eq!(file.dataset("growing")?.read_slice::<u64>(sel![&written_at[..]])?[..], written_at);
        assert_eq!(file.dataset("vast")?.read_slice::<u64>(sel![&written_at[..], -1])?[..], written_at);
        assert_eq!(file.dataset("growing")?.chunks()?.len(), written_at.len());
        Ok(())
    })
}

#[test]
fn stored_chunks_are_kept_with_filters_that_are_not_available() -> Result<()> {
    let filters = [StoredFilter::new(40_000, [1, 2, 3]).with_name("secret").with_flags(StoredFilter::OPTIONAL)];
    let write = |out: &mut Writer| {
        let data = out.dataset("data").shape([8]).chunks([4]).stored_filters(filters.clone()).create::<u8>()?;
        assert_eq!(out.write_slice(&data, sel![1], 9).unwrap_err().kind(), h5_write::ErrorKind::Unsupported);
        out.write_chunk(&data, [0], b"opaque bytes", 0)?;
        out.write_chunk(&data, [4], &[5, 6, 7, 8], 1)
    };
    in_each_format(write, |file| {
        let data = file.dataset("data")?;
        assert_eq!(
            (data.filters()?, data.read_chunk(&data.chunks()?[0])?),
            (filters.to_vec(), b"opaque bytes".to_vec())
        );
        assert_eq!(data.read_slice::<u8>(sel![4..])?[..], [5, 6, 7, 8]);
        Ok(())
    })
}

#[test]
fn an_append_or_resize_without_an_encoder_changes_nothing() -> Result<()> {
    let file = open(written(Writer::options(), |out| {
        let data = out.dataset("data").shape([4, 2]).unlimited(0).chunks([2, 2]);
        let data = data.stored_filters([StoredFilter::new(40_000, [])]).create::<u8>()?;
        out.write_chunk(&data, [0, 0], &[1, 2, 3, 4], 1)?;
        out.write_chunk(&data, [2, 0], &[5, 6, 7, 8], 1)?;
        assert!(out.append(&data, [9, 9]).is_err() && out.resize(&data, [2, 1]).is_err());
        Ok(())
    })?)?;
    assert_eq!(values::<u8>(&file, "data")?, [1, 2, 3, 4, 5, 6, 7, 8]);
    Ok(())
}

#[test]
fn an_append_that_a_filter_refuses_leaves_no_trace() -> Result<()> {
    let options = Writer::options().filters(Registry::default().with(40_001, Drifting)).chunk_cache(0);
    let file = open(written(options, |out| {
        let log = out.dataset("log").shape([0]).unlimited(0).chunks([2]).filter(Codec::new(40_001, []));
        let log = log.create::<u8>()?;
        out.append(&log, [1, 2])?;
        assert!(out.append(&log, [3, 4, 5, 255]).is_err());
        assert_eq!(out.shape(&log)?, [2]);
        out.resize(&log, [4])
    })?)?;
    assert_eq!(file.dataset("log")?.chunks()?.len(), 1);
    Ok(())
}

/// Each pass through it adds one, as a lossy filter adds error.
struct Drifting;

impl Filter for Drifting {
    fn decode(&self, input: &[u8], output: &mut [u8], _: &mut Call<'_>) -> Result<usize> {
        output[..input.len()].copy_from_slice(input);
        Ok(input.len())
    }

    fn encode(&self, input: &[u8], output: &mut [u8], _: &mut Call<'_>) -> Result<Option<usize>> {
        if input.contains(&u8::MAX) {
            return Err(h5_write::Error::new(h5_write::ErrorKind::InvalidInput, "no room to drift"));
        }
        output.iter_mut().zip(input).for_each(|(to, from)| *to = from + 1);
        Ok(Some(input.len()))
    }
}

#[test]
fn a_lossy_filter_sees_each_value_once_despite_flushes_and_a_small_cache() -> Result<()> {
    let options = Writer::options().filters(Registry::default().with(40_001, Drifting)).chunk_cache(0);
    let file = open(written(options, |out| {
        let data = out.dataset("data").shape([4, 6]).chunks([4, 2]).filter(Codec::new(40_001, [])).create::<u8>()?;
        (0..4).try_for_each(|row| out.write_slice(&data, sel![row, ..5], [10; 5]).and_then(|()| out.flush()))
    })?)?;
    let data = file.dataset("data")?;
    let stored = data
        .chunks()?
        .iter()
        .map(|chunk| Ok((chunk.filter_mask(), data.read_chunk(chunk)?)))
        .collect::<Result<Vec<_>>>()?;
    assert_eq!(stored, [(0, vec![11; 8]), (0, vec![11; 8]), (0, [11, 1].repeat(4))]);
    Ok(())
}

#[test]
fn the_bytes_do_not_depend_on_the_number_of_threads() -> Result<()> {
    let write = || {
        written(Writer::options().chunk_cache(200_000), |out| {
            out.dataset("whole").shape([300, 200]).chunks([32, 64]).shuffle().deflate(1).write(counting(60_000))?;
            let log = out.dataset("log").shape([0]).unlimited(0).chunks([1000]).deflate(1).create::<u32>()?;
            counting(40_000).chunks(777).try_for_each(|part| out.append(&log, part))
        })
    };
    let [one, four] =
        [1, 4].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(write));
    assert!(one? == *four.as_ref().unwrap());
    let file = open(four?)?;
    assert_eq!([values::<u32>(&file, "whole")?, values(&file, "log")?], [counting(60_000), counting(40_000)]);
    Ok(())
}

#[test]
fn appends_take_the_same_axis_before_and_after_reopening() -> Result<()> {
    for reopens in [false, true] {
        let mut out = Writer::in_memory();
        out.dataset("grid").shape([1, 2]).max_shape([2, 3]).create::<u8>()?;
        out.append("grid", [1u8, 2])?;
        if reopens {
            out = Writer::options().edit_bytes(out.into_bytes()?)?;
        }
        out.append("grid", [3u8, 4])?;
        assert_eq!(values::<u8>(&open(out.into_bytes()?)?, "grid")?, [0, 0, 3, 1, 2, 4]);
    }
    Ok(())
}

#[test]
fn a_maximum_shape_is_written_as_it_is_read() -> Result<()> {
    let mut out = Writer::in_memory();
    let first = out.dataset("first").shape([0, 2]).max_shape([None, Some(5)]).create::<u8>()?;
    let max_shape = out.view(&first)?.into_dataset()?.max_shape();
    assert_eq!(max_shape, [None, Some(5)]);
    let second = out.dataset("second").shape([1, 1]).max_shape(&max_shape).create::<u8>()?;
    out.resize(&second, [1000, 5])?;
    assert!(out.resize(&second, [1000, 6]).is_err());
    assert!(out.dataset("negative").shape([1]).max_shape([-1]).create::<u8>().is_err());
    Ok(())
}
