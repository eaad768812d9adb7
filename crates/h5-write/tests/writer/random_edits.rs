//! Seeded edits that take each index through growth and decay, against maps. `cargo xtask check` mirrors such edits in h5py.

use std::collections::BTreeMap;

use h5_write::{Format, ReadArray, Result, WriteOptions, Writer, sel};

use crate::FORMATS;

/// Alternates between adding and removing, and now and then flushes or opens the file anew. No byte may get lost, but
/// for the holes that a file forgets when it is closed.
fn churn(
    options: WriteOptions,
    steps: u32,
    start: impl FnOnce(&mut Writer) -> Result<()>,
    mut step: impl FnMut(&mut Writer, &mut fastrand::Rng, bool) -> Result<()>,
) -> Result<Writer> {
    let mut out = options.clone().in_memory()?;
    let mut random = fastrand::Rng::with_seed(steps.into());
    out.flush()?;
    start(&mut out)?;
    let mut lost = out.audit()?;
    for number in 0..steps {
        let is_growing = (number / (steps / 4)).is_multiple_of(2);
        let adds = random.u8(..10) < if is_growing { 9 } else { 1 };
        step(&mut out, &mut random, adds)?;
        match random.u32(..400) {
            0 => {
                assert_eq!(out.audit()?, lost, "step {number}");
                out = options.clone().edit_bytes(out.into_bytes()?)?;
                lost = out.audit()?;
            }
            1..8 => out.flush()?,
            8..24 => drop(out.view("/")?),
            _ => {}
        }
    }
    assert_eq!(out.audit()?, lost);
    Ok(out)
}

fn variants() -> impl Iterator<Item = WriteOptions> {
    let each = FORMATS.into_iter().map(|format| Writer::options().format(format));
    each.chain([Writer::options().format(Format::V1_10).track_order(true).staging_budget(4000).chunk_cache(600)])
}

fn any_key(map: &BTreeMap<String, String>, random: &mut fastrand::Rng) -> Option<String> {
    map.range(random.u32(..).to_string()..).chain(map).next().map(|(key, _)| key.clone())
}

fn text(random: &mut fastrand::Rng) -> String {
    let len = if random.u8(..) == 0 { 5000 } else { random.usize(1..60) };
    random.u32(..).to_string() + &"x".repeat(len)
}

#[test]
fn links_come_and_go() -> Result<()> {
    for options in variants() {
        let mut model = BTreeMap::new();
        let mut out = churn(
            options,
            4000,
            |_| Ok(()),
            |out, random, adds| {
                if let Some(name) = any_key(&model, random).filter(|_| !adds) {
                    model.remove(&name);
                    return out.remove(name);
                }
                let name = text(random);
                let target = text(random);
                out.soft_link(&name, &target).map(|()| _ = model.insert(name, target))
            },
        )?;
        let root = out.view("/")?.into_group()?;
        assert_eq!(root.entries()?.count(), model.len());
        for (name, target) in model {
            assert_eq!(root.link(name)?, h5_read::Link::Soft(target.into()));
        }
    }
    Ok(())
}

#[test]
fn attributes_come_and_go() -> Result<()> {
    for options in variants() {
        let mut model = BTreeMap::new();
        let mut out = churn(
            options,
            1600,
            |_| Ok(()),
            |out, random, adds| {
                let old = any_key(&model, random);
                let value = text(random);
                if let Some(name) = old.as_ref().filter(|_| !adds) {
                    model.remove(name);
                    return out.remove_attr("/", name);
                }
                let name = old.filter(|_| random.u8(..4) == 0).unwrap_or_else(|| text(random));
                out.set_attr("/", &name, &value).map(|()| _ = model.insert(name, value))
            },
        )?;
        let attributes = out.view("/")?.attrs()?;
        let found = attributes.iter().map(|attribute| Ok((attribute.name().to_owned(), attribute.read_scalar()?)));
        assert_eq!(found.collect::<Result<BTreeMap<String, String>>>()?, model);
    }
    Ok(())
}

#[test]
fn chunks_come_and_go() -> Result<()> {
    const WIDTH: usize = 5;
    for (options, unlimited_axes) in variants().flat_map(|options| [0, 1, 2].map(|axes| (options.clone(), axes))) {
        let create = |out: &mut Writer| {
            let max_shape = [[4000, WIDTH as u64], [u64::MAX, WIDTH as u64], [u64::MAX; 2]][unlimited_axes];
            out.dataset("numbers")
                .shape([0, WIDTH])
                .max_shape(max_shape)
                .chunks([2, 2])
                .fill_value(7u32)
                .fletcher32()
                .create::<u32>()?;
            out.dataset("words").shape([0, WIDTH]).max_shape(max_shape).chunks([3, 2]).create::<String>().map(drop)
        };
        let mut model: Vec<Option<u32>> = Vec::new();
        let mut out = churn(options, 600, create, |out, random, adds| {
            let rows = model.len() / WIDTH;
            let rows = if adds { rows + random.usize(1..5) } else { rows.saturating_sub(random.usize(..5)) };
            model.resize(rows * WIDTH, None);
            ["numbers", "words"].iter().try_for_each(|path| out.resize(path, [rows, WIDTH]))?;
            for row in [rows.wrapping_sub(1), random.usize(..=rows)].into_iter().filter(|&row| row < rows) {
                let first = random.usize(..WIDTH);
                let value = random.u32(..);
                model[row * WIDTH..][first..WIDTH].fill(Some(value));
                out.write_slice("numbers", sel![row, first..], vec![value; WIDTH - first])?;
                out.write_slice("words", sel![row, first..], vec![value.to_string(); WIDTH - first])?;
            }
            Ok(())
        })?;
        let numbers = out.view("numbers")?.into_dataset()?.read::<u32>()?.into_vec();
        assert_eq!(numbers, Vec::from_iter(model.iter().map(|value| value.unwrap_or(7))));
        let words = out.view("words")?.into_dataset()?.read::<String>()?.into_vec();
        assert_eq!(
            words,
            Vec::from_iter(model.iter().map(|value| value.map(|value| value.to_string()).unwrap_or_default()))
        );
    }
    Ok(())
}
