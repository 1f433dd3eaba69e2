//! Gives `#[schemars(range(..))]` and the like a type to sit on, where they were written on a parameter or a field.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Type};

/// Declares `Bounded`, which has the schema of `kind` narrowed by those of `attributes` that are for schemars.
pub fn declare(kind: &Type, attributes: &[Attribute]) -> Option<TokenStream> {
    let bounds: Vec<_> = attributes.iter().filter(|attribute| attribute.path().is_ident("schemars")).collect();
    (!bounds.is_empty()).then(|| {
        quote! {
            #[derive(::staygo::define::schemars::JsonSchema)]
            #[schemars(crate = "::staygo::define::schemars")]
            #[allow(dead_code)]
            struct Bounded(#(#bounds)* #kind);
        }
    })
}
