//! Makes the groups, dimensions, variables and attributes of `to_netcdf`, through the library's writer of netCDF.

use arrayio::h5::Codec;
use arrayio::internal::Context;
use arrayio::{DType, DynArray, Kind, Result, netcdf};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::Node;
use crate::buffers::{NdArray, shape_of};
use crate::calls::OrRaise;
use crate::dtypes::from_numpy;
use crate::values::build;

/// The attributes of the package's `GroupPlan`.
#[derive(FromPyObject)]
struct GroupPlan {
    path: String,
    attributes: Vec<(String, Values)>,
    /// A length of `None` is unlimited.
    dimensions: Vec<(String, Option<u64>)>,
    variables: Vec<VariablePlan>,
}

/// The attributes of the package's `VariablePlan`.
#[derive(FromPyObject)]
struct VariablePlan {
    name: String,
    shape: Vec<u64>,
    attributes: Vec<(String, Values)>,
    /// `None` for a variable that exists.
    definition: Option<Definition>,
}

/// The attributes of the package's `Definition`.
#[derive(FromPyObject)]
struct Definition {
    dimensions: Vec<String>,
    #[pyo3(from_py_with = dtype_of)]
    dtype: DType,
    type_name: Option<String>,
    fill: Option<Values>,
    chunks: Option<Vec<u64>>,
    is_chunked: bool,
    shuffles: bool,
    compressor: Option<(u16, Vec<u32>)>,
    has_checksum: bool,
}

struct Values(DynArray);

impl FromPyObject<'_, '_> for Values {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let array: NdArray<'_> = object.extract()?;
        let flat = build(&array, &dtype_of(&array.getattr("dtype")?)?)?;
        flat.reshape(shape_of(&array)).map(Self).or_raise::<PyValueError>(object.py())
    }
}

/// The members of an enum keep the order that they are given in, as in netCDF4 and unlike in h5py.
fn dtype_of(descr: &Bound<'_, PyAny>) -> PyResult<DType> {
    let dtype = from_numpy(descr.cast()?)?;
    let Kind::Enum(int, variants) = dtype.kind() else { return Ok(dtype) };
    let members = descr.getattr("metadata")?.get_item("enum")?;
    let names = members.try_iter()?.map(|name| name?.extract()).collect::<PyResult<Vec<String>>>()?;
    let mut variants = variants.to_vec();
    variants.sort_by_cached_key(|variant| names.iter().position(|name| name == variant.name()));
    DType::new(dtype.size(), Kind::Enum(*int, variants.into())).or_raise::<PyValueError>(descr.py())
}

#[pymethods]
impl Node {
    /// Gives the path of each variable's dataset, which then has its shape but none of the new values.
    fn define_netcdf(&self, py: Python<'_>, groups: Vec<GroupPlan>, is_classic_model: bool) -> PyResult<Vec<String>> {
        let define = |out: &mut netcdf::Writer| {
            if is_classic_model {
                out.keep_to_classic_model()?;
            }
            let mut paths = Vec::new();
            for group in groups {
                group.define(out, &mut paths)?;
            }
            paths.iter().map(|path| out.hdf5_path(path)).collect()
        };
        self.edit::<PyValueError, _>(py, |writer, _| netcdf::Writer::within(writer, define))
    }
}

impl GroupPlan {
    fn define(self, out: &mut netcdf::Writer, variable_paths: &mut Vec<String>) -> Result<()> {
        if !out.contains(&self.path)? {
            out.group(&self.path).create()?;
        }
        set_attributes(out, &self.path, self.attributes)?;
        for (name, length) in self.dimensions {
            out.add_dimension(format!("{}/{name}", self.path), length)?;
        }
        for variable in self.variables {
            let path = format!("{}/{}", self.path, variable.name);
            if let Some(definition) = variable.definition {
                definition.create(out, &self.path, &path)?;
            }
            if out.chunk_shape(&path)?.is_some() {
                out.resize(&path, variable.shape)?;
            }
            set_attributes(out, &path, variable.attributes)?;
            variable_paths.push(path);
        }
        Ok(())
    }
}

impl Definition {
    fn create(self, out: &mut netcdf::Writer, group: &str, path: &str) -> Result<()> {
        if let Some(type_path) = self.type_name.map(|name| format!("{group}/{name}"))
            && !out.contains(&type_path)?
        {
            out.datatype(type_path).create(&self.dtype)?;
        }
        let mut variable = out.variable(path, &Vec::from_iter(self.dimensions.iter().map(String::as_str)));
        if let Some(Values(fill)) = self.fill {
            variable = variable.fill_value(fill);
        }
        if let Some(chunks) = self.chunks {
            variable = variable.chunks(chunks);
        } else if self.is_chunked {
            variable = variable.auto_chunks();
        }
        if self.shuffles {
            variable = variable.shuffle();
        }
        if let Some((id, options)) = self.compressor {
            variable = variable.filter(Codec::new(id, options));
        }
        if self.has_checksum {
            variable = variable.fletcher32();
        }
        variable.create(self.dtype).map(drop)
    }
}

fn set_attributes(out: &mut netcdf::Writer, path: &str, attributes: Vec<(String, Values)>) -> Result<()> {
    attributes.into_iter().try_for_each(|(name, Values(values))| {
        out.set_attr(path, &name, values).context(|| format!("the attribute {name} of {path}"))
    })
}
