//! Reading: the archive's directory, its members, and the arrays in them.

mod array;
mod contents;
mod cursor;
mod directory;
mod file;
mod inflater;
mod member;
mod names;

pub use array::MemberArray;
pub use directory::Compression;
pub use file::{File, OpenOptions};
pub use member::Member;
