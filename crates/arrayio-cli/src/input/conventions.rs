//! `--decode` and `--bfloat16`: the names and values of a file as the program that wrote it means them.

use std::ffi::OsStr;
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;
use arrayio::{AnyArray, File, ReadArray, h5, matlab, netcdf, npy};

use super::{Input, Item, Node};
use crate::context::Context;
use crate::escape::{escaped, tuple};

#[derive(clap::Args, Clone, Copy)]
pub struct Decoding {
    /// Apply the file's convention: netCDF's masks and scales, MATLAB's arrays, PyTables' times
    #[arg(long)]
    pub decode: bool,
    /// In NumPy's files, take V2 for bfloat16 as ml_dtypes does, and write bfloat16 so
    #[arg(long)]
    pub bfloat16: bool,
}

impl Decoding {
    pub fn open(self, context: &Context, argument: &OsStr) -> Result<Input> {
        self.apply(context, context.open(argument)?, true)
    }

    /// For a listing: the arrays stay as they are stored, since some have to be read to be decoded.
    pub fn open_names(self, context: &Context, argument: &OsStr) -> Result<Input> {
        self.apply(context, context.open(argument)?, false)
    }

    pub fn apply(self, context: &Context, input: Input, has_values: bool) -> Result<Input> {
        context.owes_decoding_hint.set(!self.decode);
        context.writes_bfloat16.set(self.bfloat16);
        let (netcdf, is_netcdf) = match &input.file {
            File::Hdf5(file) if self.decode && !is_matlab(file)? => {
                let netcdf = netcdf::File::new(file)?;
                let suffix = Path::new(&input.name).extension();
                let is_netcdf = netcdf.is_marked() || suffix.is_some_and(|suffix| suffix == "nc" || suffix == "nc4");
                (Some(netcdf), is_netcdf)
            }
            _ => (None, false),
        };
        let conventions = Conventions { flags: self, has_values, netcdf, is_netcdf };
        Ok(Input { conventions: (self.decode || self.bfloat16).then(|| Rc::new(conventions)), ..input })
    }
}

pub fn is_matlab(file: &h5::File) -> Result<bool> {
    Ok(file.user_block_size() > 0 && file.user_block()?.starts_with(b"MATLAB"))
}

/// Whether `--decode` would change the values, as far as the dataset alone shows.
pub fn needs_decoding(dataset: &h5::Dataset) -> arrayio::Result<bool> {
    let is_short = |axis: usize| {
        let is_longer = |scale: &h5::Dataset| scale.shape().first() > dataset.shape().get(axis);
        dataset.max_shape()[axis].is_none() && dataset.scales(axis).is_ok_and(|scales| scales.iter().any(is_longer))
    };
    Ok(netcdf::has_packing(dataset)?
        || dataset.has_attr("MATLAB_class")?
        || dataset.pytables_times()?.is_some()
        || (0..dataset.shape().len()).any(is_short))
}

/// What a convention says of a name, for listings.
#[derive(Clone, Default)]
pub struct Meaning {
    /// Its shape and its type.
    pub outline: Option<[String; 2]>,
    /// Without the bookkeeping.
    pub attributes: Vec<h5::Attribute>,
}

pub struct Conventions {
    flags: Decoding,
    has_values: bool,
    netcdf: Option<netcdf::File>,
    /// In other HDF5 files only datasets with netCDF's attributes are decoded, since 65535, say, is a value there.
    is_netcdf: bool,
}

impl Conventions {
    /// The dataset of the variable that netCDF calls `path`, which can be another than the one of that name.
    pub fn variable_at(&self, path: &[u8]) -> Option<h5::Dataset> {
        let variable = self.netcdf.as_ref().filter(|_| self.is_netcdf)?.variable(str::from_utf8(path).ok()?).ok()?;
        Some(variable.dataset().clone())
    }

    /// `None` for what is only bookkeeping.
    pub fn apply(&self, node: Node) -> Option<Node> {
        let before = node.clone();
        self.try_apply(node)
            .unwrap_or_else(|fault| Some(Node { item: Item::Unreadable(before.kind()), fault: Some(fault), ..before }))
    }

