//! Secrets, in memory only and for a short time.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use super::door::Refusal;
use super::turn::Turn;
use crate::flow::secret::{Hidden, SECRET, redact};
use crate::flow::{Arguments, BoxError, Method, quoted};
use crate::lock;
use crate::session::{Event, Outcome};

pub(crate) const GONE: &str = "For your safety, that was not kept. Please type it again.";
const OTHER: &str = "The earlier try may have gone through. Please type the same one as before.";

/// Each message's secrets, by session and turn. They belong to the timer that will drop them.
type Kept = HashMap<(String, u64), Weak<[Hidden]>>;

#[derive(Clone, Default)]
pub(super) struct Vault(Arc<Mutex<Kept>>);

impl Vault {
    fn keep(&self, key: (String, u64), secrets: Arc<[Hidden]>, time: Duration) {
        lock(&self.0).insert(key.clone(), Arc::downgrade(&secrets));
        let vault = self.clone();
        tokio::spawn(async move {
            tokio::time::sleep(time).await;
            // A turn that failed shares its number with the next one.
            let mut kept = lock(&vault.0);
            if kept.get(&key).is_some_and(|latest| latest.ptr_eq(&Arc::downgrade(&secrets))) {
                kept.remove(&key);
            }
        });
    }
}

/// The values that a method has been given, each with its label.
#[derive(Default)]
pub(super) struct Revealed(Vec<(String, String)>);

impl Revealed {
    /// For text that a method may have made from a secret, such as a payment provider's error.
    pub fn hide(&self, text: &mut String) {
        for (value, label) in &self.0 {
            let bare: String = value.chars().filter(|c| c.is_alphanumeric()).collect();
            for form in [value, &bare].into_iter().filter(|form| !form.is_empty()) {
                *text = text.replace(form, label);
            }
        }
    }

    pub fn hide_in(&self, error: BoxError) -> BoxError {
        let whole = crate::causes(&*error);
        let mut hidden = whole.clone();
        self.hide(&mut hidden);
        if hidden == whole { error } else { hidden.into() }
    }
}

impl Turn<'_> {
    /// Takes the secrets out of incoming text, and `keeps` them for tools. Gives whether there were any.
    pub(super) fn redact(&self, text: &mut String, keeps: bool) -> bool {
        let (head, secrets) = (&self.session.head, &self.graph.redactors);
        if secrets.is_empty() {
            return false;
        }
        // A customer who has been asked nothing yet, or talks to a person, may say anything.
        let is_unguided = !head.asked || self.awaits_operator();
        let is_active = |step: &str| is_unguided || head.path.levels().any(|level| level.now.step == step);
        let (redacted, mut secrets) = redact(secrets, is_active, head.turn + 1, text);
        if secrets.is_empty() && self.engine.0.rehearsal.as_ref().is_some_and(|it| it.is_masked()) {
            secrets.extend(Hidden::placeholders(text));
        }
        let has_secrets = !secrets.is_empty();
        if keeps && has_secrets {
            let time = self.engine.flows().limits().secret_time;
            self.engine.0.vault.keep(
                (head.id.clone(), secrets[0].number.parse().unwrap_or_default()),
                secrets.into(),
                time,
            );
        }
        *text = redacted;
        has_secrets
    }

    /// Replaces each placeholder among a call's arguments with what `write` makes of its secret.
    pub(super) fn with_secrets(
        &self,
        method: &Method,
        mut arguments: Arguments,
        mut write: impl FnMut(&Hidden) -> String,
    ) -> Result<Arguments, Refusal> {
        for (parameter, text) in placeholders(method, &mut arguments)? {
            let mistake = || format!("{text:?} is no placeholder for `{parameter}` in the customer's messages");
            let (turn, number) = number_in(text).ok_or_else(mistake)?;
            let secrets =
                lock(&self.engine.0.vault.0).get(&(self.session.head.id.clone(), turn)).and_then(Weak::upgrade);
            let Some(secret) = secrets.iter().flat_map(|it| it.iter()).find(|it| it.number == number) else {
                let was_typed =
                    |it: &Event| matches!(it, Event::Message { text, .. } if text.contains(&format!("#{number}]")));
                return Err(if self.events().any(was_typed) { gone(GONE.into()) } else { mistake().into() });
            };
            if self
                .graph
                .redactors
                .iter()
                .find(|it| it.is_for(parameter))
                .is_some_and(|it| !secret.label.starts_with(it.name))
            {
                return Err(mistake().into());
            }
            *text = write(secret);
        }
        Ok(arguments)
    }

    pub(super) fn reveal(&self, method: &Method, arguments: Arguments) -> Result<(Arguments, Revealed), Refusal> {
        let mut revealed = Revealed::default();
        let arguments = self.with_secrets(method, arguments, |secret| {
            revealed.0.push((secret.value.expose().into(), secret.label.clone()));
            secret.value.expose().into()
        })?;
        Ok((arguments, revealed))
    }

    /// A retry keeps its arguments, but a restart has lost its secrets. The new call may bring the same ones again.
    pub(super) fn renew_secrets(
        &self,
        method: &Method,
        mut kept: Arguments,
        new: Arguments,
    ) -> Result<Arguments, Refusal> {
        if self.with_secrets(method, kept.clone(), Hidden::to_string).is_ok() {
            return Ok(kept);
        }
        let (mut new, label) = (self.with_secrets(method, new, Hidden::to_string)?, |text: &str| {
            Some(Hidden::placeholders(text).next()?.label)
        });
        for ((_, lost), (_, again)) in placeholders(method, &mut kept)?.into_iter().zip(placeholders(method, &mut new)?)
        {
            if label(lost) != label(again) {
                return Err(gone(OTHER.into()));
            }
            lost.clone_from(again);
        }
        Ok(kept)
    }
}

fn gone(text: String) -> Refusal {
    Refusal { outcome: Outcome::Stayed, text }
}

/// Each argument that stands for a secret, with the name of its parameter.
fn placeholders<'a>(method: &Method, arguments: &'a mut Arguments) -> Result<Vec<(&'a str, &'a mut String)>, String> {
    let mut all = Vec::new();
    for (name, value) in arguments.iter_mut().filter(|_| method.has_secrets) {
        let found = quoted::marked(&method.schema["properties"][name], value, SECRET)?;
        all.extend(found.into_iter().map(|text| (name.as_str(), text)));
    }
    Ok(all)
}

/// The turn and the number of the one placeholder in a text. Models copy the rest of it loosely.
fn number_in(text: &str) -> Option<(u64, &str)> {
    let (_, after) = text.split_once('#').filter(|(_, after)| !after.contains('#'))?;
    let number = after.split(|c: char| !c.is_ascii_digit() && c != '.').next()?.trim_end_matches('.');
    Some((number.split('.').next()?.parse().ok()?, number))
}
