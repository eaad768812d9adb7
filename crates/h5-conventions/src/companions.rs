//! The variables that a variable's attributes name, such as its coordinates and bounds (CF Conventions, sections 2.7, 3.4,
//! 4.3.3, 5 and 7).

use std::collections::{BTreeSet, HashSet};
use std::iter::zip;

use array_core::{DType, DynArray, Encoding, Kind, ReadArray, Result};
use h5_read::{Dataset, path};

use crate::netcdf::{self, NOT_A_COORDINATE, is_bare_scale};

const COORDINATES: &str = "coordinates";
const GRID_MAPPING: &str = "grid_mapping";
const ATTRIBUTES: [&str; 7] =
    ["ancillary_variables", "bounds", "cell_measures", "climatology", COORDINATES, "formula_terms", GRID_MAPPING];
/// These attributes do not change what a variable's values mean.
const DESCRIPTIONS: [&str; 4] = ["actual_range", "comment", "history", "long_name"];
const COMPARED_BYTES: u64 = 1 << 20;

/// An attribute that names other variables.
#[derive(Debug)]
pub struct List {
    pub attribute: &'static str,
    text: String,
    dtype: DType,
    shape: Vec<u64>,
    /// Each name that leads to a variable, with where it starts in the text.
    named: Vec<(usize, String, Dataset)>,
}

/// The lists among the attributes of a dataset. One that is not a single text names nothing.
pub fn lists_of(owner: &Dataset) -> Vec<List> {
    ATTRIBUTES.into_iter().filter_map(|attribute| List::of(owner, attribute)).collect()
}

/// The variables that a dataset calls its coordinates.
pub fn coordinates_of(owner: &Dataset) -> Vec<Dataset> {
    List::of(owner, COORDINATES).iter().flat_map(List::variables).cloned().collect()
}

impl List {
    fn of(owner: &Dataset, attribute: &'static str) -> Option<Self> {
        let stored = owner.has_attr(attribute).ok()?.then(|| owner.attr(attribute).ok())??;
        let [text] = <[String; 1]>::try_from(stored.read::<String>().ok()?.into_vec()).ok()?;
        let file = owner.file();
        let variable_at = |path: Vec<u8>| {
            let (group, name) = path::split(&path);
            let beside_dimension = path::join(group, &[NOT_A_COORDINATE.as_bytes(), name].concat());
            file.dataset(beside_dimension).or_else(|_| file.dataset(&path)).ok().filter(|found| !is_bare_scale(found))
        };
        let is_separator = |letter: char| letter.is_whitespace() || letter == ',' || letter == ':';
        let mut named = Vec::new();
        let mut start = 0;
        for word in text.split_inclusive(is_separator) {
            // Before a colon stands a term, as in `area: cell_area`. Only a grid mapping has a variable there.
            let is_term = word.ends_with(':') && attribute != GRID_MAPPING;
            let name = word.trim_end_matches(is_separator);
            if !is_term
                && !name.is_empty()
                && let Some(variable) = candidates(name, owner.path_bytes()).into_iter().find_map(variable_at)
            {
                named.push((start, name.to_owned(), variable));
            }
            start += word.len();
        }
        Some(Self { attribute, text, dtype: stored.dtype().clone(), shape: stored.shape().into(), named })
    }

    pub fn variables(&self) -> impl Iterator<Item = &Dataset> {
        self.named.iter().map(|(_, _, variable)| variable)
    }

    /// The text for a copy of the owner at the path `owner`, if it has to change. `new_path` tells where a variable is in
    /// the copy's file, and `exists` whether a path is taken there.
    pub fn rewritten(
        &self,
        owner: &[u8],
        new_path: impl Fn(&Dataset) -> Option<Vec<u8>>,
        exists: impl Fn(&[u8]) -> bool,
    ) -> Option<String> {
        let mut text = self.text.clone();
        for (start, name, variable) in self.named.iter().rev() {
            let Some(stored) = new_path(variable).map(|stored| path::relative(&stored)) else { continue };
            let (group, last) = path::split(&stored);
            let last = last.strip_prefix(NOT_A_COORDINATE.as_bytes()).unwrap_or(last);
            let target = path::relative(&path::join(group, last));
            let leads_there = |name: &&str| {
                candidates(name, owner).into_iter().find(|path| *path == target || exists(path)).as_ref()
                    == Some(&target)
            };
            let whole = format!("/{}", String::from_utf8_lossy(&target));
            let last = String::from_utf8_lossy(last);
            let new_name = [&**name, &*last].into_iter().find(leads_there).unwrap_or(&whole);
            text.replace_range(*start..start + name.len(), new_name);
        }
        (text != self.text).then_some(text)
    }

