//! Targets whose input is one structure of HDF5: a datatype or a selection.

use std::collections::{BTreeMap, BTreeSet};

use h5_format::message::{Datatype, Generation};
use h5_format::selection::Selection;
use h5_format::{Decoder, Encoder, Sizes, StoredType};
use h5_read::internal::Referent;
use h5_read::{Dataset, DynArray, ReadArray, Reference};

use crate::survey::{Survey, limits};
use crate::{Target, files, fixtures};

fn encoded(encode: impl FnOnce(&mut Encoder)) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode(&mut Encoder::new(&mut bytes, Sizes::STANDARD));
    bytes
}

/// The input is a datatype message, followed by elements of that type.
pub struct Datatypes;

impl Target for Datatypes {
    fn seeds(&self) -> Vec<Vec<u8>> {
        let seed = |dataset: Dataset| {
            let datatype = dataset.stored_type().ok()?.datatype();
            Some([encoded(|e| datatype.encode(e)), (0..=u8::MAX).collect()].concat())
        };
        fixtures::datasets().filter_map(seed).collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn run(&self, input: &[u8]) {
        let d = &mut Decoder::new(input, Sizes::STANDARD);
        let Ok(datatype) = Datatype::decode(d, &limits()) else { return };
        _ = datatype.clone().relocate(Sizes { offset: 2, length: 2 });
        let stored = StoredType::new(datatype);
        if let Ok(written) = stored.for_writing(Generation::V18, Sizes::STANDARD) {
            encoded(|e| written.datatype().encode(e));
        }
        let Ok(dtype) = stored.dtype() else { return };
        _ = StoredType::from_dtype(dtype, Generation::Classic);
        let count = d.rest().len() / dtype.size();
        if let Ok(elements) = DynArray::from_bytes([count], dtype.clone(), d.rest()[..count * dtype.size()].into()) {
            Survey::default().array(&elements);
            files::check_written_header(&elements);
        }
    }
}

/// The input is a serialized selection. It is applied, as a region, to one dataset of each rank.
pub struct Selections(BTreeMap<usize, Dataset>);

impl Selections {
    pub fn new() -> Self {
        let is_small = |dataset: &Dataset| dataset.shape().iter().all(|extent| (3..50).contains(extent));
        let suits = |dataset: &Dataset| is_small(dataset) && dataset.read_dyn().is_ok();
        Self(fixtures::datasets().filter(suits).map(|dataset| (dataset.shape().len(), dataset)).collect())
    }
}

impl Target for Selections {
    fn seeds(&self) -> Vec<Vec<u8>> {
        let references = fixtures::datasets().filter_map(|dataset| dataset.read::<Reference>().ok()).flatten();
        references.filter_map(|reference| reference.referent()?.region.clone()).collect()
    }

    fn run(&self, input: &[u8]) {
        let decode = |bytes| Selection::decode(&mut Decoder::new(bytes, Sizes::STANDARD));
        let Ok(selection) = decode(input) else { return };
        let again = encoded(|e| selection.encode(e));
        assert_eq!(decode(&again).unwrap().rank(), selection.rank());
        for dataset in self.0.values() {
            let referent =
                Referent { address: dataset.id().address(), region: Some(input.into()), ..Referent::default() };
            let Ok(region) = dataset.file().region(&Reference::to(referent)) else { continue };
            if let Ok(values) = region.selection().and_then(|selection| dataset.read_slice_dyn(selection)) {
                assert_eq!(values.values().len() as u64, region.count());
            }
        }
    }
}