    /// Applies them to a walk, whose first node has had its turn. What lies below an array is a part of it.
    pub fn apply_below(self: Rc<Self>, nodes: impl Iterator<Item = Node>) -> impl Iterator<Item = Node> {
        let mut closed_depth = usize::MAX;
        nodes.filter_map(move |node| {
            let depth = node.depth;
            if depth > closed_depth {
                return None;
            }
            let node = if depth == 0 { Some(node) } else { self.apply(node) };
            closed_depth = if node.as_ref().is_some_and(Node::has_members) { usize::MAX } else { depth };
            node
        })
    }

    fn try_apply(&self, mut node: Node) -> arrayio::Result<Option<Node>> {
        let object = match (&node.item, node.view().map(|view| view.array().clone())) {
            (_, Some(array @ (AnyArray::Npy(_) | AnyArray::Npz(_)))) if self.flags.bfloat16 => {
                return Ok(Some(node.with_values(npy::void_as_bfloat16(array)?)));
            }
            _ if !self.flags.decode || node.fault.is_some() => return Ok(Some(node)),
            (Item::Group(Some(group)), _) => h5::Object::Group(group.clone()),
            (_, Some(AnyArray::Dataset(dataset))) => h5::Object::Dataset(dataset),
            _ => return Ok(Some(node)),
        };
        if let Some(variable) = matlab::Variable::of(&object)? {
            return self.as_matlab(node, &object, &variable).map(Some);
        }
        match (&object, &self.netcdf) {
            // Cells refer to what these hold, so comparisons need them.
            (_, None) if !self.has_values && node.path.starts_with(b"/#") => return Ok(None),
            (h5::Object::Group(_), Some(netcdf)) if self.is_netcdf => {
                if let Ok(group) = netcdf.group(&String::from_utf8_lossy(&node.path)) {
                    node.meaning = Some(Meaning { outline: None, attributes: group.attrs()? }.into());
                }
            }
            (h5::Object::Dataset(dataset), netcdf) => {
                if let Some(times) = dataset.pytables_times()? {
                    return Ok(Some(node.with_values(times)));
                }
                if let Some(netcdf) = netcdf.as_ref().filter(|_| !dataset.is_null())
                    && (self.is_netcdf || netcdf::has_packing(dataset)?)
                {
                    return netcdf.variable_in(dataset).map(|variable| self.as_netcdf(node, variable)).transpose();
                }
            }
            _ => {}
        }
        Ok(Some(node))
    }

    fn as_matlab(&self, mut node: Node, object: &h5::Object, variable: &matlab::Variable) -> arrayio::Result<Node> {
        let mut attributes = object.attrs()?;
        attributes.retain(|attribute| !attribute.name().starts_with("MATLAB_") && attribute.name() != "H5PATH");
        let outline = [tuple(variable.shape()), escaped(variable.class().as_bytes())];
        node.meaning = Some(Meaning { outline: Some(outline), attributes }.into());
        if (self.has_values || node.has_members()) && variable.is_array()? {
            node = node.with_values(variable.array()?);
        }
        Ok(node)
    }

    fn as_netcdf(&self, mut node: Node, variable: netcdf::Variable) -> arrayio::Result<Node> {
        let axis = |dimension: &&netcdf::Dimension| {
            format!("{}: {}", escaped(dimension.name().as_bytes()), dimension.length())
        };
        let axes: Vec<_> = variable.dimensions().iter().map(axis).collect();
        let outline = [format!("({})", axes.join(", ")), variable.dtype().to_string()];
        node.meaning = Some(Meaning { outline: Some(outline), attributes: variable.attrs()? }.into());
        if node.path == variable.dataset().path_bytes() && str::from_utf8(&node.path).is_ok() {
            node.path = variable.path().into();
        }
        if self.has_values {
            node = node.with_values(variable.decoded()?);
            if let Item::Array(view) = &mut node.item {
                view.variable = Some(variable);
            }
        }
        Ok(node)
    }
}
