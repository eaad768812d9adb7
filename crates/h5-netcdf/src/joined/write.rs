//! Makes one netCDF-4 file of joined ones: its groups, types, dimensions and empty variables, which are then filled.

use array_core::internal::{Context, parallel};
use array_core::{Blocks, DynArray, ReadArray, Result};
use h5_conventions::cf::FILL_VALUE;
use h5_conventions::netcdf::{CLASSIC_MODEL, default_fill};
use h5_write::{Codec, Unnamed};

use super::files::MOST_OPEN;
use super::storage::Storage;
use super::transfer::Transfer;
use super::{Joined, JoinedVariable};
use crate::{Dimension, Writer, types};

/// The size of the chunks for a variable that had none.
const CHUNK_BYTES: u64 = 1 << 20;
/// Deflate, shuffle, Fletcher-32, bzip2, Blosc and Zstandard are exact, and take any type.
const GENERAL_FILTERS: [u16; 6] = [1, 2, 3, 307, 32001, 32015];

impl Joined {
    /// Writes everything into an empty file, in bounded memory. `progress` gets the number of bytes that were written
    /// since its last call, and can cancel by returning an error.
    ///
    /// The joined dimension is unlimited. A variable has the chunks and filters that it has in the first file. Chunks
    /// that fit are copied without being decoded. The others are encoded again, and then deflate replaces a lossy
    /// filter, so that no value is rounded twice.
    ///
    /// # Errors
    /// If reading or writing fails, or netCDF does not allow a name or a type.
    pub fn write(&self, out: &mut Writer, mut progress: impl FnMut(u64) -> Result<()> + Send) -> Result<()> {
        self.write_groups(out)?;
        let start = |variable| create(variable, out).context(|| variable.path());
        let mut transfers = self.variables.iter().map(start).collect::<Result<Vec<_>>>()?;
        // All variables are filled from a few files at a time, so that each file is opened once.
        let count = self.files.sources.len();
        for first in (0..count).step_by(MOST_OPEN / 2) {
            let window = first..count.min(first + MOST_OPEN / 2);
            let open = |(): &mut (), &source| self.files.open(source).map(drop);
            parallel::for_each(self.files.sources[window.clone()].iter(), window.len(), || (), open)?;
            transfers.iter_mut().try_for_each(|transfer| transfer.run(window.clone(), out.hdf5(), &mut progress))?;
        }
        if self.stays_classic()? {
            out.hdf5().set_attr("/", CLASSIC_MODEL, 1_i32)?;
        }
        Ok(())
    }

    fn write_groups(&self, out: &mut Writer) -> Result<()> {
        for group in self.first.all_groups() {
            if group.path() != "/" {
                out.group(group.path()).create()?;
            }
            for attribute in group.attrs()? {
                out.hdf5().set_attr(group.path(), attribute.name_bytes(), attribute.read_dyn()?)?;
            }
        }
        for named in self.first.named_types() {
            out.datatype(named.path()).create(named.dtype()?)?;
        }
        self.dimensions.iter().try_for_each(|dimension| out.add_dimension(dimension.path(), most_of(dimension)))
    }

    /// Whether the first file has netCDF's classic model, and joining has brought nothing that this lacks.
    fn stays_classic(&self) -> Result<bool> {
        let fits = |variable: &JoinedVariable| {
            types::is_in_classic_model(variable.dtype()) && variable.axis().is_none_or(|axis| axis == 0)
        };
        let unlimited = self.dimensions.iter().filter(|dimension| dimension.is_unlimited());
        Ok(self.first.attr(CLASSIC_MODEL).is_ok() && unlimited.count() == 1 && self.variables.iter().all(fits))
    }
}

/// The length of a dimension that cannot grow.
fn most_of(dimension: &Dimension) -> Option<u64> {
    Some(dimension.length()).filter(|&length| length > 0 && !dimension.is_unlimited())
}

fn create<'a>(variable: &'a JoinedVariable, out: &mut Writer) -> Result<Transfer<'a>> {
    let first = variable.first.dataset();
    let dtype = variable.dtype();
    let recoding = &variable.layout.recoding;
    let fill = match &recoding.fill {
        Some(fill) => Some(fill.clone().reshape(())?),
        None if recoding.dropped.contains(&FILL_VALUE) => default_fill(dtype)?,
        None => first.fill_value()?.map(|fill| fill.astype_checked(dtype)).transpose()?,
    };
    let max_shape = Vec::from_iter(variable.dimensions().iter().map(most_of));
    let chunk = chunk_of(variable, &max_shape);
    let filters = if dtype.has_pointers() { Vec::new() } else { first.filters()? };
    let fill_bytes = fill.as_ref().and_then(DynArray::as_bytes).map(Vec::from);
    let storage = chunk.clone().map(|chunk| Storage { chunk, filters: filters.clone(), fill: fill_bytes });
    let mut movable = Transfer::movable(variable, storage.as_ref());

    let mut builder = out.hdf5().dataset(Unnamed).shape(variable.shape()).max_shape(max_shape).track_order(true);
    builder = if dtype == first.dtype() { builder.dtype(first.stored_type()?) } else { builder.dtype(dtype) };
    if let Some(fill) = fill {
        builder = builder.fill_value(fill);
    }
    if let Some(chunk) = &chunk {
        builder = builder.chunks(&chunk[..]);
    }
    let is_as_first = dtype == first.dtype() && chunk.as_deref() == first.chunk_shape();
    let would_round = filters.iter().any(|filter| filter.rounds()) && movable.contains(&false);
    builder = if is_as_first && !would_round {
        builder.stored_filters(filters)
    } else if filters.iter().all(|filter| GENERAL_FILTERS.contains(&filter.id())) {
        movable.fill(false);
        filters.iter().fold(builder, |builder, filter| builder.filter(Codec::from(filter)))
    } else {
        movable.fill(false);
        builder.shuffle().deflate(4)
    };
    let dataset = builder.create_dyn()?;
    for (name, values) in variable.attrs()? {
        out.hdf5().set_attr(&dataset, &name, values).context(|| &name)?;
    }
    let dimensions = variable.dimensions().iter().map(|dimension| dimension.path().into()).collect();
    let dataset = out.add_variable(dataset, variable.path().into(), dtype, dimensions)?;
    Ok(Transfer::new(variable, dataset, chunk.unwrap_or_default(), movable))
}

/// The first file's chunks. Where it has none and the variable can grow, they are made of whole records if those fit.
fn chunk_of(variable: &JoinedVariable, max_shape: &[Option<u64>]) -> Option<Vec<u64>> {
    if let Some(own) = variable.first.dataset().chunk_shape() {
        return Some(own.iter().zip(max_shape).map(|(&length, most)| length.min(most.unwrap_or(length))).collect());
    }
    let axis = variable.axis().or_else(|| max_shape.iter().position(Option::is_none))?;
    let mut extent = Vec::from_iter(variable.shape().iter().map(|&length| length.max(1)));
    extent[..=axis].rotate_right(1);
    let elements = CHUNK_BYTES / variable.dtype().size().max(1) as u64;
    let mut chunk = Blocks::over(&extent, &[], elements).next()?.shape().to_vec();
    chunk[..=axis].rotate_left(1);
    Some(chunk)
}
