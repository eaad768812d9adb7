//! Field-less enums as named integers.

use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{DataEnum, DeriveInput, Fields};

use crate::implementation::Implementation;
use crate::options::{Options, representation};

pub(crate) fn of_variants(input: &DeriveInput, data: &DataEnum) -> syn::Result<Implementation> {
    if data.variants.is_empty() || data.variants.iter().any(|variant| !matches!(variant.fields, Fields::Unit)) {
        let message =
            "an enum needs variants, all without fields, or #[element(with = ..)] to store it as another type";
        return Err(syn::Error::new_spanned(&input.ident, message));
    }
    let integer = representation(input)?.into_iter().find(|word| word.to_string().starts_with(['i', 'u']));
    let integer = integer.unwrap_or_else(|| format_ident!("i32"));
    let mut names = Vec::new();
    for variant in &data.variants {
        let options = Options::parse(&variant.attrs, &["rename"])?;
        names.push(options.stored_name(variant.ident.unraw().to_string(), &names, &variant.ident)?);
    }
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    let ident = &input.ident;
    let name = input.ident.to_string();
    Ok(Implementation {
        size: quote!(::core::mem::size_of::<#integer>()),
        dtype: quote! {
            const _: () = {#(
                ::core::assert!(#ident::#variants as #integer as i128 == #ident::#variants as i128, "add a wider #[repr]");
            )*};
            __arrayio::enumeration::<#integer>(&[#((#names, Self::#variants as i128)),*])
        },
        encode: quote! {
            let value = match __self { #(Self::#variants => Self::#variants as #integer),* };
            __arrayio::put(&value, &mut __bytes, __heap)?;
        },
        decode: quote! {
            match __arrayio::take::<#integer>(&mut __bytes, __heap)? {
                #(value if value == Self::#variants as #integer => ::core::result::Result::Ok(Self::#variants),)*
                value => ::core::result::Result::Err(__arrayio::unknown_variant(#name, value as i128)),
            }
        },
        ..Implementation::default()
    })
}
