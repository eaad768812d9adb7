//! Makes dimensions, and ties variables to them.

use array_core::internal::{ensure, error};
use array_core::{ByteOrder, DType, Result};
use h5_conventions::netcdf::{DIMENSION_ID, IDS_OF_AXES, NOT_A_COORDINATE, bare_scale_name};
use h5_write::{Handle, Location};

use super::Writer;
use super::books::{DimensionState, User, VariableState};
use crate::names;

impl Writer {
    /// Adds a dimension, which is unlimited if it has no `length`.
    ///
    /// # Errors
    /// If the name is taken or not allowed, or the length is 0.
    pub fn add_dimension(&mut self, path: impl Location, length: Option<u64>) -> Result<()> {
        let path = self.new_path(path)?;
        ensure!(!self.books.dimensions.contains_key(&path), InvalidInput, "the dimension {path} exists");
        ensure!(length != Some(0), InvalidInput, "a fixed dimension cannot be empty");
        let is_second_unlimited =
            length.is_none() && self.books.dimensions.values().any(|other| other.length.is_none());
        ensure!(
            !(self.books.is_classic_model && is_second_unlimited),
            InvalidInput,
            "netCDF's classic model has one unlimited dimension"
        );
        self.make_groups(names::split(&path).0)?;
        let id = self.books.next_id;
        self.books.next_id = id.checked_add(1).ok_or_else(|| error!(Limit, "no {DIMENSION_ID} is left"))?;
        if let Some(variable) = self.books.variables.get_mut(&path) {
            self.out.rename(&*path, &*apart_from_dimension(&path))?;
            variable.stored = apart_from_dimension(&path);
        }
        create_bare_scale(&mut self.out, &path, length, id)?;
        self.books.dimensions.insert(path, DimensionState { id, length, users: Vec::new() });
        Ok(())
    }

    /// Refuses a variable that [`add_variable`](Self::add_variable) could not name. A length of `None` is unlimited.
    pub(super) fn check_new_variable(&self, path: &str, lengths: &[Option<u64>]) -> Result<()> {
        ensure!(!self.contains(path)?, InvalidInput, "{path} exists");
        let is_allowed = !self.books.is_classic_model || lengths.iter().skip(1).all(Option::is_some);
        ensure!(is_allowed, Unsupported, "in netCDF's classic model, only the first axis is unlimited");
        Ok(())
    }

    /// Names a new dataset. A coordinate variable takes the place of its dimension's bare scale.
    pub(crate) fn add_variable(
        &mut self,
        handle: Handle,
        path: String,
        dtype: &DType,
        dimensions: Vec<String>,
    ) -> Result<Handle> {
        self.make_groups(names::split(&path).0)?;
        self.name_type(&path, dtype)?;
        let dataset = &handle;
        let mut stored = path.clone();
        match self.books.dimensions.get(&path) {
            Some(dimension) if dimensions.first() == Some(&path) => {
                self.out.remove_with_scales(&*path, true)?;
                self.out.hard_link(&*path, dataset)?;
                self.out.make_scale(dataset, names::split(&path).1)?;
                self.out.set_attr(dataset, DIMENSION_ID, dimension.id)?;
                for User { variable, axis } in &dimension.users {
                    let state = &self.books.variables[variable];
                    // Coordinate variables with several axes are scales, and so have none attached.
                    if state.dimensions.first() != Some(variable) {
                        self.out.attach_scale(&*state.stored, *axis, dataset)?;
                    }
                }
            }
            namesake => {
                if namesake.is_some() {
                    stored = apart_from_dimension(&path);
                }
                self.out.hard_link(&*stored, dataset)?;
            }
        }
        self.tie(dataset, path.clone(), VariableState { stored, dimensions })?;
        self.paths.insert(handle.clone(), path);
        Ok(handle)
    }

    fn tie(&mut self, dataset: &Handle, path: String, variable: VariableState) -> Result<()> {
        let is_scale = variable.dimensions.first() == Some(&path);
        let mut ids = Vec::new();
        for (axis, name) in variable.dimensions.iter().enumerate() {
            if !is_scale {
                self.out.attach_scale(dataset, axis, &**name)?;
            }
            if let Some(dimension) = self.books.dimensions.get_mut(name) {
                dimension.users.push(User { variable: path.clone(), axis });
                ids.push(dimension.id);
            }
        }
        if !ids.is_empty() {
            self.out.set_attr(dataset, IDS_OF_AXES, ids)?;
        }
        self.books.variables.insert(path, variable);
        Ok(())
    }
}

/// Makes the dataset that stands for a dimension without a coordinate variable. `None` is an unlimited length.
pub fn create_bare_scale(out: &mut h5_write::Writer, path: &str, length: Option<u64>, id: i32) -> Result<Handle> {
    let dtype = DType::of::<f32>().with_order(ByteOrder::Big);
    let scale = out.dataset(path).dtype(dtype).shape([length.unwrap_or(0)]).track_order(true);
    let scale = if length.is_none() { scale.unlimited(0).chunks([1]) } else { scale }.create_dyn()?;
    out.make_scale(&scale, &bare_scale_name(length.unwrap_or(0)))?;
    out.set_attr(&scale, DIMENSION_ID, id).map(|()| scale)
}

fn apart_from_dimension(path: &str) -> String {
    let (group, name) = names::split(path);
    format!("{group}/{NOT_A_COORDINATE}{name}")
}
