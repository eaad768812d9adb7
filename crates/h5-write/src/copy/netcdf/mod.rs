//! Keeps a part of a netCDF-4 file one that netCDF can read and add to.
//!
//! A dimension is a dimension scale with a number, its id. A variable lists its dimensions by reference and by id,
//! except a coordinate variable with several axes, which is a scale itself and so has only the ids.

mod amendments;

use std::collections::{BTreeSet, HashMap, HashSet};

use array_core::{Array, ByteOrder, DType, Encoding, Kind, Padding, ReadArray, Result, StringType};
use h5_read::{Attribute, Dataset, Datatype, File, Link, Node, Object, ObjectId};

pub use self::amendments::Amendments;
use super::by_object::is_same_file;
use super::paths;
use super::survey::Survey;
use crate::{Handle, Location, Writer};

const DIMENSION_ID: &str = "_Netcdf4Dimid";
const IDS_OF_AXES: &str = "_Netcdf4Coordinates";
/// How the scale's name starts if a dimension has no coordinate variable. Its length follows.
const BARE: &str = "This is a netCDF dimension but not a netCDF variable.";

struct Dimension {
    scale: Dataset,
    id: i32,
    is_bare: bool,
}

/// The dimensions, variables and types of a whole file.
pub struct Netcdf {
    file: File,
    dimensions: Vec<Dimension>,
    /// Positions in `dimensions`.
    by_scale: HashMap<ObjectId, usize>,
    by_id: HashMap<i32, usize>,
    variables: Vec<Dataset>,
    types: Vec<Datatype>,
    next_id: i32,
    /// Whether anything shows that netCDF wrote the file.
    is_marked: bool,
}

impl Netcdf {
    /// `None` if the source is not in a netCDF file, or the copy needs no care.
    pub fn of(survey: &Survey, becomes_contiguous: bool, first_id: i32) -> Result<Option<Self>> {
        let scope = &survey.scope;
        let is_cut = survey.is_partial() && (scope.expands_references || !scope.excluded.is_empty());
        if scope.omits_attributes || !(is_cut || becomes_contiguous || first_id > 0) {
            return Ok(None);
        }
        let file = survey.source().file();
        // Reading all of a file is too much for copies that cannot be concerned.
        if !has_mark(&file)
            && !survey.items.iter().any(|item| could_be_variable(&item.object))
            && !excludes_scale(survey)
        {
            return Ok(None);
        }
        let netcdf = Self::read(&file);
        // Files from before netCDF 4.4.1 can lack all marks. They track order, and call each scale by its own name.
        let is_named_alike = |Dimension { scale, .. }: &Dimension| {
            scale.scale_name().is_ok_and(|name| name.unwrap_or_default().as_bytes() == last_name(scale))
        };
        let is_old = netcdf.file.tracks_link_order() && netcdf.dimensions.iter().all(is_named_alike);
        Ok((netcdf.is_marked || is_old || first_id > 0).then_some(netcdf))
    }

    /// Goes in netCDF's order, a group's datasets before its groups, since that gives an id to scales that state none.
    /// What is damaged is passed over: it matters only if it is copied.
    pub fn read(file: &File) -> Self {
        let is_marked = has_mark(file);
        let file = file.clone();
        let mut groups = vec![h5_read::Group::clone(&file)];
        let mut seen = HashSet::from([file.id()]);
        let (dimensions, by_scale, by_id, variables, types) = Default::default();
        let mut netcdf = Self { file, dimensions, by_scale, by_id, variables, types, next_id: 0, is_marked };
        while let Some(group) = groups.pop() {
            let first_subgroup = groups.len();
            let entries = group.entries_by_creation().into_iter().flatten();
            for entry in entries.filter(|entry| matches!(entry.link(), Link::Hard(id) if seen.insert(*id))) {
                match entry.open() {
                    Ok(Object::Group(group)) => groups.push(group),
                    Ok(Object::Datatype(datatype)) => netcdf.types.push(datatype),
                    Ok(Object::Dataset(dataset)) => netcdf.add_dataset(dataset),
                    _ => {}
                }
            }
            groups[first_subgroup..].reverse();
        }
        netcdf
    }

