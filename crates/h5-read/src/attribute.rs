//! Attributes: small named arrays in an object's header, or in its dense storage (section IV.A.2.m).

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use array_core::internal::{Backend, Context, Plan, Target, copied, error};
use array_core::{DType, Error, ErrorKind, Limits, ReadArray, Result};
use h5_format::btree2::Kind;
use h5_format::btree2::record::{AttributeName, AttributeOrder};
use h5_format::message::{self, AttributeInfo, Dataspace, MessageFlags, MessageType, Shared};
use h5_format::object_header::MessageFrame;
use h5_format::{Decoder, StoredType};

use crate::datatype::ElementType;
use crate::live::{at_once, fill_when_repeated, if_found, if_none_vanished};
use crate::name::Name;
use crate::pointers::Pointers;
use crate::salvage::Damage;
use crate::structure::dense::Dense;
use crate::{Datatype, Node, elements};

const KIND: MessageType = MessageType::ATTRIBUTE;
/// A decoded type takes at least this many times the bytes of its message.
const TYPE_EXPANSION: usize = 4;
/// A listing fails after this many messages that its heap cannot supply, since each attempt can read a large block.
const MAX_LOST: usize = 2048;

/// A named value of an object. It is read through [`ReadArray`], like a dataset.
///
/// ```no_run
/// use h5_read::{File, ReadArray};
///
/// let file = File::open("climate.h5")?;
/// let title: String = file.attr("title")?.read_scalar()?;
/// for attribute in file.attrs()? {
///     println!("{} = {:?}", attribute.name(), attribute.read_dyn()?.values());
/// }
/// # Ok::<(), h5_read::Error>(())
/// ```
#[derive(Clone)]
pub struct Attribute {
    owner: Node,
    name: Name,
    space: Dataspace,
    element: ElementType,
    data: Data,
    creation_order: u32,
    /// About the bytes of memory that it takes beside its owner.
    weight: u64,
}

#[derive(Clone)]
enum Data {
    InHeader(Range<usize>),
    Owned(Vec<u8>),
}

impl Attribute {
    /// Its name, with U+FFFD for bytes that are not UTF-8.
    pub fn name(&self) -> &str {
        self.name.text()
    }

    /// The exact bytes of its name.
    pub fn name_bytes(&self) -> &[u8] {
        self.name.bytes()
    }

    /// The element type exactly as it is stored, for a writer.
    ///
    /// # Errors
    /// If it is damaged or of an unknown class. `dtype` is then an opaque type.
    pub fn stored_type(&self) -> Result<&StoredType> {
        self.element.stored().context(|| self.error_place())
    }

    /// The committed datatype that it uses, if any.
    ///
    /// # Errors
    /// If that is damaged.
    pub fn committed_type(&self) -> Result<Option<Datatype>> {
        self.element.committed(&self.owner)
    }

    /// Checks its elements and all that they point to, in time proportional to what is stored.
    ///
    /// # Errors
    /// If reading it would fail for any reason but a lack of memory, or a reference in it dangles.
    pub fn verify(&self) -> Result<()> {
        let check = |owner: &Node| {
            Pointers::verifying(owner.container()).check(self.element.dtype(), self.in_view_of(owner)?.bytes()?)
        };
        self.check_readable().and_then(|()| self.owner.read_steadily(&at_once, check)).context(|| self.error_place())
    }

