//! Looks for a conversation that breaks a flow, with a careless model and no LLM.

mod careless;
#[cfg(test)]
mod tests;
mod values;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use serde_json::{Value, json};

use self::careless::{Action, Careless, Chooser, Playing};
use self::values::Known;
use super::cause::Cause;
use super::coverage::Covered;
use super::setting::Setting;
use super::stage::{Played, Stage};
use super::witness::Witness;
use super::{Scenario, write};
use crate::session::CutShort;
use crate::{BoxError, Engine, Error, Snapshot, lock};

const TURNS: usize = 25;
/// How many earnest turns a step gets in which to be left. It is tried with this many more seeds before it is blamed.
const PATIENCE: usize = 60;
const SECOND_OPINIONS: u64 = 4;

/// A fault, with the shortest conversation that was found to show it.
pub(crate) struct Finding {
    pub fault: String,
    pub scenario: String,
}

#[derive(Default)]
pub(crate) struct Exploration {
    /// By a name for the kind and the place of the fault.
    pub findings: BTreeMap<String, Finding>,
    pub covered: Covered,
    pub turns: usize,
}

struct Fault {
    name: String,
    text: String,
    /// What the last turn is expected to do, and does not.
    expect: Value,
}

/// One session, with its turns as a scenario file would have them.
struct Walk<'a> {
    stage: Stage<'a>,
    model: Arc<Careless>,
    witness: Arc<Witness>,
    session: Option<Snapshot>,
    turns: Vec<Value>,
}

struct Explorer<'a> {
    engine: &'a Engine,
    setting: &'a Setting,
    known: &'a Arc<Known>,
}

pub(crate) async fn explore(
    engine: &Engine,
    flow: &str,
    mut scenarios: Vec<Scenario>,
    seed: u64,
    walks: usize,
) -> Result<Exploration, BoxError> {
    scenarios.retain(|scenario| scenario.setting.flow == flow);
    let known = Arc::new(Known::of(&scenarios));
    let mut settings = Vec::from_iter(
        scenarios.into_iter().map(|it| it.setting).filter(|it| it.step.is_none() && it.states.is_empty()),
    );
    if settings.is_empty() {
        settings.push(Setting::plain(engine.flows(), flow));
    }
    // A written scenario must play the same on any later day.
    settings.iter_mut().for_each(|it| _ = it.today.get_or_insert(jiff::ZonedDateTime::now().date()));
    let (mut rng, mut all) = (Rng::with_seed(seed), Exploration::default());
    for _ in 0..walks {
        let explorer = Explorer { engine, setting: &settings[rng.usize(..settings.len())], known: &known };
        let (mut walk, mut actions) =
            (explorer.walk(), vec![Action { cause: Cause::Opening, replies: Vec::new(), seed: rng.u64(..) }]);
        let (mut fault, length) = (walk.play(&actions[0]).await?, rng.usize(1..=TURNS));
        while let (None, Some(action), true) = (&fault, explorer.choose(&walk, false, &mut rng), actions.len() < length)
        {
            fault = walk.play(&action).await?;
            actions.push(action);
        }
        if fault.is_none() {
            fault = explorer.get_out(&mut walk, &mut actions, rng.u64(..)).await?;
        }
        all.turns += walk.turns.len();
        all.covered.extend(walk.stage.trace.covered);
        if let Some(fault) = fault.filter(|fault| !all.findings.contains_key(&fault.name)) {
            all.findings.extend(explorer.shrink(actions, &fault.name).await?.map(|finding| (fault.name, finding)));
        }
    }
    Ok(all)
}

