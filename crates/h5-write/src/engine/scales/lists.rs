//! The two lists by which datasets and their scales know of each other (HDF5 Dimension Scale Specification).

use std::collections::{BTreeMap, BTreeSet};

use array_core::internal::{Context, Referent, bail};
use array_core::{ByteOrder, DType, Field, Kind, ReadArray, Reference, ReferenceKind, Result, ToArray, Value};
use h5_conventions::scales::{DIMENSION_LABELS, DIMENSION_LIST, REFERENCE_LIST};
use h5_format::Address;
use h5_read::Attribute;

use crate::engine::SlotId;
use crate::engine::attribute_editor::AttributeEditor;

/// An axis of a dataset that a scale is attached to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct User {
    pub dataset: Address,
    pub axis: u32,
}

/// The lists that were used since the last staging. They go into their attributes at the next one, since many datasets
/// may attach one scale.
#[derive(Default)]
pub struct ScaleLists {
    /// What each scale is attached to.
    pub(super) users: BTreeMap<SlotId, Vec<User>>,
    /// The scales of each axis of each dataset.
    pub(super) attached: BTreeMap<SlotId, Vec<Vec<Address>>>,
    pub(super) labels: BTreeMap<SlotId, Vec<String>>,
    /// The lists that have changed, each by its object and its name.
    pub(super) changed: BTreeSet<(SlotId, &'static str)>,
}

impl ScaleLists {
    /// Whether an attribute of this name may be out of date until the lists are staged.
    pub fn holds_back(name: &[u8]) -> bool {
        [DIMENSION_LIST, REFERENCE_LIST, DIMENSION_LABELS].map(str::as_bytes).contains(&name)
    }

    /// As in libhdf5, a list that has become empty goes.
    pub fn stage(self, attributes: &mut AttributeEditor<'_>) -> Result<()> {
        for (id, name) in self.changed {
            let staged = match (name, self.attached.get(&id), self.users.get(&id)) {
                (DIMENSION_LIST, Some(axes), _) if axes.iter().any(|scales| !scales.is_empty()) => {
                    set_dimension_list(id, axes, attributes)
                }
                (REFERENCE_LIST, _, Some(users)) if !users.is_empty() => set_reference_list(id, users, attributes),
                _ => attributes.remove_if_present(id, name.as_bytes()).map(drop),
            };
            staged.context(|| name)?;
        }
        Ok(())
    }
}

fn set_dimension_list(dataset: SlotId, axes: &[Vec<Address>], attributes: &mut AttributeEditor<'_>) -> Result<()> {
    // A reference that dangled before is no reason to refuse the others.
    let mut reference = |&address: &Address| {
        attributes.allow_references_to(address);
        Reference::to(Referent { address: address.0, ..Referent::default() })
    };
    let references: Vec<Vec<_>> = axes.iter().map(|scales| scales.iter().map(&mut reference).collect()).collect();
    attributes.set(dataset, DIMENSION_LIST.as_bytes(), references.to_raw()?, None)
}

/// The records are laid out as the C struct that libhdf5 writes.
fn set_reference_list(scale: SlotId, users: &[User], attributes: &mut AttributeEditor<'_>) -> Result<()> {
    let dataset = Field::new("dataset", 0, DType::reference(ReferenceKind::Object));
    let dimension = Field::new("dimension", 8, DType::of::<i32>().with_order(ByteOrder::Little));
    let dtype = DType::new(16, Kind::Record([dataset, dimension].into()))?;
    attributes.set_encoded(scale, REFERENCE_LIST.as_bytes(), &dtype, users.len(), |e| {
        users.iter().for_each(|user| _ = e.address(user.dataset).u32(user.axis).zeros(4))
    })
}

fn address_in(reference: &Reference) -> Option<Address> {
    reference.referent().map(|to| Address(to.address))
}

/// The last entry fills each gap, as in libhdf5. Programs see the order, since they ask for an axis's scales by position.
pub fn take_out<T>(list: &mut Vec<T>, goes: impl Fn(&T) -> bool) {
    for position in (0..list.len()).rev() {
        if goes(&list[position]) {
            list.swap_remove(position);
        }
    }
}

pub fn parse_dimension_list(list: &Attribute) -> Result<Vec<Vec<Address>>> {
    Ok(list.read::<Vec<Reference>>()?.iter().map(|scales| scales.iter().filter_map(address_in).collect()).collect())
}

/// The members are taken by position, since they have had several names.
pub fn parse_reference_list(list: &Attribute) -> Result<Vec<User>> {
    let mut users = Vec::new();
    for value in list.read_dyn()?.values() {
        let members = match value {
            Value::Record(record) => record.iter().map(|(_, member)| member).collect(),
            _ => Vec::new(),
        };
        let (dataset, axis) = match &members[..] {
            [Value::Reference(dataset), Value::Int(axis)] => (dataset, *axis as u32),
            [Value::Reference(dataset), Value::UInt(axis)] => (dataset, *axis as u32),
            _ => bail!(Corrupt, "{REFERENCE_LIST} does not list datasets and axes"),
        };
        users.extend(address_in(dataset).map(|dataset| User { dataset, axis }));
    }
    Ok(users)
}
