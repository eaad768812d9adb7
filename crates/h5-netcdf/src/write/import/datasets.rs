//! Imports the datasets of plain HDF5 files. They keep their storage, and their dimension scales become dimensions.

use std::iter::zip;

use array_core::{Decoded, Kind, ReadArray, Result, Slice};
use h5_conventions::cf::{self, COORDINATE_MEANING};
use h5_conventions::companions::name_equal_variables;
use h5_conventions::netcdf::{FILTERS, default_fill, is_bare_scale, is_marked};
use h5_conventions::scales::is_scale;
use h5_read::{Dataset, Node, path};
use h5_write::{Codec, Location, StoredFilter, Subset, written_parts};

use super::forms::Form;
use super::numbers::holds_default_fill;
use super::{Axis, Import, Source};
use crate::names;

/// Takes the place of compressors that do not come with netCDF.
const DEFLATE_LEVEL: u32 = 4;

/// Where Blosc has its compressor among its values, and the number of Snappy.
const BLOSC_COMPRESSOR: usize = 6;
const BLOSC_SNAPPY: u32 = 3;

impl Import<'_> {
    /// Keeps the scales and companions at and below these paths of the source from coming along. Of scales, the
    /// dimensions are made.
    pub fn exclude(&mut self, paths: impl IntoIterator<Item = impl AsRef<[u8]>>) {
        self.excluded.extend(paths.into_iter().map(|excluded| path::relative(excluded.as_ref())));
    }

    /// Makes a variable of the part of a dataset that `subset` takes, with its attributes, chunks and filters. Deflate
    /// replaces a compressor that does not come with netCDF. The scales of its axes come along as coordinate variables,
    /// unless the file has equal ones of their names.
    ///
    /// # Errors
    /// As for [`array`](Self::array).
    pub fn dataset(&mut self, at: impl Location, dataset: &Dataset, subset: &Subset) -> Result<()> {
        let path = self.writer.new_path(at)?;
        if can_be_dimension(dataset) {
            // A scale may have come along with one of its users already.
            if !self.dimensions.contains_key(&(dataset.id(), path.clone())) {
                self.writer.out.check_name(&path)?;
            }
            return self.dimension(path, dataset, subset).map(drop);
        }
        let source = self.source_with_dimensions(&path, dataset, subset)?;
        self.variable(path, source)
    }

    /// Makes the dimensions for the scales of a dataset that is to become the variable at `path`.
    pub(super) fn source_with_dimensions<'d>(
        &mut self,
        path: &str,
        dataset: &'d Dataset,
        subset: &Subset,
    ) -> Result<Source<'d>> {
        let part = part_of(dataset, subset)?;
        let mut source = source_of(dataset, subset)?;
        let stored_axes = if dataset.is_null() { &[] } else { part.axes() };
        for (axis, &stored_axis) in zip(&mut source.axes, stored_axes) {
            let fits = |scale: &Dataset| can_be_dimension(scale) && scale.shape()[0] == dataset.shape()[stored_axis];
            if let Some(scale) = dataset.scales(stored_axis)?.into_iter().rfind(fits) {
                let dimension = self.dimension(self.home_of(&scale, dataset, path)?, &scale, subset)?;
                axis.is_unlimited = self.writer.books.dimensions[&dimension].length.is_none();
                axis.dimension = Some(dimension);
            }
        }
        Ok(source)
    }

    pub(super) fn is_excluded(&self, dataset: &Dataset) -> bool {
        path::ancestors(&path::relative(dataset.path_bytes())).any(|above| self.excluded.contains(above))
    }

    /// Where the scale of a variable goes. netCDF has it in the variable's group or above, so one from above stays as far
    /// above, and any other comes beside the variable.
    pub(super) fn home_of(&self, scale: &Dataset, user: &Dataset, variable: &str) -> Result<String> {
        let (scale_group, name) = path::split(scale.path_bytes());
        let between = path::below(path::split(user.path_bytes()).0, scale_group).unwrap_or_default();
        let group = path::names(between).fold(names::split(variable).0, |group, _| names::split(group).0);
        self.writer.new_path(path::join(group.as_bytes(), name))
    }

    /// The path of the dimension that a scale is, which is made at `path` or beside it if it is the first of its kind.
    pub(super) fn dimension(&mut self, path: String, scale: &Dataset, subset: &Subset) -> Result<String> {
        let key = (scale.id(), path.clone());
        if let Some(known) = self.dimensions.get(&key) {
            return Ok(known.clone());
        }
        let part = part_of(scale, subset)?;
        let mut source = source_of(scale, subset)?;
        let path = if self.has_equal_coordinate(&path, scale, &part)? { path } else { self.writer.free_path(&path)? };
        source.axes[0].dimension = Some(path.clone());
        if is_bare_scale(scale) || self.is_excluded(scale) {
            self.make_dimensions(&path, &source.axes, part.shape())?;
        } else if !self.writer.books.dimensions.contains_key(&path) {
            self.variable(path.clone(), source)?;
        }
        self.dimensions.insert(key, path.clone());
        Ok(path)
    }

    fn has_equal_coordinate(&mut self, path: &str, scale: &Dataset, part: &Slice<Dataset>) -> Result<bool> {
        let books = &self.writer.books;
        if books.variables.get(path).is_none_or(|variable| variable.dimensions != [path]) {
            return Ok(false);
        }
        let own = self.writer.out.view(path)?.into_dataset()?;
        let meaning = |owner: &Node, name| {
            let attribute = owner.attr(name).ok()?;
            let number = || attribute.cast().read_scalar::<f64>().map(|number| number.to_string());
            attribute.read_scalar::<String>().or_else(|_| number()).ok()
        };
        if own.shape() != part.shape()
            || COORDINATE_MEANING.iter().any(|name| meaning(&own, name) != meaning(scale, name))
            || (part.shape() == scale.shape() && !name_equal_variables(scale, &own)?)
        {
            return Ok(false);
        }
        let values = own.read_dyn()?;
        Ok(part.read_dyn()?.astype_checked(own.dtype()).is_ok_and(|converted| converted.is_identical(&values)))
    }
}

