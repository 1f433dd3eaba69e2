//! A step's method, tool or hook, with its types erased.

use futures_util::future::BoxFuture;
use serde::Serialize;
use serde_json::Value;

use super::{Arguments, BoxError, Context, Decision, Next, Signature, Step, Trigger, quoted};
use crate::session::{Json, to_json};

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

#[diagnostic::do_not_recommend]
impl<S> ToolReturn<S> for Next<S> {
    fn into_next(self) -> Result<Next<S>, BoxError> {
        Ok(self)
    }
}

#[diagnostic::do_not_recommend]
impl<S, E: Into<BoxError>> ToolReturn<S> for Result<Next<S>, E> {
    fn into_next(self) -> Result<Next<S>, BoxError> {
        self.map_err(Into::into)
    }
}

/// What a hook may return.
#[diagnostic::on_unimplemented(
    message = "a hook cannot return `{Self}`",
    label = "wrong return type",
    note = "return nothing, or `Result<(), E>`"
)]
pub trait HookReturn<S> {
    /// A decision that changes nothing, or the hook's failure.
    fn into_next(self) -> Result<Next<S>, BoxError>;
}

#[diagnostic::do_not_recommend]
impl<S> HookReturn<S> for () {
    fn into_next(self) -> Result<Next<S>, BoxError> {
        Ok(super::tell(""))
    }
}

#[diagnostic::do_not_recommend]
impl<S, E: Into<BoxError>> HookReturn<S> for Result<(), E> {
    fn into_next(self) -> Result<Next<S>, BoxError> {
        self.map_err(Into::into)?.into_next()
    }
}

/// A tool as the model sees it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ToolSpec {
    /// The method's name.
    pub name: &'static str,
    /// The method's doc comment.
    pub description: &'static str,
    /// The JSON schema of its arguments.
    pub parameters: Value,
}

type Body = dyn Fn(Json, Arguments, Context) -> BoxFuture<'static, Result<(Json, Decision), BoxError>> + Send + Sync;

/// A tool or hook, ready to run on stored state.
pub struct Method {
    pub(crate) signature: Signature,
    /// The schema of its arguments, with the marks that the model is not shown.
    pub(crate) schema: Value,
    body: Box<Body>,
}

impl Signature {
    /// Finishes the method with the code that it runs.
    pub fn body<S, F>(self, body: impl Fn(S, Arguments, Context) -> F + Send + Sync + 'static) -> Method
    where
        S: Step,
        F: Future<Output = Result<(S, Next<S>), BoxError>> + Send + 'static,
    {
        // The method works on a decoded copy, so a failure undoes its changes by dropping the copy.
        let erased = move |state: Json, arguments, context| -> BoxFuture<'static, _> {
            let running = serde_json::from_str(state.get()).map(|step| body(step, arguments, context));
            Box::pin(async move {
                let (step, next) = running?.await?;
                Ok((to_json(&step)?, next.decision?))
            })
        };
        Method { schema: self.schema(), signature: self, body: Box::new(erased) }
    }
}

impl Method {
    /// Runs it, and gives the step's new state with the decision.
    pub(crate) async fn run(
        &self,
        state: Json,
        arguments: Arguments,
        context: Context,
    ) -> Result<(Json, Decision), BoxError> {
        (self.body)(state, arguments, context).await
    }

    pub(crate) fn is_tool(&self) -> bool {
        matches!(self.signature.trigger, Trigger::Tool | Trigger::EagerTool)
    }

    pub(super) fn spec(&self) -> ToolSpec {
        let Signature { name, description, .. } = self.signature;
        ToolSpec { name, description, parameters: quoted::without_marks(self.schema.clone()) }
    }
}