    /// The attribute of the same name in another view of its owner, which has to be like this one.
    fn in_view_of(&self, owner: &Node) -> Result<Cow<'_, Self>> {
        if Arc::ptr_eq(owner.container(), self.owner.container()) || !self.dtype().has_pointers() {
            return Ok(Cow::Borrowed(self));
        }
        let found = owner.find_attr_once(self.name_bytes())?;
        let found = found.filter(|found| found.shape() == self.shape() && found.dtype() == self.dtype());
        found.map(Cow::Owned).ok_or_else(|| error!(NotFound, "it has been removed or replaced since it was opened"))
    }

    fn fill_once(&self, plan: &Plan, target: &mut Target) -> Result<()> {
        elements::copy(self.bytes()?, plan, target)?;
        target.resolve(&mut Pointers::new(self.owner.store()))
    }

    fn new(owner: &Node, message: message::Attribute, data: Data, creation_order: u32) -> Result<Self> {
        let container = owner.container();
        let name = Name::new(message.name.into());
        let space = container.decode_part(message.dataspace, MessageType::DATASPACE, Dataspace::decode);
        let space = space.context(|| format!("dataspace of attribute {:?}", name.text()))?;
        let element = ElementType::decode(container, message.datatype);
        let own_data = if let Data::Owned(bytes) = &data { bytes.len() } else { 0 };
        let weight = (message.name.len() + TYPE_EXPANSION * message.datatype.bytes.len() + own_data) as u64;
        Ok(Self { owner: owner.clone(), name, space, element, data, creation_order, weight })
    }

    /// From a message that is not in the owner's header.
    fn copied(owner: &Node, d: &mut Decoder, creation_order: u32) -> Result<Self> {
        let message = message::Attribute::decode(d)?;
        Self::new(owner, message, Data::Owned(copied(message.data)?), creation_order)
    }

    /// Takes the place of a damaged attribute in a listing, and fails every read with `cause`. A cause other than damage,
    /// such as a failing source, fails the listing.
    fn damaged(owner: &Node, name: Vec<u8>, cause: Error, creation_order: u32) -> Result<Self> {
        if !matches!(cause.kind(), ErrorKind::Corrupt | ErrorKind::Unsupported) {
            return Err(cause);
        }
        Ok(Self {
            owner: owner.clone(),
            weight: name.len() as u64,
            name: Name::new(name),
            space: Dataspace::default(),
            element: ElementType::unknown(cause),
            data: Data::Owned(Vec::new()),
            creation_order,
        })
    }

    fn bytes(&self) -> Result<&[u8]> {
        let bytes = match &self.data {
            Data::InHeader(range) => self.owner.header().bytes(range.clone()),
            Data::Owned(bytes) => bytes,
        };
        elements::exact(bytes, self.stored_shape(), self.element.dtype())
    }
}

impl Node {
    /// The attribute with this name.
    ///
    /// # Errors
    /// [`NotFound`](crate::ErrorKind::NotFound) if there is none. Another error if it is damaged, or if it is not found
    /// and a damaged attribute could be the one.
    pub fn attr(&self, name: impl AsRef<[u8]>) -> Result<Attribute> {
        let name = name.as_ref();
        let missing = || error!(NotFound, "there is no attribute {:?}", String::from_utf8_lossy(name));
        self.find_attr(name)?.ok_or_else(missing).context(|| self.place())
    }

    /// Whether it has an attribute with this name.
    ///
    /// # Errors
    /// If that attribute is damaged, or if it is not found and a damaged attribute could be the one.
    pub fn has_attr(&self, name: impl AsRef<[u8]>) -> Result<bool> {
        Ok(self.find_attr(name.as_ref())?.is_some())
    }

    /// Its attributes, in the byte order of their names.
    ///
    /// An attribute that is damaged, or whose type cannot be read, is listed with an opaque type, and only its reads and
    /// its [`verify`](Attribute::verify) fail. Where the damage has reached the shape it is a scalar, and where it has
    /// reached the name that is empty.
    ///
    /// # Errors
    /// If the index of the attributes is damaged, or reading fails.
    pub fn attrs(&self) -> Result<Vec<Attribute>> {
        let list = |owner: &Self| {
            let mut attributes = owner.list_attrs(&Damage::of(owner.store()))?;
            attributes.sort_by(|a, b| a.name_bytes().cmp(b.name_bytes()));
            Ok(attributes)
        };
        let is_sure = |before: Option<&Vec<_>>, now: &Vec<_>| if_none_vanished(before, now, Attribute::name_bytes);
        self.read_steadily(&is_sure, list).context(|| self.place())
    }

