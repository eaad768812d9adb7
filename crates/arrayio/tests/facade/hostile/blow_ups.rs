//! Small files whose parts are shared or empty, so that they stand for far more than they hold.

use std::fmt::Debug;

use arrayio::{Array, ErrorKind, Limit, Limits, MemorySource, ReadArray, Result, h5, npy};

fn writer(format: h5::Format) -> Result<h5::Writer> {
    h5::Writer::options().format(format).in_memory()
}

fn open(bytes: &[u8], limits: Limits) -> Result<h5::File> {
    h5::File::options().limits(limits).open_source(MemorySource::new(bytes.to_vec()), "")
}

fn find_all(bytes: &[u8], signature: &[u8]) -> Vec<usize> {
    (0..bytes.len()).filter(|&at| bytes[at..].starts_with(signature)).collect()
}

/// Changes the first `len` bytes of `block`, and renews the checksum that follows them.
fn forge(block: &mut [u8], len: usize, change: impl FnOnce(&mut [u8])) {
    let (covered, rest) = block.split_at_mut(len);
    change(covered);
    rest[..4].copy_from_slice(&h5_format::checksum::lookup3(covered).to_le_bytes());
}

#[track_caller]
fn assert_passes<T: Debug>(result: Result<T>, limit: Limit) {
    let error = result.unwrap_err();
    assert!(error.kind() == ErrorKind::Limit && error.to_string().contains(&format!("Limit::{limit:?}")), "{error}");
}

#[test]
fn many_pointers_to_one_large_object_pass_a_limit() -> Result<()> {
    for (len, is_refused) in [(10_000, true), (64, false)] {
        let mut out = writer(h5::Format::Classic)?;
        let mut texts = vec![String::new(); 1000];
        texts[0] = "x".repeat(len);
        out.dataset("texts").write(&texts)?;
        let mut bytes = out.into_bytes()?;
        let start = open(&bytes, Limits::default())?.dataset("texts")?.byte_range()?.unwrap().start as usize;
        (1..1000).for_each(|index| bytes.copy_within(start..start + 16, start + 16 * index));

        let read = |limits| open(&bytes, limits)?.dataset("texts")?.read::<String>().map(|all| all[999].len());
        assert_eq!(read(Limits::default())?, len);
        match read(Limits::default().with(Limit::RepeatedBytes, 1000)) {
            result if is_refused => assert_passes(result, Limit::RepeatedBytes),
            result => assert_eq!(result?, len),
        }
    }
    Ok(())
}

#[test]
fn a_link_with_thousands_of_names_passes_a_limit() -> Result<()> {
    let mut out = writer(h5::Format::V1_8)?;
    out.hard_link("a", "/")?;
    out.soft_link("near", "a/".repeat(100))?;
    out.soft_link("far", "a/".repeat(30_000))?;
    let file = open(&out.into_bytes()?, Limits::default().with(Limit::LinkHops, 2))?;
    assert_eq!(file.get("near")?.id(), file.id());
    assert_passes(file.get("far"), Limit::LinkHops);
    Ok(())
}

#[test]
fn nested_groups_that_share_one_long_name_end_a_walk() -> Result<()> {
    let mut out = writer(h5::Format::Classic)?;
    out.dataset("n".repeat(30_000) + &"/n".repeat(40)).write(1)?;
    let mut bytes = out.into_bytes()?;
    let heaps = find_all(&bytes, b"HEAP");
    let largest = *heaps.iter().max_by_key(|&&heap| bytes[heap + 9]).unwrap();
    heaps.iter().for_each(|heap| bytes.copy_within(largest..largest + 32, *heap));
    let error = open(&bytes, Limits::default())?.walk().find_map(Result::err).unwrap();
    assert!(error.to_string().ends_with("repeat or overlap"));
    Ok(())
}

