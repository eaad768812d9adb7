#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod enumeration;
mod options;
mod record;
#[cfg(any(test, doctest))]
mod refusals;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, parse_macro_input, parse_quote};

/// Makes a struct or a field-less enum an element of arrays.
///
/// A struct is a NumPy structured type or an HDF5 compound, written without gaps. Reading matches members by name, so
/// the file may have more of them, in any order. A struct with one unnamed field is stored as that field.
///
/// An enum is stored as the integer of its `#[repr]`, or as `i32` without one. HDF5 keeps the names, and reading matches
/// by them; NumPy has only the integers. A stored value without a variant is an error.
///
/// | attribute | on | meaning |
/// | --- | --- | --- |
/// | `#[element(rename = "name")]` | a field or variant | its name in files |
/// | `#[element(crate = path)]` | the type | the arrayio crate to use, where it is not a direct dependency |
#[proc_macro_derive(Element, attributes(element))]
pub fn derive_element(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(parse_macro_input!(input)).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// The parts in which structs and enums differ. They see the arrayio crate as `__arrayio`, and `__bytes` and `__heap`.
struct Bodies {
    size: TokenStream,
    dtype: TokenStream,
    encode: TokenStream,
    decode: TokenStream,
}

fn expand(mut input: DeriveInput) -> syn::Result<TokenStream> {
    let arrayio = options::crate_path(&input)?;
    let Bodies { size, dtype, encode, decode } = match &input.data {
        Data::Struct(data) => record::bodies(&input, &data.fields)?,
        Data::Enum(data) => enumeration::bodies(&input, data)?,
        Data::Union(_) => return Err(syn::Error::new_spanned(&input.ident, "a union cannot be an element")),
    };
    input.generics.type_params_mut().for_each(|parameter| parameter.bounds.push(parse_quote!(__arrayio::Element)));
    let name = &input.ident;
    let (generics, arguments, conditions) = input.generics.split_for_impl();
    Ok(quote! {
        const _: () = {
            use #arrayio as __arrayio;

            #[automatically_derived]
            impl #generics __arrayio::internal::Storable for #name #arguments #conditions {
                const SIZE: usize = #size;

                fn dtype() -> __arrayio::DType {
                    #dtype
                }

                fn encode(&self, mut __bytes: &mut [u8], __heap: &mut __arrayio::internal::Heap) -> __arrayio::Result<()> {
                    #encode
                    ::core::result::Result::Ok(())
                }
            }

            #[automatically_derived]
            impl #generics __arrayio::Element for #name #arguments #conditions {
                fn decode(mut __bytes: &[u8], __heap: &__arrayio::internal::Heap) -> __arrayio::Result<Self> {
                    ::core::result::Result::Ok(#decode)
                }
            }

            #[automatically_derived]
            impl #generics __arrayio::ToArray for #name #arguments #conditions {
                fn to_raw(&self) -> __arrayio::Result<__arrayio::internal::RawArray<'_>> {
                    __arrayio::internal::RawArray::from_values(&[], ::core::slice::from_ref(self))
                }
            }
        };
    })
}
