#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod any_array;
mod arrays;
mod editing;
mod file;
mod options;

#[doc(hidden)]
pub use array_core::internal;
pub use array_core::internal::element_of::arrayio::Element;
pub use array_core::{
    Array, ArrayView, Block, Blocks, ByteOrder, Columns, DType, Decoded, DynArray, DynArrayView, Encoding, Error,
    ErrorKind, Field, FileSource, FloatFormat, FloatType, IntType, Kind, Limit, Limits, Mapping, MappingMut,
    MemorySource, NOT_A_TIME, OutputFile, Padding, Projection, ReadArray, Rechunked, Record, Reference, ReferenceKind,
    Result, Rows, Selection, Selector, Slice, Source, Storable, StringType, TimeBase, TimeUnit, ToArray, ToShape,
    Value, Values, Variant, cancellable, check_close, fork_generation, sel, single_threaded,
};

pub use crate::any_array::AnyArray;
pub use crate::arrays::NamedArray;
pub use crate::editing::Editor;
pub use crate::file::File;
pub use crate::options::{OpenOptions, open};

/// What nearly every program needs: `use arrayio::prelude::*;`.
pub mod prelude {
    pub use array_core::{Array, ReadArray, sel};

    pub use crate::Element;
}

/// NumPy's `.npy` files, which hold one array.
pub mod npy {
    pub use npy_core::{
        Appender, File, Header, OpenOptions, Reader, StreamArray, View, WriteOptions, Writer, bfloat16_as_void, descr,
        dtype_for, load, parse_descr, save, type_string, void_as_bfloat16,
    };
}

/// NumPy's `.npz` archives, which hold arrays by name.
pub mod npz {
    pub use ::npz::{ArrayBuilder, ArrayWriter, Backend, Compression, File, Member, MemberArray, OpenOptions, Writer};
}

/// HDF5 files, which hold a tree of groups, datasets and attributes: [`File`](h5::File) reads them, and
/// [`Writer`](h5::Writer) writes them.
pub mod h5 {
    pub use array_core::foreign;
    pub use h5_conventions::pytables::holds_indexes as holds_pytables_indexes;
    pub use h5_filters::{Backend, Bitshuffle, BloscCompressor, BloscShuffle, Codec, Registry, StoredFilter, Zfp};
    pub use h5_read::{AllocationTime, Combine, Dataspace, FileSettings, FillTime, SourcePart};
    pub use h5_read::{
        Attribute, Chunk, Dataset, Datatype, Entries, Entry, ExternalFile, File, Group, HyperslabAxis, Layout, Link,
        Loss, MissingSource, Node, Object, ObjectId, OpenOptions, OtherFiles, Region, StoredSelection, StoredType,
        Times, VirtualMapping, Walk, path,
    };
    pub use h5_write::{
        ChunkEncoder, CopyBuilder, CopyEvent, CopyNote, CopySource, DatasetBuilder, DatatypeBuilder, EncodedChunks,
        Format, GroupBuilder, Handle, Locality, Location, Locking, MaxExtent, ObjectKind, Place, RepairOptions,
        Repairs, Reservation, Storage, Subset, ToDatatype, Unnamed, VirtualSource, WriteOptions, Writer,
    };

    /// For the authors of filters: implement [`Filter`](filter::Filter) and add it to a [`Registry`]. A
    /// [`Pipeline`](filter::Pipeline) runs filters on a chunk without a file.
    pub mod filter {
        pub use h5_filters::filter::{Call, Filter};
        pub use h5_filters::{ChunkInfo, Pipeline, Scratch};
    }
}

/// netCDF-4 files: named dimensions, variables, and the CF conventions for their values.
pub mod netcdf {
    pub use h5_netcdf::{
        CoordinateValue, DatatypeBuilder, Dimension, File, Group, GroupBuilder, Import, JoinOptions, Joined,
        JoinedVariable, Lookup, Role, Stretch, TimeUnits, Times, Variable, VariableBuilder, Writer, normalized_name,
        parse_datetime,
    };
}

/// MATLAB's MAT-files of version 7.3.
pub mod matlab {
    pub use h5_matlab::{Editor, File, Sparse, Struct, Value, Variable, Writer};
}

/// Reference sets, through which Zarr, xarray and Dask read files in place.
#[cfg(feature = "refs")]
pub mod refs {
    pub use arrayio_refs::{Input, Note, NoteKind, Part, ReferenceSet};

    impl<'a> From<&'a crate::File> for Input<'a> {
        fn from(file: &'a crate::File) -> Self {
            match file {
                crate::File::Npy(file) => file.into(),
                crate::File::Npz(file) => file.into(),
                crate::File::Hdf5(file) => file.into(),
            }
        }
    }
}

/// Files on HTTP servers and in object stores: give a [`RemoteSource`](remote::RemoteSource) to
/// [`OpenOptions::open_source`].
#[cfg(feature = "remote")]
pub mod remote {
    #[cfg(feature = "object_store-0_14")]
    pub use arrayio_remote::object_store;
    pub use arrayio_remote::{OpenOptions, RemoteSource, redact};
}

/// Any type with serde's traits, as a tree in an HDF5 file or an `.npz` archive.
#[cfg(feature = "serde")]
pub mod serde {
    pub use arrayio_serde::{bulk, h5, npz};
}
