//! How a turn ends.

use super::anchors::Cleared;
use super::turn::Turn;
use super::{Answer, Error};
use crate::flow::join;
use crate::session::{CutShort, Event, Hold, Moving, Reply, Status};

impl Turn<'_> {
    pub(super) async fn cut_short(&mut self, why: CutShort) -> Result<Answer, Error> {
        self.close_calls();
        let words = self.words();
        // Halfway through a move, neither step's question is the one to answer.
        let ask =
            if self.session.head.moving.is_none() { self.question(&words).unwrap_or_default() } else { "".into() };
        let (text, is_mute) = (join([&*words.last_resort(&self.graph.apology), &ask], " "), ask.is_empty());
        let mut reply = self.clear(text);
        reply.replaced |= is_mute || why == CutShort::Crash;
        self.reply(reply, Some(why)).await
    }

    pub(super) async fn reply(
        &mut self,
        Cleared { text, replaced, opaque }: Cleared,
        cut_short: Option<CutShort>,
    ) -> Result<Answer, Error> {
        // A yes can only be to a summary that is the last thing that the customer has seen.
        if let Some(Hold::Confirmation(call)) = &self.session.head.hold {
            let is_new = call.id > self.session.head.turn;
            if if is_new {
                replaced || cut_short.is_some() || !text.contains(self.words().translate(&call.summary))
            } else {
                !text.is_empty()
            } {
                self.record(Event::Released { granted: false });
            }
        }
        let head = &self.session.head;
        let status = match head.moving {
            // Nobody heard the turn that crashed, so the session stays open for its last words.
            _ if cut_short == Some(CutShort::Crash) => Status::Running,
            Some(Moving::Halting) => Status::Failed,
            _ if self.awaits_operator() => Status::Waiting,
            None if self.node.is_terminal() && head.hold.is_none() => Status::Completed,
            _ => Status::Running,
        };
        let buttons = if !status.is_finished() && !replaced { self.buttons() } else { Vec::new() };
        let reply = Reply {
            outgoing: head.is_outside && !text.is_empty(),
            text,
            turn: head.turn + 1,
            step: head.step.clone(),
            status,
            cut_short,
            stand_in: replaced,
            opaque,
            buttons,
        };
        self.record(Event::Reply(reply.clone()));
        self.commit().await?;
        Ok(Answer::new(&self.session.head.id, reply, self.usage))
    }
}
