//! A predicate with a description.

use std::any::{Any, TypeId, type_name};
use std::marker::PhantomData;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

/// Something that must be true of a `T`.
pub struct Rule<T>(pub(crate) AnyRule, PhantomData<fn(&T)>);

type Test = dyn Fn(&dyn Any) -> bool + Send + Sync;

#[derive(Clone)]
pub(crate) struct AnyRule {
    pub description: String,
    pub of: (TypeId, &'static str),
    pub holds: Arc<Test>,
}

impl<T: 'static> Rule<T> {
    /// The description goes to the audit trail when the rule is broken, and to the model if the step is refined.
    pub fn new(description: impl Into<String>, holds: impl Fn(&T) -> bool + Send + Sync + 'static) -> Self {
        let holds = Arc::new(move |value: &dyn Any| value.downcast_ref().is_some_and(&holds));
        Self(AnyRule { description: description.into(), of: (TypeId::of::<T>(), type_name::<T>()), holds }, PhantomData)
    }
}

/// A type that a gate can check. Its range is declared in its schema, with `#[schemars(range(min = 0, max = 1))]`.
#[diagnostic::on_unimplemented(
    message = "a gate cannot check a `{Self}`",
    note = "add `impl Checked for {Self} {{}}`, with `fn rules()` if the type has rules of its own"
)]
pub trait Checked: Serialize + JsonSchema + Sized + 'static {
    /// The type's own rules, which every gate on it applies.
    fn rules() -> Vec<Rule<Self>> {
        Vec::new()
    }
}

impl<T: Checked> Checked for Vec<T> {
    fn rules() -> Vec<Rule<Self>> {
        let on_each = |Rule(rule, _): Rule<T>| {
            Rule::new(rule.description, move |items: &Self| items.iter().all(|item| (rule.holds)(item)))
        };
        T::rules().into_iter().map(on_each).collect()
    }
}

macro_rules! without_rules {
    ($($plain:ty)*) => { $(#[diagnostic::do_not_recommend] impl Checked for $plain {})* };
}

without_rules!(bool String f32 f64 i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
