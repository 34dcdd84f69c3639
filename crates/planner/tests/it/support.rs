//! Short ways to write an input and to read a plan.

use nearside_contracts::{InteractionMode, RoutePlan, RoutePlannerInput};
use nearside_planner::{ProviderView, Query};
use serde_json::{Value, json};

/// A provider that is available and can do everything with its one task, until a test says otherwise.
#[derive(Clone)]
pub(crate) struct Provider(pub(crate) Value);

pub(crate) fn text(id: &str, placement: &str) -> Provider {
    Provider::new(id, placement, "text_to_text", json!([{ "delivery": "inline" }]))
}

pub(crate) fn speech(id: &str, placement: &str) -> Provider {
    let outputs = json!([{ "delivery": "playback" }, { "delivery": "artifact", "mediaTypes": ["audio/wav"] }]);
    Provider::new(id, placement, "text_to_speech", outputs)
}

impl Provider {
    fn new(id: &str, placement: &str, kind: &str, outputs: Value) -> Self {
        Self(json!({
            "descriptor": {
                "id": id, "type": placement, "transport": "http", "cancel": "hard", "tasks": [kind],
                "supports": {
                    "run": true, "streaming": true, "realtime": false, "tools": false,
                    "reasoningEvents": false, "structuredOutput": false, "multimodal": false,
                },
                "taskCapabilities": [{
                    "kind": kind, "inputs": ["text"], "cancel": "hard", "outputs": outputs,
                    "interaction": { "run": true, "stream": true, "prepare": true },
                }],
            },
            "capabilities": { "available": true, "taskCapabilities": [{ "kind": kind }] },
        }))
    }

    pub(crate) fn descriptor(self, patch: Value) -> Self {
        self.patched("/descriptor", patch)
    }

    /// Changes the descriptor's entry for the task.
    pub(crate) fn entry(self, patch: Value) -> Self {
        self.patched("/descriptor/taskCapabilities/0", patch)
    }

    pub(crate) fn capabilities(self, patch: Value) -> Self {
        self.patched("/capabilities", patch)
    }

    /// Changes the live entry for the task.
    pub(crate) fn live(self, patch: Value) -> Self {
        self.patched("/capabilities/taskCapabilities/0", patch)
    }

    pub(crate) fn voices(self, voices: Value) -> Self {
        self.live(json!({ "voices": voices }))
    }

    pub(crate) fn observed(self, observed: Value) -> Self {
        self.patched("", json!({ "observed": observed }))
    }

    pub(crate) fn leaves_device(self, leaves: bool) -> Self {
        self.descriptor(json!({ "privacy": { "dataLeavesDevice": leaves } }))
    }

    pub(crate) fn price(self, input: f64, output: f64) -> Self {
        self.descriptor(json!({ "price": { "input": input, "output": output } }))
    }

    fn patched(mut self, pointer: &str, patch: Value) -> Self {
        merge(self.0.pointer_mut(pointer).unwrap(), patch);
        self
    }
}

/// JSON Merge Patch: objects merge, and null removes.
fn merge(target: &mut Value, patch: Value) {
    match (target, patch) {
        (Value::Object(target), Value::Object(patch)) => {
            for (key, value) in patch {
                if value.is_null() {
                    target.remove(&key);
                } else {
                    merge(target.entry(key).or_insert(json!({})), value);
                }
            }
        }
        (target, patch) => *target = patch,
    }
}

/// A text request with no constraints, changed by `patch`.
pub(crate) fn input(patch: Value, providers: &[Provider]) -> RoutePlannerInput {
    let providers: Vec<_> = providers.iter().map(|provider| &provider.0).collect();
    let mut document = json!({ "task": { "kind": "text_to_text" }, "constraints": {}, "preferences": {}, "providers": providers });
    merge(&mut document, patch);
    serde_json::from_value(document).unwrap()
}

/// The patch for a request to speak a locale's language, changed by `patch`.
pub(crate) fn speaking(tag: &str, patch: Value) -> Value {
    let mut request = json!({ "task": { "kind": "text_to_speech", "locale": { "tag": tag, "match": "language" } } });
    merge(&mut request, patch);
    request
}

pub(crate) fn constraints(constraints: Value) -> Value {
    json!({ "constraints": constraints })
}

pub(crate) fn goal(goal: &str) -> Value {
    json!({ "preferences": { "optimizeFor": goal } })
}

pub(crate) fn split(input: &RoutePlannerInput) -> (Query, Vec<ProviderView<'_>>) {
    let mut query =
        Query::new(input.task.clone(), input.interaction_mode.unwrap_or(InteractionMode::Run));
    query.constraints = input.constraints.clone();
    query.preferences = input.preferences.clone();
    query.profile = input.model_profile.clone();
    (query, input.providers.iter().map(ProviderView::from).collect())
}

/// A plan in one line: the candidates as `id` or `id/voice`, the rejected as `id(codes)`, then the failure code.
pub(crate) fn outline(plan: &RoutePlan) -> String {
    let candidates = plan.candidates.iter().map(|candidate| match &candidate.voice {
        Some(voice) => format!("{}/{}", candidate.provider_id, voice.id.as_deref().unwrap_or("?")),
        None => candidate.provider_id.to_string(),
    });
    let rejected = plan.rejected_providers.iter().map(|rejected| {
        let codes: Vec<_> = rejected.reasons.iter().map(|reason| reason.code.as_str()).collect();
        format!("{}({})", rejected.provider_id, codes.join(" "))
    });
    let failure = plan.failure_code.map(|code| format!("=> {code}"));
    candidates.chain(rejected).chain(failure).collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub(crate) fn check(request: Value, providers: &[Provider], expected: &str) {
    assert_eq!(
        outline(&nearside_planner::plan(&input(request.clone(), providers))),
        expected,
        "for {request}"
    );
}
