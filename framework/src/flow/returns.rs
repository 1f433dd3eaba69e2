//! What tools and hooks may return. Each kind has a trait of its own, so that each mistake has its own message.

use super::{BoxError, Decision, Next};

/// What a tool may return.
#[diagnostic::on_unimplemented(
    message = "a tool cannot return `{Self}`",
    label = "wrong return type",
    note = "return `Next<Self>` or `Result<Next<Self>, E>`, made with `stay(reason)`, `go(Step)` or `tell(data)`"
)]
pub trait ToolReturn<S> {
    /// The tool's decision, or its failure.
    fn into_next(self) -> Result<Next<S>, BoxError>;
}

/// What a hook that may decide can return.
#[diagnostic::on_unimplemented(
    message = "this hook cannot return `{Self}`",
    label = "wrong return type",
    note = "return nothing, `Next<Self>` or `Option<Next<Self>>`, or a `Result` of one of them"
)]
pub trait HookReturn<S> {
    /// The hook's decision, if it made one, or its failure.
    fn into_next(self) -> Result<Next<S>, BoxError>;
}

/// What an exit hook may return.
#[diagnostic::on_unimplemented(
    message = "an exit hook cannot return `{Self}`",
    label = "wrong return type",
    note = "the move is decided already: return nothing, or `Result<(), E>`"
)]
pub trait ExitReturn<S> {
    /// No decision, or the hook's failure.
    fn into_next(self) -> Result<Next<S>, BoxError>;
}

impl<S> From<()> for Next<S> {
    fn from((): ()) -> Self {
        Self::new(Ok(Decision::None))
    }
}

impl<S> From<Option<Self>> for Next<S> {
    fn from(next: Option<Self>) -> Self {
        next.unwrap_or_else(|| ().into())
    }
}

/// Allows each type, and a `Result` of it.
macro_rules! may_return {
    ($kind:ident: $($returned:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<S> $kind<S> for $returned {
            fn into_next(self) -> Result<Next<S>, BoxError> {
                Ok(self.into())
            }
        }

        #[diagnostic::do_not_recommend]
        impl<S, E: Into<BoxError>> $kind<S> for Result<$returned, E> {
            fn into_next(self) -> Result<Next<S>, BoxError> {
                self.map(Into::into).map_err(Into::into)
            }
        }
    )*};
}

may_return!(ToolReturn: Next<S>);
may_return!(HookReturn: (), Next<S>, Option<Next<S>>);
may_return!(ExitReturn: ());
