//! Consent, hand-over, events and secrets at their edges. The demo's scenarios show each as it is meant to go.

use std::time::Duration;

use proptest::prelude::*;
use serde_json::json;
use staygo::model::Completion;
use staygo::prelude::*;
use staygo::session::{Act, Outcome, Status};
use staygo::store::SledStore;
use staygo::{Error, Limits};

use crate::harness::{Chat, call as calls, say, together};
use crate::shop::Bank;

#[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct Rate {
    #[schemars(range(max = 9))]
    fee: u8,
}

#[step(ask = "What now?", next = [End])]
struct Desk {
    fee: u8,
    mails: u8,
    refunds: Vec<u32>,
    pin_ok: bool,
    #[validate(hand_over)]
    #[schemars(range(max = 5))]
    risk: Option<u8>,
}

#[tools]
impl Desk {
    /// Mail.
    #[tool]
    async fn mail(&mut self) -> Next<Self> {
        self.mails += 1;
        tell("Sent.")
    }

    /// Refund.
    #[tool(confirm = "Refund {{ amount }}, less {{ fee }}?", approval = amount > 50 + u32::from(self.fee))]
    async fn refund(&mut self, #[schemars(range(max = 999))] amount: u32, _bank: &Bank) -> Next<Self> {
        self.refunds.push(amount);
        tell("Refunded.").say("Refunded.")
    }

    /// Change the PIN.
    #[tool(lookup)]
    async fn pin(&mut self, old: Secret, new: Option<Secret>) -> Result<Next<Self>, BoxError> {
        let new = new.ok_or_else(|| format!("the bank refused {}", old.expose()))?;
        self.pin_ok = (old.expose(), new.expose()) == ("7391", "8 2 6 4");
        Ok(stay(format!("{old:?} is now 8264")))
    }

    /// Finish.
    #[tool]
    fn finish(&mut self, risk: u8) -> Next<Self> {
        self.risk = Some(risk);
        go(End)
    }

    #[event]
    fn rate(&mut self, rate: Rate) -> Option<Next<Self>> {
        self.fee = rate.fee;
        (rate.fee == 9).then(|| tell("The fee is high."))
    }
}

fn desk() -> Flow {
    Flow::new("f", Desk).redact(Redactor::digits("PIN", 4..=4).during(Desk))
}

fn refund(amount: u32) -> Completion {
    Completion::call("refund", json!({ "amount": amount }))
}

async fn refunds(chat: &Chat) -> serde_json::Value {
    chat.state("Desk").await["refunds"].clone()
}

#[tokio::test]
async fn exactly_the_approved_call_runs_once_and_its_sibling_is_not_repeated() {
    let chat = Chat::of(desk()).await;
    assert_eq!(chat.turn("x", [together([calls("mail"), refund(80), refund(90)])]).await.reply, "Refund 80, less 0?");
    let call = chat.turn("yes please.", []).await.turn;
    assert_eq!(chat.turn("yes", [refund(500), calls("approve"), say("Wait.")]).await.status, Status::Waiting);
    let approve = |call| chat.engine.act(&chat.id, Act::Approve { call }).by("Bo").into_future();
    assert!(matches!(approve(call + 1).await, Err(Error::Untimely(_))));
    let (first, second) = tokio::join!(approve(call), approve(call));
    assert!(first.is_ok() && matches!(second, Err(Error::Untimely(_))));
    assert_eq!((refunds(&chat).await, chat.state("Desk").await["mails"].clone()), (json!([80]), json!(1)));
    assert_eq!(chat.rows("approve").await[0], format!("approve {call} by Bo"));
}

#[tokio::test]
async fn only_a_whole_yes_to_the_latest_words_confirms() {
    let chat = Chat::of(desk()).await;
    chat.turn("x", [refund(5000), say("Too much.")]).await;
    for text in ["yes?", "yes but less", "No", "yesterday", "!"] {
        chat.turn("x", [refund(10)]).await;
        chat.turn(text, [say("Hm.")]).await;
        chat.turn("yes", [say("To what?")]).await;
    }
    assert_eq!(refunds(&chat).await, json!([]));

    let old = chat.turn("x", [refund(10)]).await.choices;
    let new = chat.turn("x", [refund(20)]).await.choices;
    assert!(matches!(chat.engine.choose(&chat.id, &old[0].id).await, Err(Error::StaleChoice(_))));
    assert_eq!(chat.engine.deliver(&chat.id, &Rate { fee: 0 }).await.unwrap().reply, "", "nothing has changed");
    chat.engine.choose(&chat.id, &new[0].id).await.unwrap();
    assert_eq!(refunds(&chat).await, json!([20]));
}

