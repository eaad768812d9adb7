//! Attributes: small named arrays in an object's header, or in its dense storage (section IV.A.2.m).

pub(crate) mod search;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use array_core::internal::{Backend, Context, Plan, Target, copied, error};
use array_core::{DType, Error, ErrorKind, Limits, ReadArray, Result};
use h5_format::message::{self, Dataspace, MessageType};
use h5_format::{Decoder, StoredType};

use crate::objects::{Datatype, ElementType, Name, Node, Pointers, at_once, elements};

/// A decoded type takes at least this many times the bytes of its message.
const TYPE_EXPANSION: usize = 4;

/// A named value of an object. It is read through [`ReadArray`], like a dataset.
///
/// ```
/// use h5_read::{File, ReadArray};
///
/// # std::env::set_current_dir("../../fixtures/hdf5")?;
/// let temperature = File::open("climate.h5")?.dataset("surface/temperature")?;
/// let labels = temperature.attr("DIMENSION_LABELS")?;
/// assert_eq!(labels.read::<String>()?[..], ["month", "latitude", "longitude"]);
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
    /// Its place in the order of creation, where its object [tracks](Node::tracks_attr_order) that.
    pub fn creation_order(&self) -> Option<u32> {
        self.owner.tracks_attr_order().then_some(self.creation_order)
    }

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
            Pointers::verifying(owner.container()).check(self.element.dtype(), self.in_snapshot_of(owner)?.bytes()?)
        };
        self.check_readable().and_then(|()| self.owner.with_retries(&at_once, check)).context(|| self.error_place())
    }

    /// The attribute of the same name in another snapshot of its owner, which has to be like this one.
    fn in_snapshot_of(&self, owner: &Node) -> Result<Cow<'_, Self>> {
        if Arc::ptr_eq(owner.container(), self.owner.container()) || !self.dtype().has_pointers() {
            return Ok(Cow::Borrowed(self));
        }
        let found = owner.find_attr_once(self.name_bytes())?;
        let found = found.filter(|found| found.shape() == self.shape() && found.dtype() == self.dtype());
        found.map(Cow::Owned).ok_or_else(|| error!(NotFound, "it has been removed or replaced since it was opened"))
    }

    fn fill_once(&self, plan: &Plan, target: &mut Target) -> Result<()> {
        elements::copy(self.bytes()?, plan, target)?;
        target.resolve(&mut Pointers::new(self.owner.container()))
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

    /// Decodes a message that is not in the owner's header, and so has to be copied.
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
            container.fill_when_repeated(self, plan, target, |snapshot, target| {
                self.in_snapshot_of(&owner.in_snapshot(snapshot)?)?.fill_once(plan, target)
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
