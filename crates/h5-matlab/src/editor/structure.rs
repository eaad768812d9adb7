//! Renames and removes variables and fields.

use array_core::Result;
use array_core::internal::ensure;
use h5_conventions::matlab::{CLASS, fields_of, separate_list};
use h5_read::{Link, Object, path};
use h5_write::matlab::{Items, Sweep, Usage, mark_text, replace, set_fields};
use h5_write::{Handle, Writer};

use super::place::Place;
use crate::names::{Names, check_path, is_users};
use crate::stored::{Form, Stored};
use crate::storing::Store;

pub fn rename(out: &mut Writer, old: &[u8], new: &[u8]) -> Result<()> {
    let place = Place::of(out, old)?;
    let is_value = place.value(out)?.is_some();
    let owner = place.owner.as_ref().map(Owner::of).transpose()?;
    let (old_parent, old_name) = path::split(old);
    let (new_parent, new_name) = path::split(new);
    if old_parent == new_parent
        && let Some(mut owner) = owner
    {
        check_path(new)?;
        out.rename(old, new)?;
        for field in owner.fields.iter_mut().filter(|field| field.as_bytes() == old_name) {
            *field = String::from_utf8_lossy(new_name).into();
        }
        return owner.list_fields(out, old_parent);
    }
    if !is_value {
        ensure!(
            Place::of(out, new)?.owner.is_none(),
            InvalidInput,
            "it is no value of MATLAB's, so it cannot be a field"
        );
        return out.rename(old, new);
    }
    let is_in_array = matches!(place.owner, Some(Stored { form: Form::Structs(_), .. }));
    ensure!(!is_in_array, Unsupported, "a field cannot leave an array of structs");
    ensure!(path::below(new_parent, old).is_none(), InvalidInput, "it cannot move into itself");
    let mut names = Names::default();
    let vacancy = names.vacancy(out, new)?;
    let new = names.make_structs(out, vacancy)?;
    out.rename(old, &new)?;
    names.added(out, &new)?;
    names.list_fields(out)?;
    // The old struct can have gained a field on the way to the new name.
    let owner = Place::of(out, old)?.owner.as_ref().map(Owner::of).transpose()?;
    owner.map_or(Ok(()), |owner| owner.without(old_name).list_fields(out, old_parent))
}

pub fn remove(out: &mut Writer, path: &[u8]) -> Result<()> {
    ensure!(!path.is_empty(), InvalidInput, "the root group cannot be removed");
    let owner = Place::of(out, path)?.owner.as_ref().map(Owner::of).transpose()?;
    let (parent, name) = path::split(path);
    let root = out.view("/")?.into_group()?;
    let group = root.get(path::join(b"/", parent))?.into_group()?;
    // A soft or external link goes without its target.
    let value: Option<Object> = matches!(group.link(name)?, Link::Hard(_)).then(|| group.get(name)).transpose()?;
    let sweep = Sweep::plan(out, &root, Usage::of(&root, value)?, Some((group.id(), name)))?;
    out.remove(path)?;
    owner.map_or(Ok(()), |owner| owner.without(name).list_fields(out, parent))?;
    sweep.run(out)
}

/// The field of an array of structs has no class until it is a value of its own.
pub fn mark_as_value(out: &mut Writer, copy: &Handle, class: &str) -> Result<()> {
    if out.has_attr(copy, CLASS)? { Ok(()) } else { out.set_attr(copy, CLASS, mark_text(class)?) }
}

/// A struct, or an array of them, whose fields change.
#[derive(Clone)]
struct Owner {
    shape: Vec<u64>,
    fields: Vec<String>,
}

impl Owner {
    fn of(owner: &Stored) -> Result<Self> {
        Ok(Self { shape: owner.shape.clone(), fields: fields_of(&owner.object)? })
    }

    fn without(mut self, name: &[u8]) -> Self {
        self.fields.retain(|field| field.as_bytes() != name);
        self
    }

    fn list_fields(&self, out: &mut Writer, path: &[u8]) -> Result<()> {
        let old_list = separate_list(&out.view(path)?)?;
        let released = old_list.map(|list| Usage::of_items(&list.file(), [list])).transpose()?;
        self.replace_list(out, path)?;
        let Some(released) = released else { return Ok(()) };
        let root = out.view("/")?.into_group()?;
        Sweep::plan(out, &root, released, None)?.run(out)
    }

    fn replace_list(&self, out: &mut Writer, path: &[u8]) -> Result<()> {
        if self.fields.is_empty() && out.view(path)?.into_group()?.entries()?.next().is_none() {
            let empty = Store { out, items: &mut Items::default() }.empty("struct", &self.shape)?;
            return replace(out, path, &empty, is_users);
        }
        let group = out.handle(path)?;
        set_fields(out, &group, &self.fields)
    }
}
