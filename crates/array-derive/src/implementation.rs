//! The trait implementations that all kinds of element share.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{DeriveInput, Generics, Path, Type, WherePredicate, parse_quote};

/// The parts in which structs and enums differ. They see `array_core::internal::derive` as `__arrayio`, and the
/// arguments `__self`, `__bytes` and `__heap`.
#[derive(Default)]
pub(crate) struct Implementation {
    /// The elements that this one is made of.
    pub(crate) stored_types: Vec<Type>,
    /// The types whose `Default` is used.
    pub(crate) default_types: Vec<Type>,
    pub(crate) size: TokenStream,
    pub(crate) dtype: TokenStream,
    /// Statements, which may use `?`.
    pub(crate) encode: TokenStream,
    /// An expression that gives a `Result`.
    pub(crate) decode: TokenStream,
    pub(crate) borrows: bool,
}

impl Implementation {
    pub(crate) fn for_type(self, input: &DeriveInput, library: &Path) -> TokenStream {
        let Self { size, dtype, encode, decode, .. } = &self;
        let name = &input.ident;
        let (parameters, arguments, _) = input.generics.split_for_impl();
        let to_write = self.bounded(&input.generics, quote!(__arrayio::Storable)).where_clause;
        let to_read = self.bounded(&input.generics, quote!(__arrayio::Element)).where_clause;
        let checks = self.checks(&input.generics);
        // With a type argument, reading has stricter bounds than the constant.
        let is_apart = self.borrows || self.stored_types.iter().any(|ty| is_generic(ty, &input.generics));
        let (decode_item, decode_body) = match is_apart {
            true => (quote!(::core::option::Option::None), decode.clone()),
            false => (
                quote!(::core::option::Option::Some(|mut __bytes, __heap| #decode)),
                quote!(Self::__ELEMENT.decode.unwrap()(__bytes, __heap)),
            ),
        };
        let element = (!self.borrows).then(|| {
            quote! {
                #[automatically_derived]
                impl #parameters __arrayio::Element for #name #arguments #to_read {
                    #[inline]
                    fn decode(mut __bytes: &[u8], __heap: &__arrayio::Heap) -> __arrayio::Result<Self> {
                        #decode_body
                    }
                }
            }
        });
        quote! {
            const _: () = {
                use #library::internal::derive as __arrayio;

                impl #parameters #name #arguments #to_write {
                    const __ELEMENT: __arrayio::Items<Self> = {
                        #checks
                        __arrayio::Items {
                            size: #size,
                            dtype: || { #dtype },
                            encode: |__self, mut __bytes, __heap| {
                                #encode
                                ::core::result::Result::Ok(())
                            },
                            decode: #decode_item,
                        }
                    };
                }

                #[automatically_derived]
                impl #parameters __arrayio::Storable for #name #arguments #to_write {
                    const SIZE: usize = Self::__ELEMENT.size;

                    fn dtype() -> __arrayio::DType {
                        (Self::__ELEMENT.dtype)()
                    }

                    #[inline]
                    fn encode(&self, __bytes: &mut [u8], __heap: &mut __arrayio::Heap) -> __arrayio::Result<()> {
                        (Self::__ELEMENT.encode)(self, __bytes, __heap)
                    }
                }

                #element

                #[automatically_derived]
                impl #parameters __arrayio::ToArray for #name #arguments #to_write {
                    fn to_raw(&self) -> __arrayio::Result<__arrayio::RawArray<'_>> {
                        __arrayio::RawArray::from_values(&[], ::core::slice::from_ref(self))
                    }
                }
            };
        }
    }

    /// Bounds the fields' types and not the parameters, which may be skipped, converted or inside an `Option`.
    fn bounded(&self, generics: &Generics, bound: TokenStream) -> Generics {
        let stored = self.stored_types.iter().map(|ty| (ty, bound.clone()));
        let defaults = self.default_types.iter().map(|ty| (ty, quote!(::core::default::Default)));
        let generic = stored.chain(defaults).filter(|(ty, _)| is_generic(ty, generics));
        let predicates = generic.map(|(ty, bound)| -> WherePredicate { parse_quote!(#ty: #bound) });
        let mut bounded = generics.clone();
        bounded.make_where_clause().predicates.extend(predicates);
        bounded
    }

    /// Statements that fail first if a type is no element. The compiler leaves out the later errors that this implies.
    fn checks(&self, generics: &Generics) -> TokenStream {
        let types = self.stored_types.iter().filter(|ty| !is_generic(ty, generics));
        match self.borrows {
            true => quote!(#(let _ = <#types as __arrayio::Storable>::encode;)*),
            false => quote!(#(let _ = <#types as __arrayio::Element>::decode;)*),
        }
    }
}

fn is_generic(ty: &Type, generics: &Generics) -> bool {
    let types = generics.type_params().map(|parameter| &parameter.ident);
    let names: Vec<_> = types.chain(generics.const_params().map(|parameter| &parameter.ident)).collect();
    has_token(ty.to_token_stream(), &|token| matches!(token, TokenTree::Ident(name) if names.contains(&name)))
}

/// Whether the type has a lifetime, which every reference in a field has.
pub(crate) fn borrows(ty: &Type) -> bool {
    has_token(ty.to_token_stream(), &|token| matches!(token, TokenTree::Punct(mark) if mark.as_char() == '\''))
}

fn has_token(tokens: TokenStream, is_sought: &dyn Fn(&TokenTree) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => has_token(group.stream(), is_sought),
        token => is_sought(&token),
    })
}
