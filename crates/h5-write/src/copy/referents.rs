//! Adds to a manifest what its objects refer to, and what those refer to in turn.

use std::collections::HashSet;

use array_core::{DynArray, ReadArray, Result};
use h5_conventions::companions::{self, List};
use h5_conventions::matlab::{OBJECT_DECODE, SUBSYSTEM};
use h5_read::{Dataset, File, Node, Object, path};

use super::blocks::{BlockReader, MemoryLimit};
use super::by_object::ByObject;
use super::event::{CopyEvent, Reporter};
use super::manifest::{Coverage, Manifest};
use super::matlab::partial::remaining_fields;
use super::netcdf::Netcdf;
use super::references::{has_references, target_of};
use super::scale_lists::user_field;
use super::subset::Subset;
use super::{losses, reuse};
use crate::Writer;

/// `place` is the path that the copy gets.
pub fn add_to(
    manifest: &mut Manifest,
    netcdf: Option<&Netcdf>,
    writer: &mut Writer,
    place: &[u8],
    reporter: &mut Reporter<'_>,
) -> Result<()> {
    if shares_originals(manifest) && manifest.scope.subset.as_ref().is_none_or(Subset::is_whole) {
        return Ok(());
    }
    for coordinate in netcdf.iter().flat_map(|netcdf| netcdf.coordinates()) {
        if manifest.is_excluded_by_name(coordinate) {
            manifest.add_bare_dimension(Object::Dataset(coordinate.clone()))?;
        }
    }
    if !manifest.is_partial() || (netcdf.is_none() && !manifest.scope.expands_references) {
        return Ok(());
    }
    let mut search = ReferentSearch { manifest, netcdf, writer, place, reporter, unshared: ByObject::default() };
    search.find_unshared_dimensions()?;
    let mut next = 0;
    while let Some(item) = search.manifest.items().get(next) {
        if item.coverage != Coverage::BareDimension {
            search.add_referents_of(&item.object.clone())?;
        }
        next += 1;
    }
    Ok(())
}

/// Whether the copy refers to the same objects as the original does.
fn shares_originals(manifest: &Manifest) -> bool {
    manifest.is_within_file && !(manifest.scope.expands_references && manifest.scope.duplicates_referents)
}

struct ReferentSearch<'a, 'r> {
    manifest: &'a mut Manifest,
    netcdf: Option<&'a Netcdf>,
    writer: &'a mut Writer,
    place: &'a [u8],
    reporter: &'a mut Reporter<'r>,
    /// The dimensions that are copied even if the destination has equal ones.
    unshared: ByObject<()>,
}

impl ReferentSearch<'_, '_> {
    /// A dimension along which the destination has other coordinates is another one, however long it is. If it were
    /// shared, xarray would give the copy those coordinates too.
    fn find_unshared_dimensions(&mut self) -> Result<()> {
        if !self.manifest.scope.brings_companions() {
            return Ok(());
        }
        let Some(netcdf) = self.netcdf else { return Ok(()) };
        let mut seen = HashSet::new();
        for item in self.manifest.items() {
            let Object::Dataset(variable) = &item.object else { continue };
            for coordinate in companions::coordinates_of(variable) {
                if seen.insert(coordinate.id())
                    && self.manifest.is_new_and_outside(&coordinate)
                    && reuse::differs_at(self.writer, &self.within_reach(&coordinate), &coordinate)?
                {
                    netcdf.scales_of(&coordinate).for_each(|scale| self.unshared.add(scale, ()));
                }
            }
        }
        Ok(())
    }

    fn add_referents_of(&mut self, object: &Object) -> Result<()> {
        self.reporter.send(CopyEvent::At(object.path_bytes()))?;
        let file = object.file();
        let attributes = if self.manifest.scope.omits_attributes { Vec::new() } else { losses::attributes_of(object)? };
        for attribute in &attributes {
            if remaining_fields(self.manifest, object, attribute).is_some() {
                continue;
            }
            if has_references(attribute.dtype()) && user_field(object, attribute).is_none() {
                self.add_targets(&file, attribute.read_dyn()?)?;
            } else if attribute.name() == OBJECT_DECODE && file.contains(SUBSYSTEM)? {
                self.add(file.get(SUBSYSTEM)?)?;
            }
        }
        if let Object::Dataset(dataset) = object
            && has_references(dataset.dtype())
        {
            dataset.fill_value()?.map_or(Ok(()), |fill| self.add_targets(&file, fill))?;
            let selected = self.manifest.scope.selected_of(dataset)?;
            let mut blocks =
                BlockReader::new(selected.array(), selected.written_parts()?, None, MemoryLimit::default());
            while let Some((_, values)) = blocks.read_next()? {
                self.reporter.send(CopyEvent::At(object.path_bytes()))?;
                self.add_targets(&file, values)?;
            }
        }
        let needed = self.netcdf.map(|netcdf| netcdf.needed_by(object, &attributes));
        needed.into_iter().flatten().try_for_each(|needed| self.add(needed))?;
        if let (Object::Dataset(variable), Some(netcdf)) = (object, self.netcdf)
            && self.manifest.scope.brings_companions()
        {
            for companion in companions::lists_of(variable).iter().flat_map(List::variables) {
                self.add_companion(netcdf, companion)?;
            }
        }
        Ok(())
    }

