//! The derive macro of the crate `mpio`, which exports it and documents it.
//!
//! This crate is internal to mpio. Its interface may change in any release.

use proc_macro::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, parse_macro_input, parse_quote};

/// Implements `Element` for a struct whose fields are all elements.
#[proc_macro_derive(Element)]
pub fn derive_element(input: TokenStream) -> TokenStream {
    let DeriveInput { ident, mut generics, data, .. } = parse_macro_input!(input);
    let Data::Struct(record) = data else {
        let error = Error::new(ident.span(), "only a struct can derive Element");
        return error.into_compile_error().into();
    };
    let (names, types) = (record.fields.members(), record.fields.iter().map(|field| &field.ty));
    let bounds = &mut generics.make_where_clause().predicates;
    for field_type in types.clone() {
        bounds.push(parse_quote!(#field_type: ::mpio::Element));
    }
    bounds.push(parse_quote!(Self: ::mpio::__derive::Pod));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #parameters ::mpio::Element for #ident #arguments #bounds {
            type Scalar = ::core::primitive::u8;

            fn fields() -> ::std::vec::Vec<::mpio::__derive::Field> {
                ::std::vec![#(
                    ::mpio::__derive::Field::new::<#types>(::core::mem::offset_of!(Self, #names), 1)
                ),*]
            }
        }
    }
    .into()
}
