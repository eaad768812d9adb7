//! Adds objects of a netCDF file as they are stored, and checks that netCDF can make sense of them in their new place.

use array_core::internal::{Context, bail, ensure};
use array_core::{ReadArray, Result};
use h5_conventions::netcdf::{self, CLASSIC_MODEL, Model};
use h5_read::Object;
use h5_write::{CopyBuilder, Handle};

use super::Editor;
use super::structure::unmet_needs;
use crate::types;

impl Editor<'_> {
    /// Copies an object with the dimensions and types that it needs. `run` gets the copy, to choose its storage and to
    /// `create` it.
    ///
    /// # Errors
    /// If netCDF does not allow the name, `run` fails, a variable would lack one of its dimensions or its type, or the file
    /// is in the classic model and the copy is not. The writer may then have the copy, until a rollback.
    pub fn copy(self, path: &[u8], source: &Object, run: impl FnOnce(CopyBuilder<'_>) -> Result<Handle>) -> Result<()> {
        let path = self.checked(path, self.new_path(path))?;
        let in_place = &<[u8]>::to_vec;
        let before = unmet_needs(self.lookup.model().model(), in_place);
        run(self.out.copy(format!("/{}", path.trim_start_matches('/')), source).expand_refs(true).for_netcdf())?;
        let file = self.out.view("/")?.file();
        let model = netcdf::read_intact(&file);
        if let Some((variable, need)) = unmet_needs(&model, in_place).difference(&before).min() {
            bail!(Unsupported, "{}: the variable {variable} would be out of reach of {need}", file.filename());
        }
        if file.has_attr(CLASSIC_MODEL)? { check_is_classic(&model).context(|| file.filename()) } else { Ok(()) }
    }
}

fn check_is_classic(model: &Model) -> Result<()> {
    ensure!(model.groups.len() == 1, Unsupported, "netCDF's classic model has no groups");
    let unlimited = model.dimensions.iter().filter(|dimension| dimension.is_unlimited).count();
    ensure!(unlimited <= 1, Unsupported, "netCDF's classic model has one unlimited dimension");
    for variable in &model.variables {
        let grows_inside = variable.dimensions.iter().skip(1).any(|&at| model.dimensions[at].is_unlimited);
        ensure!(!grows_inside, Unsupported, "in netCDF's classic model, only the first axis is unlimited");
        let attributes = crate::names::shown_attributes(&variable.dataset)?;
        for dtype in attributes.iter().map(ReadArray::dtype).chain([variable.dataset.dtype()]) {
            ensure!(types::is_in_classic_model(dtype), Unsupported, "netCDF's classic model has no {dtype}");
        }
    }
    Ok(())
}
