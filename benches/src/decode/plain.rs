//! Two contracts as anyone would write them with serde's derive: no bounds, no conditional rules,
//! and unknown fields dropped.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

macro_rules! structs {
    ($($name:ident { $($field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Deserialize, Serialize)]
        #[serde(rename_all = "camelCase")]
        pub(super) struct $name { $($field: $type),* }
    )*};
}

macro_rules! enums {
    ($($name:ident { $($variant:ident),* })*) => {$(
        #[derive(Deserialize, Serialize)]
        #[serde(rename_all = "snake_case")]
        enum $name { $($variant),* }
    )*};
}

structs! {
    Request {
        schema_version: Version,
        request_id: Option<String>,
        task: Task,
        prompt: Option<String>,
        messages: Option<Vec<Message>>,
        speech: Option<Speech>,
        delivery: Option<Delivery>,
        model_profile: Option<String>,
        generation: Option<Generation>,
        constraints: Option<Constraints>,
        preferences: Option<Preferences>,
        telemetry: Option<Telemetry>,
        auth_context_ref: Option<String>,
    }
    Task { kind: Kind }
    Message { role: Role, content: String }
    Speech { text: String, locale: String, locale_match: Option<Match>, voice: Option<WantedVoice> }
    WantedVoice {
        id: Option<String>,
        provider_id: Option<String>,
        gender: Option<Gender>,
        requirement: Option<Requirement>,
    }
    Delivery { mode: Mode, media_types: Option<Vec<String>>, destination_ref: Option<String> }
    Generation {
        max_output_tokens: Option<u64>,
        temperature: Option<f64>,
        top_p: Option<f64>,
        seed: Option<i64>,
        stop: Option<Vec<String>>,
    }
    Constraints { privacy: Option<Privacy>, cloud: Option<Cloud>, timeout_ms: Option<u64> }
    Preferences { optimize_for: Option<Goal> }
    Telemetry { consent: Option<bool>, level: Option<Level>, tags: Option<BTreeMap<String, String>> }

    Capabilities {
        available: bool,
        reason: Option<String>,
        streaming_available: Option<bool>,
        streaming_unavailable_reason: Option<String>,
        cancellation_available: Option<bool>,
        task_capabilities: Option<Vec<Availability>>,
    }
    Availability {
        kind: String,
        available: Option<bool>,
        readiness: Option<Readiness>,
        reason: Option<String>,
        streaming_available: Option<bool>,
        streaming_unavailable_reason: Option<String>,
        cancellation_available: Option<bool>,
        locales: Option<Vec<String>>,
        voices: Option<Vec<Voice>>,
    }
    Voice {
        id: Option<String>,
        name: Option<String>,
        locale: String,
        locales: Option<Vec<String>>,
        gender: Option<Gender>,
        network_required: Option<bool>,
        readiness: Option<Readiness>,
    }
}

enums! {
    Kind { TextToText, TextToSpeech }
    Role { System, User, Assistant }
    Match { Exact, Language }
    Gender { Female, Male, Neutral }
    Requirement { Required, Preferred }
    Mode { Inline, Playback, Artifact }
    Privacy { LocalRequired, LocalPreferred, CloudAllowed, CloudRequired }
    Cloud { Forbidden, Allowed, Required }
    Goal { Privacy, Latency, Cost, Balanced }
    Level { Off, Minimal, Debug }
    Readiness { Ready, Cold, NotPrepared, Preparing }
}

#[derive(Deserialize, Serialize)]
enum Version {
    #[serde(rename = "1.0")]
    One,
}