impl<'a> Explorer<'a> {
    fn walk(&self) -> Walk<'a> {
        let model = Arc::new(Careless { known: self.known.clone(), turn: Mutex::default() });
        let witness = Arc::new(Witness::new(model.clone(), false));
        let stage = Stage::new(self.engine, self.setting, witness.clone(), model.clone());
        Walk { stage, model, witness, session: None, turns: Vec::new() }
    }

    fn choose(&self, walk: &Walk, earnest: bool, rng: &mut Rng) -> Option<Action> {
        let session = walk.session.as_ref().filter(|session| !session.status.is_finished())?;
        let (graph, choices) = (self.engine.flows().get(&self.setting.flow).ok()?, &walk.stage.last.as_ref()?.choices);
        Some(Chooser { graph, known: self.known, session, choices }.choose(earnest, rng))
    }

    /// Tries to leave the current step. Any fault but a dead end is added to `actions`.
    async fn get_out(
        &self,
        walk: &mut Walk<'_>,
        actions: &mut Vec<Action>,
        seed: u64,
    ) -> Result<Option<Fault>, BoxError> {
        let Some(step) = walk.session.as_ref().filter(|it| it.hold.is_none()).map(|it| it.step.clone()) else {
            return Ok(None);
        };
        let (mut rng, mut tried) = (Rng::with_seed(seed), Vec::new());
        for _ in 0..PATIENCE {
            let is_stuck = walk.session.as_ref().is_some_and(|session| session.step == step);
            let Some(action) = self.choose(walk, true, &mut rng).filter(|_| is_stuck) else { return Ok(None) };
            let fault = walk.play(&action).await?;
            tried.push(action);
            if fault.is_some() {
                actions.extend(tried);
                return Ok(fault);
            }
        }
        let text = format!(
            "`{step}` is a dead end: nothing that was tried leaves it. If it needs a value that is hard to guess, put that in a scenario"
        );
        let is_stuck =
            walk.session.as_ref().is_some_and(|it| it.step == step && it.hold.is_none() && !it.status.is_finished());
        Ok((is_stuck && !lock(&walk.model.turn).has_guessed).then(|| Fault {
            name: format!("dead-end-{step}"),
            text,
            expect: json!({ "not_step": step }),
        }))
    }

    /// Plays `actions` again, and gives the finding if they still end in the fault of this name.
    async fn replay(&self, actions: &[Action], name: &str) -> Result<Option<Finding>, BoxError> {
        let (mut walk, mut found) = (self.walk(), None);
        for action in actions {
            found = walk.play(action).await?;
            if found.is_some() {
                break;
            }
        }
        let before = walk.turns.len();
        for seed in (0..SECOND_OPINIONS).take_while({
            let is_open = found.is_none() && name.starts_with("dead-end");
            move |_| is_open
        }) {
            found = self.get_out(&mut walk, &mut Vec::new(), seed).await?;
            if found.as_ref().is_none_or(|fault| fault.name != name) {
                return Ok(None);
            }
        }
        let Some(Fault { text, expect, .. }) = found.filter(|fault| fault.name == name) else { return Ok(None) };
        walk.turns.truncate(before + 1);
        walk.turns.last_mut().into_iter().for_each(|last| last["expect"] = expect.clone());
        let mut file = self.setting.written();
        file["turns"] = walk.turns.into();
        Ok(Some(Finding { scenario: write::yaml(&format!("Found by `explore`: {text}"), file), fault: text }))
    }

    /// Takes out turns, and then single calls, for as long as the fault stays.
    async fn shrink(&self, mut actions: Vec<Action>, name: &str) -> Result<Option<Finding>, BoxError> {
        let Some(mut finding) = self.replay(&actions, name).await? else { return Ok(None) };
        'again: loop {
            for simpler in simpler(&actions) {
                if let Some(found) = self.replay(&simpler, name).await? {
                    (finding, actions) = (found, simpler);
                    continue 'again;
                }
            }
            return Ok(Some(finding));
        }
    }
}

fn simpler(actions: &[Action]) -> Vec<Vec<Action>> {
    let sizes =
        std::iter::successors(Some(actions.len() - 1), |size| (*size > 1).then_some(size / 2)).filter(|size| *size > 0);
    let blocks = sizes.flat_map(|size| (1..=actions.len() - size).step_by(size).map(move |first| first..first + size));
    let mut all = Vec::from_iter(blocks.map(|block| [&actions[..block.start], &actions[block.end..]].concat()));
    for (turn, action) in actions.iter().enumerate() {
        for (reply, calls) in action.replies.iter().map(|reply| reply.calls.len()).enumerate() {
            all.extend((0..calls).map(|call| {
                let mut simpler = actions.to_vec();
                simpler[turn].replies[reply].calls.remove(call);
                simpler[turn].replies.retain(|reply| !reply.calls.is_empty());
                simpler
            }));
        }
    }
    all
}

impl Walk<'_> {
    async fn play(&mut self, Action { cause, replies, seed }: &Action) -> Result<Option<Fault>, BoxError> {
        let has_guessed = lock(&self.model.turn).has_guessed;
        *lock(&self.model.turn) =
            Playing { replies: replies.clone(), rng: Rng::with_seed(*seed), has_guessed, ..Playing::default() };
        self.witness.begin_turn(None);
        let played = self.stage.play(cause).await?;
        let Playing { stubs, has_guessed, .. } = &*lock(&self.model.turn);
        // What follows from a guess about an effect may never happen.
        let fault = fault(&played).filter(|_| !has_guessed);
        match played.result {
            Err(error @ Error::BadContext(_)) => {
                return Err(format!("{error}; put a context in a scenario of the flow").into());
            }
            Err(_) if fault.is_none() => return Ok(None),
            _ => self.session = played.stored,
        }
        let (mut turn, replies) =
            (write::turn(cause), Vec::from_iter(self.witness.answered(true).into_iter().map(|(_, it)| it)));
        (turn["stubs"], turn["model"]) = (stubs.written(), write::script(&replies));
        self.turns.push(turn);
        Ok(fault)
    }
}

fn fault(played: &Played) -> Option<Fault> {
    let step = played.stored.as_ref().map_or("start", |stored| &stored.step);
    let (name, text) = match (&played.result, played.broken_invariant) {
        (Err(Error::Method { step, method, .. }), _) => (format!("failure-{step}-{method}"), played.failure()?),
        (Err(Error::Template(_)), _) => (format!("template-{step}"), played.failure()?),
        (Ok(answer), _) if answer.cut_short == Some(CutShort::Moves) => {
            ("loop".into(), format!("code goes round in a circle through `{step}`"))
        }
        (Ok(answer), _) if answer.cut_short == Some(CutShort::Error) => {
            (format!("failure-{step}"), format!("a method fails after an effect, in `{step}`"))
        }
        (Ok(_), Some(invariant)) => {
            (format!("invariant-{step}"), format!("in `{step}`, this does not hold: {invariant}"))
        }
        _ => return None,
    };
    Some(Fault { name, text, expect: json!({ "cut_short": false }) })
}