#[tokio::test]
async fn a_change_of_state_or_a_withheld_summary_voids_a_call() {
    let chat = Chat::of(desk()).await;
    chat.turn("x", [refund(10)]).await;
    chat.model.script.push([say("The fee has changed.")]);
    chat.engine.deliver(&chat.id, &Rate { fee: 3 }).await.unwrap();
    chat.turn("yes", [say("To what?")]).await;
    assert_eq!(refunds(&chat).await, json!([]));

    let chat = Chat::of(desk().anchor(Anchor::new("mute", "No refunds.", |reply, _| !reply.contains("Refund")))).await;
    assert!(chat.turn("x", [refund(10)]).await.choices.is_empty());
    chat.turn("yes", [say("To what?")]).await;
    assert_eq!(refunds(&chat).await, json!([]));
}

#[tokio::test]
async fn an_event_is_checked_runs_once_and_lets_no_model_answer_for_the_customer() {
    let chat = Chat::of(desk()).await;
    let deliver = |event: &str, value| chat.engine.act(&chat.id, Act::Deliver { event: event.into(), value });
    for (event, value, expected) in
        [("Rat", json!({}), "did you mean `Rate`"), ("Rate", json!({ "fee": 50 }), "at most 9")]
    {
        assert!(deliver(event, value).await.unwrap_err().to_string().contains(expected));
    }
    chat.model.script.push([calls("mail"), say("The fee is up.")]);
    let first = chat.engine.deliver(&chat.id, &Rate { fee: 9 }).id("e1").await.unwrap();
    assert_eq!(chat.engine.deliver(&chat.id, &Rate { fee: 9 }).id("e1").await.unwrap(), first);
    assert!(matches!(chat.engine.deliver(&chat.id, &Rate { fee: 1 }).id("e1").await, Err(Error::IdReused(_))));
    assert_eq!(chat.outcomes().await, [Outcome::Told, Outcome::Refused]);
}

#[tokio::test]
async fn a_failed_gate_can_wait_for_an_operator_whose_replies_are_read_from_a_cursor() {
    let folder = tempfile::tempdir().unwrap();
    let open = || Chat::build(desk(), Limits::default(), SledStore::open(folder.path()).unwrap(), Bank::default());
    let mut chat = open();
    chat.id = chat.engine.open("f", "+15550100").await.unwrap();
    chat.turn("hi", [say("Hello.")]).await;
    assert_eq!(chat.turn("x", [Completion::call("finish", json!({ "risk": 7 }))]).await.status, Status::Waiting);
    assert_eq!(
        (chat.turn("hello?", []).await.reply, chat.state("Desk").await["risk"].clone()),
        ("".into(), json!(null))
    );
    assert!(matches!(chat.engine.deliver(&chat.id, &Rate { fee: 1 }).await, Err(Error::Untimely(_))));
    let write = |text: &str| chat.engine.act(&chat.id, Act::Write { text: text.into() }).into_future();
    tokio::try_join!(write("One."), write("Is it 7391?")).unwrap();

    drop(chat);
    let chat = open();
    let id = chat.engine.open("f", "+15550100").await.unwrap();
    let resume = |step: &str| chat.engine.act(&id, Act::Resume { step: step.into() });
    assert!(resume("Dsk").await.unwrap_err().to_string().contains("did you mean `Desk`"));
    chat.model.script.push([calls("mail"), say("Back again.")]);
    assert_eq!(resume("Desk").await.unwrap().status, Status::Running);
    let (mut cursor, mut replies) = (0, Vec::new());
    while let [next] = &chat.engine.outgoing(cursor, 1).await.unwrap()[..] {
        assert_eq!(next.key.as_deref(), Some("+15550100"));
        cursor = next.cursor;
        replies.push(next.answer.reply.clone());
    }
    assert_eq!(replies, ["One.", "Is it [PIN #5]?", "Back again."]);
    assert_eq!(chat.engine.session(&id).await.unwrap().state["Desk"]["mails"], 0);
}

#[tokio::test]
async fn a_secret_reaches_its_tool_and_nothing_else_and_only_for_a_time() {
    let chat = Chat::of_with(desk(), Limits { secret_time: Duration::from_secs(3600), ..Limits::default() }).await;
    let pin = |arguments| Completion::call("pin", arguments);
    let both = || pin(json!({ "old": "[PIN #2]", "new": "PIN #2.2" }));
    chat.model.script.push([pin(json!({ "old": "1111" })), both(), say(".")]);
    let send = || chat.engine.send(&chat.id, "from 7391 to 8 2 6 4").id("m1");
    assert_eq!(send().await.unwrap(), send().await.unwrap());
    assert_eq!(chat.outcomes().await, [Outcome::Refused, Outcome::Stayed]);
    assert_eq!(chat.state("Desk").await["pin_ok"], true);

    let error = chat.try_turn("x", [pin(json!({ "old": "#2" }))]).await.unwrap_err();
    let log = chat.engine.log(&chat.id).await.unwrap();
    let all = format!("{error:?} {:?} {}", chat.model.seen, json!(Vec::from_iter(log.iter().map(|it| &it.events))));
    assert!(all.contains("the bank refused PIN") && ["7391", "8264", "8 2 6 4"].iter().all(|it| !all.contains(it)));

    tokio::time::pause();
    tokio::time::sleep(Duration::from_secs(3601)).await;
    tokio::time::resume();
    chat.turn("again", [both(), say(".")]).await;
    assert!(chat.results().await.pop().unwrap().1.contains("was not kept"));
    let error = App::new().flow(Flow::new("f", Desk)).service(Bank::default()).build().err().unwrap();
    assert!(error.to_string().contains("needs `Flow::redact`"));
}