pub fn can_be_dimension(dataset: &Dataset) -> bool {
    let is_record = matches!(dataset.dtype().kind(), Kind::Record(_));
    is_scale(dataset) && dataset.shape().len() == 1 && !dataset.is_null() && !is_record
}

/// Whether netCDF's default fill value stands for "missing" in the dataset, as it does in one that netCDF has written.
pub fn means_default_fill(dataset: &Dataset) -> bool {
    let states_default = || {
        let own = dataset.fill_value().ok()??;
        Some(default_fill(own.dtype()).ok()??.astype(own.dtype()).ok()?.is_identical(&own))
    };
    is_marked(dataset) || states_default() == Some(true)
}

/// Whether a lossy filter spares the dataset.
pub fn is_coordinate(dataset: &Dataset) -> bool {
    is_scale(dataset) || cf::is_marked_as_coordinate(dataset)
}

fn part_of(dataset: &Dataset, subset: &Subset) -> Result<Slice<Dataset>> {
    Slice::new(dataset.clone(), subset.selection_of(dataset)?.unwrap_or_default())
}

fn source_of<'a>(dataset: &'a Dataset, subset: &Subset) -> Result<Source<'a>> {
    let part = part_of(dataset, subset)?;
    let selection = subset.selection_of(dataset)?;
    let times = dataset.pytables_times()?;
    let is_as_stored = selection.is_none() && times.is_none() && !dataset.is_null();
    let values = match times {
        Some(times) => Decoded::of(Slice::new(times, selection.unwrap_or_default())?),
        None => Decoded::of(part.clone()),
    };
    let axis = |&axis: &usize| Axis {
        dimension: None,
        is_unlimited: dataset.max_shape().get(axis) == Some(&None),
        chunk: dataset.chunk_shape().map(|chunk| chunk[axis]),
    };
    let axes = part.axes().iter().map(axis).collect();
    Ok(Source { path: dataset.path_bytes(), values, axes, owner: Some(dataset), dataset: Some(dataset), is_as_stored })
}

/// Whether the dataset is fit for netCDF as it is stored.
pub fn can_stay(dataset: &Dataset, axes: &[Axis], form: &Form) -> Result<bool> {
    let grows_alike = zip(axes, dataset.max_shape()).all(|(axis, max)| axis.is_unlimited == max.is_none());
    let has_same_fill = match (dataset.fill_value()?, &form.fill) {
        (Some(own), Some(stated)) => own.is_identical(stated),
        (own, stated) => own.is_none() && stated.is_none(),
    };
    // netCDF pads a short variable with the dataset's fill value. If there is one, netCDF4 masks the default in bytes too.
    let shows_fill = || -> Result<bool> {
        let masks_bytes = || holds_default_fill(&form.values, written_parts(dataset)?.as_deref());
        Ok(axes.iter().any(|axis| axis.is_unlimited) || (dataset.dtype().size() == 1 && masks_bytes()?))
    };
    let has_own_filters = dataset.filters()?.iter().all(comes_with_netcdf);
    let keeps_type = form.values.dtype() == dataset.dtype();
    Ok(keeps_type && grows_alike && has_own_filters && (has_same_fill || !shows_fill()?))
}

/// Blosc is usually built without Snappy.
fn comes_with_netcdf(filter: &StoredFilter) -> bool {
    let is_snappy = filter.name() == "blosc" && filter.client_values().get(BLOSC_COMPRESSOR) == Some(&BLOSC_SNAPPY);
    FILTERS.contains(&filter.id()) && !is_snappy
}

/// The dataset's filters as far as they suit any type and come with netCDF, and else deflate.
pub fn codecs_like(dataset: &Dataset) -> Result<Vec<Codec>> {
    let filters = dataset.filters()?;
    let has = |codec: &Codec| filters.iter().any(|filter| filter.id() == codec.id());
    let is_general = |name: &str| matches!(name, "shuffle" | "fletcher32" | "deflate" | "bzip2" | "zstd" | "blosc");
    if filters.iter().all(|filter| is_general(filter.name()) && comes_with_netcdf(filter)) {
        return Ok(filters.iter().map(Codec::from).collect());
    }
    let checksum = Some(Codec::fletcher32()).filter(has);
    Ok([Codec::shuffle(), Codec::deflate(DEFLATE_LEVEL)].into_iter().chain(checksum).collect())
}