    /// Its attributes in the order of their creation where that [is tracked](Self::tracks_attr_order), and otherwise
    /// in that of their names.
    ///
    /// # Errors
    /// As for [`attrs`](Self::attrs).
    pub fn attrs_by_creation(&self) -> Result<Vec<Attribute>> {
        let mut attributes = self.attrs()?;
        if self.tracks_attr_order() {
            attributes.sort_by_key(|attribute| attribute.creation_order);
        }
        Ok(attributes)
    }

    /// Whether the file records the order in which its attributes were made.
    pub fn tracks_attr_order(&self) -> bool {
        self.header().prefix.format.tracks_attribute_order()
    }

    /// The comment that `H5Oset_comment` gave it. Attributes have long taken the place of these.
    pub fn comment(&self) -> Option<&[u8]> {
        let header = self.header();
        header.first(MessageType::COMMENT).map(|frame| message::until_nul(header.content(frame)))
    }

    pub(crate) fn find_attr(&self, name: &[u8]) -> Result<Option<Attribute>> {
        self.read_steadily(&if_found, |owner| owner.find_attr_once(name)).context(|| self.place())
    }

    fn find_attr_once(&self, name: &[u8]) -> Result<Option<Attribute>> {
        match self.dense_attrs()? {
            // A listing gives the empty name to attributes whose own is lost, and the index does not know them by it.
            Some(_) if name.is_empty() => {
                let nameless = self
                    .list_attrs(&Damage::refused())?
                    .into_iter()
                    .find(|attribute| attribute.name_bytes().is_empty());
                nameless.map(|attribute| attribute.element.check_readable().map(|()| attribute)).transpose()
            }
            Some(dense) => {
                let hash_of = |record: &mut Decoder| Ok(AttributeName::decode(record)?.hash);
                dense.find(self.store(), name, hash_of, |record| self.dense_attr(&dense, record), Attribute::name_bytes)
            }
            None => self.find_compact_attr(name),
        }
    }

    /// Damage counts only if no sound attribute has the name.
    fn find_compact_attr(&self, name: &[u8]) -> Result<Option<Attribute>> {
        let mut damage = self.header().damage.clone();
        for frame in self.header().all(KIND) {
            match self.compact_attr(frame, Some(name)) {
                Ok(None) => {}
                Ok(found) => return Ok(found),
                Err(error) => damage = damage.or(Some(error)),
            }
        }
        damage.map_or(Ok(None), Err)
    }

    pub(crate) fn list_attrs(&self, damage: &Damage) -> Result<Vec<Attribute>> {
        let mut attributes = Vec::new();
        let mut weight = 0;
        let mut keep = |attribute: Attribute| {
            weight += attribute.weight;
            attributes.push(attribute);
            self.store().check_listing(weight)
        };
        damage.pass(self.dense_attrs().and_then(|dense| match dense {
            Some(dense) => self.list_dense_attrs(&dense, damage, &mut keep),
            None => self.list_compact_attrs(&mut keep),
        }))?;
        Ok(attributes)
    }

    fn list_compact_attrs(&self, keep: &mut impl FnMut(Attribute) -> Result<()>) -> Result<()> {
        for frame in self.header().all(KIND) {
            match self.compact_attr(frame, None) {
                Ok(attribute) => attribute.map_or(Ok(()), &mut *keep)?,
                Err(cause) => {
                    let name = self.container().decode_part(self.header().part(frame), KIND, legible_name);
                    keep(Attribute::damaged(self, name.unwrap_or_default(), cause, frame.creation_order.into())?)?;
                }
            }
        }
        Ok(())
    }

    fn list_dense_attrs(
        &self,
        dense: &Dense,
        damage: &Damage,
        keep: &mut impl FnMut(Attribute) -> Result<()>,
    ) -> Result<()> {
        let mut lost = 0;
        dense.names.for_each_intact(self.store(), damage, &mut |record| {
            let record = AttributeName::decode(record)?.attribute;
            let cause = match self.decode_dense(dense, &record, |d| Attribute::copied(self, d, record.order)) {
                Ok(attribute) => return keep(attribute),
                Err(cause) => cause,
            };
            let name = self.decode_dense(dense, &record, legible_name);
            lost += usize::from(name.is_err());
            if lost > MAX_LOST {
                return Err(cause);
            }
            keep(Attribute::damaged(self, name.unwrap_or_default(), cause, record.order)?)
        })
    }

