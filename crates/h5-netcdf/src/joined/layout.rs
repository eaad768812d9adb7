//! Whether the files' shares of a variable fit together, and where each lies in the joined variable.

use std::collections::BTreeSet;
use std::iter::zip;

use array_core::internal::{Context, bail, ensure, error};
use array_core::{DynArray, Result};

use super::recoding::Recoding;
use super::survey::{Share, Survey, is_named};
use crate::names;

/// What joining does with a variable.
#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    /// It lacks the dimension and is the same in all files, so the first stands for all.
    Common,
    /// It is joined along this axis.
    Joined(usize),
    /// It is a scalar that is not the same in all files, as this sentence says.
    Differing(String),
    /// It is a scalar whose value in each file is repeated along the dimension.
    Repeated,
}

/// How one variable is made of its shares.
#[derive(Debug)]
pub struct Layout {
    /// What joining does with it.
    pub role: Role,
    /// Its shape after joining.
    pub shape: Vec<u64>,
    /// Where each file starts along the joined axis, and then where the last one ends.
    pub edges: Vec<u64>,
    /// What becomes of the stored values and of the attributes.
    pub recoding: Recoding,
}

impl Layout {
    /// For the variable at `path`, in files of which there is at least one.
    ///
    /// # Errors
    /// If a file lacks it, or the files differ in it in a way that joining cannot mend.
    pub fn of(path: &str, surveys: &[&Survey], along: &str) -> Result<Self> {
        let shares = shares_of(path, surveys)?;
        let (first_file, first) = shares[0];
        let mut axes = (0..first.shape.len()).filter(|&axis| is_named(&first.dimensions[axis], along));
        let axis = axes.next();
        ensure!(axes.next().is_none(), InvalidInput, "it has the dimension {along} twice");
        for (file, share) in &shares[1..] {
            check_agreement(first, share, axis).context(|| format!("{first_file} and {file} differ"))?;
        }
        if let Some(axis) = axis {
            let edges = edges_of(shares.iter().map(|(_, share)| share.shape[axis]))?;
            let mut shape = first.shape.clone();
            shape[axis] = edges[shares.len()];
            return Ok(Self { role: Role::Joined(axis), shape, edges, recoding: Recoding::for_all(&shares)? });
        }
        let differs = |share: &Share| share.digest != first.digest || share.coding.counts_time_unlike(&first.coding);
        let role = match shares.iter().find(|(_, share)| differs(share)) {
            None => Role::Common,
            Some((file, _)) => {
                let difference =
                    format!("it lacks the dimension {along}, and has other values in {file} than in {first_file}");
                ensure!(first.shape.is_empty(), InvalidInput, "{difference}");
                Role::Differing(difference)
            }
        };
        Ok(Self { role, shape: first.shape.clone(), edges: Vec::new(), recoding: Recoding::for_all(&shares[..1])? })
    }

    /// For a scalar that gets a dimension, which has these `lengths` in the files.
    pub(super) fn repeated(path: &str, surveys: &[&Survey], lengths: &[u64]) -> Result<Self> {
        let edges = edges_of(lengths.iter().copied())?;
        let recoding = Recoding::for_all(&shares_of(path, surveys)?)?;
        Ok(Self { role: Role::Repeated, shape: vec![edges[lengths.len()]], edges, recoding })
    }

    pub(super) fn axis(&self) -> Option<usize> {
        match self.role {
            Role::Joined(axis) => Some(axis),
            Role::Repeated => Some(0),
            Role::Common | Role::Differing(_) => None,
        }
    }

    /// Checks that the files' stored values are those of the joined variable.
    ///
    /// # Errors
    /// If some have to be converted. The error says in what the files differ.
    pub fn check_as_stored(&self, path: &str, surveys: &[&Survey]) -> Result<()> {
        if (0..surveys.len()).all(|position| self.recoding.keeps(position)) {
            return Ok(());
        }
        let shares = shares_of(path, surveys)?;
        let (first_file, first) = shares[0];
        for (file, share) in &shares {
            first.coding.check_stored_alike(&share.coding).context(|| format!("{first_file} and {file} differ"))?;
        }
        bail!(InvalidInput, "its times count from different dates")
    }

    /// Each file's values as the joined variable holds them, if they are times and so few that the surveys have them.
    ///
    /// # Errors
    /// If they cannot be converted.
    pub fn recoded_samples(&self, path: &str, surveys: &[&Survey]) -> Result<Option<Vec<DynArray>>> {
        let recoded = shares_of(path, surveys)?.into_iter().enumerate().map(|(position, (_, share))| {
            share.sample.clone().map(|sample| self.recoding.apply(position, sample)).transpose()
        });
        recoded.collect()
    }
}

/// Checks that something in a file has the dimension.
///
/// # Errors
/// If nothing has. The error lists the dimensions that there are.
pub fn check_dimension(survey: &Survey, along: &str) -> Result<()> {
    let dimensions = survey.shares().flat_map(|share| &share.dimensions).collect::<BTreeSet<_>>();
    if dimensions.iter().any(|dimension| is_named(dimension, along)) {
        return Ok(());
    }
    let all = Vec::from_iter(dimensions.into_iter().map(|dimension| dimension.trim_start_matches('/')));
    bail!(InvalidInput, "{}: no array has the dimension {along}; there are: {}", survey.file, all.join(", "))
}

/// Each share, after the name of its file.
fn shares_of<'a>(path: &str, surveys: &[&'a Survey]) -> Result<Vec<(&'a str, &'a Share)>> {
    surveys.iter().map(|survey| Ok((&*survey.file, survey.share(&names::absolute(path))?))).collect()
}

fn check_agreement(first: &Share, other: &Share, axis: Option<usize>) -> Result<()> {
    let [ours, theirs] = [first, other].map(|share| &share.dimensions);
    ensure!(ours == theirs, TypeMismatch, "the dimensions are {ours:?} and {theirs:?}");
    let mut lengths = zip(&first.shape, &other.shape).enumerate();
    let fits = lengths.all(|(index, (ours, theirs))| ours == theirs || Some(index) == axis);
    ensure!(fits, InvalidInput, "the shapes are {:?} and {:?}", first.shape, other.shape);
    first.coding.check_quantity(&other.coding)
}

fn edges_of(lengths: impl Iterator<Item = u64>) -> Result<Vec<u64>> {
    let mut edges = vec![0];
    let mut end = 0_u64;
    for length in lengths {
        end = end.checked_add(length).ok_or_else(|| error!(InvalidInput, "it would be too long"))?;
        edges.push(end);
    }
    Ok(edges)
}
