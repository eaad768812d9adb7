//! The exported functions, in a module for each of libhdf5's prefixes. They mean what its reference manual says, and
//! comments tell only where they differ.

mod callbacks;
mod h5;
mod h5a;
mod h5d;
mod h5d_chunks;
mod h5ds;
mod h5e;
mod h5f;
mod h5f_facts;
mod h5fd;
mod h5g;
mod h5i;
mod h5l;
mod h5l_listing;
mod h5o;
mod h5o_info;
mod h5p;
mod h5pl;
mod h5r;
mod h5s;
mod h5s_selections;
mod h5t;
mod h5z;
mod places;
mod unsupported;

/// What nearly each of these modules needs.
mod prelude {
    pub use arrayio::Result;

    pub use crate::c::{Address, Id, IdKind, In, Opaque, Out, Size, Text};
    pub(crate) use crate::errors::guard::export;
    pub(crate) use crate::failure::{ensure, error};
    pub(crate) use crate::ids::{self, Item};
    pub use crate::properties::{Class, Properties};
}
