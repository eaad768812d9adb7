//! Makes one step of a script with h5-write, as `xtask/python/editing/steps.py` does with h5py.

use anyhow::{Context, Result, bail, ensure};
use h5_read::{File, ReadArray, sel};
use h5_write::{VirtualSource, Writer};
use serde_json::{Value as Json, from_value};

use super::values;
use crate::hdf5::listing::Listing;
use crate::json::same;
use crate::json::selection::parse_axes;

/// A member of a step, as the type that its use asks for.
macro_rules! get {
    ($step:ident.$key:ident as $type:ty) => {
        from_value::<$type>($step[stringify!($key)].clone()).context(stringify!($key))?
    };
    ($step:ident.$key:ident) => {
        $step[stringify!($key)].as_str().context(stringify!($key))?
    };
}

/// Whether the step changes what the file holds.
pub fn is_edit(step: &Json) -> bool {
    !matches!(step["action"].as_str(), Some("view" | "flush" | "reopen" | "store_chunks" | "refused"))
}

pub fn apply_all(out: &mut Writer, steps: &[Json]) -> Result<()> {
    steps.iter().try_for_each(|step| apply(out, step))
}

pub fn apply(out: &mut Writer, step: &Json) -> Result<()> {
    perform(out, step).with_context(|| format!("{:.400}", step.to_string()))
}

fn perform(out: &mut Writer, step: &Json) -> Result<()> {
    let path = get!(step.path);
    match get!(step.action) {
        "group" => {
            let (parent, name) = path.rsplit_once('/').context("no parent")?;
            let parent = out.handle(format!("{parent}/"))?;
            out.group((&parent, name)).track_order(get!(step.track_order as bool)).create()?;
        }
        "datatype" => drop(out.datatype(path).create(values::dtype(get!(step.type))?)?),
        "dataset" => create_dataset(out, step)?,
        "dataset_like" => {
            let source = out.view(get!(step.source))?.into_dataset()?;
            let stored = source.stored_type()?.clone();
            let data = source.read_dyn()?;
            out.dataset(path).dtype(&stored).write(data)?;
        }
        "virtual" => create_virtual(out, step)?,
        "copy" => drop(out.copy(path, &File::open(get!(step.file))?.get(get!(step.source))?).create()?),
        "hard_link" => out.hard_link(path, get!(step.target))?,
        "soft_link" => out.soft_link(path, get!(step.target))?,
        "external_link" => out.external_link(path, get!(step.file), get!(step.target))?,
        "rename" => out.rename(path, get!(step.to))?,
        "remove" => out.remove(path)?,
        "remove_and_relink" => {
            let removed = out.handle(path)?;
            out.remove(path)?;
            out.hard_link(get!(step.to), &removed)?;
        }
        "set_attr" => {
            let data = values::array(&step["values"], out)?;
            match step["committed"].as_str().map(|datatype| out.handle(datatype)).transpose()? {
                Some(datatype) => out.set_attr_as(path, get!(step.name), &data, &datatype)?,
                None => out.set_attr_as(path, get!(step.name), &data, data.dtype())?,
            }
        }
        "set_attr_like" => {
            let source = out.view(path)?.attr(get!(step.source))?;
            out.set_attr_as(path, get!(step.name), source.read_dyn()?, source.stored_type()?)?;
        }
        "remove_attr" => out.remove_attr(path, get!(step.name))?,
        "rename_attr" => out.rename_attr(path, get!(step.name), get!(step.to))?,
        "attach_scale" => out.attach_scale(path, get!(step.axis as usize), get!(step.scale))?,
        "detach_scale" => out.detach_scale(path, get!(step.axis as usize), get!(step.scale))?,
        "remove_with_scales" => out.remove_with_scales(path, true)?,
        "write" => {
            let data = values::array(&step["values"], out)?;
            out.write_slice(path, parse_axes(&step["axes"])?, data)?;
        }
        "append" => {
            let data = values::array(&step["values"], out)?;
            out.append(path, data)?;
        }
        "resize" => out.resize(path, get!(step.shape as Vec<u64>))?,
        "copy_elements" => {
            let data = out.view(path)?.into_dataset()?.read_slice_dyn(parse_axes(&step["source"])?)?;
            out.write_slice(path, parse_axes(&step["to"])?, data)?;
        }
        "write_chunk" => out.write_chunk(path, get!(step.origin as Vec<u64>), &get!(step.bytes as Vec<u8>), 0)?,
        "store_chunks" => out.store_chunks(path)?,
        "refused" => ensure!(perform(out, &step["step"]).is_err(), "the mistake was accepted"),
        "view" => compare_view(out, step)?,
        "flush" => out.flush()?,
        other => bail!("there is no action {other}"),
    }
    Ok(())
}

