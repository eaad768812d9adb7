//! The names and values of a file as the program that wrote it means them.

use std::rc::Rc;

use anyhow::Result;
use arrayio::netcdf::Role;
use arrayio::{AnyArray, File, h5, matlab, netcdf, npy};

use super::flags::{Decoding, Reach};
use super::matlab::Matlab;
use super::netcdf::{as_netcdf, with_meant_values};
use super::node::{Item, Meaning, Node};
use crate::failure::pointing_to_raw;

pub struct Decoder {
    flags: Decoding,
    reach: Reach,
    /// A MAT-file has none.
    netcdf: Option<netcdf::Lookup>,
    matlab: Option<Matlab>,
}

impl Decoder {
    pub fn new(file: &File, flags: Decoding, reach: Reach) -> Result<Self> {
        let netcdf = match file {
            File::Hdf5(file) if !flags.rules.raw && !matlab::File::new(file).is_marked()? => {
                Some(netcdf::Lookup::new(file))
            }
            _ => None,
        };
        let matlab = match file {
            File::Hdf5(file) if !flags.rules.raw => Some(Matlab::new(file, reach)),
            _ => None,
        };
        Ok(Self { flags, reach, netcdf, matlab })
    }

    /// Whether names can be others than the stored ones, as in netCDF's and MATLAB's files.
    pub fn can_rename(&self) -> bool {
        self.netcdf.as_ref().is_none_or(|netcdf| self.reach != Reach::Matlab && netcdf.file().is_some())
    }

    /// The dataset of the variable that netCDF calls `path`, which can be another than the one of that name.
    pub fn variable_at(&self, path: &[u8]) -> Option<h5::Dataset> {
        if !self.can_rename() {
            return None;
        }
        let variable = self.netcdf.as_ref()?.file()?.variable(str::from_utf8(path).ok()?).ok()?;
        Some(variable.dataset().clone())
    }

    /// The item of a MATLAB cell at a path that HDF5 has refused with `missing`.
    pub fn item_at(&self, path: &[u8], missing: arrayio::Error) -> arrayio::Result<Node> {
        self.matlab.as_ref().map_or(Err(missing.clone()), |matlab| matlab.item_at(path, missing))
    }

    /// Decodes one node. Returns `None` for what is only bookkeeping.
    pub fn apply(&self, node: Node) -> Option<Node> {
        let before = node.clone();
        self.try_apply(node).unwrap_or_else(|fault| {
            Some(Node { item: Item::Unreadable(before.kind()), fault: Some(pointing_to_raw(fault)), ..before })
        })
    }

    /// Decodes a walk whose first node is decoded already. It skips the members of groups that become arrays or are hidden.
    pub fn apply_below(
        self: Rc<Self>,
        nodes: impl Iterator<Item = Node>,
        max_depth: usize,
    ) -> impl Iterator<Item = Node> {
        let mut closed_depth = usize::MAX;
        let decoder = self.clone();
        let nodes = nodes.filter_map(move |node| {
            let depth = node.depth;
            if depth > closed_depth {
                return None;
            }
            let node = if depth == 0 { Some(node) } else { self.apply(node) };
            let is_open = depth == 0 || matches!(node, Some(Node { item: Item::Group(Some(_)), .. }));
            closed_depth = if is_open { usize::MAX } else { depth };
            node
        });
        nodes.flat_map(move |node| {
            let items = decoder.matlab.as_ref().and_then(|matlab| matlab.items_below(&node, max_depth));
            std::iter::once(node).chain(items.into_iter().flatten())
        })
    }

    fn try_apply(&self, mut node: Node) -> arrayio::Result<Option<Node>> {
        let object = match (&node.item, node.view().map(|view| view.array().clone())) {
            (_, Some(array @ (AnyArray::Npy(_) | AnyArray::Npz(_)))) if self.flags.bfloat16 => {
                return Ok(Some(node.with_values(npy::void_as_bfloat16(array)?)));
            }
            _ if self.flags.rules.raw || node.fault.is_some() => return Ok(Some(node)),
            (Item::Group(Some(group)), _) => h5::Object::Group(group.clone()),
            (_, Some(AnyArray::Dataset(dataset))) => h5::Object::Dataset(dataset),
            _ => return Ok(Some(node)),
        };
        if self.netcdf.is_none() && matlab::File::is_hidden(&node.path[1..]) {
            return Ok(None);
        }
        if let Some(matlab) = &self.matlab
            && let Some(value) = matlab.apply(&node, &object)?
        {
            return Ok(Some(value));
        }
        if self.reach == Reach::Matlab {
            return Ok(Some(node));
        }
        if h5::holds_pytables_indexes(&object) {
            return Ok(None);
        }
        match (&object, &self.netcdf) {
            (h5::Object::Group(_), Some(netcdf)) => {
                if let Some(Ok(group)) = netcdf.file().map(|file| file.group(&String::from_utf8_lossy(&node.path))) {
                    node.meaning = Some(Meaning { outline: None, attributes: group.attrs()? }.into());
                }
            }
            (h5::Object::Dataset(dataset), netcdf) => {
                if let Some(times) = dataset.pytables_times()? {
                    return Ok(Some(node.with_values(times)));
                }
                match netcdf.as_ref().map(|netcdf| netcdf.role_of(dataset)).transpose()? {
                    Some(Role::Variable(variable)) => {
                        if self.can_rename() && node.path == variable.dataset().path().as_bytes() {
                            node.path = variable.path().into();
                        }
                        return as_netcdf(node, variable, self.reach).map(Some);
                    }
                    Some(Role::Packed(variable)) => return with_meant_values(node, variable, self.reach).map(Some),
                    Some(Role::Dimension) => return Ok(None),
                    _ => {}
                }
            }
            _ => {}
        }
        Ok(Some(node))
    }
}
