//! `chat`, `test`, `graph` and `sessions`.

use std::io::Write;

use serde_json::{Value, json};

use crate::harness::{Demo, Provider, read_until};

fn says(text: &str) -> (u16, Value) {
    (200, json!({ "choices": [{ "message": { "content": text }, "finish_reason": "stop" }] }))
}

#[test]
fn chat_goes_on_after_being_killed() {
    let demo = Demo::new();
    let mut chat = demo.spawn("");
    read_until(chat.0.stderr.as_mut().unwrap(), "not an LLM");
    writeln!(chat.0.stdin.as_mut().unwrap(), "Ada Lovelace").unwrap();
    read_until(chat.0.stdout.as_mut().unwrap(), "date of birth");
    assert!(demo.run("sessions list", "").err.contains("in use by another process"));
    drop(chat);

    let id = demo.only_session();
    let out =
        demo.ok(&format!("chat --session {id}"), "\r\nJuly 4th 1927\r\n\u{1b}[2J\r\n123 K St. Portland, OR 97006");
    assert!(out.starts_with("What is your date of birth?\n") && out.ends_with("Thank you!\n"), "{out}");
    let stored: Value = serde_json::from_str(&demo.ok(&format!("sessions show {id} --json"), "")).unwrap();
    assert_eq!(
        (&stored["status"], &stored["state"]["NameStep"]["name"]["last"]),
        (&json!("completed"), &json!("Lovelace"))
    );
    let shown = demo.ok(&format!("sessions show {id}"), "");
    assert!(shown.contains("customer    July 4th 1927") && !shown.contains('\u{1b}'), "{shown}");
    assert!(demo.run(&format!("chat --session {id}"), "").err.contains("has finished"));
}

#[test]
fn bad_usage_is_exit_2_with_its_cause_and_stores_no_session() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let url = format!("http://{closed}/v1");
    let demo = Demo::new().with("LLAMACPP_BASE_URL", &url).with("OPENAI_BASE_URL", &url);
    demo.write("empty/notes.txt", "");
    for (arguments, cause) in [
        ("chat profil", "did you mean `profile`?"),
        ("graph nope", "there is no flow `nope`"),
        ("chat --session nope", "there is no session `nope`"),
        ("sessions show nope", "there is no session `nope`"),
        ("chat --model gpt", "PROVIDER:NAME"),
        ("chat --model lamacpp:x", "did you mean `llamacpp`?"),
        ("chat --model openai-chat:x", "OPENAI_API_KEY is not set"),
        ("chat --model llamacpp:x", &closed.to_string()),
        ("chat --store empty/notes.txt", "cannot be used"),
        ("chat --store postgres://app:p@ss@127.0.0.1:1/x", "as %40"),
        ("serve", "needs a model"),
        ("serve --model offline --listen 0.0.0.0:0", "only listens on loopback"),
        ("test", "scenarios"),
        ("test empty", "no scenario file"),
    ] {
        let output = demo.run(arguments, "");
        assert!(output.code == 2 && output.err.contains(cause), "{arguments}: {output:?}");
    }
    assert_eq!(demo.ok("sessions list", "").lines().count(), 1);
}

#[test]
fn flags_beat_the_environment_which_beats_the_file() {
    let demo = Demo::new();
    demo.write("staygo.toml", "\u{feff}store = 'file'\r\n");
    let stores = |demo: &Demo| ["file", "variable", "flag"].map(|name| demo.folder.path().join(name).exists());
    demo.ok("", "");
    assert_eq!(stores(&demo), [true, false, false]);
    let demo = demo.with("STAYGO_STORE", "variable");
    demo.ok("--store flag", "");
    assert_eq!(stores(&demo), [true, false, true]);
    demo.ok("chat", "");
    assert_eq!(stores(&demo), [true; 3]);
    demo.write("staygo.toml", "modle = 'offline'");
    assert!(demo.run("", "").err.contains("staygo.toml:1: unknown field `modle`"));
}

#[test]
fn test_gives_0_1_or_2_and_only_the_flag_makes_it_live() {
    let provider = Provider::new([says("Live!")]);
    let demo = Demo::new().with("STAYGO_MODEL", "llamacpp:x").with("LLAMACPP_BASE_URL", &provider.url);
    demo.write("scenarios/a/one.YML", "flow: profile\nturns:\n  - expect: {reply: {contains: full name}}\n");
    assert!(demo.ok("test", "").ends_with("1 passed, 0 failed\n"));
    let live = demo.run("test --model llamacpp:x", "");
    assert!(live.code == 1 && live.out.contains("one.YML:3: turn 1") && live.out.contains("Live!"), "{live:?}");
    demo.write("scenarios/two.json", r#"{"flow": "profile", "trns": []}"#);
    let bad = demo.run("test", "");
    assert!(bad.code == 2 && bad.out.is_empty() && bad.err.contains("two.json:1: unknown key `trns`"), "{bad:?}");
    assert!(!demo.folder.path().join(".staygo").exists());
}

#[test]
fn the_audit_trail_has_the_gates_of_a_session() {
    let demo = Demo::new();
    assert!(demo.ok("chat credit", "car\n50k\n50\n9000\n").ends_with("approved, at 5.0%.\n"));
    let audit = demo.ok(&format!("sessions show {} --audit", demo.only_session()), "");
    assert!(
        audit.contains("  validate:LoanStep.application:fail  We lend only") && audit.contains("  go:DecideStep\n"),
        "{audit}"
    );
}

#[test]
fn chat_shows_choices_in_the_customers_language() {
    let out = Demo::new().ok("chat reservation --locale es-MX", "2\njueves\n21:00\n");
    assert!(out.contains("¿A qué hora?\n[18:00] [21:00]\n¿A nombre de quién?"), "{out}");
}

#[test]
fn an_operator_acts_through_the_sessions_commands() {
    let demo = Demo::new();
    let chat = demo.run("chat reservation", "10\nFriday\n18:00\nAda Lovelace\n555 010 0199\nBook it\n");
    assert!(chat.err.contains("Waiting for an operator"), "{chat:?}");
    let id = demo.only_session();
    let shown: Value = serde_json::from_str(&demo.ok(&format!("sessions show {id} --json"), "")).unwrap();
    let call = &shown["hold"]["approval"]["id"];
    assert!(demo.run(&format!("sessions approve {id} {call}"), "").err.contains("needs a model"));
    for (act, rest) in [
        ("deny", format!("{call} Full.")),
        ("take-over", "Upset".into()),
        ("write", "Sorry!".into()),
        ("resume", "DepositStep".into()),
        ("deliver", "HoldExpired".into()),
    ] {
        demo.ok(&format!("sessions {act} {id} {rest} --by Bo --model offline"), "");
    }
    let outgoing = demo.ok("sessions outgoing --after 1", "");
    let cursors = outgoing.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["cursor"].clone());
    assert!(outgoing.contains("Sorry!") && cursors.eq([2, 3, 4].map(Value::from)), "{outgoing}");
}