fn create_dataset(out: &mut Writer, step: &Json) -> Result<()> {
    let mut array = |key| (!step[key].is_null()).then(|| values::array(&step[key], out)).transpose();
    let data = array("values")?;
    let fill = array("fill")?;
    let committed = step["committed"].as_str().map(|datatype| out.handle(datatype)).transpose()?;
    let mut builder = out.dataset(get!(step.path));
    if let Some(shape) = get!(step.shape as Option<Vec<u64>>) {
        builder = builder.shape(shape);
    }
    builder = match &committed {
        Some(datatype) => builder.dtype(datatype),
        None => builder.dtype(values::dtype(get!(step.type))?),
    };
    if let Some(chunks) = get!(step.chunks as Option<Vec<u64>>) {
        let limits = get!(step.max_shape as Vec<Option<u64>>).into_iter().map(|limit| limit.unwrap_or(u64::MAX));
        builder = builder.max_shape(Vec::from_iter(limits));
        if step["guesses_chunks"] == false {
            builder = builder.chunks(chunks);
        }
    }
    if step["shuffle"] == true {
        builder = builder.shuffle();
    }
    if let Some(level) = get!(step.deflate as Option<u32>) {
        builder = builder.deflate(level);
    }
    if step["fletcher32"] == true {
        builder = builder.fletcher32();
    }
    if step["compact"] == true {
        builder = builder.compact();
    }
    if let Some(fill) = fill {
        builder = builder.fill_value(fill);
    }
    for (name, offset, size) in get!(step.external as Vec<(String, u64, u64)>) {
        builder = builder.external(name, offset, size);
    }
    match data {
        Some(data) => builder.write(data)?,
        None => builder.create_dyn()?,
    };
    Ok(())
}

fn create_virtual(out: &mut Writer, step: &Json) -> Result<()> {
    let name = get!(step.source);
    let shape = get!(step.shape as Vec<u64>);
    let source = || VirtualSource::new(".", name, &shape);
    let builder =
        out.dataset(get!(step.path)).shape([&[3], &shape[..]].concat()).dtype(values::dtype(get!(step.type))?);
    builder.fill_value(7).map(sel![0], source()).map(sel![2], source()).create_dyn()?;
    Ok(())
}

fn compare_view(out: &mut Writer, step: &Json) -> Result<()> {
    let object = out.view(get!(step.path))?;
    let listing = Listing::new(object.file());
    if !step["links"].is_null() {
        let entries = Vec::from_iter(object.into_group()?.entries()?);
        return same(&step["links"], &names(entries.iter().map(|entry| entry.name_bytes())));
    }
    if step["attributes"].is_null() {
        return same(&step["array"], &listing.array(&object.into_dataset()?)?);
    }
    same(&step["attributes"], &names(object.attrs()?.iter().map(|attribute| attribute.name_bytes())))?;
    step["name"].as_str().map_or(Ok(()), |name| same(&step["array"], &listing.array(&object.attr(name)?)?))
}

/// Scripts leave out names that are not UTF-8.
fn names<'a>(names: impl Iterator<Item = &'a [u8]>) -> Json {
    names.filter_map(|name| str::from_utf8(name).ok()).collect()
}
