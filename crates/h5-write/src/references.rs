//! The writer's calls that make references (section VIII).

use std::borrow::Borrow;

use array_core::internal::{Plan, Referent};
use array_core::{Reference, Result, Selection};
use h5_format::Address;
use h5_format::selection;

use crate::file::encoded;
use crate::object::{Found, ObjectId};
use crate::{Location, Writer};

impl Writer {
    /// A reference to an object, which can be written like any value.
    ///
    /// ```
    /// let mut out = h5_write::Writer::in_memory();
    /// out.dataset("raw").write([3, 1, 2])?;
    /// out.dataset("sorted").write([1, 2, 3])?;
    /// let source = out.reference("raw")?;
    /// out.set_attr("sorted", "source", source)?;
    /// # Ok::<(), h5_write::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such object.
    pub fn reference(&mut self, object: impl Location) -> Result<Reference> {
        self.retarget(&Reference::default(), object)
    }

    /// A reference to a part of a dataset. Write it with the type `DType::reference(ReferenceKind::Region)`.
    ///
    /// # Errors
    /// If there is no such dataset, or the selection lies outside its present shape.
    pub fn region_reference(&mut self, dataset: impl Location, part: impl Borrow<Selection>) -> Result<Reference> {
        self.attempt(dataset.place(), |writer| {
            let id = writer.open(dataset.place())?;
            let selection =
                selection::Selection::of_plan(&Plan::new(part.borrow(), &writer.outline(Found::Known(id))?.shape)?)?;
            let region = Some(encoded(writer.file.disk.sizes(), |e| selection.encode(e)));
            let home = writer.file.disk.readers.home().clone();
            Ok(Reference::to(Referent { address: writer.referent(id)?.0, region, home, ..Referent::default() }))
        })
    }

    /// For copies between files: a reference to `object`, with the region or attribute name that `reference` has.
    ///
    /// # Errors
    /// If there is no such object.
    pub fn retarget(&mut self, reference: &Reference, object: impl Location) -> Result<Reference> {
        self.attempt(object.place(), |writer| {
            let address = writer.open(object.place()).and_then(|id| writer.referent(id))?.0;
            let home = writer.file.disk.readers.home().clone();
            Ok(Reference::to(Referent {
                address,
                file: None,
                home,
                ..reference.referent().cloned().unwrap_or_default()
            }))
        })
    }

    /// The address by which references may point to an object.
    pub(crate) fn referent(&mut self, id: ObjectId) -> Result<Address> {
        let address = self.objects.reserve_address(id, &mut self.file.disk)?;
        // The file knows of those that are stored.
        if self.objects.pending(Found::Known(id)).is_some_and(|draft| draft.header.stored().is_none()) {
            let rank = self.objects.loaded_dataset(Found::Known(id)).map_or(0, |dataset| dataset.space.shape.len());
            self.file.allow_references_to(address, rank);
        }
        Ok(address)
    }
}
