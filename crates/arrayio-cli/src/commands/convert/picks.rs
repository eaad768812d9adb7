//! Which names of the input go into the copy, and which of their elements.

use std::ffi::OsString;

use anyhow::{Context as _, Result, bail, ensure};
use arrayio::{AnyArray, File, ReadArray, Selection, Slice, h5, netcdf};

use crate::context::Context;
use crate::escape::escaped;
use crate::failure::WrongCall;
use crate::input::{Input, Item, Node};
use crate::part::{Cut, Subscript, View};

pub struct Picks<'a> {
    pub input: &'a Input,
    /// Where the walks start. None of these is below another.
    pub starts: Vec<Node>,
    pub excluded: Vec<Vec<u8>>,
    /// The arrays that were named with a subscript.
    sliced: Vec<SlicedArray>,
    /// The cuts along dimensions.
    subset: Option<h5::Subset>,
}

struct SlicedArray {
    path: Vec<u8>,
    subscript: Subscript,
    view: View,
}

impl<'a> Picks<'a> {
    pub fn new(input: &'a Input, paths: &[OsString], excluded: &[OsString]) -> Result<Self> {
        let excluded = excluded.iter().map(|path| input.find_name(path)).collect::<Result<_>>()?;
        let mut picks = Self { input, starts: Vec::new(), excluded, sliced: Vec::new(), subset: None };
        let root = [OsString::new()];
        for path in if paths.is_empty() { &root } else { paths } {
            let node = match input.find_part(Some(path))? {
                (node, Some(subscript)) => picks.add_slice(node, subscript)?,
                (node, None) => node,
            };
            if !picks.starts.iter().any(|start| is_within(&node.path, &start.path)) && !picks.excludes(&node.path) {
                picks.starts.retain(|start| !is_within(&start.path, &node.path));
                picks.starts.push(node);
            }
        }
        Ok(picks)
    }

    /// Returns the node of the array, which differs from `node` if that is a group with one array.
    fn add_slice(&mut self, node: Node, subscript: Subscript) -> Result<Node> {
        let (node, view) = self.input.view(node, Some(subscript.clone()))?;
        let is_another = |array: &SlicedArray| array.path == node.path && array.subscript != subscript;
        ensure!(!self.sliced.iter().any(is_another), WrongCall(format!("{} is cut in two ways", escaped(&node.path))));
        self.sliced.push(SlicedArray { path: node.path.clone(), subscript, view });
        Ok(node)
    }

    pub fn cut_along(&mut self, dimension: &str, cut: &Cut) -> Result<()> {
        let File::Hdf5(file) = &self.input.file else { bail!("{}: NumPy's files name no dimensions", self.input.name) };
        let mut subset = self.subset.take().unwrap_or_else(|| h5::Subset::new(file));
        if let Cut::Positions(positions) = cut {
            let coordinates = coordinates_of(file, dimension).unwrap_or_default();
            coordinates.iter().try_for_each(|coordinate| cut.check_is_no_value(coordinate))?;
            subset = subset.along(dimension, positions.clone())?;
        } else {
            // This reports a name that the file lacks.
            h5::Subset::new(file).along(dimension, ..)?;
            for coordinate in coordinates_of(file, dimension).with_context(|| self.input.name.clone())? {
                subset = subset.along(coordinate.path(), cut.positions_in(&coordinate)?)?;
            }
        }
        self.subset = Some(subset);
        Ok(())
    }

    /// All cuts and slices, for a copy from HDF5 to HDF5.
    pub fn subset_of(&self, context: &Context, file: &h5::File) -> Result<h5::Subset> {
        self.subset_with(context, file, self.sliced.iter())
    }

    /// Like [`subset_of`](Self::subset_of), without the slices of decoded arrays, which [`view_of`](Self::view_of) takes.
    pub fn subset_of_stored(&self, context: &Context, file: &h5::File) -> Result<h5::Subset> {
        self.subset_with(
            context,
            file,
            self.sliced.iter().filter(|array| matches!(array.view.array(), AnyArray::Dataset(_))),
        )
    }

