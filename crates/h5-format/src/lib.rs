#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "fields carry the specification's names")]

pub mod btree1;
pub mod btree2;
pub mod cache_image;
pub mod checksum;
pub mod chunk_entry;
mod decoder;
mod encoder;
pub mod extensible_array;
pub mod fixed_array;
pub mod fractal_heap;
pub mod free_space;
pub mod global_heap;
mod heap_object;
pub mod local_heap;
pub mod message;
pub mod object_header;
pub mod reference;
pub mod selection;
pub mod shared_messages;
mod sizes;
mod stored_type;
pub mod superblock;
pub mod symbol_table;
pub mod virtual_mapping;

pub use decoder::Decoder;
pub use encoder::Encoder;
pub use sizes::{Address, Sizes, bytes_to_hold};
pub use stored_type::StoredType;
