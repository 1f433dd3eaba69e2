//! `#[step]`

use darling::FromMeta;
use darling::ast::NestedMeta;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, ExprArray, Fields, ItemStruct, LitStr, Path, Token, parse_quote};

use crate::fields::{self, Declared};

#[derive(Default, FromMeta)]
#[darling(default)]
pub struct Options {
    pub prompt: Option<LitStr>,
    ask: Option<LitStr>,
    pub next: Option<ExprArray>,
    name: Option<String>,
    model: Option<String>,
    terminal: bool,
    fresh: bool,
}

/// After a mistake the step is still written, so that the mistake is the only error.
pub fn expand(options: TokenStream, mut item: ItemStruct) -> TokenStream {
    if !item.generics.params.is_empty() || matches!(item.fields, Fields::Unnamed(_)) {
        let error =
            syn::Error::new(item.ident.span(), "a step is a struct with named fields, or none, and no generics");
        return [error.into_compile_error(), item.into_token_stream()].into_iter().collect();
    }
    let mut errors = darling::Error::accumulator();
    let options = errors.handle_in(|| parse(options)).unwrap_or_default();
    let Declared { gates, probes, generator } = fields::take(&mut item, &options, &mut errors);
    let excused = errors.finish().err().map(|errors| {
        let (errors, ident) = (errors.write_errors(), &item.ident);
        quote!(#errors impl<T: ::staygo::Step> ::staygo::define::GoesTo<T> for #ident {})
    });
    if matches!(item.fields, Fields::Unit) {
        // A unit struct would take the name that the constant needs.
        item.fields = Fields::Named(parse_quote!({}));
    }

    let derives = take_derives(&mut item);
    let Options { prompt, ask, next, name, model, terminal, fresh } = options;
    let model = option(model.map(|alias| quote!(#alias)));
    let (ident, visibility) = (&item.ident, &item.vis);
    let name = name.unwrap_or_else(|| ident.to_string());
    let prompt = option(prompt.as_ref().map(crate::prompt::embed));
    let ask = option(ask.map(|ask| quote!(::staygo::Prompt::from(#ask))));
    let next: Vec<Expr> = next.into_iter().flat_map(|next| next.elems).collect();
    let targets = next.iter().map(|target| quote_spanned!(target.span()=> ::staygo::define::AnyStep::of::<#target>()));
    let doc = format!("Names the step [`struct@{ident}`] in `go` and `Flow::new`.");
    // The derives come first, as they introduce the attributes that the user's own `#[serde]` and `#[schemars]` are.
    quote! {
        #[derive(#(#derives),*)]
        #[serde(crate = "::staygo::define::serde", default)]
        #[schemars(crate = "::staygo::define::schemars")]
        #item

        #[doc = #doc]
        #[allow(non_upper_case_globals, dead_code)]
        #visibility const #ident: ::staygo::StepId<#ident> = ::staygo::StepId::ID;

        impl ::staygo::Step for #ident {
            const NAME: &'static str = #name;

            fn definition() -> ::staygo::define::Definition {
                #[allow(unused_imports)]
                use ::staygo::define::NoMethods as _;
                ::staygo::define::Definition {
                    prompt: #prompt,
                    ask: #ask,
                    terminal: #terminal,
                    fresh: #fresh,
                    model: #model,
                    next: ::std::vec![#(#targets),*],
                    methods: Self::staygo_methods().into_iter().chain([#generator]).collect(),
                    gates: ::std::vec![#(#gates),*],
                    probes: ::std::vec![#(#probes),*],
                }
            }
        }

        #(impl ::staygo::define::GoesTo<#next> for #ident {})*
        #excused
    }
}

fn parse(options: TokenStream) -> darling::Result<Options> {
    let options = Options::from_list(&NestedMeta::parse_meta_list(options)?)?;
    match &options.next {
        Some(next) if options.terminal => Err(crate::mistake("a terminal step cannot go on: remove `next`", next)),
        _ => Ok(options),
    }
}

fn option(value: Option<TokenStream>) -> TokenStream {
    value.map_or(quote!(::core::option::Option::None), |value| quote!(::core::option::Option::Some(#value)))
}

/// The traits that a step needs, together with the user's own derives, each once.
fn take_derives(item: &mut ItemStruct) -> Vec<Path> {
    let mut derives: Vec<Path> = vec![
        parse_quote!(::core::default::Default),
        parse_quote!(::staygo::define::serde::Serialize),
        parse_quote!(::staygo::define::serde::Deserialize),
        parse_quote!(::staygo::define::schemars::JsonSchema),
    ];
    let last = |path: &Path| path.segments.last().map(|segment| segment.ident.clone());
    for attribute in item.attrs.extract_if(.., |attribute| attribute.path().is_ident("derive")) {
        for written in attribute.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated).into_iter().flatten()
        {
            derives.retain(|other| last(other) != last(&written));
            derives.push(written);
        }
    }
    derives
}
