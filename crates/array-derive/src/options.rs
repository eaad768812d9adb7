//! The attributes of a type, a field or a variant.

use syn::punctuated::Punctuated;
use syn::{Attribute, DeriveInput, Expr, Ident, LitStr, Meta, Path, Token};

/// What the `#[element(..)]` attributes of one item say.
#[derive(Default)]
pub(crate) struct Options {
    pub(crate) library: Option<Path>,
    pub(crate) rename: Option<LitStr>,
    pub(crate) skip: bool,
    pub(crate) default: Option<DefaultValue>,
    pub(crate) none: Option<Expr>,
    pub(crate) with: Option<Path>,
}

pub(crate) enum DefaultValue {
    OfType,
    Given(Expr),
}

impl Options {
    /// An option that is not `allowed` would have no effect on this item, so it is an error.
    pub(crate) fn parse(attributes: &[Attribute], allowed: &[&str]) -> syn::Result<Self> {
        let mut options = Self::default();
        let mut seen = Vec::new();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("element")) {
            attribute.parse_nested_meta(|meta| {
                let key = match allowed.iter().find(|key| meta.path.is_ident(key)) {
                    Some(key) if seen.contains(key) => return Err(meta.error(format!("`{key}` is given twice"))),
                    Some(key) => *key,
                    None if allowed.is_empty() => return Err(meta.error("no option applies here")),
                    None => return Err(meta.error(format!("the options here are `{}`", allowed.join("`, `")))),
                };
                seen.push(key);
                match key {
                    "crate" => options.library = Some(meta.value()?.parse()?),
                    "rename" => options.rename = Some(meta.value()?.parse()?),
                    "none" => options.none = Some(meta.value()?.parse()?),
                    "with" => options.with = Some(meta.value()?.parse()?),
                    "skip" => options.skip = true,
                    _ if meta.input.peek(Token![=]) => {
                        options.default = Some(DefaultValue::Given(meta.value()?.parse()?))
                    }
                    _ => options.default = Some(DefaultValue::OfType),
                }
                Ok(())
            })?;
        }
        Ok(options)
    }

    /// The item's name in files, which has to differ from the `taken` ones. `place` is where an error points.
    pub(crate) fn stored_name(
        &self,
        own: String,
        taken: &[String],
        place: impl quote::ToTokens,
    ) -> syn::Result<String> {
        let name = self.rename.as_ref().map_or(own, LitStr::value);
        if name.is_empty() || taken.contains(&name) {
            return Err(syn::Error::new_spanned(place, format!("the name {name:?} is empty or taken")));
        }
        Ok(name)
    }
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
