//! `--decode` and `--bfloat16`: the names and values of a file as the program that wrote it means them.

use std::path::Path;
use std::rc::Rc;

use anyhow::Result;
use arrayio::{AnyArray, File, ReadArray, h5, matlab, netcdf, npy};

use super::node::{Item, Meaning, Node, Outline};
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

/// How much of a file is decoded.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// The arrays stay as they are stored. That suits a listing, since some have to be read to be decoded.
    Names,
    Values,
}

/// Whether `--decode` would change the values, as far as the dataset alone shows.
pub fn needs_decoding(dataset: &h5::Dataset) -> arrayio::Result<bool> {
    Ok(netcdf::has_packing(dataset)?
        || matlab::Variable::of(&h5::Object::Dataset(dataset.clone()))?.is_some()
        || dataset.pytables_times()?.is_some()
        || netcdf::is_padded(dataset))
}

pub struct Decoder {
    flags: Decoding,
    reach: Reach,
    netcdf: Option<netcdf::File>,
    /// In other HDF5 files only datasets with netCDF's attributes are decoded, since 65535, say, is a value there.
    is_netcdf: bool,
}

impl Decoder {
    pub fn new(file: &File, name: &str, flags: Decoding, reach: Reach) -> Result<Self> {
        let netcdf = match file {
            File::Hdf5(file) if flags.decode && !matlab::File::new(file).is_marked()? => Some(netcdf::File::new(file)?),
            _ => None,
        };
        let has_suffix = Path::new(name).extension().is_some_and(|suffix| suffix == "nc" || suffix == "nc4");
        let is_netcdf = netcdf.as_ref().is_some_and(|netcdf| netcdf.is_marked() || has_suffix);
        Ok(Self { flags, reach, netcdf, is_netcdf })
    }

    /// The dataset of the variable that netCDF calls `path`, which can be another than the one of that name.
    pub fn variable_at(&self, path: &[u8]) -> Option<h5::Dataset> {
        if !self.is_netcdf {
            return None;
        }
        let variable = self.netcdf.as_ref()?.variable(str::from_utf8(path).ok()?).ok()?;
        Some(variable.dataset().clone())
    }

    /// Decodes one node. Returns `None` for what is only bookkeeping.
    pub fn apply(&self, node: Node) -> Option<Node> {
        let before = node.clone();
        self.try_apply(node)
            .unwrap_or_else(|fault| Some(Node { item: Item::Unreadable(before.kind()), fault: Some(fault), ..before }))
    }

    /// Decodes a walk whose first node is decoded already. It skips the members of groups that become arrays or are hidden.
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
            return self.as_matlab(node, &variable).map(Some);
        }
        match (&object, &self.netcdf) {
            // Cells refer to what these hold, so comparisons need them.
            (_, None) if self.reach == Reach::Names && matlab::File::is_hidden(&node.path[1..]) => return Ok(None),
            (h5::Object::Group(_), Some(netcdf)) if self.is_netcdf => {
                if let Ok(group) = netcdf.group(&String::from_utf8_lossy(&node.path)) {
                    node.meaning = Some(Meaning { outline: None, attributes: group.attrs()? }.into());
                }
            }
            (h5::Object::Dataset(dataset), netcdf) => {
                if let Some(times) = dataset.pytables_times()? {
                    return Ok(Some(node.with_values(times)));
                }
                if let Some(netcdf) = netcdf
                    && !dataset.is_null()
                    && (self.is_netcdf || netcdf::has_packing(dataset)?)
                {
                    return netcdf.variable_in(dataset).map(|variable| self.as_netcdf(node, variable)).transpose();
                }
            }
            _ => {}
        }
        Ok(Some(node))
    }

    fn as_matlab(&self, mut node: Node, variable: &matlab::Variable) -> arrayio::Result<Node> {
        let outline = Outline { shape: tuple(variable.shape()), dtype: escaped(variable.class()) };
        node.meaning = Some(Meaning { outline: Some(outline), attributes: variable.attrs()? }.into());
        if (self.reach == Reach::Values || node.has_members()) && variable.is_array()? {
            node = node.with_values(variable.array()?);
        }
        Ok(node)
    }

    fn as_netcdf(&self, mut node: Node, variable: netcdf::Variable) -> arrayio::Result<Node> {
        let axis = |dimension: &&netcdf::Dimension| {
            format!("{}: {}", escaped(dimension.name().as_bytes()), dimension.length())
        };
        let axes: Vec<_> = variable.dimensions().iter().map(axis).collect();
        let outline = Outline { shape: format!("({})", axes.join(", ")), dtype: variable.dtype().to_string() };
        node.meaning = Some(Meaning { outline: Some(outline), attributes: variable.attrs()? }.into());
        if node.path == variable.dataset().path_bytes() && str::from_utf8(&node.path).is_ok() {
            node.path = variable.path().into();
        }
        if self.reach == Reach::Values {
            node = node.with_values(variable.decoded()?);
            if let Item::Array(view) = &mut node.item {
                view.variable = Some(variable);
            }
        }
        Ok(node)
    }
}
