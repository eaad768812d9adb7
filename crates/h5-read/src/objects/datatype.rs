//! Committed datatypes, and the element type of a dataset or an attribute.

use std::ops::Deref;

use array_core::internal::Context;
use array_core::{DType, Error, Kind, Result};
use h5_format::message::{self, MessageType, Part, Shared};
use h5_format::{Address, Decoder, StoredType};

use crate::objects::{Container, Node};

/// A datatype that is an object of its own, which datasets and attributes can share. It dereferences to its [`Node`].
///
/// ```
/// use h5_read::DType;
///
/// # let mut out = h5_write::Writer::in_memory();
/// # out.datatype("kelvin").create(DType::of::<f32>())?;
/// # let file = h5_read::File::options().open_source(h5_read::MemorySource::new(out.into_bytes()?), "run.h5")?;
/// let kelvin = file.get("kelvin")?.into_datatype()?;
/// assert_eq!(*kelvin.dtype()?, DType::of::<f32>());
/// # Ok::<(), h5_read::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Datatype {
    node: Node,
    element: ElementType,
}

impl Datatype {
    pub(crate) fn open(node: Node) -> Self {
        Self { element: ElementType::of(&node), node }
    }

    /// The element type that it describes.
    ///
    /// # Errors
    /// If it is damaged or not supported.
    pub fn dtype(&self) -> Result<&DType> {
        self.element.stored().and_then(StoredType::dtype).context(|| self.place())
    }

    /// The type exactly as it is stored, for a writer.
    ///
    /// # Errors
    /// If it is damaged or of an unknown class.
    pub fn stored_type(&self) -> Result<&StoredType> {
        self.element.stored().context(|| self.place())
    }
}

impl Deref for Datatype {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.node
    }
}

/// A type whose faults show only when values are read, so that its owner can still be listed.
#[derive(Clone, Debug)]
pub(crate) struct ElementType {
    stored: Result<StoredType>,
    /// Takes the place of a type that cannot be read.
    stand_in: Option<Box<DType>>,
    committed: Option<Address>,
}

impl ElementType {
    pub fn of(node: &Node) -> Self {
        let header = node.header();
        let kind = MessageType::DATATYPE;
        let part = header.first(kind).map_or(Part { bytes: &[], is_shared: false }, |frame| header.part(frame));
        let element = Self::decode(node.container(), part);
        Self { stored: element.stored.context(|| header.place_of(kind)), ..element }
    }

    pub fn decode(container: &Container, part: Part) -> Self {
        let d = &mut Decoder::new(part.bytes, container.store().sizes());
        let shared = part.is_shared.then(|| Shared::decode(d));
        let committed = if let Some(Ok(Shared::Committed(address))) = shared { Some(address) } else { None };
        let stored = match shared {
            Some(shared) => shared.and_then(|shared| decode_shared(container, shared)),
            None => decode_type(container, d),
        };
        Self::new(stored, committed)
    }

    /// Stands in for the type of an attribute that is too damaged to have one.
    pub fn unknown(cause: Error) -> Self {
        Self::new(Err(cause), None)
    }

    fn new(stored: Result<StoredType>, committed: Option<Address>) -> Self {
        let is_readable = stored.as_ref().is_ok_and(|stored| stored.dtype().is_ok());
        let stand_in = (!is_readable).then(|| {
            let size = stored.as_ref().map_or(1, |stored| stored.datatype().size as usize);
            Box::new(DType::new(size, Kind::Opaque("unsupported".into())).unwrap_or_else(|_| DType::of::<u8>()))
        });
        Self { stored, stand_in, committed }
    }

    pub fn stored(&self) -> Result<&StoredType> {
        self.stored.as_ref().map_err(Clone::clone)
    }

    pub fn check_readable(&self) -> Result<()> {
        self.stored()?.dtype().map(drop)
    }

    pub fn dtype(&self) -> &DType {
        let readable = self.stand_in.as_deref().or_else(|| self.stored.as_ref().ok()?.dtype().ok());
        readable.expect("a type that cannot be read has a stand-in")
    }

    pub fn committed(&self, owner: &Node) -> Result<Option<Datatype>> {
        let open = |address| Node::open(owner.container(), address, None)?.into_object()?.into_datatype();
        self.committed.map(open).transpose().context(|| owner.place())
    }
}

fn decode_type(container: &Container, d: &mut Decoder) -> Result<StoredType> {
    let mut datatype = message::Datatype::decode(d, container.store().limits())?;
    if datatype.has_pointers() {
        datatype.relocate(container.store().sizes())?;
    }
    Ok(StoredType::new(datatype))
}

/// A large type can have many users, so it is decoded once.
fn decode_shared(container: &Container, shared: Shared) -> Result<StoredType> {
    /// A decoded type takes about this many times the bytes of its message.
    const EXPANSION: usize = 8;

    let store = container.store();
    let key = match shared {
        Shared::Committed(address) => store.key(address, 0),
        Shared::InHeap(id) => store.key(Address(u64::from_le_bytes(id)), 1),
    };
    let stored = store.resources().metadata.get_or_load(key, || {
        container.decode_shared(shared, MessageType::DATATYPE, |d| {
            Ok((decode_type(container, d)?, EXPANSION * d.position()))
        })
    })?;
    Ok(StoredType::clone(&stored))
}
