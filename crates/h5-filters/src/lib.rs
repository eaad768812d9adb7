#![doc = include_str!("../README.md")]
#![cfg_attr(not(feature = "zfp-sys"), forbid(unsafe_code))]

mod blocks;
mod buffer;
mod chunk;
mod codec;
mod codecs;
pub mod filter;
mod id;
mod missing;
mod options;
mod partial;
mod pipeline;
mod planes;
mod registry;
mod scratch;
mod settings;
mod stage;
mod states;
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
#[doc(hidden)]
pub use partial::PartialChunk;
pub use pipeline::Pipeline;
#[doc(hidden)]
pub use planes::Planes;
pub use registry::{Backend, Registry};
pub use scratch::Scratch;
pub use settings::{Bitshuffle, BloscCompressor, BloscShuffle, Zfp};
pub use stored::StoredFilter;
