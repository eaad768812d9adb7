//! Structs as records, and types that are stored as one other type.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Field, Fields, Path, parse_quote};

use crate::implementation::{Implementation, borrows};
use crate::member::Member;
use crate::options::{Options, representation};

pub(crate) fn of_fields(input: &DeriveInput, fields: &Fields) -> syn::Result<Implementation> {
    let members = fields.iter().map(member_of).collect::<syn::Result<Vec<_>>>()?;
    let stored: Vec<&Member> = members.iter().filter(|member| !member.options.skip).collect();
    if stored.is_empty() {
        return Err(syn::Error::new_spanned(&input.ident, "an element needs a field that is stored"));
    }
    let is_tuple = matches!(fields, Fields::Unnamed(_));
    let uses_names = stored.iter().any(|member| member.options.rename.is_some() || member.options.default.is_some());
    let is_newtype = is_tuple && stored.len() == 1;
    if is_newtype && uses_names {
        let message =
            "a single unnamed field is stored as itself, without a name, so `rename` and `default` do not apply";
        return Err(syn::Error::new_spanned(fields, message));
    }

    // A reference into a packed struct may be unaligned, so its fields are copied out.
    let is_packed = representation(input)?.iter().any(|word| word == "packed");
    let mut names = Vec::new();
    let mut encode = TokenStream::new();
    let mut values = TokenStream::new();
    for ((field, access), member) in fields.iter().zip(fields.members()).zip(&members) {
        if member.options.skip {
            let default = member.default();
            values.extend(quote!(#access: #default,));
            continue;
        }
        let own_name = field.ident.as_ref().map_or(format!("f{}", names.len()), |ident| ident.unraw().to_string());
        let name = member.options.stored_name(own_name, &names, field)?;
        let named = |result| if is_newtype { result } else { quote!(__arrayio::in_member(#result, #name)) };
        let put = named(member.put(if is_packed { quote!(&{ __self.#access }) } else { quote!(&__self.#access) }));
        let take = named(member.take());
        encode.extend(quote!(#put?;));
        values.extend(quote!(#access: #take?,));
        names.push(name);
    }

    let types: Vec<_> = stored.iter().map(|member| member.stored.clone()).collect();
    let dtypes = stored.iter().map(|member| member.dtype());
    let dtype = if is_newtype {
        quote!(#(#dtypes)*)
    } else if is_tuple && !uses_names {
        quote!(__arrayio::tuple([#(#dtypes),*]))
    } else {
        let matchings = stored.iter().map(|member| matching(member));
        quote!(__arrayio::record([#((#names, #dtypes, #matchings)),*]))
    };
    let with_default = members.iter().filter(|member| member.needs_default_trait());
    Ok(Implementation {
        size: quote!(#(<#types as __arrayio::Storable>::SIZE)+*),
        stored_types: types,
        default_types: with_default.map(|member| member.ty.clone()).collect(),
        dtype,
        encode,
        decode: quote!(::core::result::Result::Ok(Self { #values })),
        borrows: stored.iter().any(|member| borrows(&member.ty)),
    })
}

/// A type that `module` converts as a whole.
pub(crate) fn converted(input: &DeriveInput, module: Path) -> syn::Result<Implementation> {
    let mut fields: Vec<&Field> = Vec::new();
    match &input.data {
        Data::Struct(data) => fields.extend(&data.fields),
        Data::Enum(data) => {
            for variant in &data.variants {
                Options::parse(&variant.attrs, &[])?;
                fields.extend(&variant.fields);
            }
        }
        Data::Union(_) => {}
    }
    fields.iter().try_for_each(|field| Options::parse(&field.attrs, &[]).map(drop))?;

    let whole = Member::new(parse_quote!(Self), Options { with: Some(module), ..Options::default() })?;
    let stored = &whole.stored;
    let put = whole.put(quote!(__self));
    Ok(Implementation {
        stored_types: vec![stored.clone()],
        size: quote!(<#stored as __arrayio::Storable>::SIZE),
        dtype: quote!(<#stored as __arrayio::Storable>::dtype()),
        encode: quote!(#put?;),
        decode: whole.take(),
        borrows: input.generics.lifetimes().next().is_some(),
        ..Implementation::default()
    })
}

fn member_of(field: &Field) -> syn::Result<Member> {
    let options = Options::parse(&field.attrs, &["rename", "default", "skip", "none", "with"])?;
    if options.skip && (options.rename.is_some() || options.none.is_some() || options.with.is_some()) {
        return Err(syn::Error::new_spanned(field, "a skipped field is not stored, so only `default` applies to it"));
    }
    Member::new(field.ty.clone(), options)
}

/// How a read finds the member among the stored ones.
fn matching(member: &Member) -> TokenStream {
    if member.options.default.is_none() {
        return quote!(__arrayio::Matching::Name);
    }
    let ty = &member.ty;
    let default = member.default();
    let put = member.put(quote!(&__default));
    quote! {
        __arrayio::Matching::NameOrDefault(|mut __bytes, __heap| {
            let __default: #ty = #default;
            #put
        })
    }
}
