//! Makes and edits files with the bookkeeping that netCDF-C needs to read them and add to them.

mod builder;
mod dimensions;

use std::collections::HashMap;
use std::fmt;
use std::iter::zip;
use std::path::Path;

use array_core::internal::{ensure, error};
use array_core::{Block, DType, DynArray, Encoding, Kind, Padding, Result, StringType, ToArray, Value};
use h5_conventions::cf::FILL_VALUE;
use h5_conventions::netcdf::{self, CLASSIC_MODEL, PROPERTIES};
use h5_write::WriteOptions;

pub use self::builder::VariableBuilder;
use self::dimensions::{DimensionState, User};
use crate::{names, types};

/// Makes or edits a netCDF-4 file. Paths start at the root. As with [`h5_write::Writer`], nothing counts until
/// [`finish`](Self::finish) or a flush.
pub struct Writer {
    out: h5_write::Writer,
    /// The dimensions and the variables are kept by their paths.
    dimensions: HashMap<String, DimensionState>,
    variables: HashMap<String, VariableState>,
    next_id: i32,
    is_classic_model: bool,
}

struct VariableState {
    /// The path of its dataset.
    stored: String,
    dimensions: Vec<String>,
}

impl Writer {
    /// Starts a new file, which replaces any other at `path`.
    ///
    /// # Errors
    /// As for [`h5_write::Writer::create`].
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(Self::options().create(path)?)
    }

    /// Opens a file to add to it or change it.
    ///
    /// # Errors
    /// As for [`h5_write::Writer::edit`] and [`new`](Self::new).
    pub fn edit(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(Self::options().edit(path)?)
    }

    /// The options that netCDF needs of an HDF5 file, to be adjusted and to give a writer for [`new`](Self::new).
    pub fn options() -> WriteOptions {
        h5_write::Writer::options().track_order(true).track_attr_order(true)
    }

    /// Goes on with what `out` holds. Its datasets without dimensions can get them through [`declare`](Self::declare).
    ///
    /// # Errors
    /// If it does not track the order of names, without which netCDF cannot add to a file, or its dimensions are malformed.
    pub fn new(mut out: h5_write::Writer) -> Result<Self> {
        let file = out.view("/")?.file();
        ensure!(file.tracks_link_order(), InvalidInput, "netCDF edits only files that track the order of their names");
        let model = netcdf::read(&file)?;
        let is_classic_model = file.has_attr(CLASSIC_MODEL)?;
        let real = model.dimensions.iter().filter(|dimension| dimension.scale.dataset().is_some());
        let mut dimensions: HashMap<_, _> = real.map(|d| (d.path.clone(), DimensionState::of(d))).collect();
        let mut variables = HashMap::new();
        for variable in &model.variables {
            let paths: Vec<_> = variable.dimensions.iter().map(|&at| model.dimensions[at].path.clone()).collect();
            for (axis, path) in paths.iter().enumerate() {
                if let Some(dimension) = dimensions.get_mut(path) {
                    dimension.users.push(User { variable: variable.path.clone(), axis });
                }
            }
            variables.insert(
                variable.path.clone(),
                VariableState { stored: variable.dataset.path().into(), dimensions: paths },
            );
        }
        let next_id = dimensions.values().map(|dimension| dimension.id.saturating_add(1)).max().unwrap_or(0);
        let is_marked = model.is_marked;
        drop((model, file));
        if !is_marked {
            set_text(&mut out, "/", PROPERTIES, concat!("version=2,arrayio=", env!("CARGO_PKG_VERSION")).as_bytes())?;
        }
        Ok(Self { out, dimensions, variables, next_id, is_classic_model })
    }

    /// # Errors
    /// If the name is taken or not allowed, or the group above it does not exist.
    pub fn add_group(&mut self, path: &str) -> Result<()> {
        ensure!(!self.is_classic_model, InvalidInput, "a file in netCDF's classic model has no groups");
        let path = self.new_path(path)?;
        self.out.group(&*path).track_order(true).track_attr_order(true).create().map(drop)
    }

    /// Sets an attribute of a variable, a group or, with `/`, the file. One string becomes netCDF's text.
    ///
    /// # Errors
    /// If there is no such object, or netCDF cannot hold the name or the value. `_FillValue` is set through
    /// [`VariableBuilder::fill_value`] only, since what is not written depends on it.
    pub fn set_attr(&mut self, object: &str, name: &str, value: impl ToArray) -> Result<()> {
        names::check(name)?;
        ensure!(
            !netcdf::is_hidden(name) && name != FILL_VALUE,
            InvalidInput,
            "netCDF sets the attribute {name} itself"
        );
        let object = self.stored_path(object)?;
        let value = DynArray::new(value)?;
        if let (Some(Value::String(text)), []) = (value.values().next(), value.shape()) {
            return set_text(&mut self.out, &object, name, &text);
        }
        self.check_type(value.dtype())?;
        ensure!(value.shape().len() <= 1, InvalidInput, "an attribute of netCDF has one axis");
        let count = value.values().len();
        self.out.set_attr(&*object, name, value.reshape([count])?)
    }

    /// # Errors
    /// If there is no such object or attribute.
    pub fn remove_attr(&mut self, object: &str, name: &str) -> Result<()> {
        ensure!(!netcdf::is_hidden(name), InvalidInput, "netCDF needs the attribute {name}");
        self.out.remove_attr(&*self.stored_path(object)?, name)
    }

    /// Writes stored values, not decoded ones, into the box that starts at `origin` and has the shape of `data`. That may
    /// lack leading axes of length 1. Unlimited dimensions grow as needed.
    ///
    /// # Errors
    /// If there is no such variable, the box passes the end of a fixed dimension, or a value does not fit the type.
    pub fn write(&mut self, variable: &str, origin: &[u64], data: impl ToArray) -> Result<()> {
        let path = names::absolute(variable);
        let state = self.variables.get(&path).ok_or_else(|| error!(NotFound, "there is no variable {variable:?}"))?;
        let stored = &*state.stored;
        let data = DynArray::new(data)?;
        let old_shape = self.out.shape(stored)?;
        let rank = state.dimensions.len();
        ensure!(origin.len() == rank && data.shape().len() <= rank, InvalidInput, "{path} has {rank} axes");
        let block = Block::new(origin, &[&vec![1; rank - data.shape().len()], data.shape()].concat());
        let ends = zip(origin, block.shape()).map(|(start, length)| start.saturating_add(*length));
        let shape: Vec<_> = zip(ends, &old_shape).map(|(end, &extent)| end.max(extent)).collect();
        let data = data.reshape(block.shape())?;
        if shape == old_shape {
            return self.out.write_slice(stored, block.selection(), data);
        }
        self.out.resize(stored, &shape)?;
        // Values that are refused must not make the dimension longer.
        self.out.write_slice(stored, block.selection(), data).inspect_err(|_| _ = self.out.resize(stored, &old_shape))
    }

    /// The writer of the HDF5 file, for flushes and for what netCDF does not concern.
    pub fn hdf5(&mut self) -> &mut h5_write::Writer {
        &mut self.out
    }

    /// # Errors
    /// If writing fails.
    pub fn finish(self) -> Result<()> {
        self.out.finish()
    }

    fn stored_path(&self, object: &str) -> Result<String> {
        let path = names::absolute(object);
        match self.variables.get(&path) {
            Some(variable) => Ok(variable.stored.clone()),
            None if self.dimensions.contains_key(&path) => Err(error!(NotFound, "{path} is only a dimension")),
            None => Ok(format!("/{}", path.trim_start_matches('/'))),
        }
    }

    fn new_path(&self, path: &str) -> Result<String> {
        let path = names::absolute(path);
        let (group, name) = names::split(&path);
        names::check(name)?;
        ensure!(group.is_empty() || self.out.contains(group)?, NotFound, "there is no group {group}");
        Ok(path)
    }

    fn check_type(&self, dtype: &DType) -> Result<()> {
        ensure!(types::is_atomic(dtype)?, Unsupported, "{dtype} is none of netCDF's atomic types");
        let is_classic = match dtype.kind() {
            Kind::Int(int) => int.is_signed() && dtype.size() <= size_of::<i32>(),
            kind => !matches!(kind, Kind::VarString(_)),
        };
        ensure!(is_classic || !self.is_classic_model, Unsupported, "netCDF's classic model has no {dtype}");
        Ok(())
    }
}

/// Stores a text as `NC_CHAR`, since older programs cannot read strings of variable length.
fn set_text(out: &mut h5_write::Writer, object: &str, name: &str, text: &[u8]) -> Result<()> {
    let bytes = if text.is_empty() { vec![0] } else { text.to_vec() };
    out.set_attr(object, name, DynArray::from_bytes((), text_type(bytes.len())?, bytes)?)
}

fn text_type(size: usize) -> Result<DType> {
    DType::new(size, Kind::String(StringType::new(Encoding::Ascii, Padding::NullTerminated)))
}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Writer").field(&self.out).finish()
    }
}