#[test]
fn attributes_that_share_one_large_type_pass_a_limit() -> Result<()> {
    const RECORD: usize = 17;
    let mut out = writer(h5::Format::V1_8)?;
    let wide = arrayio::DType::record([("x".repeat(3000), arrayio::DType::of::<u8>())])?;
    out.set_attr("/", "wide", arrayio::DynArray::from_bytes((), wide, vec![1])?)?;
    (1..20).try_for_each(|number| out.set_attr("/", number.to_string(), number))?;
    let mut bytes = out.into_bytes()?;
    let limits = Limits::default().with(Limit::HeaderBytes, 50_000);
    assert_eq!(open(&bytes, limits)?.attrs()?.len(), 20);

    let leaf = find_all(&bytes, b"BTLF")[0];
    forge(&mut bytes[leaf..], 6 + 20 * RECORD, |leaf| {
        let records = leaf[6..].as_chunks_mut::<RECORD>().0;
        records.fill(*records.iter().max_by_key(|heap_id| heap_id[7]).unwrap());
    });
    assert_passes(open(&bytes, limits)?.attrs(), Limit::HeaderBytes);
    Ok(())
}

#[test]
fn values_of_no_size_count_towards_a_read() -> Result<()> {
    let many = 1_u64 << 50;
    for (descr, count) in [
        ("'S0'".into(), many),
        (format!("[('a', 'S0', ({many},))]"), 1),
        (format!("[('a', 'u1', ({many}, 0))]"), 1),
        (format!("[('a', [('b', 'u1'), ('c', [], ({many},))], (2,))]"), 1),
    ] {
        let text = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': ({count},)}}\n");
        let bytes = [b"\x93NUMPY\x01\0", &[text.len() as u8, 0][..], text.as_bytes(), &[0; 2]].concat();
        assert_passes(
            npy::File::options().open_source(MemorySource::new(bytes), "")?.read_dyn().map(drop),
            Limit::ReadBytes,
        );
    }
    Ok(())
}

#[test]
fn all_the_strings_of_a_read_count_towards_it() -> Result<()> {
    let mut out = writer(h5::Format::V1_8)?;
    out.dataset("lines").write(vec!["x".repeat(10_000); 200])?;
    let bytes = out.into_bytes()?;
    let read = |most| open(&bytes, Limits::default().with(Limit::ReadBytes, most))?.dataset("lines")?.read::<String>();
    assert_eq!(read(2_100_000)?.len(), 200);
    assert_passes(read(1_900_000).map(drop), Limit::ReadBytes);
    Ok(())
}

#[test]
fn an_edit_does_not_build_a_node_of_any_size_that_a_tree_states() -> Result<()> {
    let mut out = writer(h5::Format::V1_10)?;
    out.dataset("grid").chunks([1, 1]).unlimited(0).unlimited(1).write(&Array::from_shape_vec([1, 1], vec![1_u8])?)?;
    let mut bytes = out.into_bytes()?;
    let header = find_all(&bytes, b"BTHD")[0];
    forge(&mut bytes[header..], 34, |header| header[6..10].copy_from_slice(&u32::MAX.to_le_bytes()));

    let mut out = h5::Writer::options().edit_bytes(bytes)?;
    out.append("grid", [2_u8])?;
    assert_passes(out.flush(), Limit::HeaderBytes);
    Ok(())
}

#[test]
fn new_blocks_of_heaps_and_arrays_pass_a_limit() -> Result<()> {
    let mut out = writer(h5::Format::V1_10)?;
    out.dataset("sparse").shape([1000]).chunks([1]).create::<u8>()?;
    (0..20).try_for_each(|number| out.set_attr("/", number.to_string(), number))?;
    let bytes = out.into_bytes()?;
    let reading = h5::File::options().limits(Limits::default().with(Limit::HeaderBytes, 3500));
    let edit = || h5::Writer::options().reading(reading.clone()).edit_bytes(bytes.clone());

    let mut out = edit()?;
    assert_passes(out.set_attr("/", "long", vec![0_u8; 3000]).and_then(|()| out.flush()), Limit::HeaderBytes);
    let mut out = edit()?;
    assert_passes(out.write_slice("sparse", arrayio::sel![0], 1_u8).and_then(|()| out.flush()), Limit::HeaderBytes);
    Ok(())
}
