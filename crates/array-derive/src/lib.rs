#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod enumeration;
mod implementation;
mod member;
mod options;
mod record;
#[cfg(any(test, doctest))]
mod refusals;

use proc_macro2::TokenStream;
use syn::{Data, DeriveInput, Path, parse_macro_input, parse_quote};

use crate::options::Options;

/// The generated code has to name a crate that its user depends on, and a derive is not told through which one it was
/// imported. So each crate re-exports a derive of its own as `Element`.
macro_rules! derives {
    ($($derive:ident for $library:ident,)*) => {$(
        /// Makes a struct or an enum an element of arrays. The trait `Element` has examples.
        ///
        /// A struct is a NumPy structured type or an HDF5 compound, written without gaps. Reading matches members by
        /// name, so the file may have more of them, in any order. Unnamed fields are stored as those of a tuple, and a
        /// single one as its own type. A struct that stores a borrowed field can be written, but not read.
        ///
        /// An enum without fields is stored as the integer of its `#[repr]`, or as `i32` without one. HDF5 keeps the
        /// names, and reading matches by them; NumPy has only the integers. A stored value without a variant is an error.
        ///
        /// | `#[element(..)]` | on | meaning |
        /// | --- | --- | --- |
        /// | `rename = "name"` | a field or variant | its name in files |
        /// | `default`, `default = value` | a field | its value where a file has no such member |
        /// | `skip` | a field | it is not stored, and reads as its default |
        /// | `none = value` | an `Option` field | the stored value that stands for `None`; writing `Some` of it is an error |
        /// | `with = module` | a field or the type | it is stored as another type; see below |
        /// | `crate = path` | the type | where this crate is, if the dependency is renamed or indirect |
        ///
        /// For a value of type `T`, the module of `with` has these three items. `E` is any error that can be displayed.
        /// Beside `none`, `T` is the type inside the `Option`, and the value of `none` is a `Stored`.
        ///
        /// ```text
        /// pub type Stored = ..;
        /// pub fn to_stored(value: &T) -> Result<Stored, E>
        /// pub fn from_stored(stored: Stored) -> Result<T, E>
        /// ```
        #[proc_macro_derive($derive, attributes(element))]
        pub fn $library(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
            let expanded = expand(&parse_macro_input!(input), parse_quote!(::$library));
            expanded.unwrap_or_else(syn::Error::into_compile_error).into()
        }
    )*};
}

derives! {
    Element for array_core,
    ArrayioElement for arrayio,
    H5MatlabElement for h5_matlab,
    H5NetcdfElement for h5_netcdf,
    H5ReadElement for h5_read,
    H5WriteElement for h5_write,
    NpyCoreElement for npy_core,
    NpzElement for npz,
}

fn expand(input: &DeriveInput, library: Path) -> syn::Result<TokenStream> {
    let options = Options::parse(&input.attrs, &["crate", "with"])?;
    let implementation = match (&input.data, options.with) {
        (Data::Union(_), _) => return Err(syn::Error::new_spanned(&input.ident, "a union cannot be an element")),
        (_, Some(module)) => record::converted(input, module)?,
        (Data::Struct(data), None) => record::of_fields(input, &data.fields)?,
        (Data::Enum(data), None) => enumeration::of_variants(input, data)?,
    };
    Ok(implementation.for_type(input, &options.library.unwrap_or(library)))
}
