//! Calls, moves, mistakes, caps and the window.

use serde_json::json;
use staygo::model::{Completion, Model, ModelError, Request};
use staygo::session::Outcome::{Refused, Skipped, Stayed, Told, Went};
use staygo::session::{CutShort, Status};
use staygo::store::SledStore;
use staygo::{Error, Limits};

use crate::harness::{Chat, add, call, say, to, together};

#[tokio::test]
async fn of_two_moves_in_one_reply_the_first_wins() {
    let shop = Chat::new().await;
    let answer = shop.turn("hi", [together([to("review"), to("support")]), say("Confirm?")]).await;
    assert_eq!((answer.step.as_str(), answer.turn), ("Review", 2));
    assert_eq!(shop.outcomes().await, [Went, Skipped]);
}

#[tokio::test]
async fn nothing_runs_after_a_move_a_rejection_or_a_mistake() {
    for (calls, outcomes, step, items) in [
        ([add("tea"), add("bun"), call("checkout")], [Told, Told, Went], "Review", json!(["tea", "bun"])),
        ([call("checkout"), add("tea"), add("bun")], [Went, Skipped, Skipped], "Review", json!([])),
        ([add("tea"), add("cake"), call("checkout")], [Told, Stayed, Skipped], "Cart", json!(["tea"])),
        ([add("tea"), call("add"), call("checkout")], [Told, Refused, Skipped], "Cart", json!(["tea"])),
    ] {
        let shop = Chat::new().await;
        assert_eq!(shop.turn("order", [together(calls), say("So.")]).await.step, step);
        assert_eq!((shop.outcomes().await, shop.items().await), (outcomes.into(), items));
    }
}

#[tokio::test]
async fn a_stay_keeps_the_state_and_hands_the_model_its_reason() {
    let shop = Chat::new().await;
    assert_eq!(shop.turn("cake", [add("cake"), say("No cake.")]).await.reply, "No cake.");
    assert_eq!(shop.state("Cart").await["refused"], 1);
    assert!(shop.last_request().messages.last().unwrap().contains("Cake is sold out."));
}

#[tokio::test]
async fn the_next_step_speaks_in_the_same_turn_and_its_instruction_lasts_one_reply() {
    let shop = Chat::new().await;
    shop.turn("tea", [add("tea"), call("checkout"), say("Confirm?")]).await;
    let request = shop.last_request();
    assert!(request.system.starts_with("You run a shop.\n\nAsk the customer: 1 items. Confirm?"), "{request:?}");
    assert!(request.system.ends_with("Mention {{ the }} offer."));
    assert_eq!(request.tools, ["confirm", "back"]);
    assert_eq!(request.messages.iter().filter(|message| message.starts_with("User")).count(), 1);
    shop.turn("hm", [say("Well?")]).await;
    assert!(!shop.last_request().system.contains("offer"));
}

#[tokio::test]
async fn state_is_set_before_the_entry_hook_and_kept_replaced_or_emptied_by_a_move() {
    let shop = Chat::new().await;
    shop.turn("1", [add("tea"), call("checkout"), say(".")]).await;
    shop.turn("2", [call("back"), say(".")]).await;
    shop.turn("3", [add("bun"), to("review"), say(".")]).await;
    assert_eq!(shop.state("Review").await["trail"], json!(["enter with 1 of 1", "exit", "enter with 1 of 2"]));
    shop.turn("4", [call("back"), say(".")]).await;
    shop.turn("5", [call("checkout"), say(".")]).await;
    assert_eq!(shop.state("Review").await["trail"], json!(["enter with 2 of 2"]));

    shop.turn("6", [call("back"), say(".")]).await;
    shop.turn("LATE", [to("support"), Completion::call("note", json!({ "text": "late" })), say(".")]).await;
    assert_eq!(shop.state("Help").await["notes"], json!(["LATE"]));
    shop.turn("7", [to("support"), say(".")]).await;
    assert_eq!(shop.state("Help").await["notes"], json!([]));
}

