//! The choices for a new variable.

use std::iter::zip;

use array_core::internal::{Context, ensure};
use array_core::{DType, DynArray, Kind, Result, ToArray, ToShape};
use h5_conventions::cf::FILL_VALUE;
use h5_conventions::netcdf::{FILTERS, default_fill};
use h5_write::{Codec, DatasetBuilder, Handle, Location, ToDatatype, Unnamed};

use super::{Writer, attributes};
use crate::names;

/// Describes a new variable, as [`DatasetBuilder`] does a dataset. Made by [`Writer::variable`], and ended by
/// [`write`](Self::write) or [`create`](Self::create), which report any mistake in the description.
///
/// Its type is an integer of 8 to 64 bits, `f32`, `f64`, a string of one byte (netCDF's `char`), `String`, or a record,
/// an enum or a sequence of these. A complex number is a record of `r` and `i`, and a `bool` an enum.
///
/// Records, enums and sequences become netCDF's compound, enum and variable-length types, which [`Writer::datatype`]
/// can name. The Python package netCDF4 skips a compound that has strings, enums or sequences as members, though
/// netCDF-C reads it.
#[derive(Debug)]
#[must_use = "nothing is made until `write` or `create`"]
pub struct VariableBuilder<'a> {
    writer: &'a mut Writer,
    path: Result<String>,
    dimensions: Vec<String>,
    dtype: Option<Result<DType>>,
    fill: Option<Result<DynArray>>,
    chunks: Option<Result<Vec<u64>>>,
    storage: Storage,
}

#[derive(Debug, Default)]
struct Storage {
    has_auto_chunks: bool,
    shuffles: bool,
    codecs: Vec<Codec>,
    has_checksum: bool,
}

impl Writer {
    /// Starts a variable. Each of its `dimensions` is a path or a name. A name is looked up in the variable's group,
    /// and then in the groups above. A variable with the name of its first dimension is a coordinate variable.
    pub fn variable(&mut self, path: impl Location, dimensions: &[&str]) -> VariableBuilder<'_> {
        VariableBuilder {
            path: self.new_path(path),
            dimensions: dimensions.iter().map(|&name| name.into()).collect(),
            writer: self,
            dtype: None,
            fill: None,
            chunks: None,
            storage: Storage::default(),
        }
    }
}

