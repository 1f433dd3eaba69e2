//! `#[validate]`, `#[probe]` and `#[generate]` in a step.

use darling::FromMeta;
use darling::error::Accumulator;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Attribute, Field, GenericArgument, ItemStruct, Path, PathArguments, Type};

use crate::step::Options;
use crate::{bounds, mistake};

#[derive(Default, FromMeta)]
#[darling(default, from_word = || Ok(Self::default()))]
struct Validate {
    rule: Option<String>,
    refine: u32,
    fallback: Option<Path>,
    hand_over: bool,
}

#[derive(Default)]
pub struct Declared {
    /// Expressions of type `(Target, Gate)`.
    pub gates: Vec<TokenStream>,
    /// Expressions of type `Probe`.
    pub probes: Vec<TokenStream>,
    /// An expression of type `Method`.
    pub generator: Option<TokenStream>,
}

/// Takes these attributes out of the struct. Fields are gated in order, and then the whole.
pub fn take(item: &mut ItemStruct, options: &Options, errors: &mut Accumulator) -> Declared {
    let mut declared = Declared::default();
    for field in &mut item.fields {
        let [gates, probes, generates] =
            ["validate", "probe", "generate"].map(|name| take_named(&mut field.attrs, name));
        let value = Value::of(field);
        declared.gates.extend(gates.iter().filter_map(|gate| errors.handle(validate(gate, &value.target()))));
        declared.probes.extend(probes.first().map(|_| value.probe()));
        for attribute in &generates {
            match (&declared.generator, &options.prompt, options.next.as_ref().map(|next| Vec::from_iter(&next.elems)))
            {
                (None, Some(_), Some(next)) if next.len() == 1 => {
                    declared.generator = Some(value.generator(next[0], !gates.is_empty()));
                }
                _ => errors.push(mistake(
                    "`#[generate]` fills one field, from a `prompt`, and needs one step in `next`",
                    attribute,
                )),
            }
        }
    }
    let whole = quote_spanned! {item.ident.span()=>
        ::staygo::define::Target::new::<Self, Self>(
            ::core::option::Option::None,
            ::staygo::define::schema_as_stored::<Self>(),
            |step| ::core::option::Option::Some(step),
            |step| *step = ::core::default::Default::default(),
        )
    };
    let gates = take_named(&mut item.attrs, "validate");
    declared.gates.extend(gates.iter().filter_map(|gate| errors.handle(validate(gate, &whole))));
    declared
}

fn take_named(attributes: &mut Vec<Attribute>, name: &str) -> Vec<Attribute> {
    attributes.extract_if(.., |attribute| attribute.path().is_ident(name)).collect()
}

fn validate(attribute: &Attribute, target: &TokenStream) -> darling::Result<TokenStream> {
    let Validate { rule, refine, fallback, hand_over } = Validate::from_meta(&attribute.meta)?;
    if hand_over && fallback.is_some() {
        return Err(crate::mistake("a gate has either `fallback` or `hand_over`", attribute));
    }
    let hand_over = hand_over.then(|| quote!(.hand_over()));
    let (rule, fallback) = (rule.iter(), fallback.iter());
    Ok(quote!((#target, ::staygo::Gate::new().refine(#refine) #(.rule(#rule))* #(.fallback(#fallback))* #hand_over)))
}

/// A field, seen through its `Option` if it is one.
struct Value<'a> {
    field: &'a Field,
    name: String,
    kind: &'a Type,
    /// A closure from the step to the value, if there is one.
    read: TokenStream,
}

impl<'a> Value<'a> {
    fn of(field: &'a Field) -> Self {
        let ident = &field.ident;
        let (kind, read) = match inside_option(&field.ty) {
            Some(inner) => (inner, quote!(|step| step.#ident.as_ref())),
            None => (&field.ty, quote!(|step| ::core::option::Option::Some(&step.#ident))),
        };
        Self { field, name: ident.as_ref().map(|ident| ident.unraw().to_string()).unwrap_or_default(), kind, read }
    }

    /// The value's schema, by `function`, with the bounds that are written on the field.
    fn schema(&self, function: TokenStream) -> TokenStream {
        let kind = self.kind;
        match bounds::declare(kind, &self.field.attrs) {
            Some(bounded) => quote!({ #bounded ::staygo::define::#function::<Bounded>() }),
            None => quote!(::staygo::define::#function::<#kind>()),
        }
    }

    fn target(&self) -> TokenStream {
        let (Self { name, kind, read, .. }, ident) = (self, &self.field.ident);
        let schema = self.schema(quote!(schema_as_stored));
        let discard = quote!(|step| step.#ident = ::core::default::Default::default());
        quote!(::staygo::define::Target::new::<Self, #kind>(::core::option::Option::Some(#name), #schema, #read, #discard))
    }

    fn probe(&self) -> TokenStream {
        let Self { name, kind, read, .. } = self;
        quote!(::staygo::define::Probe::new::<Self, #kind>(#name, #read))
    }

    fn generator(&self, next: &syn::Expr, is_gated: bool) -> TokenStream {
        let (kind, ident, schema) = (self.kind, &self.field.ident, self.schema(quote!(schema_to_read)));
        quote! {
            ::staygo::define::Signature::new("generate", "", ::staygo::define::Trigger::Enter, ::staygo::define::Reach::Lookup, ::core::default::Default::default())
                .body(|mut step: Self, _, context| async move {
                    step.#ident = context.generate_field::<#kind>(#schema, #is_gated).await?.into();
                    ::core::result::Result::Ok((step, ::staygo::go(#next)))
                })
        }
    }
}

fn inside_option(kind: &Type) -> Option<&Type> {
    let Type::Path(path) = kind else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == "Option")?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    if let GenericArgument::Type(inner) = arguments.args.first()? { Some(inner) } else { None }
}
