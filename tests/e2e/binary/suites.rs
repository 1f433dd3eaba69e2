//! `test`, with recordings, live runs and reports, and `sessions export`.

use serde_json::{Value, json};

use crate::harness::{Demo, Provider};

const GREETING: &str = "flow: profile\ntags: hello\nturns:\n  - expect: { reply: { contains: name } }\n";

fn says(text: &str) -> (u16, Value) {
    let usage = json!({ "prompt_tokens": 90, "completion_tokens": 10 });
    (200, json!({ "choices": [{ "message": { "content": text }, "finish_reason": "stop" }], "usage": usage }))
}

fn live(provider: &Provider, scenario: &str) -> Demo {
    let demo = Demo::new().with("OPENAI_BASE_URL", &provider.url).with("OPENAI_API_KEY", "sk-secret");
    demo.write("scenarios/a.YML", scenario);
    demo
}

#[test]
fn a_recording_replays_offline_until_its_request_changes() {
    let provider = Provider::new([says("Who?"), says("Your name?")]);
    let demo = live(&provider, GREETING);
    let (record, path) = ("test --record --model openai-chat:m", demo.folder.path().join("scenarios/a.YML.recording"));
    assert!(demo.run(record, "").code == 1 && !path.exists());
    demo.ok(record, "");
    let recording = std::fs::read_to_string(&path).unwrap();
    assert!(demo.ok("test", "").contains("[recording]") && !recording.contains("sk-secret"));

    std::fs::write(&path, recording.replace("user_name()", "old_name()")).unwrap();
    let stale = demo.run("test", "");
    for part in ["-old_name()", "+user_name()", "test --record --model openai-chat:m scenarios/a.YML"] {
        assert!(stale.code == 1 && stale.out.contains(part), "{stale:?}");
    }
    assert_eq!((demo.with("CI", "true").run(record, "").code, provider.requests.lock().unwrap().len()), (2, 2));
}

#[test]
fn a_live_run_keeps_failures_errors_and_open_criteria_apart() {
    let (good, bad, refused) = (says("Name?"), says("Who?"), (401, json!({ "error": "no" })));
    let provider = Provider::new([&good, &bad, &good, &good, &refused, &bad, &bad, &bad, &good].map(Clone::clone));
    let demo = live(&provider, &format!("min_pass_rate: 0.6\n{GREETING}"));
    let output =
        demo.run("test --jobs 1 --repeat 3 --model openai-chat:a --model openai-chat:b --model openai-chat:c", "");
    let rows = output.out.lines().filter(|line| line.starts_with("scenarios/a.YML  "));
    let rows = Vec::from_iter(rows.map(|row| Vec::from_iter(row.split_whitespace().skip(2).take(6)).join(" ")));
    assert_eq!(
        (output.code, rows),
        (1, ["ok 66% 2 1 0 0", "ERROR 50% 1 1 1 0", "FAILED 33% 1 2 0 0"].map(String::from).into())
    );

    let grade = |met: &str| says(&json!({ "reason": "Because.", "met": met }).to_string());
    let provider = Provider::new(["yes", "no", "unsure"].map(grade));
    let demo = live(&provider, "flow: profile\nturns: [expect: { judge: It is polite. }]");
    assert!(demo.ok("test", "").contains("1 inconclusive"));
    for (code, part) in [(0, "1 passed"), (1, "actual: Because."), (1, "1 inconclusive")] {
        let output = demo.run("test --judge openai-chat:j", "");
        assert!(output.code == code && output.out.contains(part), "{output:?}");
    }
}

#[test]
fn reports_name_what_is_missing_and_keep_a_customers_text_as_text() {
    let demo = Demo::new();
    demo.write("scenarios/a.yaml", GREETING);
    demo.write(
        "scenarios/b.json",
        r#"{"flow": "profile", "turns": [{"user": "<script>\u0000]]>", "expect": {"step": "End"}}]}"#,
    );
    assert_eq!(demo.run("test --junit r.xml --json r.json --html r.html", "").code, 1);
    let [junit, json, html] =
        ["r.xml", "r.json", "r.html"].map(|it| std::fs::read_to_string(demo.folder.path().join(it)).unwrap());
    for page in [&junit, &html] {
        assert!(
            page.contains("&lt;script&gt;") && ["<script", "\0", "]]>"].iter().all(|it| !page.contains(it)),
            "{page}"
        );
    }
    assert!(junit.contains(r#"tests="2" failures="1""#) && html.contains("<svg"));
    assert_eq!(serde_json::from_str::<Value>(&json).unwrap()["cases"][1]["verdict"], "fail");

    let short = demo.run("test --tag hello --min-coverage 50", "");
    assert!(short.code == 1 && short.out.contains("FAILED  0 of 3 edges; missing: NameStep -> DobStep,"), "{short:?}");
    assert_eq!(["test --name a.y", "test --tag none"].map(|it| demo.run(it, "").code), [0, 2]);
    assert!(demo.ok("schema", "").contains("\"DepositStep\""));
}

#[test]
fn a_real_session_becomes_a_scenario_that_passes_with_its_secrets_masked() {
    let demo = Demo::new();
    demo.ok(
        "chat reservation",
        "10\nMonday\nSaturday\nFriday\n18:00\nZoë \"O'Neil\": #\nAda Lovelace\n555 010 0199\nBook it\n",
    );
    let id = demo.only_session();
    demo.ok(&format!("sessions approve {id} 10 --model offline"), "");
    demo.ok(&format!("chat --session {id}"), "4000 0000 0000 0002\nyes\n4242 4242 4242 4242\n");
    demo.ok(&format!("chat --session {id}"), "yes\n4242 4242 4242 4242\nyes\n");
    let scenario = demo.ok(&format!("sessions export {id} --scenario"), "");
    assert!(scenario.contains("\"completed\"") && !scenario.contains("4242 4242"), "{scenario}");
    demo.write("scenarios/real.yaml", &scenario);
    let credit = Demo::new();
    credit.ok("chat credit", "car\n$90,000\n$10,000\n");
    let scenario = credit.ok(&format!("sessions export {} --scenario", credit.only_session()), "");
    credit.write("scenarios/unstubbed.yaml", &scenario.replace("stubs:", "# stubs:"));
    assert!(credit.run("test", "").out.contains("the scenario is sealed"));
    demo.ok("test", "");
}
