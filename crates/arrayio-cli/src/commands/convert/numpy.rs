//! Copies to NumPy's formats, which hold arrays and nothing else.

use std::collections::HashMap;
use std::iter;

use anyhow::{Result, bail, ensure};
use arrayio::{AnyArray, DType, DynArray, File, Kind, npy, npz};

use super::arrays::{for_each_array, for_each_array_among, name_of};
use super::blame::blame;
use super::picks::Picks;
use super::storage_flags::StorageFlags;
use crate::context::Context;
use crate::escape::escaped;
use crate::input::{Item, Node};
use crate::output::Output;
use crate::part::{Subscript, View};

pub struct ToNumpy<'a> {
    pub context: &'a Context,
    /// The bytes of elements that the copy may hold, if they were given.
    pub memory: Option<u64>,
    pub writes_bfloat16: bool,
}

impl ToNumpy<'_> {
    pub fn copy_to_npy(&self, picks: &Picks<'_>, output: &Output) -> Result<()> {
        let arrays: Vec<_> =
            picks.nodes().filter(|node| node.view().is_some() || node.fault.is_some()).take(2).collect();
        match &arrays[..] {
            [] => bail!("{}: there is no array to copy", picks.input.name),
            [_] => for_each_array(self.context, picks, |node, view| self.save_npy(&node.path, view, output)),
            [first, ..] => bail!("an .npy file holds one array; name it after OUT, as in {}", escaped(&first.path)),
        }
    }

    pub fn save_npy(&self, name: &[u8], view: &View, output: &Output) -> Result<()> {
        let view = &self.as_written(view)?;
        let mut writer = output.npy(&self.numpy_type(name, view)?, view.shape())?;
        self.stream(name, view, |block| writer.write(block))?;
        Ok(writer.finish()?)
    }

    pub fn copy_to_npz(
        &self,
        picks: &Picks<'_>,
        output: &Output,
        flags: &StorageFlags,
        replaces_input: bool,
    ) -> Result<()> {
        let mut archive = output.npz()?;
        let level_of = |node: &Node| if flags.concern(&node.path) { flags.deflate_level() } else { None };
        let File::Npz(original) = &picks.input.file else {
            for_each_array(self.context, picks, |node, view| self.add_array(&mut archive, node, view, level_of(node)))?;
            return Ok(archive.finish()?);
        };
        for node in in_order_of(original, picks) {
            let level = level_of(&node);
            if let Some(member) = unchanged_member(picks, &node, replaces_input) {
                archive.copy_member(member, level).map_err(|error| blame(error.into(), &node.path))?;
            } else {
                let add = |node: &Node, view: &View| self.add_array(&mut archive, node, view, level);
                for_each_array_among(self.context, picks, iter::once(node), add)?;
            }
        }
        archive.set_comment(original.comment()?);
        Ok(archive.finish()?)
    }

    fn add_array(&self, archive: &mut npz::Writer, node: &Node, view: &View, level: Option<u32>) -> Result<()> {
        let view = &self.as_written(view)?;
        let name = String::from_utf8_lossy(name_of(node));
        if name.as_bytes() != name_of(node) {
            self.context.note(&format!("{} is named {name}, since a member's name is UTF-8", escaped(&node.path)));
        }
        let dtype = self.numpy_type(&node.path, view).map_err(|error| blame(error, &node.path))?;
        let builder = archive.array(&name);
        let builder = if let Some(level) = level { builder.deflate(level) } else { builder };
        let mut member = builder.stream(&dtype, view.shape())?;
        self.stream(&node.path, view, |block| member.write(block))?;
        Ok(member.finish()?)
    }

    fn as_written(&self, view: &View) -> Result<View> {
        let view = view.clone().with_integers_kept()?;
        if !self.writes_bfloat16 || view.is_null() {
            return Ok(view);
        }
        let member = Subscript { member: view.member().map(Into::into), ..Subscript::default() };
        view.replaced_by(npy::bfloat16_as_void(view.to_slice()?)?).sliced(&member)
    }

    fn numpy_type(&self, name: &[u8], view: &View) -> Result<DType> {
        ensure!(!view.is_null(), "NumPy has no null dataspace");
        view.check()?;
        if view.dtype().contains(|dtype| matches!(dtype.kind(), Kind::Enum(..))) {
            self.context.note(&format!("{}: the names of its enum are left out", escaped(name)));
        }
        view.numpy_type()
    }

    fn stream(&self, name: &[u8], view: &View, mut write: impl FnMut(&DynArray) -> arrayio::Result<()>) -> Result<()> {
        let progress = &self.context.progress;
        self.context.note_caveats(view);
        progress.start(name, view.bytes())?;
        let copy = |values: &DynArray| {
            write(values)?;
            progress.advance_by(values)
        };
        view.for_each_block(self.memory, || progress.advance(0), copy)
    }
}

/// The member, if its bytes are to be copied. Where they replace the original, that keeps whatever follows an array.
fn unchanged_member<'a>(picks: &Picks<'_>, node: &'a Node, replaces_input: bool) -> Option<&'a npz::Member> {
    match (&node.item, node.view().map(View::array)) {
        (Item::OtherMember(member), _) => Some(member),
        (_, Some(AnyArray::Npz(array))) if replaces_input && !picks.is_sliced(node) => Some(array.member()),
        _ => None,
    }
}

/// Programs unpack `np.load(file).values()`, so the order of the members is part of the data.
fn in_order_of(archive: &npz::File, picks: &Picks<'_>) -> Vec<Node> {
    let names = archive.members().map(|member| member.name().as_bytes().to_vec());
    let positions: HashMap<_, _> = names.zip(0..).collect();
    let mut nodes: Vec<_> = picks.nodes().collect();
    nodes.sort_by_cached_key(|node| positions.get(name_of(node)));
    nodes
}
