//! Brings arrays, datasets and attributes from other formats into a netCDF file, in the forms that netCDF has for them.

mod attributes;
mod companions;
mod datasets;
mod forms;
mod numbers;
mod times;

use std::collections::{HashMap, HashSet};
use std::iter::zip;

use array_core::internal::{Context, ensure};
use array_core::{Decoded, DynArray, ReadArray, Result};
use h5_conventions::cf::FILL_VALUE;
use h5_conventions::netcdf::default_fill;
use h5_read::{Dataset, Node, ObjectId};
use h5_write::{ArrayDefaults, Codec, CopyBuilder, Handle, Location, Unnamed, written_parts};

use self::forms::Form;
use super::Writer;
use crate::names;

/// Gets each copy of elements, with the path of its source, to choose its storage and to `create` it.
type Run<'a> = dyn FnMut(&[u8], CopyBuilder<'_>) -> Result<Handle> + 'a;

/// Converts arrays from other formats into netCDF variables, in bounded memory. Made by [`Writer::import`].
///
/// | source | variable |
/// | --- | --- |
/// | numbers of other widths, such as `float16` | the next wider type; a value that would change is an error |
/// | numbers among which is netCDF's default fill value | a wider type, or another `_FillValue`, so that none is masked |
/// | `bool` | bytes with the attribute `dtype = "bool"`, as xarray writes them |
/// | dates and durations | `int64` with CF's `units`; "not a time" is the `_FillValue` |
/// | text | strings; characters along a further axis if it is not UTF-8, or the file is in the classic model |
/// | opaque bytes, and arrays as elements | further axes |
/// | enums, sequences, complex numbers, and records of numbers and fixed text | a named type |
/// | other records | a group with a variable for each member |
/// | references | an error |
///
/// A dimension scale becomes a dimension and its coordinate variable. An axis without one gets a dimension of its own:
/// `x_dim0`, `x_dim1` and so on for the variable `x`.
///
/// An attribute with several axes becomes a list, with its shape in the attribute `NAME_shape`. References in an attribute
/// become the paths of their targets. A name that netCDF refuses or reserves gets an underscore, as in `CLASS_`.
///
/// After an error the file can have a part of what the call was to add, until a [`rollback`](Writer::rollback).
///
/// ```
/// use h5_netcdf::{DynArray, Writer};
///
/// let mut out = Writer::in_memory();
/// out.import(|_, copy| copy.create()).array("wet", b"wet", DynArray::new([true, false])?, None)?;
/// assert!(out.has_attr("wet", "dtype")?);
/// # Ok::<(), h5_netcdf::Error>(())
/// ```
pub struct Import<'a> {
    writer: &'a mut Writer,
    run: Box<Run<'a>>,
    /// The dimension that a scale has become, by the scale and the path that it was meant to get.
    dimensions: HashMap<(ObjectId, String), String>,
    /// The datasets that have become variables at these paths, and whose companions are still to come.
    imported: Vec<(Dataset, String)>,
    excluded: HashSet<Vec<u8>>,
    notes: Vec<String>,
}

/// An array on its way to become a variable.
#[derive(Clone)]
struct Source<'a> {
    /// Its path in its own file.
    path: &'a [u8],
    values: Decoded,
    axes: Vec<Axis>,
    /// The object whose attributes it gets.
    owner: Option<&'a Node>,
    /// The dataset that it is, or is a part of.
    dataset: Option<&'a Dataset>,
    is_as_stored: bool,
}

#[derive(Clone, Default)]
struct Axis {
    /// The path of its dimension, which is made if it is missing. `None` is a new one that is called after the variable.
    dimension: Option<String>,
    is_unlimited: bool,
    chunk: Option<u64>,
}

