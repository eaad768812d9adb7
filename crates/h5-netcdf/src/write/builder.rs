//! The choices for a new variable.

use array_core::internal::{Context, ensure};
use array_core::{DType, DynArray, Kind, Result, ToArray};
use h5_conventions::cf::FILL_VALUE;
use h5_conventions::netcdf::default_fill;
use h5_write::Unnamed;

use super::{Writer, text_type};
use crate::{names, types};

/// A variable that is yet to be made, from [`Writer::variable`].
#[derive(Debug)]
#[must_use = "nothing is made until `create`"]
pub struct VariableBuilder<'a> {
    writer: &'a mut Writer,
    path: String,
    dimensions: Vec<String>,
    fill: Option<Result<DynArray>>,
    chunks: Option<Vec<u64>>,
    deflate_level: Option<u32>,
}

impl Writer {
    /// Starts a variable. Each of its `dimensions` is a path, or the nearest of that name in its group or above. It is a
    /// coordinate variable if it is named as the first of them.
    pub fn variable(&mut self, path: &str, dimensions: &[&str]) -> VariableBuilder<'_> {
        let dimensions = dimensions.iter().map(|&name| name.into()).collect();
        VariableBuilder { writer: self, path: path.into(), dimensions, fill: None, chunks: None, deflate_level: None }
    }
}

impl VariableBuilder<'_> {
    /// Its `_FillValue`, which marks what is missing. The default is netCDF's for the type.
    pub fn fill_value(self, value: impl ToArray) -> Self {
        Self { fill: Some(DynArray::new(value)), ..self }
    }

    /// The shape of its chunks. By default it is chosen where chunks are needed.
    pub fn chunks(self, shape: &[u64]) -> Self {
        Self { chunks: Some(shape.into()), ..self }
    }

    /// Compresses with shuffle and deflate, at a level from 0 to 9.
    pub fn deflate(self, level: u32) -> Self {
        Self { deflate_level: Some(level), ..self }
    }

    /// Makes it, with integers of 8 to 64 bits, `f32`, `f64`, strings of one byte (netCDF's `char`) or `String`.
    ///
    /// # Errors
    /// For another type, if the name is taken or not allowed, a dimension does not exist, or the choices do not fit.
    pub fn create(self, dtype: &DType) -> Result<()> {
        let Self { writer, path, dimensions, fill, chunks, deflate_level } = self;
        let path = writer.new_path(&path)?;
        writer.check_type(dtype)?;
        let is_taken = !writer.dimensions.contains_key(&path) && writer.out.contains(&*path)?;
        ensure!(!is_taken && !writer.variables.contains_key(&path), InvalidInput, "{path} exists");
        let is_text = matches!(dtype.kind(), Kind::VarString(_));
        ensure!(!is_text || deflate_level.is_none(), Unsupported, "netCDF does not compress strings");
        let find = |name: &String| writer.find_dimension(names::split(&path).0, name);
        let dimensions = dimensions.iter().map(find).collect::<Result<Vec<_>>>()?;
        let lengths: Vec<_> = dimensions.iter().map(|dimension| writer.dimensions[dimension].length).collect();
        let is_classic = !lengths.iter().skip(1).any(Option::is_none);
        ensure!(
            is_classic || !writer.is_classic_model,
            Unsupported,
            "in the classic model, only the first axis is unlimited"
        );
        let dtype = if types::is_char(dtype) { text_type(1)? } else { dtype.clone() };
        let stated_fill =
            fill.map(|fill| fill?.astype_checked(&dtype)?.reshape(())).transpose().context(|| FILL_VALUE)?;

        let shape: Vec<_> = lengths.iter().map(|length| length.unwrap_or(0)).collect();
        let mut dataset = writer.out.dataset(Unnamed).dtype(&dtype).shape(shape).track_order(true);
        dataset = (0..lengths.len()).filter(|&axis| lengths[axis].is_none()).fold(dataset, |d, axis| d.unlimited(axis));
        if let Some(fill) = stated_fill.clone().or(default_fill(&dtype)?) {
            dataset = dataset.fill_value(fill);
        }
        if let Some(chunks) = chunks {
            dataset = dataset.chunks(chunks);
        }
        if let Some(level) = deflate_level {
            dataset = dataset.shuffle().deflate(level);
        }
        let dataset = dataset.create_dyn()?;
        if let Some(fill) = stated_fill {
            writer.out.set_attr(
                &dataset,
                FILL_VALUE,
                if types::is_char(&dtype) { fill } else { fill.reshape([1])? },
            )?;
        }
        writer.add_variable(&dataset, path, dimensions)
    }
}