    /// Adds a variable that an attribute names, unless the destination has an equal one on the same dimensions.
    fn add_companion(&mut self, netcdf: &Netcdf, companion: &Dataset) -> Result<()> {
        let object = Object::Dataset(companion.clone());
        if netcdf.is_dimension(companion) {
            return self.add(object);
        }
        let is_cut = self.manifest.scope.cuts(&object);
        if (shares_originals(self.manifest) && !is_cut) || self.manifest.reused.get(companion).is_some() {
            return Ok(());
        }
        // The source can be one of its dimensions, and then has to be within its reach.
        let is_near = netcdf.is_dimension(self.manifest.source());
        let home = if is_near { self.beside_copy(companion) } else { self.within_reach(companion) };
        if !is_cut && self.manifest.is_new_and_outside(companion) {
            let mut shared = Vec::new();
            for scale in netcdf.scales_of(companion) {
                self.add(Object::Dataset(scale.clone()))?;
                shared.push(self.manifest.reused.get(scale).map(|reused| reused.handle.clone()));
            }
            if let Some(scales) = shared.into_iter().collect::<Option<Vec<_>>>()
                && let Some(reused) = reuse::equal_variable_at(self.writer, &home, companion, &scales)?
            {
                self.manifest.reused.add(companion, reused);
                return Ok(());
            }
        }
        self.manifest.add_referent(object, home, self.reporter)
    }

    fn add_targets(&mut self, file: &File, mut values: DynArray) -> Result<()> {
        for reference in &*values.references_mut() {
            let names_other_file = reference.referent().is_some_and(|referent| referent.file.is_some());
            if !names_other_file
                && !self.manifest.dropped.contains(reference)
                && self.manifest.target(file, reference).is_none()
                && let Some(target) = target_of(file, reference)?
            {
                self.add(target)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, object: Object) -> Result<()> {
        // Within a file the original serves, unless the copy needs only a part of it.
        let is_cut = self.manifest.scope.cuts(&object);
        if shares_originals(self.manifest) && !is_cut {
            return Ok(());
        }
        // netCDF refuses a whole file in which one variable lacks a dimension.
        if self.netcdf.is_some_and(|netcdf| netcdf.is_dimension(&object)) && self.manifest.is_excluded(&object) {
            self.manifest.add_bare_dimension(object)
        } else if self.manifest.scope.expands_references && self.manifest.reused.get(&object).is_none() {
            let home = self.home_of(&object);
            if !is_cut
                && self.unshared.get(&object).is_none()
                && self.manifest.is_new_and_outside(&object)
                && let Some(reused) = reuse::equal_at(self.writer, &home, &object)?
            {
                self.manifest.reused.add(&object, reused);
                return Ok(());
            }
            self.manifest.add_referent(object, home, self.reporter)
        } else {
            Ok(())
        }
    }

    /// The normal path for an object from outside the source. That is its own, unless it is a netCDF dimension, which a
    /// variable finds only in its own group and those above.
    fn home_of(&self, object: &Node) -> Vec<u8> {
        let is_dimension = self.netcdf.is_some_and(|netcdf| netcdf.is_dimension(object));
        if is_dimension { self.within_reach(object) } else { path::relative(object.path_bytes()) }
    }

    /// The object's own path if that is in the copy's group or above, and otherwise one beside the copy.
    fn within_reach(&self, object: &Node) -> Vec<u8> {
        let own = path::relative(object.path_bytes());
        let place = path::relative(self.place);
        let is_above = path::below(path::split(&place).0, path::split(&own).0).is_some();
        if is_above { own } else { self.beside_copy(object) }
    }

    fn beside_copy(&self, object: &Node) -> Vec<u8> {
        path::join(path::split(&path::relative(self.place)).0, path::split(object.path_bytes()).1)
    }
}
