//! A live model's replies, kept beside their scenario and replayed offline.

use std::path::PathBuf;
use std::sync::Mutex;

use async_trait::async_trait;
use jiff::ZonedDateTime;
use serde::{Deserialize, Serialize};

use super::Scenario;
use super::witness::Asked;
use crate::model::{Call, Completion, Model, ModelError, Request, Usage};
use crate::{BoxError, lock};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Recording {
    format: u32,
    pub model: String,
    /// Prompts and results may depend on these two.
    pub now: ZonedDateTime,
    pub session: String,
    calls: Vec<Recorded>,
}

/// A request has no prompt if that is the same as in the call before.
#[derive(Serialize, Deserialize)]
struct Recorded {
    request: Asked,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    say: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    call: Vec<(String, String)>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    /// Sent, cached and received.
    tokens: [u64; 3],
}

impl Scenario {
    pub(super) fn recording_path(&self) -> PathBuf {
        self.path.with_added_extension(self.row.map_or("recording".into(), |row| format!("{row}.recording")))
    }
}

impl Recording {
    pub fn new(model: &str, now: ZonedDateTime, session: &str, calls: Vec<(Asked, Completion)>) -> Self {
        let mut prompt = None;
        let calls = calls.into_iter().map(|(mut request, Completion { text, calls, truncated, usage, .. })| {
            if std::mem::replace(&mut prompt, request.prompt.clone()) == request.prompt {
                request.prompt = None;
            }
            let call = calls.into_iter().map(|call| (call.tool, call.arguments)).collect();
            let tokens = [usage.input_tokens, usage.cached_tokens, usage.output_tokens];
            Recorded { request, say: text, call, truncated, tokens }
        });
        Self { format: FORMAT, model: model.into(), now, session: session.into(), calls: calls.collect() }
    }

    pub fn read(scenario: &Scenario) -> Result<Self, BoxError> {
        let text = std::fs::read_to_string(scenario.recording_path())?;
        let recording: Self = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
        if recording.format == FORMAT { Ok(recording) } else { Err("a later release has recorded it".into()) }
    }

    pub fn write(&self, scenario: &Scenario) -> Result<(), BoxError> {
        Ok(std::fs::write(scenario.recording_path(), serde_json::to_string_pretty(self)? + "\n")?)
    }

    pub fn replay(self, scenario: &Scenario) -> Replay {
        let mut prompt = None;
        let calls = self.calls.into_iter().map(|mut call| {
            prompt = call.request.prompt.take().or(prompt.take());
            call.request.prompt.clone_from(&prompt);
            (call.request.recorded(), call)
        });
        let again = format!("Record it again with: test --record --model {} {}", self.model, scenario.path.display());
        Replay { left: Mutex::new(calls.collect()), history: Mutex::default(), again }
    }
}

pub(super) struct Replay {
    /// Each call with the text of its request.
    left: Mutex<Vec<(String, Recorded)>>,
    history: Mutex<Vec<String>>,
    pub again: String,
}

impl Replay {
    pub fn left(&self) -> usize {
        lock(&self.left).len()
    }
}

#[async_trait]
impl Model for Replay {
    async fn complete(&self, request: Request<'_>) -> Result<Completion, ModelError> {
        let (asked, mut left) = (Asked::of(&request, &mut lock(&self.history)).recorded(), lock(&self.left));
        // Structured calls can run at once, and so come in any order.
        let candidates = if request.output.is_some() { left.len() } else { 1 };
        let Some(index) = left.iter().take(candidates).position(|(recorded, _)| *recorded == asked) else {
            let recorded = left.first().map_or("", |(recorded, _)| recorded);
            let diff = similar::TextDiff::from_lines(recorded, &asked);
            let diff = diff.unified_diff().context_radius(1).header("recorded", "now").to_string();
            return Err(ModelError::new("of the recording", format!("the request has changed\n{diff}{}", self.again)));
        };
        let (_, Recorded { say, call, truncated, tokens: [input_tokens, cached_tokens, output_tokens], .. }) =
            left.remove(index);
        let calls = call.into_iter().map(|(tool, arguments)| Call { id: String::new(), tool, arguments }).collect();
        let usage = Usage { input_tokens, cached_tokens, output_tokens, ..Usage::default() };
        Ok(Completion { text: say, calls, truncated, usage, opaque: None })
    }
}
