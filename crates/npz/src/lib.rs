#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod backend;
mod checkpoint;
mod read;
mod write;

#[doc(hidden)]
pub use array_core::internal;
pub use array_core::internal::element_of::npz::Element;
pub use array_core::{
    Array, ArrayView, Block, Blocks, ByteOrder, Columns, DType, DynArray, DynArrayView, Encoding, Error, ErrorKind,
    Field, FileSource, FloatFormat, FloatType, IntType, Kind, Limit, Limits, Mapping, MemorySource, OutputFile,
    Padding, Projection, ReadArray, Record, Reference, ReferenceKind, Result, Selection, Selector, Slice, Source,
    Storable, StringType, TimeBase, TimeUnit, ToArray, ToShape, Value, Values, Variant, cancellable, sel,
    single_threaded,
};
pub use npy_core::{Header, View, dtype_for};

pub use backend::Backend;
pub use read::{Compression, File, Member, MemberArray, OpenOptions};
pub use write::{ArrayBuilder, ArrayWriter, Writer};

/// What NumPy adds to an array's name to name its member.
const SUFFIX: &str = ".npy";

fn zip_error(error: rawzip::Error) -> Error {
    match error.into_kind() {
        rawzip::ErrorKind::IO(cause) if cause.kind() != std::io::ErrorKind::UnexpectedEof => cause.into(),
        rawzip::ErrorKind::InvalidInput { msg } => Error::new(ErrorKind::InvalidInput, msg),
        rawzip::ErrorKind::MissingEndOfCentralDirectory => {
            internal::error!(Corrupt, "not an .npz archive, or a truncated one: there is no zip directory at its end")
        }
        other => internal::error!(Corrupt, "damaged zip archive: {other}"),
    }
}

/// How errors name a member.
fn place(archive: &str, member: &str) -> String {
    format!("{archive}{}member {member:?}", if archive.is_empty() { "" } else { ": " })
}
