//! A step's method, tool or hook, with its types erased.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::Serialize;
use serde_json::Value;

use super::checks::{Constraints, Verdict};
use super::secret;
use super::step::to_state;
use super::{Arguments, BoxError, Context, Decision, Dialect, Fitted, Next, Signature, Step, Trigger, quoted};
use crate::names::suggest;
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

pub(crate) type Body = dyn Fn(Arguments, Arc<Context>) -> BoxFuture<'static, Result<Output, BoxError>> + Send + Sync;

/// A tool or hook, ready to run on stored state.
pub struct Method {
    pub(crate) signature: Signature,
    /// The schema of its arguments, with the marks that the model is not shown.
    pub(crate) schema: Value,
    /// An `Err` keeps the flow from being built.
    pub(crate) constraints: Result<Constraints, String>,
    pub(crate) spec: ToolSpec,
    pub(crate) has_marks: bool,
    pub(crate) has_secrets: bool,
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
            let step: S = context.own_state()?;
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
        Method::new(
            self,
            schema,
            Box::new(move |arguments, context| Box::pin(async move { run(arguments, context).await })),
        )
    }
}

impl Method {
    pub(crate) fn new(signature: Signature, schema: Value, body: Box<Body>) -> Self {
        let spec = ToolSpec::new(signature.name, signature.description, quoted::without_marks(schema.clone()));
        let has_secrets = secret::is_in(&schema);
        let has_marks = schema != spec.parameters;
        Self { constraints: Constraints::new(&schema), has_marks, schema, spec, signature, has_secrets, body }
    }

    pub(crate) fn parameter_names(&self) -> impl Iterator<Item = &str> {
        self.schema["properties"].as_object().into_iter().flat_map(|properties| properties.keys().map(String::as_str))
    }

    pub(crate) fn check_names(&self, arguments: &Arguments) -> Result<(), String> {
        let (names, is_closed) = (|| self.parameter_names(), self.schema["additionalProperties"] != true);
        let unknown = arguments.keys().find(|key| is_closed && !names().any(|name| name == *key));
        unknown.map_or(Ok(()), |unknown| Err(format!("there is no parameter `{unknown}`{}", suggest(unknown, names()))))
    }

    /// Runs it on the current step's state.
    pub(crate) async fn run(&self, arguments: Arguments, context: Context) -> Result<Output, BoxError> {
        (self.body)(arguments, Arc::new(context)).await
    }
}
