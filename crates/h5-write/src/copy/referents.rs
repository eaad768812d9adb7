//! Adds to a survey what its objects refer to, and what those refer to in turn.

use array_core::{DType, DynArray, ErrorKind, Kind, ReadArray, Reference, Result};
use h5_read::{Attribute, File, Node, Object};

use super::blocks::{BlockReader, Memory};
use super::event::{CopyEvent, Reporter};
use super::netcdf::Netcdf;
use super::subset::Subset;
use super::survey::{Extent, Survey};
use super::{losses, paths, sharing};
use crate::Writer;

/// MATLAB keeps the properties of all objects (strings, tables, dates) in this group, and finds them by number.
const MATLAB_OBJECTS: &str = "/#subsystem#";

/// `place` is the path that the copy gets.
pub fn add_to(
    survey: &mut Survey,
    netcdf: Option<&Netcdf>,
    writer: &mut Writer,
    place: &[u8],
    reporter: &mut Reporter<'_>,
) -> Result<()> {
    if survey.is_within_file && survey.scope.subset.as_ref().is_none_or(Subset::is_whole) {
        return Ok(());
    }
    for coordinate in netcdf.iter().flat_map(|netcdf| netcdf.coordinates()) {
        if survey.is_singled_out(coordinate) {
            survey.add_bare_dimension(Object::Dataset(coordinate.clone()))?;
        }
    }
    if !survey.is_partial() || (netcdf.is_none() && !survey.scope.expands_references) {
        return Ok(());
    }
    let mut search = Search { survey, netcdf, writer, place, reporter };
    let mut next = 0;
    while let Some(item) = search.survey.items.get(next) {
        if item.extent != Extent::BareDimension {
            search.add_referents_of(&item.object.clone())?;
        }
        next += 1;
    }
    Ok(())
}

struct Search<'a, 'r> {
    survey: &'a mut Survey,
    netcdf: Option<&'a Netcdf>,
    writer: &'a mut Writer,
    place: &'a [u8],
    reporter: &'a mut Reporter<'r>,
}

impl Search<'_, '_> {
    fn add_referents_of(&mut self, object: &Object) -> Result<()> {
        self.reporter.send(CopyEvent::At(object.path_bytes()))?;
        let file = object.file();
        let attributes = if self.survey.scope.omits_attributes { Vec::new() } else { losses::attributes_of(object)? };
        for attribute in &attributes {
            if has_references(attribute.dtype()) && user_field(object, attribute).is_none() {
                self.add_targets(&file, attribute.read_dyn()?)?;
            } else if attribute.name() == "MATLAB_object_decode" && file.contains(MATLAB_OBJECTS)? {
                self.add(file.get(MATLAB_OBJECTS)?)?;
            }
        }
        if let Object::Dataset(dataset) = object
            && has_references(dataset.dtype())
        {
            dataset.fill_value()?.map_or(Ok(()), |fill| self.add_targets(&file, fill))?;
            let taken = self.survey.taken_of(dataset)?;
            let mut blocks = BlockReader::new(taken.array(), taken.written_parts()?, None, Memory::default());
            while let Some((_, values)) = blocks.read_next()? {
                self.reporter.send(CopyEvent::At(object.path_bytes()))?;
                self.add_targets(&file, values)?;
            }
        }
        let needed = self.netcdf.map(|netcdf| netcdf.needed_by(object, &attributes));
        needed.into_iter().flatten().try_for_each(|needed| self.add(needed))
    }

    fn add_targets(&mut self, file: &File, mut values: DynArray) -> Result<()> {
        for reference in &*values.references_mut() {
            let names_other_file = reference.referent().is_some_and(|referent| referent.file.is_some());
            if !names_other_file
                && self.survey.linkable().get_target(file, reference).is_none()
                && let Some(target) = target_of(file, reference)?
            {
                self.add(target)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, object: Object) -> Result<()> {
        // The original of what is cut cannot stand for it.
        let is_cut = self.survey.is_cut(&object);
        if self.survey.is_within_file && !is_cut {
            return Ok(());
        }
        // netCDF refuses a whole file in which one variable lacks a dimension.
        if self.netcdf.is_some_and(|netcdf| netcdf.is_dimension(&object)) && self.survey.is_excluded(&object) {
            self.survey.add_bare_dimension(object)
        } else if self.survey.scope.expands_references && self.survey.shared.get(&object).is_none() {
            let home = self.home_of(&object);
            if !is_cut
                && self.survey.is_new_outsider(&object)
                && let Some(shared) = sharing::equal_at(self.writer, &home, &object)?
            {
                self.survey.shared.add(&object, shared);
                return Ok(());
            }
            self.survey.add_referent(object, home, self.reporter)
        } else {
            Ok(())
        }
    }

    /// The tidy path for an object from outside the source. That is its own, unless it is a netCDF dimension, which a
    /// variable finds only in its own group and those above.
    fn home_of(&self, object: &Node) -> Vec<u8> {
        let own = paths::tidy(object.path_bytes());
        let place = paths::tidy(self.place);
        let ((own_group, name), (group, _)) = (paths::split_last(&own), paths::split_last(&place));
        let is_hidden =
            self.netcdf.is_some_and(|netcdf| netcdf.is_dimension(object)) && paths::below(group, own_group).is_none();
        if is_hidden { paths::tidy(&[group, b"/", name].concat()) } else { own }
    }
}

/// `None` for a reference that is null or dangles.
pub fn target_of(file: &File, reference: &Reference) -> Result<Option<Object>> {
    match file.dereference(reference) {
        Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::Limit) => Err(error),
        target => Ok(target.ok()),
    }
}

/// If the attribute is the list in which a dimension scale refers back to its users, the member that holds those.
pub fn user_field<'a>(owner: &Node, attribute: &'a Attribute) -> Option<&'a str> {
    let is_list = attribute.name() == "REFERENCE_LIST" && attribute.shape().len() == 1;
    let field = attribute.dtype().fields().iter().find(|field| matches!(field.dtype().kind(), Kind::Reference(_)));
    field.filter(|_| is_list && owner.has_attr("CLASS").unwrap_or(false)).map(|field| field.name())
}

pub fn has_references(dtype: &DType) -> bool {
    match dtype.kind() {
        Kind::Reference(_) => true,
        Kind::Array(base, _) | Kind::Sequence(base) => has_references(base),
        _ => dtype.fields().iter().any(|field| has_references(field.dtype())),
    }
}