impl Writer {
    /// Starts to copy from other formats. For each array, `run` gets the source's path and a [`CopyBuilder`]. It can
    /// choose chunks and filters, and must then call `create`.
    pub fn import<'a>(&'a mut self, run: impl FnMut(&[u8], CopyBuilder<'_>) -> Result<Handle> + 'a) -> Import<'a> {
        let run = Box::new(run);
        Import {
            writer: self,
            run,
            dimensions: HashMap::new(),
            imported: Vec::new(),
            excluded: HashSet::new(),
            notes: Vec::new(),
        }
    }
}

impl Import<'_> {
    /// Makes a variable of any array, with the attributes of `owner`. `source` is the path that `run` gets.
    ///
    /// # Errors
    /// If the name is taken or not allowed, netCDF has no form for the type or a value, or reading or writing fails.
    pub fn array(
        &mut self,
        at: impl Location,
        source: &[u8],
        array: impl ReadArray + Send + Sync + 'static,
        owner: Option<&Node>,
    ) -> Result<()> {
        let axes = vec![Axis::default(); array.shape().len()];
        let source =
            Source { path: source, values: Decoded::of(array), axes, owner, dataset: None, is_as_stored: false };
        self.variable(self.writer.new_path(at)?, source)
    }

    /// Makes a group with the attributes of `owner`. The root only gets the attributes.
    ///
    /// # Errors
    /// If the name is taken or not allowed, or netCDF has no form for an attribute.
    pub fn group(&mut self, at: impl Location, owner: Option<&Node>) -> Result<()> {
        let path = self.writer.path_of(at)?;
        if owner.is_some() && !path.is_empty() {
            self.writer.out.check_name(&path)?;
        }
        self.writer.make_groups(&path)?;
        owner.map_or(Ok(()), |owner| self.copy_attributes(&path, owner))
    }

    /// Takes the notes since the last call. Each is a sentence about something that was stored in an unexpected form.
    pub fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes)
    }

    fn variable(&mut self, path: String, mut source: Source<'_>) -> Result<()> {
        let values = forms::untagged(source.values.clone());
        if forms::needs_splitting(values.dtype(), self.writer.books.is_classic_model) {
            return self.members(&path, Source { values, ..source });
        }
        let mut form = Form::of(values, self.writer.books.is_classic_model)?;
        form.fill = form.fill.or(source.owner.and_then(|owner| attributes::fill_value(owner, form.values.dtype())));
        if form.fill.is_none()
            && !source.owner.is_some_and(attributes::has_packing)
            && !source.dataset.is_some_and(datasets::means_default_fill)
        {
            let written = match source.dataset {
                Some(dataset) if source.is_as_stored => written_parts(dataset)?,
                _ => None,
            };
            self.notes.extend(
                numbers::avoid_default_fill(&mut form, written.as_deref())?.map(|note| format!("{path} {note}")),
            );
        }
        let dtype = self.writer.books.stored_type(form.values.dtype())?;
        let shape = form.values.shape().to_vec();
        // The axes that a form adds lie within an element of the source, and so within its chunks.
        let is_chunked = source.axes.iter().any(|axis| axis.chunk.is_some());
        let added = shape[source.axes.len()..].iter();
        source.axes.extend(added.map(|&length| Axis { chunk: is_chunked.then_some(length), ..Axis::default() }));
        zip(&mut source.axes, &shape).for_each(|(axis, &length)| axis.is_unlimited |= length == 0);
        let lengths = zip(&source.axes, &shape).map(|(axis, &length)| (!axis.is_unlimited).then_some(length));
        self.writer.check_new_variable(&path, &lengths.collect::<Vec<_>>())?;

        let copy = self.copy_elements(&source, &form)?;
        if let Some(fill) = form.fill.clone() {
            self.writer.out.set_attr(&copy, FILL_VALUE, super::attributes::as_list(fill)?)?;
        }
        let dimensions = self.make_dimensions(&path, &source.axes, &shape)?;
        self.writer.add_variable(copy, path.clone(), &dtype, dimensions)?;
        if let Some(owner) = source.owner {
            self.imported.extend(source.dataset.map(|dataset| (dataset.clone(), path.clone())));
            self.copy_attributes(&path, owner)?;
        }
        form.attributes.iter().try_for_each(|(name, text)| self.writer.set_attr(&path, name, text))
    }

    /// Makes a group of records, in which each member is a variable.
    fn members(&mut self, path: &str, mut source: Source<'_>) -> Result<()> {
        let dtype = source.values.dtype();
        ensure!(!self.writer.books.is_classic_model, Unsupported, "netCDF's classic model has no {dtype}");
        self.writer.group(path).create()?;
        self.notes.push(format!("{path} is a group with a variable for each member, which a compound would not suit"));
        source.owner.take().map_or(Ok(()), |owner| self.copy_attributes(path, owner))?;
        let dimensions = self.make_dimensions(path, &source.axes, source.values.shape())?;
        for (axis, dimension) in zip(&mut source.axes, dimensions) {
            axis.is_unlimited = self.writer.books.dimensions[&dimension].length.is_none();
            axis.dimension = Some(dimension);
        }
        for field in dtype.fields() {
            let member = Source { values: source.values.member(field), is_as_stored: false, ..source.clone() };
            names::check(field.name())?;
            let path = self.writer.new_path(format!("{path}/{}", field.name()))?;
            self.variable(path, member).context(|| format!("member {:?}", field.name()))?;
        }
        Ok(())
    }

    /// Makes a dataset without a name. Where nothing changes, chunks travel as they are stored.
    fn copy_elements(&mut self, source: &Source<'_>, form: &Form) -> Result<Handle> {
        if let Some(dataset) = source.dataset
            && source.is_as_stored
            && datasets::can_stay(dataset, &source.axes, form)?
        {
            let copy = self.writer.out.copy(Unnamed, dataset).without_attrs(true);
            return (self.run)(source.path, copy.for_netcdf());
        }
        let dtype = form.values.dtype();
        let codecs: Vec<Codec> = match source.dataset {
            Some(dataset) if !dtype.has_pointers() => datasets::codecs_like(dataset)?,
            _ => Vec::new(),
        };
        // netCDF4 masks the default fill value of bytes only if the dataset states one.
        let needs_fill =
            source.axes.iter().any(|axis| axis.is_unlimited) && dtype.is_plain_number() && dtype.size() > 1;
        let default: Option<DynArray> = if needs_fill { default_fill(dtype)? } else { None };
        let chunks = source.axes.iter().map(|axis| axis.chunk.map(|length| length.max(1))).collect::<Option<Vec<_>>>();
        let defaults = ArrayDefaults {
            path: Some(source.path.into()),
            unlimited: (0..source.axes.len()).filter(|&axis| source.axes[axis].is_unlimited).collect(),
            chunks: chunks.filter(|chunks| !chunks.is_empty()),
            codecs: if source.axes.is_empty() { Vec::new() } else { codecs },
            fill_value: form.fill.clone().or(default),
            is_coordinate: source.dataset.is_some_and(datasets::is_coordinate),
        };
        (self.run)(source.path, self.writer.out.copy_array(Unnamed, &form.values).defaults(defaults).for_netcdf())
    }

    fn make_dimensions(&mut self, variable: &str, axes: &[Axis], shape: &[u64]) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        for (position, (axis, &length)) in zip(axes, shape).enumerate() {
            let path = match &axis.dimension {
                Some(path) => path.clone(),
                None => self.writer.free_path(&format!("{variable}_dim{position}"))?,
            };
            if !self.writer.books.dimensions.contains_key(&path) {
                self.writer.add_dimension(&path, (!axis.is_unlimited && length > 0).then_some(length))?;
            }
            paths.push(path);
        }
        Ok(paths)
    }
}

impl std::fmt::Debug for Import<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Import").field(&self.writer).finish()
    }
}
