//! The task kinds, each in one module with the pieces that its providers give.

pub mod chat;
pub mod embed;
pub mod extract;
mod passages;
pub mod rerank;
pub mod speech;
mod text;
pub mod transcribe;
#[cfg_attr(not(feature = "structured-output"), path = "validator/absent.rs")]
mod validator;

use nearside_contracts::{NonEmptyString, PrepareRequest, RouteTask, TaskKind, TaskRequest};
use nearside_planner::Query;

pub use self::passages::{Passage, Passages};
use crate::cancel::Cancellation;
use crate::error::Error;
use crate::kind::{Admitted, Kind, route_task};
use crate::provider::TaskType;
use crate::shared::Shared;
use crate::submission::Submission;

#[rustfmt::skip]
const KINDS: &[Registration] = &[
    register::<chat::Chat>(),
    register::<embed::Embed>(),
    register::<extract::Extract>(),
    register::<rerank::Rerank>(),
    register::<speech::Speech>(),
    register::<text::Text>(),
    register::<transcribe::Transcribe>(),
];

struct Registration {
    kind: TaskKind,
    is_slow_to_validate: fn(&TaskRequest) -> bool,
    admit: fn(Submission, &Shared, Cancellation) -> Result<Admitted, Error>,
    preparation: fn(&PrepareRequest) -> RouteTask,
}

const fn register<K: Kind>() -> Registration {
    let preparation = |request: &PrepareRequest| {
        let mut task = route_task::<K>();
        K::require_for_preparation(request, &mut task);
        task
    };
    let is_slow_to_validate = |request: &TaskRequest| {
        K::Request::of(request)
            .is_some_and(|it| K::is_slow_to_validate(it) || !K::media(it).is_empty())
    };
    Registration { kind: K::KIND, is_slow_to_validate, admit: Admitted::new::<K>, preparation }
}

fn registration(request: &TaskRequest) -> &'static Registration {
    let found = KINDS.iter().find(|it| it.kind == request.kind());
    found.expect("each kind of the contract is listed in KINDS")
}

pub(crate) fn is_slow_to_validate(request: &TaskRequest) -> bool {
    (registration(request).is_slow_to_validate)(request)
}

/// Validates a request, by the common rules and those of its kind.
pub(crate) fn admit(
    submission: Submission,
    shared: &Shared,
    cancellation: Cancellation,
) -> Result<Admitted, Error> {
    (registration(&submission.request).admit)(submission, shared, cancellation)
}

/// The query for preparing one kind, which a provider's descriptor may name without the contract's knowing it.
pub(crate) fn preparation(request: &PrepareRequest, kind: &NonEmptyString) -> Query {
    let found = KINDS.iter().find(|it| it.kind.as_str() == kind.as_str());
    let task = found.map_or_else(|| RouteTask::new(kind.clone()), |it| (it.preparation)(request));
    Query::for_preparation(request, task)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn each_kind_of_the_contract_is_listed_once() {
        for kind in TaskKind::ALL {
            assert_eq!(KINDS.iter().filter(|it| it.kind == *kind).count(), 1, "{kind}");
        }
    }

    #[test]
    fn requirements_have_their_defaults_and_no_content() {
        let required = |mut request: Value| {
            request["schemaVersion"] = json!("1.0");
            let request: TaskRequest = serde_json::from_value(request).unwrap();
            json!(admit(request.into(), &Shared::default(), Cancellation::new()).ok().unwrap().task)
        };
        let text = required(json!({"task": {"kind": "text_to_text"}, "prompt": "Hello"}));
        assert_eq!(text, json!({"kind": "text_to_text", "inputs": ["text"]}));

        let speech = required(json!({
            "task": {"kind": "text_to_speech"},
            "speech": {"text": "Hello", "locale": "en_GB", "voice": {"id": "v", "providerId": "p", "gender": "male"}},
            "delivery": {"mode": "artifact", "mediaTypes": ["audio/wav"], "destinationRef": "exports"},
        }));
        let expected = json!({
            "kind": "text_to_speech", "inputs": ["text"],
            "delivery": {"mode": "artifact", "mediaTypes": ["audio/wav"]},
            "locale": {"tag": "en_GB", "match": "language"},
            "voice": {"id": "v", "providerId": "p", "gender": "male", "requirement": "preferred"},
        });
        assert_eq!(speech, expected);

        let task = required(json!({
            "task": {"kind": "text_to_speech"},
            "speech": {"text": "Hello", "locale": "en", "localeMatch": "exact", "voice": {"gender": "male", "requirement": "required"}},
            "delivery": {"mode": "playback"},
        }));
        let strict =
            [&task["delivery"]["mode"], &task["locale"]["match"], &task["voice"]["requirement"]];
        assert_eq!(strict, ["playback", "exact", "required"]);
    }

    #[test]
    fn only_speech_is_prepared_for_a_locale_and_a_voice() {
        let request = json!({"locale": "de", "localeMatch": "exact", "voice": {"gender": "female"}, "privacy": "local_required"});
        let request = serde_json::from_value(request).unwrap();
        let text = preparation(&request, &"text_to_text".parse().unwrap());
        assert_eq!(json!(text.task), json!({"kind": "text_to_text", "inputs": ["text"]}));
        assert_eq!(json!(text.constraints), json!({"privacy": "local_required"}));

        let speech = preparation(&request, &"text_to_speech".parse().unwrap()).task;
        assert_eq!(json!(speech.locale), json!({"tag": "de", "match": "exact"}));
        assert_eq!(json!(speech.voice), json!({"gender": "female", "requirement": "preferred"}));
    }
}
