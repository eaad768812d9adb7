//! Field-less enums as named integers.

use quote::{format_ident, quote};
use syn::{DataEnum, DeriveInput, Fields};

use crate::Bodies;
use crate::options::{representation, stored_names};

pub(crate) fn bodies(input: &DeriveInput, data: &DataEnum) -> syn::Result<Bodies> {
    if data.variants.is_empty() || data.variants.iter().any(|variant| !matches!(variant.fields, Fields::Unit)) {
        return Err(syn::Error::new_spanned(
            &input.ident,
            "an enum needs variants, all without fields, to be an element",
        ));
    }
    let integer = representation(input)?.into_iter().find(|word| word.to_string().starts_with(['i', 'u']));
    let integer = integer.unwrap_or_else(|| format_ident!("i32"));
    let names = stored_names(data.variants.iter().map(|variant| (&variant.ident, &variant.attrs[..])))?;
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    let ident = &input.ident;
    let name = input.ident.to_string();
    Ok(Bodies {
        size: quote!(::core::mem::size_of::<#integer>()),
        dtype: quote! {
            const _: () = {#(
                ::core::assert!(#ident::#variants as #integer as i128 == #ident::#variants as i128, "add a wider #[repr]");
            )*};
            __arrayio::internal::derive::enumeration::<#integer>(&[#((#names, Self::#variants as i128)),*])
        },
        encode: quote! {
            let value = match self { #(Self::#variants => Self::#variants as #integer),* };
            __arrayio::internal::derive::put(&value, &mut __bytes, __heap)?;
        },
        decode: quote! {
            match __arrayio::internal::derive::take::<#integer>(&mut __bytes, __heap)? {
                #(value if value == Self::#variants as #integer => Self::#variants,)*
                value => return ::core::result::Result::Err(__arrayio::internal::derive::unknown_variant(#name, value as i128)),
            }
        },
    })
}
