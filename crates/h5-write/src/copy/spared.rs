//! The datasets that a lossy filter for a whole group spares: rounding counts, codes and coordinates is never meant.

use std::collections::HashSet;

use array_core::{DType, Kind, ReadArray};
use h5_read::Dataset;

use super::paths;
use super::survey::Survey;

/// The attributes by which the CF conventions and NeXus name coordinates and their bounds.
const NAMING_COORDINATES: [&str; 4] = ["axes", "bounds", "climatology", "coordinates"];

/// The last names of the datasets that other objects of a copy call their coordinates or bounds.
#[derive(Default)]
pub struct Coordinates(HashSet<Vec<u8>>);

impl Coordinates {
    pub fn of(survey: &Survey) -> Self {
        let mut names = HashSet::new();
        for item in &survey.items {
            let lists = NAMING_COORDINATES.iter().filter_map(|name| item.object.attr(name).ok()?.read::<String>().ok());
            for list in lists.flat_map(|lists| lists.into_vec()) {
                names.extend(list.split([' ', ',', ':']).map(|path| paths::split_last(path.as_bytes()).1.into()));
            }
        }
        Self(names)
    }

    /// Why a dataset is spared, if it is.
    pub fn reason_to_spare(&self, dataset: &Dataset) -> Option<&'static str> {
        if dataset.scale_name().is_ok_and(|name| name.is_some()) {
            Some("it is a dimension scale")
        } else if self.0.contains(paths::split_last(dataset.path_bytes()).1) || is_marked_as_coordinate(dataset) {
            Some("it holds coordinates or bounds")
        } else {
            reason_to_spare(dataset.dtype())
        }
    }
}

/// By the CF conventions, chapter 4. The variable that names it may be left out of the copy.
fn is_marked_as_coordinate(dataset: &Dataset) -> bool {
    let text = |name: &str| dataset.attr(name).and_then(|attr| attr.read_scalar::<String>()).unwrap_or_default();
    let units = text("units");
    let is_position =
        units.starts_with("degree") && ["north", "east", "_N", "_E"].iter().any(|end| units.ends_with(end));
    is_position || units.contains(" since ") || !text("axis").is_empty()
}

/// Why an array is spared, if it is.
pub fn reason_to_spare(dtype: &DType) -> Option<&'static str> {
    matches!(dtype.kind(), Kind::Int(_)).then_some("it holds integers")
}