    /// Another text, in the form that the attribute has.
    pub fn as_stored(&self, text: &str) -> Result<DynArray> {
        let encoding = if text.is_ascii() { Encoding::Ascii } else { Encoding::Utf8 };
        let dtype = match self.dtype.kind() {
            Kind::String(_) => DType::fixed_string(text.len(), encoding)?,
            _ => self.dtype.clone(),
        };
        DynArray::new(text)?.reshape(&self.shape[..])?.astype(&dtype)
    }
}

/// The paths that a name in an attribute of `owner` can mean, the nearest first. A bare name is sought in the groups above too.
fn candidates(name: &str, owner: &[u8]) -> Vec<Vec<u8>> {
    let start = if name.starts_with('/') { &[] } else { path::split(owner).0 };
    let mut names: Vec<_> = path::names(start).collect();
    if !name.contains('/') {
        return (0..=names.len())
            .rev()
            .map(|depth| [&names[..depth], &[name.as_bytes()]].concat().join(&b'/'))
            .collect();
    }
    for step in path::names(name.as_bytes()) {
        if step == b".." {
            names.pop();
        } else {
            names.push(step);
        }
    }
    vec![names.join(&b'/')]
}

/// Whether one variable can stand for the other: they are equal in values and in meaning, and so is what they name.
pub fn are_equal(one: &Dataset, other: &Dataset) -> Result<bool> {
    Ok(are_equal_alone(one, other)? && name_equal_variables(one, other)?)
}

/// Whether the lists that both datasets have lead to equal variables. Equal times can have other bounds.
pub fn name_equal_variables(one: &Dataset, other: &Dataset) -> Result<bool> {
    let mut seen = HashSet::from([(one.id(), other.id())]);
    let mut unread = vec![(one.clone(), other.clone())];
    while let Some((one, other)) = unread.pop() {
        for list in lists_of(&one) {
            let Some(other_list) = List::of(&other, list.attribute) else { continue };
            for (one, other) in zip(list.variables(), other_list.variables()) {
                if seen.insert((one.id(), other.id())) {
                    if !are_equal_alone(one, other)? {
                        return Ok(false);
                    }
                    unread.push((one.clone(), other.clone()));
                }
            }
        }
    }
    Ok(true)
}

/// All of a grid mapping is in its attributes, so any attribute that is not known to be harmless counts.
fn are_equal_alone(one: &Dataset, other: &Dataset) -> Result<bool> {
    let attributes = one.attrs_by_creation()?.into_iter().chain(other.attrs_by_creation()?);
    let names: BTreeSet<_> = attributes.map(|attribute| attribute.name().to_owned()).collect();
    let counts = |name: &&str| !(netcdf::is_hidden(name) || ATTRIBUTES.contains(name) || DESCRIPTIONS.contains(name));
    let names = names.iter().map(String::as_str).filter(counts);
    Ok(one.shape() == other.shape() && have_equal_attributes(one, other, names)? && have_equal_values(one, other)?)
}

/// Whether each of these attributes is equal in both datasets, or in neither.
pub fn have_equal_attributes<'a>(
    one: &Dataset,
    other: &Dataset,
    names: impl IntoIterator<Item = &'a str>,
) -> Result<bool> {
    for name in names {
        let is_same = match (one.has_attr(name)?, other.has_attr(name)?) {
            (true, true) => have_equal_values(&one.attr(name)?, &other.attr(name)?)?,
            (in_one, in_other) => in_one == in_other,
        };
        if !is_same {
            return Ok(false);
        }
    }
    Ok(true)
}

pub fn have_equal_values(one: &impl ReadArray, other: &impl ReadArray) -> Result<bool> {
    if [one.dtype(), other.dtype()].iter().all(|dtype| dtype.is_text()) {
        return Ok(one.read::<Vec<u8>>()?[..] == other.read::<Vec<u8>>()?[..]);
    }
    if one.dtype() != other.dtype() || one.dtype().has_pointers() || one.shape() != other.shape() {
        return Ok(false);
    }
    for part in one.blocks(COMPARED_BYTES).map(|block| block.selection()) {
        if one.read_slice_dyn(&part)?.as_bytes() != other.read_slice_dyn(&part)?.as_bytes() {
            return Ok(false);
        }
    }
    Ok(true)
}
