//! What a developer writes: steps, their tools and prompts, and the flows that they make. No I/O happens here.

mod app;
mod context;
mod graph;
mod grounding;
mod method;
mod next;
mod node;
mod prompt;
pub(crate) mod quoted;
pub(crate) mod shape;
mod signature;
mod step;
mod wording;

pub use app::{App, Flow, Flows, Limits, UnknownFlow};
pub use context::Context;
pub use graph::{BuildError, Graph};
pub use method::{HookReturn, Method, ToolReturn, ToolSpec};
pub(crate) use next::Decision;
pub use next::{Next, go, state_of, stay, tell};
pub use node::Node;
pub use prompt::Prompt;
pub use quoted::Quoted;
pub use signature::{Argument, Arguments, Parameter, Reach, Service, Signature, Trigger};
pub use step::{AnyStep, Definition, End, GoesTo, NoMethods, Step, StepId};

/// Any error of the application's own.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;
