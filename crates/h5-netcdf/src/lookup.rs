//! What netCDF makes of single datasets, for programs that take any HDF5 file.

use std::sync::OnceLock;

use array_core::{DType, Kind, ReadArray, Result};
use h5_conventions::{cf, netcdf};
use h5_read::{Attribute, Dataset, Node};

use crate::{File, Variable, names, types};

/// Tells which datasets of an HDF5 file are netCDF's. It looks at the whole file only once it meets one, and passes
/// over damaged objects.
///
/// ```
/// use h5_netcdf::{Lookup, Role, h5};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("plain.h5");
/// # let mut out = h5::Writer::create(&path)?;
/// # out.dataset("counts").write(&[65535u16])?;
/// # out.finish()?;
/// let file = h5::File::open(&path)?;
/// assert!(matches!(Lookup::new(&file).role_of(&file.dataset("counts")?)?, Role::Plain));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Lookup {
    file: h5_read::File,
    pub(crate) is_netcdf: bool,
    has_root_mark: bool,
    model: OnceLock<File>,
}

/// What a dataset is to netCDF.
#[derive(Debug)]
#[non_exhaustive]
pub enum Role {
    /// Nothing. Its numbers mean themselves, also those that netCDF would take for its default fill value.
    Plain,
    /// No variable of a netCDF file, but it has CF's attributes for masking or packing.
    Packed(Variable),
    /// A variable.
    Variable(Variable),
    /// It only stands for a dimension, and holds no values.
    Dimension,
}

impl Lookup {
    /// A file is netCDF's if its root says so, or its name ends in `.nc` or `.nc4`. In others, the marks on a dataset and
    /// on its scales decide, which are all that files from before netCDF 4.4.1 have.
    pub fn new(file: &h5_read::File) -> Self {
        let name = file.filename().to_lowercase();
        let has_root_mark = netcdf::has_root_mark(file).unwrap_or(false);
        let is_netcdf = has_root_mark || name.ends_with(".nc") || name.ends_with(".nc4");
        Self { file: file.clone(), is_netcdf, has_root_mark, model: OnceLock::new() }
    }

    /// Whether netCDF wrote all of the file, so that its objects suit another netCDF file as they are stored. The file's
    /// name does not count. Without a mark on the root, each dataset has to be as netCDF makes them.
    pub fn is_written_by_netcdf(&self) -> bool {
        if self.has_root_mark {
            return true;
        }
        // netCDF has always tracked creation order. This spares most other files from being read whole.
        if !self.file.tracks_link_order() {
            return false;
        }
        let model = netcdf::read_intact(&self.file);
        let suits =
            |dtype: &DType| types::stored(dtype).is_ok() && !(types::is_user_defined(dtype) && model.types.is_empty());
        let suits_attribute = |attribute: &Attribute| {
            attribute.shape().len() <= 1
                && (matches!(attribute.dtype().kind(), Kind::String(_)) || suits(attribute.dtype()))
        };
        let has_own_attributes =
            |object: &Node| names::shown_attributes(object).is_ok_and(|all| all.iter().all(suits_attribute));
        let is_own = |variable: &netcdf::Variable| {
            !variable.stated_dimensions.contains(&None)
                && suits(variable.dataset.dtype())
                && has_own_attributes(&variable.dataset)
        };
        (model.is_marked || model.has_netcdfs_scale_names())
            && model.variables.iter().all(is_own)
            && model.groups.iter().all(|group| has_own_attributes(&group.stored))
    }

    /// The file as netCDF shows it, if its root or its name says that it is netCDF's.
    pub fn file(&self) -> Option<&File> {
        self.is_netcdf.then(|| self.model())
    }

    /// # Errors
    /// If the dataset's attributes cannot be looked up.
    pub fn role_of(&self, dataset: &Dataset) -> Result<Role> {
        if self.is_netcdf || netcdf::is_marked(dataset) {
            if let Some(variable) = self.model().variable_in(dataset) {
                return Ok(Role::Variable(variable));
            }
            if netcdf::is_bare_scale(dataset) {
                return Ok(Role::Dimension);
            }
        }
        let is_packed = !dataset.is_null() && cf::has_packing(dataset)?;
        Ok(if is_packed { Role::Packed(Variable::alone(dataset)) } else { Role::Plain })
    }

    pub(crate) fn model(&self) -> &File {
        self.model.get_or_init(|| File::of_model(netcdf::read_intact(&self.file)))
    }
}
