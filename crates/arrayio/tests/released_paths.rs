//! Every path that a release offered. This only has to compile: cargo-semver-checks compares the items themselves, but
//! does not follow a re-export into another crate. Add to the lists at each release, and never remove a name.

#![allow(unused_imports, dead_code, reason = "naming an item is the test")]

mod facade {
    use ::arrayio::{
        AnyArray, Array, ArrayView, Block, Blocks, ByteOrder, DType, DynArray, Element, Encoding, Error, ErrorKind,
        Field, File, FileSource, FloatFormat, FloatType, IntType, Kind, Limit, Limits, Mapping, MappingMut,
        MemorySource, OpenOptions, Padding, Projection, ReadArray, Record, Reference, ReferenceKind, Result, Selection,
        Selector, Source, StringType, TimeBase, TimeUnit, ToArray, ToShape, Value, Values, Variant, open, sel,
    };

    #[cfg(feature = "derive")]
    #[derive(Clone, Element)]
    struct Derived {
        member: i32,
    }
}

mod facade_prelude {
    use ::arrayio::prelude::{Array, Element, ReadArray, sel};

    #[cfg(feature = "derive")]
    #[derive(Clone, Element)]
    struct Derived {
        member: i32,
    }
}

mod facade_npy {
    use ::arrayio::npy::{
        Appender, File, Header, OpenOptions, Reader, StreamArray, View, WriteOptions, Writer, dtype_for, load, save,
    };
}

mod facade_npz {
    use ::arrayio::npz::{ArrayBuilder, ArrayWriter, Compression, File, Member, MemberArray, OpenOptions, Writer};
}

mod facade_h5 {
    use ::arrayio::h5::{
        Attribute, Backend, Bitshuffle, BloscCompressor, BloscShuffle, Call, Chunk, ChunkInfo, Codec, Dataset,
        DatasetBuilder, Datatype, DatatypeBuilder, Entries, Entry, File, Filter, Format, Group, GroupBuilder, Handle,
        Layout, Link, Location, Node, Object, ObjectId, OpenOptions, OtherFiles, Pipeline, Region, Registry, Scratch,
        StoredFilter, StoredType, ToDatatype, Unnamed, Walk, WriteOptions, Writer, Zfp,
    };
}

#[cfg(feature = "remote")]
mod facade_remote {
    #[cfg(feature = "object_store-0_14")]
    use ::arrayio::remote::object_store;
    use ::arrayio::remote::{OpenOptions, RemoteSource, redact};
}

mod array_core {
    use ::array_core::{
        Array, ArrayView, Block, Blocks, ByteOrder, DType, DynArray, Element, Encoding, Error, ErrorKind, Field,
        FileSource, FloatFormat, FloatType, IntType, Kind, Limit, Limits, Mapping, MappingMut, MemorySource, Padding,
        Projection, ReadArray, Record, Reference, ReferenceKind, Result, Selection, Selector, Source, StringType,
        TimeBase, TimeUnit, ToArray, ToShape, Value, Values, Variant, sel,
    };

    #[cfg(feature = "derive")]
    #[derive(Clone, Element)]
    struct Derived {
        member: i32,
    }
}

mod npy_core {
    use ::npy_core::{
        Appender, Array, ArrayView, Block, Blocks, ByteOrder, DType, DynArray, Element, Encoding, Error, ErrorKind,
        Field, File, FileSource, FloatFormat, FloatType, Header, IntType, Kind, Limit, Limits, Mapping, MappingMut,
        MemorySource, OpenOptions, Padding, Projection, ReadArray, Reader, Record, Reference, ReferenceKind, Result,
        Selection, Selector, Source, StreamArray, StringType, TimeBase, TimeUnit, ToArray, ToShape, Value, Values,
        Variant, View, WriteOptions, Writer, dtype_for, load, save, sel,
    };

    #[cfg(feature = "derive")]
    #[derive(Clone, Element)]
    struct Derived {
        member: i32,
    }
}

mod npz {
    use ::npz::{
        Array, ArrayBuilder, ArrayView, ArrayWriter, Block, Blocks, ByteOrder, Compression, DType, DynArray, Element,
        Encoding, Error, ErrorKind, Field, File, FileSource, FloatFormat, FloatType, Header, IntType, Kind, Limit,
        Limits, Mapping, MappingMut, Member, MemberArray, MemorySource, OpenOptions, Padding, Projection, ReadArray,
        Record, Reference, ReferenceKind, Result, Selection, Selector, Source, StringType, TimeBase, TimeUnit, ToArray,
        ToShape, Value, Values, Variant, View, Writer, dtype_for, sel,
    };

    #[cfg(feature = "derive")]
    #[derive(Clone, Element)]
    struct Derived {
        member: i32,
    }
}

mod h5_filters {
    use ::h5_filters::{
        Backend, Bitshuffle, BloscCompressor, BloscShuffle, ByteOrder, Call, ChunkInfo, Codec, DType, Error, ErrorKind,
        Filter, Kind, Pipeline, Registry, Result, Scratch, StoredFilter, Zfp,
    };
}

mod h5_read {
    use ::h5_read::{
        Array, ArrayView, Attribute, Backend, Block, Blocks, ByteOrder, Call, Chunk, ChunkInfo, DType, Dataset,
        Datatype, DynArray, Element, Encoding, Entries, Entry, Error, ErrorKind, Field, File, FileSource, Filter,
        FloatFormat, FloatType, Group, IntType, Kind, Layout, Limit, Limits, Link, Mapping, MappingMut, MemorySource,
        Node, Object, ObjectId, OpenOptions, OtherFiles, Padding, Projection, ReadArray, Record, Reference,
        ReferenceKind, Region, Registry, Result, Selection, Selector, Source, StoredFilter, StoredType, StringType,
        TimeBase, TimeUnit, ToArray, ToShape, Value, Values, Variant, Walk, sel,
    };

    #[cfg(feature = "derive")]
    #[derive(Clone, Element)]
    struct Derived {
        member: i32,
    }
}

mod h5_write {
    use ::h5_write::{
        Array, ArrayView, Backend, Bitshuffle, Block, Blocks, BloscCompressor, BloscShuffle, ByteOrder, Call,
        ChunkInfo, Codec, DType, DatasetBuilder, DatatypeBuilder, DynArray, Element, Encoding, Error, ErrorKind, Field,
        FileSource, Filter, FloatFormat, FloatType, Format, GroupBuilder, Handle, IntType, Kind, Limit, Limits,
        Location, Mapping, MappingMut, MemorySource, Padding, Projection, ReadArray, Record, Reference, ReferenceKind,
        Registry, Result, Selection, Selector, Source, StoredFilter, StoredType, StringType, TimeBase, TimeUnit,
        ToArray, ToDatatype, ToShape, Unnamed, Value, Values, Variant, WriteOptions, Writer, Zfp, sel,
    };

    #[cfg(feature = "derive")]
    #[derive(Clone, Element)]
    struct Derived {
        member: i32,
    }
}

#[cfg(feature = "remote")]
mod arrayio_remote {
    #[cfg(feature = "object_store-0_14")]
    use ::arrayio_remote::object_store;
    use ::arrayio_remote::{Error, ErrorKind, OpenOptions, RemoteSource, Result, Source, redact};
}