    fn add_dataset(&mut self, dataset: Dataset) {
        let Ok(Some(name)) = dataset.scale_name() else { return self.variables.push(dataset) };
        let stated_id = stated_id(&dataset);
        let id = stated_id.unwrap_or(self.next_id);
        let is_bare = name.starts_with(BARE);
        self.is_marked |= stated_id.is_some() || is_bare;
        self.next_id = self.next_id.max(id.saturating_add(1));
        self.by_scale.insert(dataset.id(), self.dimensions.len());
        self.by_id.insert(id, self.dimensions.len());
        if !is_bare {
            self.variables.push(dataset.clone());
        }
        self.dimensions.push(Dimension { scale: dataset, id, is_bare });
    }

    pub fn is_dimension(&self, object: &Node) -> bool {
        self.by_scale.contains_key(&object.id()) && is_same_file(object, &self.file)
    }

    pub fn coordinates(&self) -> impl Iterator<Item = &Dataset> {
        self.dimensions.iter().filter(|dimension| !dimension.is_bare).map(|dimension| &dimension.scale)
    }

    /// The variables and the bare dimensions.
    pub fn datasets(&self) -> impl Iterator<Item = &Dataset> {
        let bare = self.dimensions.iter().filter(|dimension| dimension.is_bare);
        self.variables.iter().chain(bare.map(|dimension| &dimension.scale))
    }

    /// The dimension of each axis of a variable, where it can be told.
    pub fn scales_of(&self, variable: &Dataset) -> Vec<Option<&Dataset>> {
        self.axes_of(variable).into_iter().map(|position| Some(&self.dimensions[position?].scale)).collect()
    }

    /// The position in `dimensions` of each axis of a variable, where it can be told.
    fn axes_of(&self, variable: &Dataset) -> Vec<Option<usize>> {
        let ids = ids_in(variable, IDS_OF_AXES);
        let dimension = |axis: usize| {
            let attached = || variable.scales(axis).ok()?.first().map(|scale| scale.id());
            let scale = attached().or((axis == 0).then(|| variable.id()));
            scale.and_then(|scale| self.by_scale.get(&scale)).or_else(|| self.by_id.get(ids.get(axis)?)).copied()
        };
        (0..variable.shape().len()).map(dimension).collect()
    }

    /// What netCDF needs to read an object, beside what references lead to: dimensions, and named types.
    pub fn needed_by(&self, object: &Object, attributes: &[Attribute]) -> Vec<Object> {
        if !is_same_file(object, &self.file) {
            return Vec::new();
        }
        let (axes, own_type) = match object {
            Object::Dataset(dataset) => (self.axes_of(dataset), Some(dataset.dtype())),
            Object::Datatype(datatype) => (Vec::new(), datatype.dtype().ok()),
            _ => (Vec::new(), None),
        };
        let scales = axes.into_iter().flatten().map(|axis| Object::Dataset(self.dimensions[axis].scale.clone()));
        let used: Vec<_> = own_type.into_iter().chain(attributes.iter().map(ReadArray::dtype)).collect();
        let is_used = |named: &&Datatype| named.dtype().is_ok_and(|named| used.iter().any(|used| holds(used, named)));
        scales.chain(self.types.iter().filter(is_used).cloned().map(Object::Datatype)).collect()
    }
}

/// Makes the dataset by which netCDF stores the dimension of `coordinate` when it has no such variable.
pub fn create_bare_dimension(
    writer: &mut Writer,
    at: &dyn Location,
    coordinate: &Dataset,
    length: u64,
) -> Result<Handle> {
    let dtype = DType::of::<f32>().with_order(ByteOrder::Big);
    let builder = writer.dataset(at).dtype(dtype).shape([length]).track_order(coordinate.tracks_attr_order());
    let is_unlimited = coordinate.max_shape().first() == Some(&None);
    let dimension = if is_unlimited { builder.unlimited(0).chunks([1]) } else { builder }.create_dyn()?;
    for (name, text) in [("CLASS", "DIMENSION_SCALE".to_owned()), ("NAME", format!("{BARE}{length:10}"))] {
        let terminated = Kind::String(StringType::new(Encoding::Ascii, Padding::NullTerminated));
        writer.set_attr_as(&dimension, name, text.as_str(), DType::new(text.len() + 1, terminated)?)?;
    }
    Ok(dimension)
}

