//! ZFP's tolerance in whole datasets.

use h5_write::{ByteOrder, Codec, DType, DynArray, MemorySource, ReadArray, Registry, Result, Writer, Zfp};

#[test]
fn only_chunks_that_need_it_are_stored_exactly() -> Result<()> {
    if !Registry::default().contains(Codec::zfp(Zfp::Reversible).id()) {
        return Ok(());
    }
    let mut out = Writer::in_memory();
    let values: Vec<f32> = (0..21).map(|index| 280.0 + index as f32 / 7.0).collect();
    let mut with_gap = values.clone();
    with_gap[9] = 1e20;
    for (name, data, max, exact) in [("fixed", &values, 21, 0), ("growing", &values, 99, 1), ("gap", &with_gap, 21, 1)]
    {
        let dataset = out.dataset(name).max_shape([max]).chunks([8]).fill_value(9.96921e36f32);
        let dataset = dataset.filter(Codec::zfp(Zfp::Accuracy(0.01))).write(data)?;
        assert_eq!(out.exact_chunks(&dataset)?, exact, "{name}");
    }
    let big = DType::of::<f32>().with_order(ByteOrder::Big);
    let big = DynArray::from_bytes([2], big, [1f32, 2.0].map(f32::to_be_bytes).concat())?;
    out.dataset("big").filter(Codec::zfp(Zfp::Reversible)).write(&big)?;

    let file = h5_read::File::options().open_source(MemorySource::new(out.into_bytes()?), "")?;
    for (name, data) in [("fixed", &values), ("growing", &values), ("gap", &with_gap)] {
        let back = file.dataset(name)?.read::<f32>()?;
        assert!(back.iter().zip(data).all(|(back, value)| (back - value).abs() <= 0.01), "{name}");
    }
    assert_eq!(*file.dataset("big")?.dtype(), DType::of::<f32>().with_order(ByteOrder::Little));
    assert_eq!(file.dataset("big")?.read::<f32>()?[..], [1.0, 2.0]);
    Ok(())
}
