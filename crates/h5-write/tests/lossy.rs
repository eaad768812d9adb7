//! What lossy filters keep in whole datasets.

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

fn reopen(out: Writer) -> Result<h5_read::File> {
    h5_read::File::options().open_source(MemorySource::new(out.into_bytes()?), "")
}

fn lossy_codecs() -> Vec<Codec> {
    let modes = [Zfp::Accuracy(0.05), Zfp::Rate(16.0), Zfp::Precision(20)];
    let mut codecs = Vec::from(modes.map(Codec::zfp));
    codecs.push(Codec::scale_offset(1));
    codecs.retain(|codec| Registry::default().contains(codec.id()));
    codecs
}

#[test]
fn missing_values_stay_exact_and_spoil_no_neighbours() -> Result<()> {
    const FILL: f32 = 9.96921e36;
    let mut values: Vec<f32> = (0..21).map(|index| 280.0 + index as f32 / 7.0).collect();
    values[1] = -999.03;
    values[9] = FILL;
    for codec in lossy_codecs() {
        let mut out = Writer::in_memory();
        // The last chunk is padded with the fill value.
        let dataset = out.dataset("x").shape([21]).max_shape([99]).chunks([8]).fill_value(FILL);
        let dataset = dataset.filter(codec.clone()).create::<f32>()?;
        out.set_attr(&dataset, "missing_value", -999.03f32)?;
        out.write_slice(&dataset, h5_write::sel![..], &values)?;
        let back = reopen(out)?.dataset("x")?.read::<f32>()?;
        assert_eq!([back[1], back[9]], [-999.03, FILL], "{codec:?}");
        assert!(back.iter().zip(&values).all(|(back, value)| (back - value).abs() <= 0.1), "{codec:?}: {back:?}");
    }
    Ok(())
}

#[test]
fn a_missing_value_cannot_be_named_after_it_was_rounded() -> Result<()> {
    // Scale-offset would keep the least number exact.
    let codec = Codec::zfp(Zfp::Accuracy(0.05));
    if !Registry::default().contains(codec.id()) {
        return Ok(());
    }
    let mut out = Writer::in_memory();
    let dataset = out.dataset("x").filter(codec).write([280.3, -999.013, 281.7, 283.1])?;
    out.flush()?;
    let error = out.set_attr(&dataset, "_FillValue", -999.013).unwrap_err();
    assert!(error.to_string().contains("name missing values before"), "{error}");
    out.set_attr(&dataset, "mark", -999.013)?;
    assert!(out.rename_attr(&dataset, "mark", "missing_value").is_err());

    let stored = out.view(&dataset)?.into_dataset()?.read::<f64>()?;
    assert!(out.set_attr(&dataset, "valid_max", stored[3] - 0.001).is_err());
    out.set_attr(&dataset, "valid_range", [0.0, 400.0])?;
    Ok(())
}
