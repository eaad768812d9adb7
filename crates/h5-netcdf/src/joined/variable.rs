//! A variable of joined files, whose reads go to the files that hold what they take.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use array_core::internal::{Backend, Context, Plan, Target, parallel, read_dyn};
use array_core::{DType, Decoded, DynArray, Limits, ReadArray, Result};
use h5_conventions::cf::{FILL_VALUE, UNITS};

use super::files::Files;
use super::layout::{Layout, Role};
use super::parts::Parts;
use crate::{Dimension, Variable, write};

/// A variable of [`Joined`](super::Joined) files. Through [`ReadArray`] it gives the values that one file with its
/// [attributes](Self::attrs) would store; [`decoded`](Self::decoded) gives what they mean.
#[derive(Clone)]
pub struct JoinedVariable {
    pub(super) files: Arc<Files>,
    pub(super) first: Variable,
    pub(super) layout: Arc<Layout>,
    dimensions: Vec<Dimension>,
}

/// The part of a [`JoinedVariable`] that comes from one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stretch {
    source: usize,
    positions: Range<u64>,
    is_as_stored: bool,
}

impl Stretch {
    /// The position of the file among those that were given.
    pub fn source(&self) -> usize {
        self.source
    }

    /// Where it lies along the joined [axis](JoinedVariable::axis).
    pub fn positions(&self) -> Range<u64> {
        self.positions.clone()
    }

    /// Whether the file's stored values are the joined variable's, with no conversion or repetition.
    pub fn is_as_stored(&self) -> bool {
        self.is_as_stored
    }
}

impl JoinedVariable {
    pub(super) fn new(files: &Arc<Files>, first: Variable, dimensions: Vec<Dimension>, layout: Layout) -> Self {
        Self { files: files.clone(), first, layout: Arc::new(layout), dimensions }
    }

    /// Its name in its group.
    pub fn name(&self) -> &str {
        self.first.name()
    }

    /// Its path from the root.
    pub fn path(&self) -> &str {
        self.first.path()
    }

    /// The dimension of each axis.
    pub fn dimensions(&self) -> &[Dimension] {
        &self.dimensions
    }

    /// The axis along which it is joined. `None` if it is the same in all files, and so is read from the first.
    pub fn axis(&self) -> Option<usize> {
        self.layout.axis()
    }

    /// What each file holds of it, in order. There are none if it has no joined [axis](Self::axis).
    pub fn stretches(&self) -> Vec<Stretch> {
        let stretch = |(position, edges): (usize, &[u64])| {
            let share = self.files.surveys[position].share(self.path());
            let is_alike = share.is_ok_and(|share| share.coding.dtype == *self.dtype() && !share.shape.is_empty());
            let is_as_stored = is_alike && self.layout.recoding.keeps(position);
            Stretch { source: self.files.sources[position], positions: edges[0]..edges[1], is_as_stored }
        };
        self.layout.edges.windows(2).enumerate().map(stretch).collect()
    }

    /// The names and values of its attributes. They are the first file's, except where its values are converted.
    ///
    /// # Errors
    /// If they cannot be read.
    pub fn attrs(&self) -> Result<Vec<(String, DynArray)>> {
        let recoding = &self.layout.recoding;
        let mut all = Vec::from_iter(recoding.fill.clone().map(|fill| (FILL_VALUE.into(), fill)));
        for attribute in self.first.attrs()?.iter().filter(|attribute| !recoding.dropped.contains(&attribute.name())) {
            let values = match &recoding.units {
                Some(units) if attribute.name() == UNITS => write::text(units.as_bytes())?,
                _ => attribute.read_dyn()?,
            };
            all.push((attribute.name().into(), values));
        }
        Ok(all)
    }

    /// Its numbers masked and scaled, as by [`Variable::decoded`]. Times stay numbers in its `units`.
    ///
    /// # Errors
    /// If an attribute is malformed.
    pub fn decoded(&self) -> Result<Decoded> {
        self.layout.recoding.decode(Decoded::of(self.clone())).context(|| self.error_place())
    }

    fn read_plan(&self, plan: &Plan) -> Result<DynArray> {
        let Some(axis) = self.axis() else { return read_dyn(&self.first, plan) };
        let parts = Parts::of(plan, axis, &self.layout.edges)?;
        let mut values = Vec::from_iter(parts.plans.iter().map(|_| None));
        let workers = values.len();
        parallel::for_each(
            parts.plans.iter().zip(&mut values),
            workers,
            || (),
            |(), ((position, plan), values)| {
                *values = Some(self.read_part(*position, plan)?);
                Ok(())
            },
        )?;
        DynArray::interleaved(self.dtype(), values.into_iter().flatten().collect(), parts.runs())
    }

    fn read_part(&self, position: usize, plan: &Plan) -> Result<DynArray> {
        let variable = self.files.variable(position, self.path())?;
        let stored = match self.layout.role {
            Role::Repeated => variable.read_dyn()?.broadcast_to(&[plan.len()]),
            _ => variable.check_readable().and_then(|()| read_dyn(&variable, plan)),
        };
        stored.and_then(|stored| self.layout.recoding.apply(position, stored)).context(|| variable.error_place())
    }
}

impl Backend for JoinedVariable {
    fn stored_shape(&self) -> &[u64] {
        &self.layout.shape
    }

    fn stored_dtype(&self) -> &DType {
        &self.layout.recoding.dtype
    }

    fn fill(&self, plan: &Plan, target: &mut Target<'_>) -> Result<()> {
        let values = self.read_plan(plan)?.reshape([plan.len()])?;
        values.fill(&Plan::whole(values.shape())?, target)
    }

    fn stored_chunk(&self) -> Option<&[u64]> {
        self.first.stored_chunk()
    }

    fn read_limits(&self) -> &Limits {
        self.first.read_limits()
    }

    fn error_place(&self) -> String {
        format!("the joined {}", self.path())
    }
}

impl ReadArray for JoinedVariable {}

impl fmt::Debug for JoinedVariable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JoinedVariable")
            .field("path", &self.path())
            .field("shape", &self.shape())
            .finish_non_exhaustive()
    }
}
