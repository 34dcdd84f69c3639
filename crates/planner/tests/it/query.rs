use nearside_contracts::{InteractionMode, RouteTask, TaskRequest, non_empty};
use nearside_planner::Query;
use serde_json::{Value, json};

use crate::support::{constraints, input, speaking, speech, split, text};

fn for_request(mut request: Value) -> Query {
    request["schemaVersion"] = json!("1.0");
    Query::for_request(
        &serde_json::from_value::<TaskRequest>(request).unwrap(),
        RouteTask::new(non_empty!("any")),
        InteractionMode::Stream,
    )
}

#[test]
fn a_text_request_passes_on_its_limits_and_preferences() {
    let limits = json!({ "privacy": "local_preferred", "cloud": "forbidden", "timeoutMs": 250 });
    let query = for_request(json!({
        "task": { "kind": "text_to_text" }, "prompt": "Hello", "constraints": limits, "preferences": { "optimizeFor": "cost" },
    }));
    assert_eq!(
        (json!(query.constraints), json!(query.preferences)),
        (limits, json!({ "optimizeFor": "cost" }))
    );
    assert_eq!((query.mode, query.profile), (InteractionMode::Stream, None));
}

#[test]
fn a_request_cannot_say_that_the_host_is_online() {
    let query = for_request(
        json!({ "task": { "kind": "text_to_text" }, "prompt": "Hi", "constraints": { "networkOnline": true } }),
    );
    assert_eq!(json!(query.constraints), json!({}));
}

#[test]
fn a_provider_is_ruled_out_unasked_only_by_task_profile_or_place() {
    let providers = [
        text("down", "local").capabilities(json!({ "available": false })),
        text("leaky", "local").leaves_device(true),
        text("edge", "edge"),
        text("cloud", "cloud"),
        speech("speaker", "local").leaves_device(true),
    ];
    for (request, expected) in [
        (json!({}), "down leaky edge cloud"),
        (json!({ "modelProfile": { "name": "p", "targetIds": ["edge", "speaker"] } }), "edge"),
        (constraints(json!({ "privacy": "local_required" })), "down"),
        (constraints(json!({ "privacy": "cloud_required" })), "cloud"),
        (constraints(json!({ "cloud": "forbidden" })), "down edge"),
        (constraints(json!({ "networkOnline": false })), "down edge"),
        (speaking("en", constraints(json!({ "networkOnline": false }))), "speaker"),
    ] {
        let input = input(request.clone(), &providers);
        let (query, _) = split(&input);
        let descriptors = input.providers.iter().map(|provider| &provider.descriptor);
        let ids: Vec<_> =
            descriptors.filter(|it| query.could_serve(it)).map(|it| it.id.as_str()).collect();
        assert_eq!(ids.join(" "), expected, "for {request}");
    }
}
