use proptest::prelude::*;
use serde_json::json;
use staygo::model::{Completion, Scripted};
use staygo::store::SledStore;
use staygo::{Engine, Snapshot};

/// Applies for a loan, with a model that gives these scores.
#[tokio::main(flavor = "current_thread")]
async fn apply(scores: [f64; 2]) -> Snapshot {
    let engine =
        Engine::new(crate::app().build().unwrap(), staygo::model::Offline, SledStore::temporary().unwrap()).unwrap();
    let id = engine.start("credit").await.unwrap().session;
    for message in ["car", "50000"] {
        engine.send(&id, message).await.unwrap();
    }
    let script = Scripted::default();
    script.push([Completion::call("amount", json!({ "dollars": "9000" }))]);
    script.push(scores.map(Completion::value).into_iter().chain([Completion::say("A colleague will look.")]));
    engine.clone().with_model(script).send(&id, "9000").await.unwrap();
    engine.session(&id).await.unwrap()
}

fn score() -> impl Strategy<Value = f64> {
    prop_oneof![-1.0..2.0, prop::sample::select(vec![1.7, 0.0, 1.0, 1.0 + f64::EPSILON, -f64::MIN_POSITIVE, 1e300])]
}

proptest! {
    #![proptest_config(crate::seeded(100))]

    #[test]
    fn only_a_score_in_range_reaches_the_deciding_step(scores in [score(), score()]) {
        let (stored, passed) = (apply(scores), scores.into_iter().find(|score| (0.0..=1.0).contains(score)));
        prop_assert_eq!(stored.state["DecideStep"]["score"].as_f64(), passed);
        prop_assert_eq!(stored.state["RiskStep"]["score"].as_f64(), passed);
        prop_assert_eq!(stored.step, if passed.is_some() { "End" } else { "ManualStep" });
    }
}
