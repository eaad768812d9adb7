//! Virtual datasets, whose elements are those of other datasets (section III.F).
//!
//! As with libhdf5's defaults, later mappings cover earlier ones, an unlimited axis extends as far as any source does, and
//! numbered sources end at the first that is missing.

mod expand;
mod mappings;
mod missing;
mod overlap;
mod parts;
mod sources;
mod transfer;

use std::ops::Range;

use array_core::internal::{Backend, Context, Plan, Target, ensure, error};
use array_core::{Error, ReadArray, Result};
use foldhash::HashSet;
use h5_format::global_heap::Id;
use h5_format::message::Dataspace;
use h5_format::selection::Selection;
use h5_format::{Address, virtual_mapping};
pub use mappings::{HyperslabAxis, StoredSelection, VirtualMapping};
pub use missing::MissingSource;
pub use parts::SourcePart;
pub(crate) use sources::{Descent, SourceFiles, with_given_sources};

use self::expand::Expansion;
use self::sources::SourceName;
use self::transfer::Transfer;
use crate::objects::{Dataset, Node};
use crate::structure::{GlobalHeap, Hyperslab};

/// Decoding this many bytes of mappings costs about as much as opening a source.
const BYTES_PER_VISIT: u64 = 4096;

#[derive(Default)]
pub(crate) struct Virtual {
    mappings: Vec<Mapping>,
    /// The sources of unlimited mappings that were missing when the dataset was opened, each with the elements of the
    /// present shape that it would give.
    absent: Vec<(SourceName, Hyperslab)>,
}

/// A mapping with one source and a bound.
pub(crate) struct Mapping {
    name: SourceName,
    source: SourceSelection,
    target: Hyperslab,
}

enum SourceSelection {
    /// What it selects can depend on the shape of the source, which is opened only when it is read.
    Stored(Selection),
    /// The part of an unlimited selection that was there when the virtual dataset was opened, and its rank.
    Clipped(Hyperslab, usize),
}

impl Virtual {
    /// Reads the mappings, and fits the unlimited axes of `space` to their sources.
    pub fn open(
        node: &Node,
        collection: Option<Address>,
        index: u32,
        space: &mut Dataspace,
        descent: &Descent,
    ) -> Result<Self> {
        let Some(collection) = collection else { return Ok(Self::default()) };
        let mut heap = GlobalHeap::new(node.store());
        let stored = heap.object(Id { collection, index });
        let stored = stored.and_then(|bytes| {
            descent.charge(node, bytes.len() as u64 / BYTES_PER_VISIT)?;
            virtual_mapping::decode(bytes, node.store().sizes())
        });
        let mut expansion = Expansion::new(node, space, descent);
        for (number, mapping) in stored.context(|| "virtual mappings")?.into_iter().enumerate() {
            expansion.add(mapping).context(|| format!("mapping {number}"))?;
        }
        let (expanded, shape) = expansion.finish()?;
        space.shape = shape;
        Ok(expanded)
    }

    /// The sources that it takes elements from, or would if they existed.
    fn source_names(&self) -> impl Iterator<Item = &SourceName> {
        let used = self.mappings.iter().filter(|mapping| mapping.target.count > 0);
        used.map(|mapping| &mapping.name).chain(self.absent.iter().map(|(name, _)| name))
    }

