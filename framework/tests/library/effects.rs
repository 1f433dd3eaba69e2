//! An effect is never forgotten or silently repeated.

use serde_json::json;
use staygo::Limits;
use staygo::model::Completion;
use staygo::session::CutShort;
use staygo::session::Outcome::{Skipped, Told, Unknown};
use staygo::store::SledStore;

use crate::harness::{Chat, add, call, say, to, together};
use crate::shop::Fate;

fn charge(amount: u32) -> Completion {
    Completion::call("charge", json!({ "amount": amount }))
}

#[tokio::test]
async fn a_failure_after_an_effect_cuts_the_turn_short_and_a_repeat_charges_nothing() {
    let shop = Chat::new().await;
    shop.model.script.push([charge(5)]);
    let first = shop.engine.send(&shop.id, "pay").id("m1").await.unwrap();
    assert_eq!((first.reply.as_str(), first.cut_short), ("Sorry. What would you like?", Some(CutShort::Error)));
    assert_eq!(shop.engine.send(&shop.id, "pay").id("m1").await.unwrap(), first);
    assert_eq!((shop.bank.seen().len(), shop.items().await), (1, json!(["paid 5"])));
}

#[tokio::test(start_paused = true)]
async fn an_unknown_outcome_is_retried_with_the_same_arguments_and_key() {
    for (fate, why) in [(Fate::Fail, CutShort::Error), (Fate::Panic, CutShort::Error), (Fate::Hang, CutShort::Time)] {
        let shop = Chat::new().await;
        shop.bank.will([fate]);
        assert_eq!(shop.turn("pay", [together([add("tea"), charge(5), add("bun")])]).await.cut_short, Some(why));
        assert_eq!((shop.outcomes().await, shop.items().await), (vec![Told, Unknown, Skipped], json!(["tea"])));
        assert_eq!(shop.engine.session(&shop.id).await.unwrap().unsettled.len(), 1);
        assert!(!shop.stored().await.contains("hunter2"));

        // Not even leaving the step and coming back makes it a new effect.
        shop.turn("look", [to("review"), say(".")]).await;
        shop.turn("back", [call("back"), say(".")]).await;
        shop.turn("again", [charge(99), say(".")]).await;
        let seen = shop.bank.seen();
        assert_eq!(seen, [(seen[0].0.clone(), 5), (seen[0].0.clone(), 5)]);
        assert!(shop.results().await.last().unwrap().1.contains(r#"{"amount":5}"#));
        assert!(shop.engine.session(&shop.id).await.unwrap().unsettled.is_empty());
    }
}

#[tokio::test]
async fn each_settled_effect_has_a_key_of_its_own() {
    let shop = Chat::new().await;
    shop.bank.will([Fate::Decline]);
    shop.turn("pay", [charge(5), charge(6), charge(7), to("review"), say(".")]).await;
    shop.turn("back", [call("back"), say(".")]).await;
    shop.turn("pay", [charge(8), say(".")]).await;
    let (keys, amounts): (std::collections::HashSet<_>, Vec<_>) = shop.bank.seen().into_iter().unzip();
    assert_eq!((keys.len(), amounts), (4, vec![5, 6, 7, 8]));
}

#[tokio::test]
async fn only_an_effect_that_will_run_is_committed_around() {
    let shop = Chat::new().await;
    let records = async || shop.engine.log(&shop.id).await.unwrap().len();
    shop.turn("1", [call("find"), add("tea"), Completion::call("charge", json!({ "amount": -1 })), say(".")]).await;
    assert_eq!(records().await, 1 + 1);
    shop.turn("2", [charge(1), say(".")]).await;
    assert_eq!(records().await, 1 + 1 + 3);
}

#[tokio::test]
async fn a_move_whose_hook_fails_goes_on_next_turn_without_its_tool() {
    let shop = Chat::new().await;
    shop.bank.will([Fate::Succeed, Fate::Fail, Fate::Succeed, Fate::Fail]);
    assert_eq!(shop.turn("pay", [call("pay")]).await.reply, "Sorry.");
    assert_eq!(shop.turn("hello?", [call("back"), say("Anything else?")]).await.step, "Receipt");
    assert_eq!(shop.turn("no", [call("back")]).await.step, "Receipt");
    assert_eq!(shop.turn("hello?", [say("Welcome back.")]).await.step, "Cart");
    let (keys, amounts): (Vec<_>, Vec<_>) = shop.bank.seen().into_iter().unzip();
    assert_eq!((amounts, &keys[1], &keys[3]), (vec![10, 1, 1, 2, 2], &keys[2], &keys[4]));
}

#[tokio::test]
async fn what_a_move_has_to_say_outlives_a_failed_hook() {
    let shop = Chat::new().await;
    shop.bank.will([Fate::Fail]);
    assert_eq!(shop.turn("receipt", [to("receipt")]).await.cut_short, Some(CutShort::Error));
    assert_eq!(shop.turn("hello?", []).await.reply, "Here is your receipt.");
}

#[tokio::test(start_paused = true)]
async fn a_turn_whose_future_is_dropped_still_ends_well() {
    let shop = Chat::new().await;
    shop.bank.will([Fate::Hang]);
    shop.model.script.push([charge(5)]);
    tokio::select! {
        _ = shop.engine.send(&shop.id, "pay").into_future() => panic!("the bank hangs"),
        () = shop.bank.called.notified() => {}
    }
    assert_eq!(shop.turn("hello", [say("Hello.")]).await.turn, 3);
    assert_eq!(shop.outcomes().await, [Unknown]);
}

#[test]
fn a_crash_during_an_effect_leaves_a_session_that_goes_on() {
    let folder = tempfile::tempdir().unwrap();
    // Dropping the runtime stops the turn where it is.
    let (bank, id) = tokio::runtime::Runtime::new().unwrap().block_on(async {
        let shop = Chat::with(Limits::default(), SledStore::open(folder.path()).unwrap()).await;
        shop.bank.will([Fate::Hang]);
        shop.model.script.push([together([charge(5), add("bun")])]);
        tokio::spawn(shop.engine.send(&shop.id, "pay").id("m1").into_future());
        shop.bank.called.notified().await;
        (shop.bank, shop.id)
    });
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let shop = Chat::resume(Limits::default(), SledStore::open(folder.path()).unwrap(), bank, id);
        let repeat = shop.engine.send(&shop.id, "pay").id("m1").await.unwrap();
        assert_eq!((repeat.cut_short, repeat.turn, shop.bank.seen().len()), (Some(CutShort::Crash), 2, 1));
        assert_eq!(shop.turn("hello", [charge(6), say("Paid.")]).await.turn, 3);
        assert_eq!(shop.outcomes().await, [Unknown, Skipped, Told]);
        assert_eq!(shop.bank.seen()[0], shop.bank.seen()[1]);
    });
}
