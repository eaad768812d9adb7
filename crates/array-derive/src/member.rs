//! The code that stores one value and reads it back, as its options say.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, GenericArgument, Lit, PathArguments, Type, parse_quote_spanned};

use crate::options::{DefaultValue, Options};

pub(crate) struct Member {
    pub(crate) ty: Type,
    /// The element type in files.
    pub(crate) stored: Type,
    pub(crate) options: Options,
}

impl Member {
    pub(crate) fn new(ty: Type, options: Options) -> syn::Result<Self> {
        let not_optional = || syn::Error::new_spanned(&ty, "`none` needs a field whose type is written `Option<..>`");
        let present = if options.none.is_some() { inside_option(&ty).ok_or_else(not_optional)? } else { &ty };
        let stored = match &options.with {
            Some(module) => parse_quote_spanned!(module.span()=> #module::Stored),
            None => present.clone(),
        };
        Ok(Self { ty, stored, options })
    }

    /// An expression that gives the stored type, which also knows the value for `None`.
    pub(crate) fn dtype(&self) -> TokenStream {
        let stored = &self.stored;
        match self.options.none.as_ref().map(value_of) {
            None => quote!(<#stored as __arrayio::Storable>::dtype()),
            Some(none) => quote! {
                __arrayio::optional::<#stored>(|mut __bytes, __heap| __arrayio::put::<#stored>(&#none, &mut __bytes, __heap))
            },
        }
    }

    /// An expression that encodes the reference `value` as the next member, and gives a `Result`.
    pub(crate) fn put(&self, value: TokenStream) -> TokenStream {
        let stored = &self.stored;
        let place = quote!(&mut __bytes, __heap);
        match (&self.options.with, self.options.none.as_ref().map(value_of)) {
            (None, None) => quote!(__arrayio::put::<#stored>(#value, #place)),
            (None, Some(none)) => quote!(__arrayio::put_optional::<#stored>((#value).as_ref(), &#none, #place)),
            (Some(module), None) => quote! {
                __arrayio::converted(#module::to_stored(#value))
                    .and_then(|__stored| __arrayio::put::<#stored>(&__stored, #place))
            },
            (Some(module), Some(none)) => quote! {
                __arrayio::converted((#value).as_ref().map(|__value| #module::to_stored(__value)).transpose())
                    .and_then(|__stored| __arrayio::put_optional::<#stored>(__stored.as_ref(), &#none, #place))
            },
        }
    }

    /// An expression that decodes the next member, and gives a `Result`.
    pub(crate) fn take(&self) -> TokenStream {
        let stored = &self.stored;
        let taken = match self.options.none.as_ref().map(value_of) {
            None => quote!(__arrayio::take::<#stored>(&mut __bytes, __heap)),
            Some(none) => quote!(__arrayio::take_optional::<#stored>(&#none, &mut __bytes, __heap)),
        };
        let converted = match (&self.options.with, &self.options.none) {
            (None, _) => return taken,
            (Some(module), None) => quote!(#module::from_stored(__stored)),
            (Some(module), Some(_)) => quote!(__stored.map(#module::from_stored).transpose()),
        };
        quote!(#taken.and_then(|__stored| __arrayio::converted(#converted)))
    }

    /// Its value if it is skipped, or missing from a file.
    pub(crate) fn default(&self) -> TokenStream {
        let ty = &self.ty;
        match &self.options.default {
            Some(DefaultValue::Given(value)) => value_of(value),
            _ => quote!(<#ty as ::core::default::Default>::default()),
        }
    }

    pub(crate) fn needs_default_trait(&self) -> bool {
        self.options.default.as_ref().map_or(self.options.skip, |value| matches!(value, DefaultValue::OfType))
    }
}

/// A string literal also serves for a `String` or a `PathBuf`.
fn value_of(value: &Expr) -> TokenStream {
    match value {
        Expr::Lit(ExprLit { lit: Lit::Str(_), .. }) => {
            quote_spanned!(value.span()=> ::core::convert::From::from(#value))
        }
        _ => quote!({ #value }),
    }
}

fn inside_option(ty: &Type) -> Option<&Type> {
    let last = match ty {
        // A type that was passed through `macro_rules!` comes in invisible brackets.
        Type::Group(group) => return inside_option(&group.elem),
        Type::Path(path) => path.path.segments.last().filter(|segment| segment.ident == "Option")?,
        _ => return None,
    };
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    if let GenericArgument::Type(inner) = arguments.args.first()? { Some(inner) } else { None }
}