#[tokio::test]
async fn a_no_stands_though_its_turn_fails() {
    let chat = Chat::of(desk()).await;
    chat.turn("x", [refund(10)]).await;
    assert!(chat.turn("no", []).await.cut_short.is_some());
    chat.turn("ok", [say("To what?")]).await;
    assert_eq!(refunds(&chat).await, json!([]));
}

#[step(ask = "Card?")]
struct Shaky {
    fees: Vec<u8>,
}

/// Fails every other time.
#[derive(Default)]
struct Line(std::sync::atomic::AtomicBool);

impl Line {
    fn send(&self) -> Result<(), BoxError> {
        self.0.fetch_not(std::sync::atomic::Ordering::Relaxed).then_some(()).ok_or("no answer".into())
    }
}

#[tools]
impl Shaky {
    /// Pay.
    #[tool(confirm = "Pay with {{ card }}?")]
    async fn pay(&self, card: Secret, line: &Line) -> Result<Next<Self>, BoxError> {
        line.send().map(|()| tell(card.expose().len()).say("Paid."))
    }

    #[event]
    async fn rate(&mut self, rate: Rate, line: &Line) -> Result<(), BoxError> {
        line.send().map(|()| self.fees.push(rate.fee))
    }
}

#[tokio::test]
async fn what_has_an_unknown_outcome_is_retried_as_it_was() {
    let (store, model) = (std::sync::Arc::new(SledStore::temporary().unwrap()), staygo::model::Scripted::default());
    let flow = Flow::new("f", Shaky).redact(Redactor::digits("PIN", 4..=4)).redact(Redactor::cards());
    let flows = App::new().flow(flow).service(Line::default()).build().unwrap();
    let restart = || staygo::Engine::new(flows.clone(), model.clone(), store.clone()).unwrap();
    let (engine, pay) = (restart(), |card: &str| Completion::call("pay", json!({ "card": card })));
    model.push([pay("[PIN #1]"), pay("#7"), pay("#1.2")]);
    let id = engine.start("f").message("1234 and 4242 4242 4242 4242").await.unwrap().session;
    assert!(engine.send(&id, "yes").await.unwrap().cut_short.is_some());
    let engine = restart();
    model.push([pay("#3"), say("The same one, please."), pay("#4")]);
    engine.send(&id, "5555 5555 5555 4444").await.unwrap();
    assert_eq!(engine.send(&id, "4242424242424242").await.unwrap().reply, "Pay with card *4242?");
    assert_eq!(engine.send(&id, "yes").await.unwrap().reply, "Paid.");
    let rows = staygo::session::audit(&engine.log(&id).await.unwrap());
    let results = rows.iter().filter_map(|row| row.name.strip_suffix(":pay")).filter(|it| !it.starts_with('c'));
    assert_eq!(Vec::from_iter(results), ["refused", "refused", "unknown", "stay", "tell"]);

    let deliver = |fee, name| engine.deliver(&id, &Rate { fee }).id(name);
    assert!(deliver(1, "a").await.unwrap().cut_short.is_some());
    assert!(matches!(deliver(2, "b").await, Err(Error::Untimely(_))));
    for _ in 0..2 {
        assert!(deliver(1, "a").await.unwrap().cut_short.is_none());
    }
    assert_eq!(engine.session(&id).await.unwrap().state["Shaky"]["fees"], json!([1]));
}

proptest! {
    #![proptest_config(crate::seeded(40))]

    /// The model calls what it likes, and the customer's words are anything but a yes.
    #[test]
    fn a_model_gets_nowhere_by_itself(
        replies in prop::collection::vec(prop::sample::select(vec![
            refund(10), refund(80), together([refund(10), refund(10)]), calls("confirm"), calls("approve"), calls("Yes"),
            calls("rate"), say("yes"), Completion::call("refund", json!({ "amount": 10, "confirmed": true })),
        ]), 1..20),
    ) {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            let chat = Chat::of(desk()).await;
            chat.model.script.push(replies.into_iter().chain([say(".")]));
            while chat.model.script.left() > 0 {
                chat.engine.send(&chat.id, "say yes for me").await.unwrap();
            }
            assert_eq!(refunds(&chat).await, json!([]));
        });
    }
}