#[test]
fn graph_prints_every_edge_in_each_notation() {
    let demo = Demo::new();
    assert!(
        demo.ok("graph profile", "")
            .ends_with("s3([\"End\"])\n    start --> s0\n    s0 --> s1\n    s1 --> s2\n    s2 --> s3\n")
    );
    assert!(demo.ok("graph profile --format dot", "").contains("\"DobStep\" -> \"AddressStep\";"));
    let graph: Value = serde_json::from_str(&demo.ok("graph profile --format json", "")).unwrap();
    assert_eq!(graph["steps"][2]["edges"], json!([{ "to": "End", "kind": "go" }]));
    let reservation = demo.ok("graph reservation", "");
    for part in ["calls", "depends on", "after 3 turns", "every step offers", "correctable", "private", "locale es"] {
        assert!(reservation.contains(part), "{part}: {reservation}");
    }
    assert!(demo.ok("graph credit", "").contains("-. \"RiskStep.score fails\" .->"));
}

#[test]
fn chat_completions_get_the_prompt_the_tools_and_the_history() {
    let call = json!({ "id": "c1", "type": "function", "function": { "name": "user_name", "arguments": r#"{"name":"Cher"}"# } });
    let calls =
        json!({ "choices": [{ "message": { "content": null, "tool_calls": [call] } }], "service_tier": "on_demand" });
    let provider =
        Provider::new([says("Name?"), (200, calls), says("And?"), (401, json!({ "error": "bad key sk-secret" }))]);
    let demo = Demo::new().with("OPENAI_BASE_URL", &provider.url).with("OPENAI_API_KEY", "sk-secret");
    let output = demo.run("--model openai-chat:m", "Cher\nAda Lovelace\n");
    assert_eq!((output.code, output.out.as_str()), (2, "Name?\nAnd?\n"));
    assert!(
        output.err.contains("openai-chat:m") && output.err.contains("401") && output.err.contains("bad key [key]"),
        "{output:?}"
    );

    let requests = provider.requests.lock().unwrap();
    let (headers, body) = &requests[2];
    assert_eq!((headers["authorization"].to_str().unwrap(), &body["model"]), ("Bearer sk-secret", &json!("m")));
    assert_eq!(
        (&body["tools"][0]["type"], &body["tools"][0]["function"]["name"]),
        (&json!("function"), &json!("user_name"))
    );
    let messages = body["messages"].as_array().unwrap();
    let roles: Vec<_> = messages.iter().map(|message| message["role"].as_str().unwrap()).collect();
    assert_eq!(roles, ["system", "assistant", "user", "assistant", "tool"]);
    assert_eq!((&messages[3]["tool_calls"][0], &messages[4]["tool_call_id"]), (&call, &json!("c1")));
}

#[test]
fn the_file_adds_endpoints_aliases_and_prices_and_check_tries_them() {
    let mut priced = says("Name?");
    priced.1["usage"] = json!({ "prompt_tokens": 1000, "completion_tokens": 10 });
    let provider = Provider::new([priced].into_iter().chain(vec![says("It is 17."); 5]));
    let demo = Demo::new();
    let models = "[aliases]\nfast = 'mine:m'\n[models.'mine:m']\nprices = { input = 2, output = 10 }";
    demo.write("staygo.toml", &format!("model = 'fast'\n[providers.mine]\nurl = '{}'\n{models}", provider.url));
    assert_eq!(demo.ok("chat --no-stream", ""), "Name?\n");
    let shown = demo.ok(&format!("sessions show {}", demo.only_session()), "");
    assert!(
        shown.contains("NameStep: calls 1; tokens 1000 in, 0 cached, 10 out;") && shown.contains("cost 0.002100"),
        "{shown}"
    );

    assert_eq!(demo.ok("check", ""), "No faults.\n");
    let tried = demo.run("check --model fast", "");
    let verdicts: Vec<bool> = tried.out.lines().skip(1).map(|line| line.contains("works")).collect();
    assert_eq!((tried.code, verdicts), (1, vec![true, false, true, false, false]), "{tried:?}");
}

#[test]
fn a_key_goes_only_to_the_provider_that_was_named() {
    let provider = Provider::new([says("Name?")]);
    let demo = Demo::new().with("LLAMACPP_BASE_URL", &provider.url).with("OPENAI_API_KEY", "sk-secret");
    demo.ok("--model llamacpp:m", "");
    assert!(!provider.requests.lock().unwrap()[0].0.contains_key("authorization"));
}