    fn dense_attrs(&self) -> Result<Option<Dense>> {
        let info = self.header().decode(self.store(), MessageType::ATTRIBUTE_INFO, AttributeInfo::decode)?;
        info.and_then(|info| info.dense).map(|dense| Dense::open(self.store(), dense, Kind::ATTRIBUTE_NAME)).transpose()
    }

    /// `None` if it has another name than the `wanted` one.
    fn compact_attr(&self, frame: &MessageFrame, wanted: Option<&[u8]>) -> Result<Option<Attribute>> {
        let part = self.header().part(frame);
        let attribute = self.container().decode_part(part, KIND, |d| {
            let message = message::Attribute::decode(d)?;
            let data = || match part.is_shared {
                true => Data::Owned(message.data.into()),
                false => Data::InHeader(frame.content.end - message.data.len()..frame.content.end),
            };
            let is_wanted = wanted.is_none_or(|wanted| wanted == message.name);
            is_wanted.then(|| Attribute::new(self, message, data(), frame.creation_order.into())).transpose()
        });
        attribute.context(|| self.header().place_of(KIND))
    }

    fn dense_attr(&self, dense: &Dense, record: &mut Decoder) -> Result<Attribute> {
        let record = AttributeName::decode(record)?.attribute;
        self.decode_dense(dense, &record, |d| Attribute::copied(self, d, record.order))
    }

    /// Decodes the message that a record of the index points to, in the object's heap or in the file's shared one.
    fn decode_dense<T>(
        &self,
        dense: &Dense,
        record: &AttributeOrder,
        decode: impl FnOnce(&mut Decoder) -> Result<T>,
    ) -> Result<T> {
        let (store, &AttributeOrder { heap_id, message_flags, .. }) = (self.store(), record);
        match heap_id.try_into() {
            Ok(id) if MessageFlags(message_flags).contains(MessageFlags::SHARED) => {
                self.container().decode_shared(Shared::InHeap(id), KIND, decode)
            }
            _ => dense.heap.with_object(store, heap_id, |bytes| decode(&mut Decoder::new(bytes, store.sizes))),
        }
    }
}

/// The name in a message that cannot be decoded, or nothing. It follows eight bytes of sizes and, from version 3 on, the
/// code of a character set. The version may be what is damaged, but no name starts with such a code.
fn legible_name(d: &mut Decoder) -> Result<Vec<u8>> {
    const SIZES: usize = 8;

    let name = match d.rest().get(SIZES..).unwrap_or_default() {
        [0 | 1, name @ ..] | name => message::until_nul(name),
    };
    Ok(if str::from_utf8(name).is_ok() { name.into() } else { Vec::new() })
}

impl Backend for Attribute {
    fn stored_shape(&self) -> &[u64] {
        elements::shape_of(&self.space)
    }

    fn stored_dtype(&self) -> &DType {
        self.element.dtype()
    }

    fn fill(&self, plan: &Plan, target: &mut Target) -> Result<()> {
        let owner = &self.owner;
        let container = self.owner.container();
        if !self.dtype().has_pointers() {
            return owner.while_current(|| self.fill_once(plan, target));
        }
        container.attempt(owner.header().address, || self.fill_once(plan, target)).unwrap_or_else(|| {
            fill_when_repeated(container.origin()?, self, plan, target, |view, target| {
                self.in_view_of(&owner.in_view(view)?)?.fill_once(plan, target)
            })
        })
    }

    fn stores_null(&self) -> bool {
        self.space.is_null
    }

    fn read_limits(&self) -> &Limits {
        self.owner.store().limits()
    }

    fn error_place(&self) -> String {
        format!("{}: attribute {:?}", self.owner.place(), self.name())
    }

    fn check_readable(&self) -> Result<()> {
        self.element.check_readable()?;
        self.bytes().map(drop)
    }
}

impl ReadArray for Attribute {}

impl fmt::Debug for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Attribute({:?}, {:?}, {})", self.name(), self.shape(), self.dtype())
    }
}
