//! Dimension scales and labels: the attributes by which h5py, netCDF and xarray name the axes of a dataset.
//!
//! Reading a list can take a staging, which only a handle outlasts. So these functions take handles.

mod lists;
mod removal;

use array_core::internal::ensure;
use array_core::{DType, Encoding, Kind, Padding, ReadArray, Result, StringType, ToArray};
use h5_conventions::scales::{CLASS, DIMENSION_LABELS, DIMENSION_LIST, NAME, REFERENCE_LIST, SCALE_CLASS};
use h5_format::{Decoder, message};
use h5_read::Attribute;
use h5_read::editing::StoredAttribute;
pub use lists::ScaleLists;
use lists::{User, parse_dimension_list, parse_reference_list, take_out};
pub use removal::remove_and_detach;

use super::{Engine, Found, Handle, TypeChoice};

pub fn make(engine: &mut Engine, scale: &Handle, name: &str) -> Result<()> {
    check_may_be_scale(engine, scale)?;
    set_c_string(engine, scale, NAME, name)?;
    set_c_string(engine, scale, CLASS, SCALE_CLASS)
}

pub fn attach(engine: &mut Engine, dataset: &Handle, axis: usize, scale: &Handle) -> Result<()> {
    let rank = rank_with_axis(engine, dataset, axis)?;
    check_may_be_scale(engine, scale)?;
    ensure!(dataset != scale && !is_scale(engine, dataset)?, InvalidInput, "a scale cannot have scales of its own");
    load_lists(engine, dataset, rank, scale)?;
    if !is_scale(engine, scale)? {
        set_c_string(engine, scale, CLASS, SCALE_CLASS)?;
    }
    set_attachment(engine, dataset, axis, scale, true).map(drop)
}

pub fn detach(engine: &mut Engine, dataset: &Handle, axis: usize, scale: &Handle) -> Result<()> {
    let rank = rank_with_axis(engine, dataset, axis)?;
    engine.outline(Found::Known(scale.object))?;
    load_lists(engine, dataset, rank, scale)?;
    let was_attached = set_attachment(engine, dataset, axis, scale, false)?;
    ensure!(was_attached, NotFound, "the scale is not attached to axis {axis}");
    Ok(())
}

pub fn set_label(engine: &mut Engine, dataset: &Handle, axis: usize, label: &str) -> Result<()> {
    let rank = rank_with_axis(engine, dataset, axis)?;
    let mut labels = match engine.scale_lists().labels.get(&dataset.object) {
        Some(labels) => labels.clone(),
        None => read_list(engine, dataset, DIMENSION_LABELS, |list| Ok(list.read()?.into_vec()))?,
    };
    labels.resize(rank, String::new());
    labels[axis] = label.into();
    engine.attributes().set(dataset.object, DIMENSION_LABELS.as_bytes(), labels.to_raw()?, None)?;
    engine.scale_lists().labels.insert(dataset.object, labels);
    Ok(())
}

fn rank_with_axis(engine: &Engine, dataset: &Handle, axis: usize) -> Result<usize> {
    let shape = engine.outline(Found::Known(dataset.object))?.shape;
    ensure!(axis < shape.len(), InvalidInput, "shape {shape:?} has no axis {axis}");
    Ok(shape.len())
}

fn check_may_be_scale(engine: &mut Engine, scale: &Handle) -> Result<()> {
    engine.outline(Found::Known(scale.object))?;
    let has_scales = match engine.scale_lists().attached.get(&scale.object) {
        Some(axes) => axes.iter().any(|scales| !scales.is_empty()),
        None => stored_message(engine, scale, DIMENSION_LIST)?.is_some(),
    };
    ensure!(!has_scales, InvalidInput, "a scale cannot have scales of its own");
    Ok(())
}

fn is_scale(engine: &Engine, dataset: &Handle) -> Result<bool> {
    let Some(class) = stored_message(engine, dataset, CLASS)? else { return Ok(false) };
    let class = message::Attribute::decode(&mut Decoder::new(&class.message, engine.disk().sizes()))?;
    Ok(class.data.starts_with(SCALE_CLASS.as_bytes()))
}

fn stored_message(engine: &Engine, object: &Handle, name: &str) -> Result<Option<StoredAttribute>> {
    engine.objects().find_attribute(Found::Known(object.object), name.as_bytes(), engine.disk())
}

/// libhdf5 reads a scale's class and name only as terminated strings of fixed length.
fn set_c_string(engine: &mut Engine, object: &Handle, name: &str, text: &str) -> Result<()> {
    let encoding = if text.is_ascii() { Encoding::Ascii } else { Encoding::Utf8 };
    let dtype = DType::new(text.len() + 1, Kind::String(StringType::new(encoding, Padding::NullTerminated)))?;
    engine.attributes().set(object.object, name.as_bytes(), text.to_raw()?, Some(TypeChoice::Described(dtype)))
}

/// A list that is absent is empty. Reading one that is present stages, which drops all loaded lists.
fn read_list<T>(
    engine: &mut Engine,
    object: &Handle,
    name: &str,
    parse: fn(&Attribute) -> Result<Vec<T>>,
) -> Result<Vec<T>> {
    if stored_message(engine, object, name)?.is_none() {
        return Ok(Vec::new());
    }
    let snapshot = engine.latest_view()?;
    parse(&snapshot.object(engine.objects().placed_address(Found::Known(object.object)), None)?.attr(name)?)
}

fn load_lists(engine: &mut Engine, dataset: &Handle, rank: usize, scale: &Handle) -> Result<()> {
    let has_attached = engine.scale_lists().attached.contains_key(&dataset.object);
    let has_users = engine.scale_lists().users.contains_key(&scale.object);
    if (!has_attached && stored_message(engine, dataset, DIMENSION_LIST)?.is_some())
        || (!has_users && stored_message(engine, scale, REFERENCE_LIST)?.is_some())
    {
        // Staging first puts the list that was loaded into its attribute.
        engine.latest_view()?;
        let attached = read_list(engine, dataset, DIMENSION_LIST, parse_dimension_list)?;
        let users = read_list(engine, scale, REFERENCE_LIST, parse_reference_list)?;
        engine.scale_lists().attached.insert(dataset.object, attached);
        engine.scale_lists().users.insert(scale.object, users);
    }
    engine.scale_lists().attached.entry(dataset.object).or_default().resize(rank, Vec::new());
    engine.scale_lists().users.entry(scale.object).or_default();
    Ok(())
}

/// Changes both lists, which are loaded. Tells whether either had the attachment before.
fn set_attachment(
    engine: &mut Engine,
    dataset: &Handle,
    axis: usize,
    scale: &Handle,
    is_attached: bool,
) -> Result<bool> {
    engine.change(dataset.object)?;
    engine.change(scale.object)?;
    let user = User { dataset: engine.referent(dataset.object)?, axis: axis as u32 };
    let address = engine.referent(scale.object)?;
    let ScaleLists { users, attached, changed, .. } = engine.scale_lists();
    let users = users.entry(scale.object).or_default();
    let scales = &mut attached.entry(dataset.object).or_default()[axis];
    let mut was_attached = scales.contains(&address);
    if !is_attached {
        was_attached |= users.contains(&user);
        take_out(scales, |&other| other == address);
        take_out(users, |&other| other == user);
    } else if !was_attached {
        scales.push(address);
        users.push(user);
    }
    changed.extend([(dataset.object, DIMENSION_LIST), (scale.object, REFERENCE_LIST)]);
    Ok(was_attached)
}