impl VariableBuilder<'_> {
    /// The type in the file, if it is not that of the data that [`write`](Self::write) gets. Values are converted, and one
    /// that would change is an error.
    pub fn dtype(self, dtype: impl ToDatatype) -> Self {
        Self { dtype: Some(self.writer.stored_type(&dtype)), ..self }
    }

    /// Its `_FillValue`, which marks what is missing. The default is netCDF's for the type.
    pub fn fill_value(self, value: impl ToArray) -> Self {
        Self { fill: Some(DynArray::new(value)), ..self }
    }

    /// The shape of its chunks. By default it is chosen where chunks are needed.
    pub fn chunks(self, shape: impl ToShape) -> Self {
        Self { chunks: Some(shape.to_shape().map(|shape| shape.to_vec())), ..self }
    }

    /// Stores it in chunks of a shape that is chosen for it. Chunks that are never written take no room.
    pub fn auto_chunks(mut self) -> Self {
        self.storage.has_auto_chunks = true;
        self
    }

    /// Shuffles bytes before the other filters, which helps them to compress numbers.
    pub fn shuffle(mut self) -> Self {
        self.storage.shuffles = true;
        self
    }

    /// Compresses with deflate, at a level from 0 to 9. Every netCDF-4 reader has it.
    pub fn deflate(self, level: u32) -> Self {
        self.filter(Codec::deflate(level))
    }

    /// Adds a filter that comes with netCDF-C, after those that were added before: SZIP, bzip2, Blosc or Zstandard.
    pub fn filter(mut self, codec: Codec) -> Self {
        self.storage.codecs.push(codec);
        self
    }

    /// Adds a checksum to each chunk.
    pub fn fletcher32(mut self) -> Self {
        self.storage.has_checksum = true;
        self
    }

    /// Makes the variable with `data` as its stored values. They have its shape, which makes unlimited dimensions as long
    /// as needed. If all dimensions are fixed, a flat list will do too.
    ///
    /// # Errors
    /// As for [`create`](Self::create), and if the data does not fit the dimensions or the type.
    pub fn write(self, data: impl ToArray) -> Result<Handle> {
        self.finish(Some(&data))
    }

    /// Makes the variable without writing any element.
    ///
    /// # Errors
    /// If netCDF lacks the type, the name is taken or not allowed, a dimension does not exist, or the choices do not fit.
    pub fn create(self, dtype: impl ToDatatype) -> Result<Handle> {
        if self.dtype.is_some() { self } else { self.dtype(dtype) }.finish(None)
    }

    fn finish(self, data: Option<&dyn ToArray>) -> Result<Handle> {
        let Self { writer, path, dimensions, dtype, fill, chunks, storage } = self;
        let path = path?;
        let find = |name: &String| writer.books.find_dimension(names::split(&path).0, name);
        let dimensions = dimensions.iter().map(find).collect::<Result<Vec<_>>>()?;
        let lengths: Vec<_> = dimensions.iter().map(|dimension| writer.books.dimensions[dimension].length).collect();
        writer.check_new_variable(&path, &lengths)?;
        let given = data.map(ToArray::to_raw).transpose()?;
        let dtype = match (dtype, &given) {
            (None, Some(given)) => writer.stored_type(given.dtype())?,
            (dtype, _) => dtype.expect("`create` states the type")?,
        };
        let shape = first_shape(&lengths, given.as_ref().map(|given| given.shape())).context(|| &path)?;
        let fill = fill.map(|fill| fill?.astype_checked(&dtype)?.reshape(())).transpose().context(|| FILL_VALUE)?;

        let mut dataset = writer.out.dataset(Unnamed).dtype(&dtype).shape(shape).max_shape(&lengths).track_order(true);
        dataset = fill.clone().or(fill_for(&dtype)?).into_iter().fold(dataset, DatasetBuilder::fill_value);
        dataset = chunks.transpose()?.into_iter().fold(dataset, DatasetBuilder::chunks);
        dataset = storage.apply_to(dataset, &dtype).context(|| &path)?;
        let dataset = match data {
            Some(data) => dataset.write(data),
            None => dataset.create_dyn(),
        };
        let dataset = dataset.context(|| &path)?;
        if let Some(fill) = fill {
            writer.out.set_attr(&dataset, FILL_VALUE, attributes::as_list(fill)?)?;
        }
        writer.add_variable(dataset, path, &dtype, dimensions)
    }
}

impl Storage {
    fn apply_to<'a>(self, mut dataset: DatasetBuilder<'a>, dtype: &DType) -> Result<DatasetBuilder<'a>> {
        let has_filters = self.shuffles || self.has_checksum || !self.codecs.is_empty();
        ensure!(!(has_filters && dtype.has_pointers()), Unsupported, "netCDF has no filters for variable lengths");
        for codec in self.codecs {
            check_filter(codec.id())?;
            dataset = dataset.filter(codec);
        }
        dataset = if self.has_auto_chunks { dataset.auto_chunks() } else { dataset };
        dataset = if self.shuffles { dataset.shuffle() } else { dataset };
        Ok(if self.has_checksum { dataset.fletcher32() } else { dataset })
    }
}

fn check_filter(id: u16) -> Result<()> {
    ensure!(
        FILTERS.contains(&id),
        Unsupported,
        "netCDF does not come with filter {id}; it has deflate, zstd, bzip2, Blosc and SZIP"
    );
    Ok(())
}

/// The shape that a dataset starts with: its fixed dimensions, and along the others what the data has.
fn first_shape(lengths: &[Option<u64>], data: Option<&[u64]>) -> Result<Vec<u64>> {
    match data {
        Some(data) if lengths.contains(&None) => {
            ensure!(
                data.len() == lengths.len(),
                InvalidInput,
                "it has {} axes, but its data {}",
                lengths.len(),
                data.len()
            );
            Ok(zip(lengths, data).map(|(length, &given)| length.unwrap_or(given)).collect())
        }
        _ => Ok(lengths.iter().map(|length| length.unwrap_or(0)).collect()),
    }
}

/// What netCDF-C fills a variable with that has no `_FillValue`, if that is not zeros.
fn fill_for(dtype: &DType) -> Result<Option<DynArray>> {
    let Some(fill) = default_fill(dtype)? else { return Ok(None) };
    let Kind::Enum(..) = dtype.kind() else { return Ok(Some(fill)) };
    // The default is none of an enum's values, so it cannot be converted to one.
    let bytes = fill.astype(&dtype.enum_base())?.into_bytes()?;
    DynArray::from_bytes((), dtype.clone(), bytes).map(Some)
}
