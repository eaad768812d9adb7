//! The messages of object headers (section IV.A.2).
//!
//! Each has a `decode` that starts at its content, and where the writer needs one an `encode`. Those that take a
//! [`Generation`] have an old and a new encoding of the same facts.

mod attribute;
mod dataspace;
pub mod datatype;
mod dense_info;
mod driver;
mod external_files;
mod file_settings;
mod fill_value;
mod filter_pipeline;
pub mod layout;
mod link;
mod modification_time;
mod shared;
mod structure;

use std::fmt;

pub use attribute::{Attribute, Part};
pub use dataspace::Dataspace;
pub use datatype::Datatype;
pub use dense_info::{AttributeInfo, DenseInfo, DenseStorage, LinkInfo};
pub use driver::{DriverInfo, MultiMember};
pub use external_files::{ExternalFile, ExternalFiles};
pub use file_settings::{BTreeK, CacheImage, FileSpaceInfo, SharedMessageTable};
pub use fill_value::{AllocationTime, FillTime, FillValue};
pub use filter_pipeline::{FilterDescription, FilterPipeline};
pub use layout::Layout;
pub use link::{Link, LinkTarget};
pub use modification_time::ModificationTime;
pub use shared::Shared;
pub use structure::{Continuation, GroupInfo, ReferenceCount, SymbolTable};

pub use crate::sizes::{MAX_RANK, UNLIMITED};

/// Which encoding of a message to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generation {
    /// What HDF5 1.6 reads, unless the content needs more.
    Classic,
    /// The shorter encodings of HDF5 1.8.
    V18,
}

/// The number that tells what a message holds. Unknown ones survive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MessageType(pub u16);

macro_rules! message_types {
    ($($constant:ident = $number:literal $name:literal,)*) => {
        impl MessageType {
            $(pub const $constant: Self = Self($number);)*

            fn name(self) -> Option<&'static str> {
                match self.0 {
                    $($number => Some($name),)*
                    _ => None,
                }
            }
        }
    };
}

message_types! {
    NULL = 0x00 "null",
    DATASPACE = 0x01 "dataspace",
    LINK_INFO = 0x02 "link info",
    DATATYPE = 0x03 "datatype",
    OLD_FILL_VALUE = 0x04 "old fill value",
    FILL_VALUE = 0x05 "fill value",
    LINK = 0x06 "link",
    EXTERNAL_FILES = 0x07 "external files",
    LAYOUT = 0x08 "layout",
    GROUP_INFO = 0x0a "group info",
    FILTER_PIPELINE = 0x0b "filter pipeline",
    ATTRIBUTE = 0x0c "attribute",
    COMMENT = 0x0d "comment",
    OLD_MODIFICATION_TIME = 0x0e "old modification time",
    SHARED_MESSAGE_TABLE = 0x0f "shared message table",
    CONTINUATION = 0x10 "continuation",
    SYMBOL_TABLE = 0x11 "symbol table",
    MODIFICATION_TIME = 0x12 "modification time",
    BTREE_K = 0x13 "B-tree K",
    DRIVER_INFO = 0x14 "driver info",
    ATTRIBUTE_INFO = 0x15 "attribute info",
    REFERENCE_COUNT = 0x16 "reference count",
    FILE_SPACE_INFO = 0x17 "file space info",
    CACHE_IMAGE = 0x18 "cache image",
}

impl MessageType {
    pub fn is_known(self) -> bool {
        self.name().is_some()
    }
}

impl fmt::Display for MessageType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => write!(f, "{name} message"),
            None => write!(f, "message of type {:#06x}", self.0),
        }
    }
}

/// The flags in a message's frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MessageFlags(pub u8);

impl MessageFlags {
    pub const NONE: Self = Self(0);
    pub const CONSTANT: Self = Self(0x01);
    /// The content is a [`Shared`] that says where the message is.
    pub const SHARED: Self = Self(0x02);
    pub const NEVER_SHARE: Self = Self(0x04);
    pub const FAIL_IF_UNKNOWN_AND_WRITING: Self = Self(0x08);
    /// Asks a writer that does not know the message to set [`Self::WAS_UNKNOWN`].
    pub const MARK_IF_UNKNOWN: Self = Self(0x10);
    /// A writer that did not know the message has changed the object since.
    pub const WAS_UNKNOWN: Self = Self(0x20);
    /// The index of shared messages points to this one.
    pub const SHAREABLE: Self = Self(0x40);
    pub const FAIL_IF_UNKNOWN: Self = Self(0x80);

    pub fn concern_sharing(self) -> bool {
        self.contains(Self::SHARED) || self.contains(Self::SHAREABLE)
    }

    pub fn contains(self, flag: Self) -> bool {
        self.0 & flag.0 == flag.0
    }
}

impl std::ops::BitOr for MessageFlags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The character set of a name: names that are plain ASCII say so, as libhdf5's do.
fn charset_of(name: &[u8]) -> u8 {
    u8::from(!name.is_ascii() && str::from_utf8(name).is_ok())
}

/// The bytes before the first NUL, or all of them.
pub fn until_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len())]
}
