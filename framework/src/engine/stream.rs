//! A turn as it happens.

use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt};
use serde::Serialize;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::{Answer, Error};
use crate::model::Sink;
use crate::session::Outcome;

/// Something that a turn has done. All of it is provisional until [`Update::Done`].
///
/// The texts since the last [`Update::Discard`], joined, are the reply.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Update {
    /// More of the reply.
    Text(String),
    /// The text so far is withdrawn.
    Discard,
    /// The model called a tool.
    Tool {
        /// The tool.
        name: String,
        /// How it went.
        outcome: Outcome,
    },
    /// The session has moved to this step.
    Move(String),
    /// The turn is on disk.
    Done(Answer),
}

/// A turn's updates. The last is [`Update::Done`] or an error.
pub type Updates = BoxStream<'static, Result<Update, Error>>;

/// The turn's end of a stream. Its queue is bounded by the size of the model's answers.
pub(super) struct Watcher {
    updates: UnboundedSender<Result<Update, Error>>,
    /// The model's text so far, and how much of it has been sent.
    text: Mutex<(String, usize)>,
}

impl Watcher {
    /// The stream of the turn that `run` starts.
    pub fn watch(run: impl FnOnce(Arc<Self>) -> BoxFuture<'static, Result<Answer, Error>>) -> Updates {
        let (updates, mut inbox) = unbounded_channel();
        let watcher = Arc::new(Self { updates, text: Mutex::default() });
        let turn = run(watcher.clone()).map(move |result| watcher.close(result));
        let driver = turn.into_stream().filter_map(|()| async { None });
        stream::select(driver, stream::poll_fn(move |context| inbox.poll_recv(context))).boxed()
    }

    pub fn send(&self, update: Update) {
        // The turn goes on if nobody is listening any more.
        _ = self.updates.send(Ok(update));
    }

    fn close(&self, result: Result<Answer, Error>) {
        let reply = result.as_ref().map_or("", |answer| &answer.reply);
        let (text, sent) = std::mem::take(&mut *crate::lock(&self.text));
        let rest = reply.strip_prefix(&text[..sent]).unwrap_or_else(|| {
            self.send(Update::Discard);
            reply
        });
        if !rest.is_empty() {
            self.send(Update::Text(rest.into()));
        }
        _ = self.updates.send(result.map(Update::Done));
    }
}

impl Sink for Watcher {
    /// A reply is trimmed, so white space waits until something follows it.
    fn text(&self, piece: &str) {
        let (text, sent) = &mut *crate::lock(&self.text);
        let piece = if text.is_empty() { piece.trim_start() } else { piece };
        text.push_str(piece);
        if !piece.trim().is_empty() {
            let end = text.trim_end().len();
            self.send(Update::Text(text[std::mem::replace(sent, end)..end].into()));
        }
    }

    fn discard(&self) {
        let (_, sent) = std::mem::take(&mut *crate::lock(&self.text));
        if sent > 0 {
            self.send(Update::Discard);
        }
    }
}
