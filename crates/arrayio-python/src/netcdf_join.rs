//! Joins netCDF files for `open_mfdataset`.
//!
//! The library orders the files and checks that they fit. xarray decodes by rules of its own, so it gets to know how each
//! file stores its values.

use std::collections::HashMap;

use arrayio::netcdf::{self, Joined, JoinedVariable, Stretch};
use arrayio::{DType, DynArray, ErrorKind, Kind, ReadArray, Result};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::buffers::{Descr, NdArray};
use crate::calls::{OrRaise, Threads};
use crate::dtypes::{in_memory, to_numpy};
use crate::netcdf::{Attributes, attributes_to_python, open_options, read_attribute};
use crate::origin::{Address, Origin};
use crate::signals::interruptible;
use crate::values::{Strings, to_array};

/// The attributes of the package's `Request`.
#[derive(FromPyObject)]
pub struct Request {
    dimension: String,
    group: String,
    /// The names of the variables that need not fit together.
    unchecked: Vec<String>,
    /// The names of the attributes that are wanted of each variable in each file.
    attributes: Vec<String>,
    keeps_order: bool,
    is_parallel: bool,
    locking: bool,
    fill_missing: bool,
}

/// What is noted of a file while it is open.
struct Findings {
    codings: HashMap<String, (DType, Vec<(String, DynArray)>)>,
    /// The stored values of the joined dimension's coordinate, if they are numbers.
    coordinate: Option<DynArray>,
}

/// Each list has an item for each file, in the joined order.
#[derive(IntoPyObject)]
pub struct Join<'py> {
    /// The position of each file among those that were given.
    sources: Vec<usize>,
    lengths: Vec<u64>,
    /// The stored type and the wanted attributes of each variable that is joined, by its name.
    codings: HashMap<String, Vec<(Descr<'py>, Attributes<'py>)>>,
    coordinate: Vec<Option<NdArray<'py>>>,
}

impl Request {
    fn inspect(&self, file: &netcdf::File) -> Result<Findings> {
        let mut findings = Findings { codings: HashMap::new(), coordinate: None };
        for variable in file.group(&self.group)?.variables() {
            let name = variable.name().to_owned();
            if self.unchecked.contains(&name) {
                continue;
            }
            if name == self.dimension && matches!(variable.dtype().kind(), Kind::Int(_) | Kind::Float(_)) {
                findings.coordinate = Some(variable.read_dyn()?);
            }
            let mut attributes = variable.attrs()?;
            attributes.retain(|attribute| self.attributes.iter().any(|wanted| wanted == attribute.name()));
            let attributes = attributes.iter().map(read_attribute).collect::<Result<_>>()?;
            findings.codings.insert(name, (variable.dtype().clone(), attributes));
        }
        Ok(findings)
    }

    fn join(&self, addresses: Vec<Address>) -> Result<(Joined, Vec<Findings>)> {
        let options = open_options(self.locking, self.fill_missing);
        let open = move |address: &Address| {
            Origin::from(address.clone())
                .open(|path| options.open(path), |source, name| options.open_source(source, name))
        };
        Joined::options()
            .keep_order(self.keeps_order)
            .group(&self.group)
            .exclude(self.unchecked.iter().map(|name| format!("{}/{name}", self.group)))
            .allow_absent(true)
            .open_and_inspect(addresses, &self.dimension, open, |file| self.inspect(file))
    }
}

/// `None` if the files do not fit as they are stored, as when a variable has its dimensions in another order in one.
#[pyfunction]
pub fn join_netcdf(py: Python<'_>, addresses: Vec<Address>, request: Request) -> PyResult<Option<Join<'_>>> {
    let threads = if request.is_parallel { Threads::All } else { Threads::CallerOnly };
    let join = || match interruptible(|| request.join(addresses)) {
        Err(error) if error.kind() == ErrorKind::TypeMismatch => Ok(None),
        outcome => outcome.map(Some),
    };
    let Some((joined, mut findings)) = threads.run::<PyValueError, _>(py, join)? else { return Ok(None) };
    let variables = Vec::from_iter(joined.variables().iter().filter(|variable| variable.axis().is_some()));
    let stretches = variables.first().copied().map(JoinedVariable::stretches).unwrap_or_default();
    let sources = Vec::from_iter(stretches.iter().map(Stretch::source));
    let mut codings = HashMap::new();
    for name in variables.into_iter().map(JoinedVariable::name) {
        let of_files = sources.iter().filter_map(|&source| findings[source].codings.remove(name));
        let translated = of_files.map(|(dtype, attributes)| {
            Ok((to_numpy(py, &in_memory(&dtype).or_raise::<PyValueError>(py)?)?, attributes_to_python(py, attributes)?))
        });
        codings.insert(name.to_owned(), translated.collect::<PyResult<_>>()?);
    }
    let coordinate_of = |&source: &usize| {
        findings[source].coordinate.as_ref().map(|values| to_array(py, values, Strings::Text)).transpose()
    };
    Ok(Some(Join {
        coordinate: sources.iter().map(coordinate_of).collect::<PyResult<_>>()?,
        lengths: stretches.iter().map(Stretch::positions).map(|positions| positions.end - positions.start).collect(),
        sources,
        codings,
    }))
}