#[tokio::test]
async fn the_model_cannot_give_consent_for_the_customer() {
    let shop = Chat::new().await;
    assert_eq!(shop.turn("done", [call("checkout"), call("confirm"), say("Confirm?")]).await.step, "Review");
    assert_eq!(shop.outcomes().await, [Went, Refused]);
    let answer = shop.turn("yes", [call("confirm")]).await;
    assert_eq!((answer.reply.as_str(), answer.status), ("Confirmed.", Status::Completed));
}

#[tokio::test]
async fn an_apology_with_no_question_in_it_has_asked_nothing() {
    use staygo::{End, Flow, Next, go, step, tools};
    #[step(ask = "?", next = [Mute])]
    struct First;
    #[tools]
    impl First {
        /// Go on.
        #[tool]
        fn on(&self) -> Next<Self> {
            go(Mute)
        }
    }
    #[step(prompt = "windows.md", next = [End])]
    struct Mute {
        nmae: String,
    }
    #[tools]
    impl Mute {
        /// Confirm.
        #[tool]
        fn confirm(&self) -> Next<Self> {
            go(End)
        }
    }
    let chat = Chat::of_with(Flow::new("f", First), Limits { model_calls: 1, ..Limits::default() }).await;
    chat.turn("go", [call("on")]).await;
    assert_eq!(chat.turn("what?", [call("confirm")]).await.step, "Mute");
}

#[tokio::test]
async fn before_the_first_question_only_lookups_and_real_quotes_run() {
    let mut shop = Chat::new().await;
    let card = |to| Completion::call("card", json!({ "card": { "to": to } }));
    shop.model.script.push([add("tea"), card(json!([])), call("find"), card(json!(["bo"])), say(".")]);
    shop.id = shop.engine.start("shop").message("tea for Bo").await.unwrap().session;
    assert_eq!((shop.outcomes().await, shop.items().await), (vec![Refused, Refused, Told, Told], json!(["Bo"])));
}

#[tokio::test]
async fn an_invented_or_altered_value_is_refused_however_deep_it_lies() {
    let shop = Chat::new().await;
    let card = |to, from| Completion::call("card", json!({ "card": { "to": [to], "from": from } }));
    let calls = [
        card("John Doe", "John Smith"),
        card("John Smith", "José Oñiel Garcia"),
        card("John Smith", "jose oneil garcia"),
    ];
    shop.turn("to john smith from José O'Neil-García", calls.into_iter().chain([say(".")])).await;
    assert_eq!(shop.outcomes().await, [Refused, Refused, Told]);
    assert_eq!(shop.items().await, json!(["john smith", "José O'Neil-García"]));
}

