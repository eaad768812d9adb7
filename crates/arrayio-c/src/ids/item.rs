//! What an identifier can stand for.

use std::ffi::CStr;
use std::sync::{Arc, Mutex};

use arrayio::Reference;

use crate::c::{Id, IdKind, Opaque};
use crate::files::{Attribute, Dataset, Node};
use crate::properties::{Class, Properties};
use crate::space::Space;
use crate::types::Type;

#[derive(Clone)]
pub enum Item {
    /// A file is its root group.
    File(Arc<Node>),
    Group(Arc<Node>),
    Dataset(Arc<Dataset>),
    Attribute(Arc<Attribute>),
    /// A type, with its object if it is committed.
    Type(Arc<Type>, Option<Arc<Node>>),
    Space(Arc<Space>),
    Properties(Arc<Properties>),
    PropertyClass(Class),
    /// A driver, a connector, or a class or a message of errors.
    Label(Arc<Label>),
    ErrorStack(Arc<Mutex<Vec<ErrorRecord>>>),
    /// A reference, with an object of the file that it is from.
    Reference(Reference, Arc<Node>),
    /// An object of the program's own.
    Registered(IdKind, Opaque),
}

pub struct Label {
    pub kind: IdKind,
    pub text: Vec<u8>,
    /// Whether a message is of the major sort.
    pub is_major: bool,
}

/// Clones share the texts, since programs keep pointers to those for as long as the record is on its stack.
#[derive(Clone)]
pub struct ErrorRecord {
    pub class: Id,
    pub major: Id,
    pub minor: Id,
    pub file: Arc<CStr>,
    pub line: u32,
    pub function: Arc<CStr>,
    pub description: Arc<CStr>,
}

impl Item {
    pub fn label(kind: IdKind, text: impl Into<Vec<u8>>, is_major: bool) -> Self {
        Self::Label(Arc::new(Label { kind, text: text.into(), is_major }))
    }

    pub fn kind(&self) -> IdKind {
        match self {
            Self::File(_) => IdKind::FILE,
            Self::Group(_) => IdKind::GROUP,
            Self::Dataset(_) => IdKind::DATASET,
            Self::Attribute(_) => IdKind::ATTRIBUTE,
            Self::Type(..) => IdKind::TYPE,
            Self::Space(_) => IdKind::SPACE,
            Self::Properties(_) => IdKind::PROPERTIES,
            Self::PropertyClass(_) => IdKind::PROPERTY_CLASS,
            Self::Label(label) => label.kind,
            Self::ErrorStack(_) => IdKind::ERROR_STACK,
            Self::Reference(..) => IdKind::REFERENCE,
            Self::Registered(kind, _) => *kind,
        }
    }

    /// The object that it stands for as a location.
    pub fn node(&self) -> Option<&Arc<Node>> {
        match self {
            Self::File(node) | Self::Group(node) | Self::Type(_, Some(node)) => Some(node),
            Self::Dataset(dataset) => Some(&dataset.node),
            Self::Attribute(attribute) => Some(&attribute.owner),
            _ => None,
        }
    }
}
