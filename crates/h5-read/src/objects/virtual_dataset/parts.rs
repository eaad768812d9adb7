//! Tells where the elements of a part of a virtual dataset lie, for programs that write through it.

use std::borrow::Borrow;
use std::ops::Range;
use std::path::{Path, PathBuf};

use array_core::internal::{Context, Plan, ensure, error};
use array_core::{ReadArray, Result, Selection};
use h5_format::virtual_mapping::OWN_FILE;

use super::overlap::{self, Stretch};
use super::transfer::Bounds;
use super::{Descent, Mapping};
use crate::objects::{Dataset, Role, push_run};
use crate::structure::Hyperslab;

/// Elements of a virtual dataset that one mapping takes from its source; see [`Dataset::source_parts`].
#[derive(Clone, Debug)]
pub struct SourcePart {
    file: Option<PathBuf>,
    dataset: Vec<u8>,
    selection: Selection,
    runs: Vec<Range<u64>>,
}

impl SourcePart {
    /// The real path of the source's file, or `None` for the virtual dataset's own.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The source's path in that file.
    pub fn dataset_name_bytes(&self) -> &[u8] {
        &self.dataset
    }

    /// The elements in the source. The shape of what it selects is not specified.
    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    /// The same elements in the same order, as ranges of their numbers in the part that was asked for.
    pub fn runs(&self) -> &[Range<u64>] {
        &self.runs
    }
}

impl Dataset {
    /// Splits a part of a virtual dataset by its sources. Writing to each of these writes to the virtual dataset.
    ///
    /// ```no_run
    /// for part in h5_read::File::open("week.h5")?.dataset("x")?.source_parts(h5_read::sel![2])? {
    ///     println!("elements {:?} of the row are in {:?}", part.runs(), part.file());
    /// }
    /// # Ok::<(), h5_read::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the dataset is not virtual, or unless each of the elements has exactly one place in a source that exists.
    pub fn source_parts(&self, part: impl Borrow<Selection>) -> Result<Vec<SourcePart>> {
        let split = || {
            ensure!(self.is_virtual(), InvalidInput, "it is not virtual");
            let plan = Plan::new(part.borrow(), self.shape())?;
            let mappings = self.mappings()?.iter().filter(|mapping| overlap::exists(&mapping.target, &plan));
            let parts = mappings.map(|mapping| self.source_part(mapping, &plan)).collect::<Result<Vec<_>>>()?;
            let mut runs: Vec<&Range<u64>> = parts.iter().flat_map(SourcePart::runs).collect();
            runs.sort_unstable_by_key(|run| run.start);
            let end = runs.iter().try_fold(0, |end, run| (run.start == end).then_some(run.end));
            ensure!(end == Some(plan.len()), InvalidInput, "some of these elements are unmapped, or mapped twice");
            Ok(parts)
        };
        split().context(|| self.place())
    }

    fn source_part(&self, mapping: &Mapping, plan: &Plan) -> Result<SourcePart> {
        let descent = Descent::default().deeper(self)?;
        let Some((source, part)) = mapping.source(self, &descent)? else {
            return Err(super::missing::error_for_writing(&mapping.name, self, &descent)?);
        };
        let mut stretches = Vec::new();
        let mut runs = Vec::new();
        overlap::for_each(&mapping.target, plan, &mut |stretch| {
            push_run(&mut runs, stretch.result..stretch.result + stretch.len);
            stretches.push(stretch);
            Ok(())
        })?;
        let selection = selection_of(&stretches, &part, source.shape()).context(|| source.place())?;
        let name = &mapping.name.file;
        let file =
            if name == OWN_FILE { None } else { self.container().opening().locate(name, Role::VirtualSource)? };
        Ok(SourcePart { file, dataset: mapping.name.dataset.clone(), selection, runs })
    }
}

/// Selects the elements of `part` that have the numbers of `stretches`, as a box if they fill one in order.
fn selection_of(stretches: &[Stretch], part: &Hyperslab, shape: &[u64]) -> Result<Selection> {
    let is_mapped = stretches.iter().all(|stretch| stretch.number + stretch.len <= part.count);
    let count: u64 = stretches.iter().map(|stretch| stretch.len).sum();
    let ascends = stretches.windows(2).all(|pair| pair[0].number + pair[0].len <= pair[1].number);
    let too_small = || error!(OutOfBounds, "a mapping reaches beyond its shape {shape:?}");
    if !is_mapped {
        return Err(too_small());
    }
    if let Some(axes) = part.regular_axes()
        && let bounds = Bounds::around(stretches, &axes)
        && ascends
        && bounds.volume() == count
    {
        let on_axes = || axes.iter().zip(&bounds.ranges);
        let fits = on_axes().zip(shape).all(|((positions, range), &extent)| positions.position(range.end - 1) < extent);
        let selection = on_axes().map(|(positions, range)| positions.selector(range.clone())).collect();
        return fits.then_some(selection).ok_or_else(too_small);
    }
    let numbers = stretches.iter().flat_map(|stretch| stretch.number..stretch.number + stretch.len);
    let selection = Selection::points(numbers.map(|number| part.point(number)));
    Plan::new(&selection, shape).map_err(|_| too_small())?;
    Ok(selection)
}
