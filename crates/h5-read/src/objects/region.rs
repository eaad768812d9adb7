//! References to objects, and to parts of datasets.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use array_core::internal::{Context, Plan, Referent, bail, ensure, error};
use array_core::{Limit, ReadArray, Reference, Result, Selection};
use h5_format::{Address, Decoder, Encoder, selection};

use crate::objects::{Container, Dataset, Dataspace, Node, Object, Selected};
use crate::structure::{AxisBlocks, Hyperslab, check_rank};

/// A part of a dataset; see [`File::region`](crate::File::region).
///
/// ```
/// use h5_read::{ReadArray, Reference};
///
/// # let mut out = h5_write::Writer::in_memory();
/// # out.dataset("signal").write([0f32, 8.0, 9.0, 0.0])?;
/// # let peak = out.region_reference("signal", h5_read::sel![1..3])?;
/// # out.set_attr_as("/", "peak", peak, h5_read::DType::reference(h5_read::ReferenceKind::Region))?;
/// # let file = h5_read::File::options().open_source(h5_read::MemorySource::new(out.into_bytes()?), "run.h5")?;
/// let region = file.region(&file.attr("peak")?.read_scalar::<Reference>()?)?;
/// assert_eq!(region.dataset().read_slice::<f32>(region.selection()?)?[..], [8.0, 9.0]);
/// # Ok::<(), h5_read::Error>(())
/// ```
#[derive(Clone)]
pub struct Region {
    dataset: Dataset,
    elements: Elements,
}

#[derive(Clone)]
enum Elements {
    Points { rank: usize, coordinates: Vec<u64> },
    Hyperslab(Hyperslab),
}

impl Region {
    pub(crate) fn new(dataset: Dataset, serialized: &[u8]) -> Result<Self> {
        let selection = selection::Selection::decode(&mut Decoder::new(serialized, dataset.store().sizes()));
        Self::of(dataset, selection)
    }

    /// Takes the outcome of decoding, so that its failure names the dataset too.
    pub(crate) fn of(dataset: Dataset, selection: Result<selection::Selection>) -> Result<Self> {
        let elements = selection.and_then(|selection| {
            check_rank(&selection, dataset.shape())?;
            Ok(match selection {
                selection::Selection::Points { rank, coordinates } => Elements::Points { rank, coordinates },
                selection::Selection::Regular(patterns) => Elements::Hyperslab(within(&patterns, dataset.shape())?),
                _ => Elements::Hyperslab(Hyperslab::new(&selection, dataset.shape())?),
            })
        });
        Ok(Self { elements: elements.context(|| format!("region of {}", dataset.place()))?, dataset })
    }

    /// The dataset that it is part of.
    pub fn dataset(&self) -> &Dataset {
        &self.dataset
    }

    /// The number of its elements.
    pub fn count(&self) -> u64 {
        match &self.elements {
            Elements::Points { rank, coordinates } => (coordinates.len() / rank) as u64,
            Elements::Hyperslab(hyperslab) => hyperslab.count,
        }
    }

    /// The selection that reads it from its dataset. A regular hyperslab keeps the dataset's axes; anything else is a list of points.
    ///
    /// # Errors
    /// If it reaches outside the dataset, or its list would be over [`Limit::ReadBytes`].
    pub fn selection(&self) -> Result<Selection> {
        match &self.elements {
            Elements::Points { rank, coordinates } => Ok(Selection::points(coordinates.chunks(*rank))),
            Elements::Hyperslab(hyperslab) => self.select(hyperslab).context(|| self.dataset.place()),
        }
    }

    /// Its elements in the shape of its dataset.
    ///
    /// # Errors
    /// If that shape has over 2^64 elements.
    pub fn dataspace(&self) -> Result<Dataspace> {
        let selected = match self.elements.clone() {
            Elements::Points { rank, coordinates } => Selected::Points { rank, coordinates },
            Elements::Hyperslab(hyperslab) => Selected::Hyperslab(hyperslab),
        };
        Dataspace::with(self.dataset.shape().into(), selected)
    }

    fn select(&self, hyperslab: &Hyperslab) -> Result<Selection> {
        /// What a selection needs for each coordinate that it lists, while it is read.
        const COORDINATE_BYTES: u64 = 64;

        let shape = self.dataset.shape();
        ensure!(hyperslab.fits(shape), OutOfBounds, "a region reaches outside shape {shape:?}");
        let axes = if hyperslab.count > 0 { hyperslab.regular_axes() } else { None };
        let listed = match &axes {
            Some(axes) => axes
                .iter()
                .filter(|positions| positions.needs_list())
                .map(|positions| positions.len)
                .fold(0, u64::saturating_add),
            None => hyperslab.count.saturating_mul(shape.len() as u64),
        };
        let bytes = listed.saturating_mul(COORDINATE_BYTES);
        self.dataset.store().limits().check(Limit::ReadBytes, bytes)?;
        // Lists are built without a way to fail, so see first that the memory is there.
        array_core::internal::with_capacity::<u8>(bytes)?;
        Ok(axes.map_or_else(|| hyperslab.as_points(), |axes| axes.iter().map(AxisBlocks::whole_selector).collect()))
    }
}

impl Container {
    /// See [`File::dereference`](crate::File::dereference).
    pub fn dereference(self: &Arc<Self>, reference: &Reference) -> Result<Object> {
        let open = || {
            let referent = reference.referent().ok_or_else(|| error!(InvalidInput, "the reference is null"))?;
            let container = match &referent.file {
                Some(name) => self.open_other(name)?,
                None if self.opening().home.excludes(&referent.home) => {
                    bail!(InvalidInput, "the reference belongs to another file")
                }
                None => self.clone(),
            };
            Node::open(&container, Address(referent.address), None)?.into_object()
        };
        open().context(|| &self.opening().name)
    }
}

impl Node {
    /// A reference to it, which [`File::dereference`](crate::File::dereference) follows in its own file.
    pub fn reference(&self) -> Reference {
        Reference::to(self.as_referent())
    }

    fn as_referent(&self) -> Referent {
        Referent { address: self.id().address(), home: self.container().opening().home.clone(), ..Referent::default() }
    }
}

impl Dataset {
    /// A reference to a part of it, which [`File::region`](crate::File::region) follows in its own file.
    ///
    /// # Errors
    /// If the selection lies outside its shape.
    pub fn region_reference(&self, part: impl Borrow<Selection>) -> Result<Reference> {
        let selection = Plan::new(part.borrow(), self.shape()).and_then(|plan| selection::Selection::of_plan(&plan));
        let mut region = Vec::new();
        selection.context(|| self.place())?.encode(&mut Encoder::new(&mut region, self.store().sizes()));
        Ok(Reference::to(Referent { region: Some(region), ..self.as_referent() }))
    }
}

/// An unlimited hyperslab goes as far as the dataset does.
fn within(patterns: &[selection::Pattern], shape: &[u64]) -> Result<Hyperslab> {
    let positions = |(pattern, &extent): (&selection::Pattern, &u64)| {
        AxisBlocks::new(pattern)
            .map(|positions| if pattern.is_unlimited() { positions.below(extent) } else { positions })
    };
    Hyperslab::regular(patterns.iter().zip(shape).map(positions).collect::<Result<Vec<_>>>()?.into_iter())
}

impl fmt::Debug for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Region").field("dataset", &self.dataset).field("count", &self.count()).finish()
    }
}