#[tokio::test]
async fn a_models_mistake_runs_no_tool_and_is_answered_with_what_was_wrong() {
    for (mistake, told) in [
        (call("confirm"), "no tool `confirm` here. The tools on offer: add, card, find"),
        (Completion::call("add", r#"{"item":"#), "not a JSON object"),
        (Completion::call("add", "[1]"), "not a JSON object"),
        (Completion::call("add", ""), "the call needs `item`"),
        (Completion::call("add", json!({ "item": "tea", "count": 300 })), "`count` must be at most 255"),
        (Completion::call("add", json!({ "itme": "tea" })), "did you mean `item`?"),
        (Completion { truncated: true, ..add("tea") }, "cut off"),
        (say(" \n"), "was empty"),
        (Completion { truncated: true, ..say("Half a") }, "cut off"),
    ] {
        let shop = Chat::new().await;
        assert_eq!(shop.turn("tea", [mistake, say("Again.")]).await.reply, "Again.");
        assert!(format!("{:?}", shop.last_request()).contains(told), "{told}: {:?}", shop.last_request());
        assert_eq!(shop.items().await, json!([]));
    }
}

#[tokio::test]
async fn call_ids_that_repeat_are_replaced() {
    let shop = Chat::new().await;
    let mut twice = together([add("tea"), add("bun")]);
    twice.calls.iter_mut().for_each(|call| call.id = "same".into());
    shop.turn("1", [twice.clone(), twice, say(".")]).await;
    assert_eq!(shop.outcomes().await, [Told; 4]);
}

#[tokio::test]
async fn a_failed_turn_leaves_the_session_as_it_was_and_usable() {
    let shop = Chat::new().await;
    let before = shop.stored().await;
    for (how, cause) in [
        ("error", "hunter2"),
        ("panic", "hunter2"),
        ("nan", "read back"),
        ("state", "`Review`, but the move is to `Help`"),
    ] {
        let error =
            shop.try_turn("x", [add("tea"), Completion::call("fail", json!({ "how": how }))]).await.unwrap_err();
        assert_eq!(error.to_string(), "`Cart::fail` failed; the log has the cause");
        assert!(matches!(&error, Error::Method { source, .. } if source.to_string().contains(cause)), "{error:?}");
    }
    assert!(matches!(shop.try_turn("x", [add("tea"), call("checkout")]).await, Err(Error::Model(_))));
    assert_eq!(shop.stored().await, before);
    assert_eq!(shop.turn("bun", [add("bun"), say(".")]).await.turn, 2);
}

#[tokio::test]
async fn an_endless_loop_is_cut_short_and_the_session_goes_on() {
    let shop = Chat::of_with(crate::shop::flow(), Limits { moves: 8, ..Limits::default() }).await;
    let answer = shop.turn("look", [vec![add("tea")], vec![call("find"); 11]].concat()).await;
    assert_eq!((answer.reply.as_str(), answer.cut_short), ("Sorry. What would you like?", Some(CutShort::ModelCalls)));
    assert_eq!(shop.items().await, json!(["tea"]));

    let answer = shop.turn("play", [vec![to("ping")], vec![call("hit"); 8]].concat()).await;
    assert_eq!((answer.reply.as_str(), answer.cut_short), ("Sorry. Ping?", Some(CutShort::Moves)));
    assert_eq!(shop.turn("stop", [say("Fine.")]).await.cut_short, None);
}

#[tokio::test(start_paused = true)]
async fn a_model_that_hangs_meets_the_cap_on_time() {
    struct Silent;
    #[staygo::async_trait]
    impl Model for Silent {
        async fn complete(&self, _: Request<'_>) -> Result<Completion, ModelError> {
            std::future::pending().await
        }
    }
    let shop = Chat::new().await;
    let answer = shop.engine.with_model(Silent).send(shop.id, "hello?").await.unwrap();
    assert_eq!(answer.cut_short, Some(CutShort::Time));
}

#[tokio::test]
async fn no_window_splits_a_call_from_its_result_or_loses_the_last_two_turns() {
    for window in 1..=8 {
        let shop = Chat::with(Limits { window, ..Limits::default() }, SledStore::temporary().unwrap()).await;
        for (text, tool) in [
            ("one", add("tea")),
            ("two", add("tea")),
            ("three", Completion::call("charge", json!({ "amount": 1 }))),
            ("four", add("tea")),
        ] {
            shop.turn(text, [tool, say(".")]).await;
            let messages = shop.last_request().messages;
            assert!(messages.len() <= window.max(4 + 3) && messages[messages.len() - 3].contains(text), "{messages:?}");
        }
    }
}

#[tokio::test]
async fn the_window_moves_in_blocks_and_the_log_grows_in_step_with_the_turns() {
    let shop = Chat::new().await;
    let mut bytes = Vec::new();
    for turn in 1000..2000 {
        shop.turn(&turn.to_string(), [say("Yes.")]).await;
        if turn % 500 == 499 {
            bytes.push(shop.stored().await.len() as f64);
        }
    }
    assert!((1.95..2.05).contains(&(bytes[1] / bytes[0])), "{bytes:?}");
    let seen = shop.model.seen.lock().unwrap();
    assert!(seen[20..].iter().all(|request| (20..=40).contains(&request.messages.len())));
    let moves = seen.windows(2).filter(|pair| !pair[1].messages.starts_with(&pair[0].messages)).count();
    assert!(moves <= 100, "the window moved {moves} times");
}

#[tokio::test]
async fn data_is_never_read_as_a_template() {
    let shop = Chat::new().await;
    shop.turn("x", [add("{{ secret }} {# {x} <b>"), say(".")]).await;
    assert_eq!(shop.last_request().system, "You run a shop.\n\nTake the order.\n[{{ secret }} {# {x} <b>]");
}