    fn subset_with<'s>(
        &self,
        context: &Context,
        file: &h5::File,
        sliced: impl Iterator<Item = &'s SlicedArray>,
    ) -> Result<h5::Subset> {
        let mut subset = self.subset.clone().unwrap_or_else(|| h5::Subset::new(file));
        for SlicedArray { path, subscript, view } in sliced {
            let path = escaped(path);
            let (AnyArray::Dataset(dataset), None) = (view.array(), view.member()) else {
                bail!(WrongCall(format!("{path}: from HDF5 to HDF5, only whole elements of datasets can be sliced")));
            };
            subset = subset.slice(dataset, &subscript.selection)?;
            let has_scales =
                (0..dataset.shape().len()).any(|axis| dataset.scales(axis).is_ok_and(|all| !all.is_empty()));
            if has_scales || dataset.scale_name()?.is_some() {
                context.note(&format!("{path} keeps all its axes, and what shares its dimensions is cut alike"));
            }
        }
        Ok(subset)
    }

    pub fn excludes(&self, path: &[u8]) -> bool {
        self.excluded.iter().any(|excluded| is_within(path, excluded))
    }

    /// Every name that is picked. An array with several names comes under each of them.
    pub fn nodes(&self) -> impl Iterator<Item = Node> {
        let nodes = self.starts.iter().flat_map(|start| self.input.walk(start.clone()));
        nodes.filter(|node| !self.excludes(&node.path)).map(|node| self.input.through_hard_link(node))
    }

    pub fn is_sliced(&self, node: &Node) -> bool {
        self.sliced.iter().any(|array| array.path == node.path)
    }

    /// What is taken of an array, for a copy from or to NumPy's formats. `None` if the node is no array.
    pub fn view_of(&self, node: &Node) -> Result<Option<View>> {
        let Item::Array(whole) = &node.item else { return Ok(None) };
        let cut = match (&self.subset, whole.stored()) {
            (Some(subset), AnyArray::Dataset(dataset)) => {
                cut_of(subset, dataset, whole).with_context(|| escaped(&node.path))?
            }
            _ => None,
        };
        Ok(Some(match (self.sliced.iter().find(|array| array.path == node.path), cut) {
            (Some(_), Some(_)) => bail!(WrongCall(format!("{} is cut by a slice and by --sel", escaped(&node.path)))),
            (Some(array), None) => array.view.clone(),
            (None, Some(selection)) => View::clone(whole).sliced(&Subscript { selection, member: None })?,
            (None, None) => View::clone(whole),
        }))
    }
}

/// The coordinate of each dimension that has this name or path.
fn coordinates_of(file: &h5::File, name: &str) -> Result<Vec<netcdf::Variable>> {
    let file = netcdf::File::new(file)?;
    let path = format!("/{}", name.trim_start_matches('/'));
    let mut coordinates = Vec::new();
    for group in file.all_groups() {
        for dimension in group.dimensions().into_iter().filter(|own| own.name() == name || own.path() == path) {
            let coordinate = file.variable(dimension.path()).ok().and_then(|variable| variable.coordinate(0));
            coordinates.push(coordinate.filter(|coordinate| coordinate.path() == dimension.path()));
        }
    }
    let coordinates = coordinates.into_iter().collect::<Option<Vec<_>>>().filter(|all| !all.is_empty());
    coordinates.with_context(|| format!("the dimension {name} has no coordinate, so it is cut by positions only"))
}

/// What `subset` takes of the `view` of a dataset. Decoding may have padded it, or made strings of its last axis.
fn cut_of(subset: &h5::Subset, dataset: &h5::Dataset, view: &View) -> Result<Option<Selection>> {
    let Some(variable) = &view.variable else {
        let cut = subset.selection_of(dataset)?;
        ensure!(
            cut.is_none() || view.shape() == dataset.shape(),
            "its axes are not the stored ones; take a slice instead of --sel"
        );
        return Ok(cut);
    };
    if let (Some(cut), true) = (subset.selection_in(dataset, variable.shape())?, view.shape() != variable.shape()) {
        let keeps_characters = Slice::new(variable.clone(), cut)?.shape().last() == variable.shape().last();
        ensure!(keeps_characters, "--sel would cut the characters of its strings, which needs --raw");
    }
    Ok(subset.selection_in(dataset, view.shape())?)
}

/// Whether `path` is `group` or lies below it.
pub fn is_within(path: &[u8], group: &[u8]) -> bool {
    h5::path::below(path, group).is_some()
}
