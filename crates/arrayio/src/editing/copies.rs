//! The editor's call that adds objects as they are stored.

use array_core::{Error, ErrorKind, Result};

use super::{Convention, Editor, by_convention};
use crate::{h5, matlab};

impl Editor<'_> {
    /// Copies an object of this or another file as it is stored, with what it refers to. If `path` is `/`, the root gets the
    /// members of `source`. `run` gets each copy with its source, to choose its storage and to `create` it.
    ///
    /// A netCDF file takes netCDF's objects, and a MAT-file MATLAB's values. For others there are
    /// [`netcdf::Writer::import`](crate::netcdf::Writer::import) and [`matlab::Writer::copy_array`].
    ///
    /// # Errors
    /// If the name is taken, `run` fails, or the convention does not allow the name or the object there.
    pub fn copy(
        &mut self,
        path: impl AsRef<[u8]>,
        source: &h5::Object,
        mut run: impl FnMut(&h5::Object, h5::CopyBuilder<'_>) -> Result<h5::Handle>,
    ) -> Result<()> {
        let path = path.as_ref();
        match self.convention()? {
            Convention::Matlab => return by_convention(self.copy_values(path, source, run)),
            Convention::Other => {
                let netcdf = h5_netcdf::Editor::new(self.out)?;
                if netcdf.is_netcdf(b"/") {
                    return by_convention(netcdf.copy(path, source, |copy| run(source, copy)));
                }
            }
            Convention::Pytables | Convention::Raw => {}
        }
        run(source, self.out.copy(path, source).expand_refs(true)).map(drop)
    }

    fn copy_values(
        &mut self,
        path: &[u8],
        source: &h5::Object,
        mut run: impl FnMut(&h5::Object, h5::CopyBuilder<'_>) -> Result<h5::Handle>,
    ) -> Result<()> {
        let file = matlab::File::new(&source.file());
        if source.id() != source.file().id() {
            let refusal = || Error::new(ErrorKind::Unsupported, format!("{} is no value of MATLAB's", source.path()));
            let value = file.variable_in(source)?.ok_or_else(refusal)?;
            return matlab::Editor::new(self.out).copy(path, &value, |copy| run(source, copy));
        }
        // The objects of all variables share one store, which can only be copied whole.
        if h5::path::relative(path).is_empty() && self.out.view("/")?.into_group()?.entries()?.next().is_none() {
            return run(source, self.out.copy("/", source).expand_refs(true).for_matlab()).map(drop);
        }
        for name in file.names()? {
            let value = file.variable(&name)?;
            let path = h5::path::join(path, name.as_bytes());
            matlab::Editor::new(self.out).copy(path, &value, |copy| run(value.object(), copy))?;
        }
        Ok(())
    }
}
