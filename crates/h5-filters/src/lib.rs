#![doc = include_str!("../README.md")]
#![cfg_attr(not(feature = "zfp-sys"), forbid(unsafe_code))]

mod buffer;
mod chunk;
mod codec;
mod codecs;
pub mod filter;
mod id;
mod missing;
mod options;
mod pipeline;
mod planes;
mod registry;
mod settings;
mod stage;
mod stored;
mod transpose;
mod workers;

pub use array_core::{
    ByteOrder, DType, Element, Encoding, Error, ErrorKind, Field, FloatFormat, FloatType, IntType, Kind, Limit,
    Padding, ReferenceKind, Result, StringType, TimeBase, TimeUnit, ToShape, Variant,
};
pub use chunk::ChunkInfo;
pub use codec::Codec;
#[doc(hidden)]
pub use missing::MissingValues;
pub use pipeline::{Pipeline, Scratch};
#[doc(hidden)]
pub use planes::Planes;
pub use registry::{Backend, Registry};
pub use settings::{Bitshuffle, BloscCompressor, BloscShuffle, Zfp};
pub use stored::StoredFilter;
