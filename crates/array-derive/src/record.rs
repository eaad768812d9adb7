//! Structs as records.

use quote::quote;
use syn::{DeriveInput, Fields};

use crate::Bodies;
use crate::options::stored_names;

pub(crate) fn bodies(input: &DeriveInput, fields: &Fields) -> syn::Result<Bodies> {
    let types: Vec<_> = fields.iter().map(|field| &field.ty).collect();
    let members: Vec<_> = fields.members().collect();
    let dtype = match fields {
        Fields::Named(_) if !fields.is_empty() => {
            let names =
                stored_names(fields.iter().filter_map(|field| Some((field.ident.as_ref()?, &field.attrs[..]))))?;
            quote!(__arrayio::internal::derive::record([#((#names, __arrayio::DType::of::<#types>())),*]))
        }
        Fields::Unnamed(_) if fields.len() == 1 => quote!(__arrayio::DType::of::<#(#types)*>()),
        _ => return Err(syn::Error::new_spanned(&input.ident, "an element needs named fields, or one unnamed field")),
    };
    // A reference into a packed struct may be unaligned, so its fields are copied out.
    let is_packed = crate::options::representation(input)?.iter().any(|word| word == "packed");
    let values = members.iter().map(|member| if is_packed { quote!(&{ self.#member }) } else { quote!(&self.#member) });
    Ok(Bodies {
        size: quote!(#(<#types as __arrayio::internal::Storable>::SIZE)+*),
        dtype,
        encode: quote!(#(__arrayio::internal::derive::put(#values, &mut __bytes, __heap)?;)*),
        decode: quote!(Self { #(#members: __arrayio::internal::derive::take(&mut __bytes, __heap)?),* }),
    })
}
