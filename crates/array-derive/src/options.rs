//! The `#[element(..)]` attributes, and what stands in for them when they are missing.

use proc_macro_crate::{FoundCrate, crate_name};
use quote::format_ident;
use syn::ext::IdentExt;
use syn::parse::Parse;
use syn::punctuated::Punctuated;
use syn::{Attribute, DeriveInput, Ident, LitStr, Meta, Path, Token, parse_quote};

/// Each of these re-exports all that the generated code needs.
const CRATES: [&str; 6] = ["array-core", "arrayio", "npy-core", "npz", "h5-read", "h5-write"];

pub(crate) fn crate_path(input: &DeriveInput) -> syn::Result<Path> {
    if let Some(path) = option(&input.attrs, "crate")? {
        return Ok(path);
    }
    let found = CRATES.iter().find_map(|package| match crate_name(package).ok()? {
        FoundCrate::Itself => Some(package.replace('-', "_")),
        FoundCrate::Name(name) => Some(name),
    });
    let message = "no arrayio crate is a dependency; name one with #[element(crate = path)]";
    let name = format_ident!("{}", found.ok_or_else(|| syn::Error::new_spanned(&input.ident, message))?);
    Ok(parse_quote!(::#name))
}

/// The names that fields or variants have in files.
pub(crate) fn stored_names<'a>(items: impl Iterator<Item = (&'a Ident, &'a [Attribute])>) -> syn::Result<Vec<String>> {
    let mut names = Vec::new();
    for (ident, attributes) in items {
        let name =
            option::<LitStr>(attributes, "rename")?.map_or_else(|| ident.unraw().to_string(), |name| name.value());
        if name.is_empty() || names.contains(&name) {
            return Err(syn::Error::new_spanned(ident, format!("the name {name:?} is empty or taken")));
        }
        names.push(name);
    }
    Ok(names)
}

/// The value of `key`, which is the one option that these attributes may hold.
fn option<T: Parse>(attributes: &[Attribute], key: &str) -> syn::Result<Option<T>> {
    let mut value = None;
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("element")) {
        attribute.parse_nested_meta(|meta| {
            if !meta.path.is_ident(key) {
                return Err(meta.error(format!("expected `{key} = ..`")));
            }
            value = Some(meta.value()?.parse()?);
            Ok(())
        })?;
    }
    Ok(value)
}

/// The words of `#[repr(..)]`, such as `u8` and `packed`.
pub(crate) fn representation(input: &DeriveInput) -> syn::Result<Vec<Ident>> {
    let mut words = Vec::new();
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr")) {
        let items = attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?;
        words.extend(items.iter().filter_map(|item| item.path().get_ident().cloned()));
    }
    Ok(words)
}