    /// Lays the sources over a `target` that holds the fill value.
    pub fn overlay(&self, dataset: &Dataset, plan: &Plan, target: &mut Target, descent: &Descent) -> Result<()> {
        // Without such a source the dataset can be too short, even empty, so a read of all of it misses that too.
        let mut needed = self.absent.iter().filter(|(_, part)| plan.is_whole() || overlap::exists(part, plan));
        needed.try_for_each(|(name, _)| tolerate_missing(name, dataset, descent))?;
        for mapping in &self.mappings {
            if !overlap::exists(&mapping.target, plan) {
                continue;
            }
            let inner = descent.deeper(dataset)?;
            let Some(source) = dataset.container().damage().skip(mapping.source(dataset, &inner))? else { continue };
            let Some((source, part)) = source else {
                tolerate_missing(&mapping.name, dataset, descent)?;
                continue;
            };
            let mut transfer = Transfer::new(dataset, &mapping.name, &source, &part, target, &inner);
            overlap::for_each(&mapping.target, plan, &mut |stretch| transfer.add(stretch))?;
            transfer.flush()?;
        }
        Ok(())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Mapping> {
        self.mappings.iter()
    }

    pub fn verify(&self, dataset: &Dataset, descent: &Descent) -> Result<()> {
        self.absent.iter().try_for_each(|(name, _)| tolerate_missing(name, dataset, descent))?;
        let mut verified = HashSet::default();
        for mapping in &self.mappings {
            let inner = descent.deeper(dataset)?;
            let Some(source) = mapping.name.open(dataset, &inner)? else {
                if mapping.target.count > 0 {
                    tolerate_missing(&mapping.name, dataset, descent)?;
                }
                continue;
            };
            transfer::check_reach(&source, &mapping.part_of(&source)?, mapping.target.count)?;
            if verified.insert((source.container().opening().name.clone(), source.id())) {
                transfer::check_type(&source, dataset)?;
                source.verify_within(&inner)?;
            }
        }
        Ok(())
    }
}

/// Fails for a source that is missing, unless the options ask for fill values in its place.
fn tolerate_missing(name: &SourceName, dataset: &Dataset, descent: &Descent) -> Result<()> {
    if dataset.container().fills_missing() {
        Ok(())
    } else {
        Err(missing::error(name, dataset, &descent.deeper(dataset)?)?)
    }
}

impl Mapping {
    /// Its source and the elements that it selects there. `None` if the source is missing.
    pub fn source(&self, dataset: &Dataset, descent: &Descent) -> Result<Option<(Dataset, Hyperslab)>> {
        let Some(source) = self.name.open(dataset, descent)? else { return Ok(None) };
        // A salvage skips a source that cannot be read, and has to know that before the transfer starts.
        if source.is_salvaged() {
            source.check_readable().context(|| source.place())?;
        }
        self.part_of(&source).map(|part| Some((source, part)))
    }

    /// The error of a read that needs its source, which is missing. `descent` is that to the source.
    pub fn missing_source(&self, dataset: &Dataset, descent: &Descent) -> Result<Error> {
        missing::error(&self.name, dataset, descent)
    }

    /// The least box around its elements within `shape`, if it has any.
    pub fn bounds(&self, shape: &[u64]) -> Option<Vec<Range<u64>>> {
        let ranges = self.target.bounds().into_iter().zip(shape);
        let ranges: Vec<_> = ranges.map(|(range, &extent)| range.start..range.end.min(extent)).collect();
        (self.target.count > 0 && !ranges.iter().any(Range::is_empty)).then_some(ranges)
    }

    /// The elements that it selects in `source`, which may have been resized since it was mapped.
    fn part_of(&self, source: &Dataset) -> Result<Hyperslab> {
        let shape = source.shape();
        let part = match &self.source {
            SourceSelection::Stored(selection) => Hyperslab::new(selection, shape),
            SourceSelection::Clipped(part, rank) if *rank == shape.len() => Ok(part.clone()),
            SourceSelection::Clipped(..) => Err(error!(Corrupt, "its shape has changed")),
        };
        let checked = part.and_then(|part| {
            let found = part.count;
            let needed = self.target.count;
            // "All" does not record a shape. Elements keep their numbers only if just the first axis has changed.
            let takes_rows = matches!(self.source, SourceSelection::Stored(Selection::All))
                && part.spans.first().is_some_and(|span| needed.is_multiple_of(span.inner.count));
            ensure!(found == needed || takes_rows, Corrupt, "{found} of its elements are mapped to {needed}");
            Ok(part)
        });
        checked.context(|| source.place())
    }
}
