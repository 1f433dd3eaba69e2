//! A step's method, tool or hook, with its types erased.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::Serialize;
use serde_json::Value;

use super::checks::{Constraints, Verdict};
use super::step::to_state;
use super::{Arguments, BoxError, Context, Decision, Dialect, Fitted, Next, Signature, Step, Trigger, quoted};
use crate::session::{Json, MoveKind};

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
    #[serde(skip)]
    fitted: [Result<Fitted, String>; Dialect::ALL.len()],
}

impl ToolSpec {
    /// Fits the schema to every dialect, once.
    pub fn new(name: &'static str, description: &'static str, parameters: Value) -> Self {
        Self { name, description, fitted: Dialect::ALL.map(|dialect| dialect.fit(&parameters)), parameters }
    }

    /// Its schema in a dialect, or why it has none.
    pub fn fitted(&self, dialect: Dialect) -> Result<&Fitted, String> {
        self.fitted[dialect as usize].as_ref().map_err(String::clone)
    }
}

/// What a method leaves behind.
pub(crate) struct Output {
    pub state: Json,
    pub decision: Decision,
    /// What the step's gates found, if the decision is to leave.
    pub verdict: Verdict,
}

type Body = dyn Fn(Arguments, Arc<Context>) -> BoxFuture<'static, Result<Output, BoxError>> + Send + Sync;

/// A tool or hook, ready to run on stored state.
pub struct Method {
    pub(crate) signature: Signature,
    /// The schema of its arguments, with the marks that the model is not shown.
    pub(crate) schema: Value,
    /// An `Err` keeps the flow from being built.
    pub(crate) constraints: Result<Constraints, String>,
    pub(crate) spec: ToolSpec,
    body: Box<Body>,
}

impl Signature {
    /// Finishes the method with the code that it runs.
    pub fn body<S, F>(self, body: impl Fn(S, Arguments, Arc<Context>) -> F + Copy + Send + Sync + 'static) -> Method
    where
        S: Step,
        F: Future<Output = Result<(S, Next<S>), BoxError>> + Send + 'static,
    {
        let is_exit = self.trigger == Trigger::Exit;
        let run = async move |arguments, context: Arc<Context>| {
            // The method works on a decoded copy, so a failure undoes its changes by dropping the copy.
            let step: S = serde_json::from_str(context.node().state(&context.states).get())?;
            let gates = &context.node().gates;
            let passed = is_exit.then(|| gates.values(&step));
            let (mut step, next) = body(step, arguments, context.clone()).await?;
            if passed.is_some_and(|passed| passed != gates.values(&step)) {
                return Err("an exit hook runs after the gates, so it cannot change what they checked".into());
            }
            let decision = next.decision?;
            // Gates see the state before it is encoded, and nothing that fails them ever is.
            let is_leaving = matches!(&decision, Decision::Go(step) if step.kind != MoveKind::Call);
            let verdict = if is_leaving { gates.run(&mut step) } else { Verdict::default() };
            Ok(Output { state: to_state(&step)?, decision, verdict })
        };
        let schema = self.schema();
        let body: Box<Body> =
            Box::new(move |arguments, context| Box::pin(async move { run(arguments, context).await }));
        let spec = ToolSpec::new(self.name, self.description, quoted::without_marks(schema.clone()));
        Method { constraints: Constraints::new(&schema), schema, spec, signature: self, body }
    }
}

impl Method {
    /// Runs it on the current step's state.
    pub(crate) async fn run(&self, arguments: Arguments, context: Context) -> Result<Output, BoxError> {
        (self.body)(arguments, Arc::new(context)).await
    }
}
