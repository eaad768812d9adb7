//! What is noted of each array of a file, so that the files can be compared without being open.
//!
//! There can be more files than descriptors. `arrayio-refs` makes the same surveys, also of NumPy's files.

use std::collections::{HashMap, HashSet};

use array_core::internal::error;
use array_core::{DynArray, ReadArray, Result};
use h5_read::Dataset;

use super::coding::Coding;
use super::digest::digest;
use super::rebasing::{gcd, grain_of};
use super::storage::Storage;
use crate::names;

/// Times of up to this size are kept, since their values decide the joined type.
const MAX_SAMPLE_BYTES: u64 = 1 << 20;

/// One file's share of a variable.
#[derive(Debug)]
pub struct Share {
    pub(super) dimensions: Vec<String>,
    pub(super) shape: Vec<u64>,
    pub(super) coding: Coding,
    pub(super) storage: Option<Storage>,
    /// A hash of what the values mean, if it lacks the dimension along which the files are joined.
    pub(super) digest: Option<u64>,
    /// The stored values, if they are few and could be times.
    pub(super) sample: Option<DynArray>,
    /// The names of the variables that hold its bounds.
    bounds: Vec<String>,
}

impl Share {
    /// Describes an array that is to be joined `along` a dimension. The `dataset` that stores it has its attributes.
    ///
    /// # Errors
    /// If reading fails.
    pub fn of(array: &impl ReadArray, dataset: Option<&Dataset>, dimensions: Vec<String>, along: &str) -> Result<Self> {
        let coding = Coding::of(array.dtype(), dataset)?;
        let has_dimension = dimensions.iter().any(|dimension| is_named(dimension, along));
        let bytes = array.shape().iter().copied().fold(array.dtype().size() as u64, u64::saturating_mul);
        // Bounds can be times without saying so. They have a last axis for their two ends, or a first one.
        let could_be_bounds = coding.units.is_none() && array.shape().len() == 2 && array.shape().contains(&2);
        let is_sampled = bytes <= MAX_SAMPLE_BYTES && (coding.has_time_units() || could_be_bounds);
        let named = |attribute| dataset?.attr(attribute).ok()?.read_scalar::<String>().ok();
        Ok(Self {
            digest: (!has_dimension).then(|| digest(array, &coding)).transpose()?,
            sample: is_sampled.then(|| array.read_dyn()).transpose()?,
            storage: dataset.map(|dataset| Storage::of(dataset, array.shape())).transpose()?.flatten(),
            bounds: ["bounds", "climatology"].into_iter().filter_map(named).collect(),
            shape: array.shape().into(),
            dimensions,
            coding,
        })
    }
}

/// The shares of one file, by the paths of their variables.
#[derive(Debug)]
pub struct Survey {
    /// What errors call the file.
    pub file: String,
    paths: Vec<String>,
    shares: HashMap<String, Share>,
}

impl Survey {
    /// One without shares.
    pub fn new(file: &str) -> Self {
        Self { file: file.into(), paths: Vec::new(), shares: HashMap::new() }
    }

    /// The `path` has a slash before each name.
    pub fn add(&mut self, path: &str, share: Share) {
        self.paths.push(path.into());
        self.shares.insert(path.into(), share);
    }

    /// Makes bounds count time as their coordinates do (CF Conventions, section 7.1).
    pub fn finished(mut self) -> Self {
        let mut pairs = Vec::new();
        for path in &self.paths {
            for name in &self.shares[path].bounds {
                let group = if name.starts_with('/') { "" } else { names::split(path).0 };
                pairs.push((path.clone(), format!("{group}{}", names::absolute(name.trim()))));
            }
        }
        pairs.retain(|(coordinate, bounds)| coordinate != bounds);
        self.for_each_pair(&pairs, |coordinate, bounds| bounds.inherit(coordinate));
        for share in self.shares.values_mut() {
            share.sample.take_if(|_| !share.coding.has_time_units());
            share.coding.grain = share.sample.as_ref().and_then(|times| grain_of(times, &share.coding)).unwrap_or(0);
        }
        self.for_each_pair(&pairs, |coordinate, bounds| {
            coordinate.grain = gcd(coordinate.grain, bounds.grain);
            bounds.grain = coordinate.grain;
        });
        self
    }

    fn for_each_pair(&mut self, paths: &[(String, String)], change: impl Fn(&mut Coding, &mut Coding)) {
        for (one, other) in paths {
            if let [Some(one), Some(other)] = self.shares.get_disjoint_mut([one, other]) {
                change(&mut one.coding, &mut other.coding);
            }
        }
    }

    pub(super) fn share(&self, path: &str) -> Result<&Share> {
        self.shares.get(path).ok_or_else(|| error!(InvalidInput, "in {} it is missing", self.file))
    }

    pub(super) fn shares(&self) -> impl Iterator<Item = &Share> {
        self.shares.values()
    }

    /// The paths that any of the files has, each once and in the files' own order.
    pub(super) fn all_paths<'a>(surveys: &[&'a Self]) -> Vec<&'a str> {
        let mut seen = HashSet::new();
        surveys.iter().flat_map(|survey| &survey.paths).map(String::as_str).filter(|path| seen.insert(*path)).collect()
    }
}

/// Whether a dimension's name or path is the one that is `wanted`.
pub fn is_named(dimension: &str, wanted: &str) -> bool {
    dimension == wanted || dimension.strip_suffix(wanted).is_some_and(|group| group.ends_with('/'))
}
