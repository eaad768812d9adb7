//! Moves elements between a program's buffer and a file.
//!
//! Where the buffer is one stretch and needs at most a cast, the engine works on it directly.

mod placement;

use std::sync::Arc;

use arrayio::h5::foreign::{Conversion, Elements, ElementsMut};
use arrayio::{DType, DynArray, DynArrayView, Kind, ReadArray, Result, Selection};
pub use placement::{Placement, Transfer};

use crate::c::{In, Out, Pointers};
use crate::files::{Attribute, Dataset, Node};
use crate::references::ReferencesOf;
use crate::types::ElementType;

pub fn read_dataset(dataset: &Dataset, dtype: &DType, transfer: &Transfer, buffer: Out<u8>) -> Result<()> {
    let reading = Reading::new(&dataset.element, dtype, &dataset.node)?;
    if transfer.placement.len() == 0 { Ok(()) } else { dataset.view(|stored| reading.run(stored, transfer, buffer)) }
}

pub fn read_attribute(attribute: &Attribute, dtype: &DType, buffer: Out<u8>) -> Result<()> {
    let reading = Reading::new(&attribute.element, dtype, &attribute.owner)?;
    let transfer = Transfer::whole(attribute.space.len());
    if transfer.placement.len() == 0 { Ok(()) } else { attribute.view(|stored| reading.run(stored, &transfer, buffer)) }
}

struct Reading<'a> {
    conversion: Conversion,
    element: &'a ElementType,
    dtype: &'a DType,
    node: &'a Arc<Node>,
}

impl<'a> Reading<'a> {
    fn new(element: &'a ElementType, dtype: &'a DType, node: &'a Arc<Node>) -> Result<Self> {
        Ok(Self { conversion: Conversion::new(&element.in_file, dtype)?, element, dtype, node })
    }

    fn run(&self, stored: &impl ReadArray, transfer: &Transfer, buffer: Out<u8>) -> Result<()> {
        let Transfer { selection, placement } = transfer;
        let in_engine = self.element.in_engine()?;
        placement.write(buffer, self.dtype.size(), |bytes| {
            if self.conversion.is_copy() {
                stored.read_slice_into_bytes(selection, in_engine, bytes)
            } else if self.conversion.is_cast() && matches!(in_engine.kind(), Kind::Int(_) | Kind::Float(_)) {
                stored.cast().read_slice_into_bytes(selection, self.dtype, bytes)
            } else {
                let values = stored.read_slice_dyn(selection)?;
                let references = ReferencesOf(Some(self.node));
                self.conversion.run((&values).into(), ElementsMut::new(bytes, &mut Pointers(&references)))
            }
        })
    }
}

pub fn write_dataset(dataset: &Dataset, dtype: &DType, transfer: &Transfer, buffer: &In<u8>) -> Result<()> {
    let Transfer { selection, placement } = transfer;
    let conversion = Conversion::new(dtype, &dataset.element.in_file)?;
    dataset.node.handle()?;
    if placement.len() == 0 {
        return Ok(());
    }
    let bytes = placement.read(buffer, dtype.size())?;
    let shape = [placement.len()];
    let in_engine = dataset.element.in_engine()?.clone();
    if conversion.is_copy() {
        let values = DynArrayView::new(shape, in_engine, &bytes)?;
        return dataset.node.amend(|writer, dataset, _| writer.write_slice(dataset, selection, values));
    }
    // The old values are read in the same turn, so that no other thread's members are lost.
    dataset.node.amend(|writer, dataset, _| {
        let mut values = match conversion.is_partial() {
            true => writer.view(dataset)?.into_dataset()?.read_slice_dyn(selection)?.reshape(shape)?,
            false => DynArray::zeroed(shape, in_engine)?,
        };
        import(&conversion, &bytes, &mut values)?;
        writer.write_slice(dataset, selection, values)
    })
}

pub fn write_attribute(attribute: &Attribute, dtype: &DType, buffer: &In<u8>) -> Result<()> {
    let conversion = Conversion::new(dtype, &attribute.element.in_file)?;
    attribute.owner.handle()?;
    if attribute.space.len() == 0 {
        return Ok(());
    }
    let bytes = Placement::dense(attribute.space.len()).read(buffer, dtype.size())?;
    let in_engine = attribute.element.in_engine()?.clone();
    if conversion.is_copy() {
        return attribute.write(DynArrayView::new(attribute.space.shape(), in_engine, &bytes)?);
    }
    let mut values = match conversion.is_partial() {
        true => attribute.view(|stored| stored.read_slice_dyn(Selection::default()))?,
        false => DynArray::zeroed(attribute.space.shape(), in_engine)?,
    };
    import(&conversion, &bytes, &mut values)?;
    attribute.write(values)
}

/// Converts a program's elements into `values`.
pub fn import(conversion: &Conversion, bytes: &[u8], values: &mut DynArray) -> Result<()> {
    conversion.run(Elements::new(bytes, &Pointers(&ReferencesOf(None))), values.into())
}