/// Whether a bare dimension takes this attribute over from its coordinate variable.
pub fn belongs_to_dimension(attribute: &Attribute) -> bool {
    matches!(attribute.name(), "REFERENCE_LIST" | DIMENSION_ID)
}

pub fn is_bare_dimension(dataset: &Dataset) -> bool {
    matches!(dataset.scale_name(), Ok(Some(name)) if name.starts_with(BARE))
}

fn has_mark(file: &File) -> bool {
    ["_NCProperties", "_nc3_strict"].into_iter().any(|name| matches!(file.has_attr(name), Ok(true)))
}

pub fn stated_id(dimension: &Node) -> Option<i32> {
    ids_in(dimension, DIMENSION_ID).first().copied()
}

/// The id after those of the destination's dimensions, if the copy could bring more. Otherwise 0.
pub fn first_free_id(writer: &mut Writer, survey: &Survey) -> Result<i32> {
    let mut objects = survey.items.iter().map(|item| &item.object);
    if survey.scope.omits_attributes || !objects.clone().any(could_be_variable) {
        return Ok(0);
    }
    // Reading all of the destination is too much for scales that have nothing to do with netCDF.
    let has_ids =
        |object: &Object| [DIMENSION_ID, IDS_OF_AXES].iter().any(|name| matches!(object.has_attr(name), Ok(true)));
    let is_concerned = has_mark(&survey.source().file()) || objects.any(has_ids) || writer.inherits_track_order();
    Ok(if is_concerned { Netcdf::read(&writer.view("/")?.file()).next_id } else { 0 })
}

fn ids_in(dataset: &Node, attribute: &str) -> Vec<i32> {
    let ids = dataset.attr(attribute).and_then(|attribute| attribute.cast().read::<i32>());
    ids.map(Array::into_vec).unwrap_or_default()
}

fn last_name(object: &Node) -> &[u8] {
    paths::split_last(object.path_bytes()).1
}

fn could_be_variable(object: &Object) -> bool {
    let Object::Dataset(dataset) = object else { return false };
    let has_named_type = dataset.tracks_attr_order() && matches!(dataset.committed_type(), Ok(Some(_)));
    has_named_type || matches!(dataset.has_attr("DIMENSION_LIST"), Ok(true)) || is_scale(dataset)
}

fn is_scale(dataset: &Dataset) -> bool {
    matches!(dataset.scale_name(), Ok(Some(_)))
}

fn excludes_scale(survey: &Survey) -> bool {
    let Object::Group(source) = survey.source() else { return false };
    survey.scope.excluded.iter().any(|path| source.dataset(path).is_ok_and(|dataset| is_scale(&dataset)))
}

/// Whether `dtype` is the `named` type or has it within. netCDF finds a type by comparing it with all that are named.
fn holds(dtype: &DType, named: &DType) -> bool {
    resembles(dtype, named)
        || dtype.fields().iter().any(|field| holds(field.dtype(), named))
        || matches!(dtype.kind(), Kind::Array(base, _) | Kind::Sequence(base) if holds(base, named))
}

/// netCDF compares types as they are in memory, so byte order and offsets do not count.
fn resembles(one: &DType, other: &DType) -> bool {
    match (one.kind(), other.kind()) {
        (Kind::Record(one), Kind::Record(other)) => {
            let [one, other] = [one, other].map(|fields| BTreeSet::from_iter(fields.iter().map(|field| field.name())));
            one == other
        }
        (Kind::Enum(_, one), Kind::Enum(_, other)) => one.len() == other.len() && one.iter().all(|a| other.contains(a)),
        (Kind::Sequence(one), Kind::Sequence(other)) => resembles(one, other),
        _ => one.with_order(ByteOrder::Little) == other.with_order(ByteOrder::Little),
    }
}
