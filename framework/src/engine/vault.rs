//! Secrets, in memory only and for a short time.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use serde_json::Value;

use super::door::Refusal;
use super::turn::Turn;
use crate::flow::secret::{Hidden, SECRET, redact};
use crate::flow::{Arguments, BoxError, Method, quoted};
use crate::session::Outcome;

const GONE: &str = "For your safety, that was not kept. Please type it again.";

/// Each message's secrets, by session and turn. They belong to the timer that will drop them.
type Kept = HashMap<(String, u64), Weak<[Hidden]>>;

#[derive(Clone, Default)]
pub(super) struct Vault(Arc<Mutex<Kept>>);

impl Vault {
    fn keep(&self, key: (String, u64), secrets: Arc<[Hidden]>, time: Duration) {
        self.kept().insert(key.clone(), Arc::downgrade(&secrets));
        let vault = self.clone();
        tokio::spawn(async move {
            tokio::time::sleep(time).await;
            // A turn that failed shares its number with the next one.
            let mut kept = vault.kept();
            if kept.get(&key).is_some_and(|latest| latest.ptr_eq(&Arc::downgrade(&secrets))) {
                kept.remove(&key);
            }
        });
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The values that a method has been given, each with its placeholder.
#[derive(Default)]
pub(super) struct Revealed(Vec<(String, String)>);

impl Revealed {
    /// For text that a method may have made from a secret, such as a payment provider's error.
    pub fn hide(&self, text: &mut String) {
        for (value, placeholder) in &self.0 {
            let bare: String = value.chars().filter(|c| c.is_alphanumeric()).collect();
            for form in [value, &bare].into_iter().filter(|form| !form.is_empty()) {
                *text = text.replace(form, placeholder);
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
        let (redacted, secrets) = redact(secrets, &head.step, head.turn + 1, text);
        let has_secrets = !secrets.is_empty();
        if keeps && has_secrets {
            let time = self.engine.flows().limits().secret_time;
            self.engine.0.vault.keep((head.id.clone(), head.turn + 1), secrets.into(), time);
        }
        *text = redacted;
        has_secrets
    }

    /// Replaces each placeholder among a call's arguments with what `write` makes of its secret.
    pub(super) fn with_secrets(
        &self,
        method: &Method,
        arguments: Arguments,
        mut write: impl FnMut(&Hidden) -> String,
    ) -> Result<Arguments, Refusal> {
        if !method.has_secrets {
            return Ok(arguments);
        }
        let mut whole = Value::Object(arguments);
        for text in quoted::marked(&method.schema, &mut whole, SECRET)? {
            let (turn, number) = number_in(text).ok_or_else(|| format!("{text:?} is no placeholder of a secret"))?;
            let secrets = self.engine.0.vault.kept().get(&(self.session.head.id.clone(), turn)).and_then(Weak::upgrade);
            let secret = secrets.as_deref().and_then(|secrets| secrets.iter().find(|it| it.number == number));
            *text = write(secret.ok_or_else(|| Refusal { outcome: Outcome::Stayed, text: GONE.into() })?);
        }
        Ok(whole.as_object_mut().map(std::mem::take).unwrap_or_default())
    }

    pub(super) fn reveal(&self, method: &Method, arguments: Arguments) -> Result<(Arguments, Revealed), Refusal> {
        let mut revealed = Revealed::default();
        let arguments = self.with_secrets(method, arguments, |secret| {
            revealed.0.push((secret.value.expose().into(), secret.to_string()));
            secret.value.expose().into()
        })?;
        Ok((arguments, revealed))
    }

    /// A retry keeps its arguments, but a restart has lost its secrets. The new call may bring them again.
    pub(super) fn renew_secrets(&self, method: &Method, kept: Arguments, new: Arguments) -> Result<Arguments, Refusal> {
        self.with_secrets(method, kept.clone(), Hidden::to_string).or_else(|_| {
            let (mut kept, mut new) = (Value::Object(kept), Value::Object(new));
            let lost = quoted::marked(&method.schema, &mut kept, SECRET)?;
            lost.into_iter().zip(quoted::marked(&method.schema, &mut new, SECRET)?).for_each(|(a, b)| a.clone_from(b));
            Ok(kept.as_object_mut().map(std::mem::take).unwrap_or_default())
        })
    }
}

/// The turn and the number of the one placeholder in a text. Models copy the rest of it loosely.
fn number_in(text: &str) -> Option<(u64, &str)> {
    let (_, after) = text.split_once('#').filter(|(_, after)| !after.contains('#'))?;
    let number = after.split(|c: char| !c.is_ascii_digit() && c != '.').next()?.trim_end_matches('.');
    Some((number.split('.').next()?.parse().ok()?, number))
}
