//! The two lists by which datasets and their scales know of each other (HDF5 Dimension Scale Specification).

use std::collections::{BTreeMap, BTreeSet};

use array_core::internal::{Context, Referent, bail};
use array_core::{ByteOrder, DType, Field, Kind, ReadArray, Reference, ReferenceKind, Result, Value};
use h5_format::Address;
use h5_format::message::Dataspace;
use h5_read::Attribute;

use crate::file::encoded;
use crate::object::{Found, ObjectId};
use crate::{Handle, Writer};

/// Of a dataset: the scales of each axis.
pub const DIMENSION_LIST: &[u8] = b"DIMENSION_LIST";
/// Of a scale: the datasets and axes that it is attached to.
pub const REFERENCE_LIST: &[u8] = b"REFERENCE_LIST";
pub const DIMENSION_LABELS: &[u8] = b"DIMENSION_LABELS";

/// The lists that were used since the last staging. They go into their attributes at the next one, since many datasets
/// may attach one scale.
#[derive(Default)]
pub struct Scales {
    pub(super) users: BTreeMap<ObjectId, Vec<(Address, u32)>>,
    pub(super) attached: BTreeMap<ObjectId, Vec<Vec<Address>>>,
    pub(super) labels: BTreeMap<ObjectId, Vec<String>>,
    /// The lists that have changed, each by its object and its name.
    pub(super) changed: BTreeSet<(ObjectId, &'static [u8])>,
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

/// The members have had several names.
pub fn parse_reference_list(list: &Attribute) -> Result<Vec<(Address, u32)>> {
    let mut users = Vec::new();
    for record in list.read_dyn()?.values() {
        let members = if let Value::Record(record) = record {
            record.iter().map(|(_, member)| member).collect()
        } else {
            Vec::new()
        };
        match members[..] {
            [Value::Reference(ref dataset), Value::Int(axis)] => {
                users.extend(address_in(dataset).map(|user| (user, axis as u32)))
            }
            [Value::Reference(ref dataset), Value::UInt(axis)] => {
                users.extend(address_in(dataset).map(|user| (user, axis as u32)))
            }
            _ => bail!(Corrupt, "REFERENCE_LIST does not list datasets and axes"),
        }
    }
    Ok(users)
}

impl Writer {
    /// An attribute for reading. If there is one, this stages, which drops all loaded lists.
    pub(super) fn read_list(&mut self, object: &Handle, name: &[u8]) -> Result<Option<Attribute>> {
        let object = Found::Known(object.object);
        if self.find_attribute(object, name)?.is_none() {
            return Ok(None);
        }
        self.latest_view()?.object(self.objects.placed_address(object), None)?.attr(name).map(Some)
    }

    pub(super) fn load_lists(&mut self, dataset: &Handle, rank: usize, scale: &Handle) -> Result<()> {
        let needs_reading = |is_loaded: bool, object: &Handle, name| {
            Ok::<_, array_core::Error>(!is_loaded && self.find_attribute(Found::Known(object.object), name)?.is_some())
        };
        if needs_reading(self.scales.attached.contains_key(&dataset.object), dataset, DIMENSION_LIST)?
            || needs_reading(self.scales.users.contains_key(&scale.object), scale, REFERENCE_LIST)?
        {
            self.latest_view()?;
            let attached =
                self.read_list(dataset, DIMENSION_LIST)?.map(|list| parse_dimension_list(&list)).transpose()?;
            let users = self.read_list(scale, REFERENCE_LIST)?.map(|list| parse_reference_list(&list)).transpose()?;
            self.scales.attached.extend(attached.map(|attached| (dataset.object, attached)));
            self.scales.users.extend(users.map(|users| (scale.object, users)));
        }
        self.scales.attached.entry(dataset.object).or_default().resize(rank, Vec::new());
        self.scales.users.entry(scale.object).or_default();
        Ok(())
    }

    /// Changes both lists, which are loaded. Tells whether either had the attachment before.
    pub(super) fn set_attachment(
        &mut self,
        dataset: ObjectId,
        axis: usize,
        scale: ObjectId,
        is_attached: bool,
    ) -> Result<bool> {
        self.objects.change(dataset, &mut self.file.disk)?;
        self.objects.change(scale, &mut self.file.disk)?;
        let user = (self.referent(dataset)?, axis as u32);
        let address = self.referent(scale)?;
        let Scales { users, attached, changed, .. } = &mut self.scales;
        let users = users.entry(scale).or_default();
        let scales = &mut attached.entry(dataset).or_default()[axis];
        let mut was_attached = scales.contains(&address);
        if !is_attached {
            was_attached |= users.contains(&user);
            take_out(scales, |&other| other == address);
            take_out(users, |&other| other == user);
        } else if !was_attached {
            scales.push(address);
            users.push(user);
        }
        changed.extend([(dataset, DIMENSION_LIST), (scale, REFERENCE_LIST)]);
        Ok(was_attached)
    }

    /// Comes before a call that touches the attribute `name` itself.
    pub(crate) fn settle_scales_for(&mut self, name: &[u8]) -> Result<()> {
        if [DIMENSION_LIST, REFERENCE_LIST, DIMENSION_LABELS].contains(&name) { self.stage_scales() } else { Ok(()) }
    }

    /// As in libhdf5, a list that has become empty goes.
    pub(crate) fn stage_scales(&mut self) -> Result<()> {
        let Scales { users, attached, changed, .. } = std::mem::take(&mut self.scales);
        for (id, name) in changed {
            let staged = match (attached.get(&id), users.get(&id)) {
                (Some(axes), _) if name == DIMENSION_LIST && axes.iter().any(|scales| !scales.is_empty()) => {
                    self.set_dimension_list(id, axes)
                }
                (_, Some(users)) if name == REFERENCE_LIST && !users.is_empty() => self.set_reference_list(id, users),
                _ => self.remove_attribute(id, name).map(drop),
            };
            staged.context(|| name.escape_ascii()).inspect_err(|error| self.file.disk.fail(error))?;
        }
        Ok(())
    }

    fn set_dimension_list(&mut self, dataset: ObjectId, axes: &[Vec<Address>]) -> Result<()> {
        // A reference that dangled before is no reason to refuse the others.
        let mut reference = |&address: &Address| {
            self.file.allow_object_references_to(address);
            Reference::to(Referent { address: address.0, ..Referent::default() })
        };
        let references: Vec<Vec<_>> = axes.iter().map(|scales| scales.iter().map(&mut reference).collect()).collect();
        self.set_attribute(dataset, DIMENSION_LIST, &references, None)
    }

    /// Laid out as the C struct that libhdf5 writes.
    fn set_reference_list(&mut self, scale: ObjectId, users: &[(Address, u32)]) -> Result<()> {
        let dataset = Field::new("dataset", 0, DType::reference(ReferenceKind::Object));
        let dimension = Field::new("dimension", 8, DType::of::<i32>().with_order(ByteOrder::Little));
        let datatype = self.types.of(&DType::new(16, Kind::Record([dataset, dimension].into()))?)?;
        let space = Dataspace { shape: [users.len() as u64][..].into(), ..Dataspace::default() };
        let data = encoded(self.file.disk.sizes(), |e| {
            users.iter().for_each(|&(user, axis)| _ = e.address(user).u32(axis).zeros(4))
        });
        self.set_stored_attribute(scale, REFERENCE_LIST, &datatype, &space, &data)
    }
}
