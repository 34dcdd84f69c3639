//! The text and the documents that the benchmarks work on.

use serde_json::{Value, json};

const SENTENCES: [&str; 8] = [
    "The ferry left the harbour a little after seven, while the town was still asleep.",
    "Most of the passengers stayed inside and drank coffee from paper cups.",
    "A woman in a yellow coat stood at the rail and counted the islands as they passed.",
    "By noon the wind had turned, and the captain chose the longer way around the cape.",
    "Nobody seemed to mind, because the sun was out and the kitchen was serving soup.",
    "Two children found a map on the wall and argued about where they were.",
    "When the lighthouse came into view, everyone went up on deck to look at it.",
    "They arrived in the evening, tired and hungry, just as the rain began to fall.",
];

/// Plain English of exactly `chars` characters.
pub(crate) fn prose(chars: usize) -> String {
    SENTENCES
        .iter()
        .cycle()
        .flat_map(|sentence| sentence.chars().chain([' ']))
        .take(chars)
        .collect()
}

/// `count` whole sentences, starting with the `first`.
pub(crate) fn sentences(first: usize, count: usize) -> String {
    SENTENCES.into_iter().cycle().skip(first).take(count).collect::<Vec<_>>().join(" ")
}

pub(crate) fn small_request() -> String {
    let request = json!({
        "schemaVersion": "1.0",
        "task": { "kind": "text_to_text" },
        "prompt": "What is the capital of France?",
        "generation": { "maxOutputTokens": 256, "temperature": 0.7 },
        "constraints": { "privacy": "local_preferred", "timeoutMs": 5000 },
    });
    request.to_string()
}

/// Short questions and longer answers, which have line breaks to unescape.
pub(crate) fn chat(messages: usize) -> String {
    let message = |index: usize| match index {
        0 => json!({ "role": "system", "content": "You are a careful assistant." }),
        _ if index % 2 == 1 => json!({ "role": "user", "content": sentences(index % 8, 1) }),
        _ => {
            let content = format!("{}\n\n{}", sentences(index % 8, 2), sentences(index % 5, 1));
            json!({ "role": "assistant", "content": content })
        }
    };
    let request = json!({
        "schemaVersion": "1.0",
        "requestId": "chat-4711",
        "task": { "kind": "text_to_text" },
        "messages": (0..messages).map(message).collect::<Vec<_>>(),
        "generation": { "maxOutputTokens": 512, "temperature": 0.2, "topP": 0.9, "stop": ["\nUser:"] },
        "preferences": { "optimizeFor": "latency" },
        "telemetry": { "consent": true, "level": "minimal", "tags": { "screen": "support" } },
    });
    request.to_string()
}

pub(crate) fn speech_request() -> String {
    let request = json!({
        "schemaVersion": "1.0",
        "task": { "kind": "text_to_speech" },
        "speech": {
            "text": sentences(0, 2),
            "locale": "en-GB",
            "localeMatch": "language",
            "voice": { "gender": "female", "requirement": "preferred" },
        },
        "delivery": { "mode": "artifact", "mediaTypes": ["audio/wav", "audio/mpeg"] },
        "constraints": { "privacy": "local_required" },
    });
    request.to_string()
}

/// A speech provider's live capabilities. A fifth of the voices speak English.
pub(crate) fn capabilities(voices: usize) -> Value {
    const LOCALES: [&str; 10] =
        ["en-US", "de-DE", "fr-FR", "es-ES", "it-IT", "en-GB", "pt-BR", "nl-NL", "ja-JP", "zh-CN"];
    let voice = |index: usize| {
        let (locale, gender) = (LOCALES[index % 10], ["female", "male", "neutral"][index % 3]);
        json!({
            "id": format!("{locale}-voice-{index}"),
            "name": format!("Voice {index}"),
            "locale": locale,
            "gender": gender,
            "networkRequired": index % 4 == 3,
            "readiness": if index % 7 == 6 { "not_prepared" } else { "ready" },
        })
    };
    let voices: Vec<_> = (0..voices).map(voice).collect();
    json!({
        "available": true,
        "taskCapabilities": [{ "kind": "text_to_speech", "readiness": "ready", "voices": voices }],
    })
}

/// A speech request that forbids the cloud, where a quarter of the providers are. They share the
/// voices evenly.
pub(crate) fn planner_input(providers: usize, voices: usize) -> String {
    let provider = |index: usize| {
        let placement = ["local", "edge", "local", "cloud"][index % 4];
        let descriptor = json!({
            "id": format!("provider-{index}"),
            "type": placement,
            "transport": if placement == "local" { "in_process" } else { "http" },
            "cancel": "hard",
            "tasks": ["text_to_speech"],
            "supports": {
                "run": true, "streaming": true, "realtime": false, "tools": false,
                "reasoningEvents": false, "structuredOutput": false, "multimodal": false,
            },
            "taskCapabilities": [{
                "kind": "text_to_speech",
                "inputs": ["text"],
                "interaction": { "run": true, "stream": true, "prepare": true },
                "cancel": "hard",
                "outputs": [{ "delivery": "playback" }, { "delivery": "artifact", "mediaTypes": ["audio/wav"] }],
            }],
        });
        json!({ "descriptor": descriptor, "capabilities": capabilities(voices / providers) })
    };
    let input = json!({
        "task": {
            "kind": "text_to_speech",
            "inputs": ["text"],
            "delivery": { "mode": "artifact", "mediaTypes": ["audio/wav"] },
            "locale": { "tag": "en-GB", "match": "language" },
            "voice": { "gender": "female", "requirement": "preferred" },
        },
        "constraints": { "privacy": "local_preferred", "cloud": "forbidden" },
        "preferences": { "optimizeFor": "balanced" },
        "providers": (0..providers).map(provider).collect::<Vec<_>>(),
    });
    input.to_string()
}

/// Breaks a rule that only a validator knows: one of these strings is in each contract, and may not
/// be empty.
pub(crate) fn emptied(mut document: Value) -> Value {
    document["requestId"] = "".into();
    document["reason"] = "".into();
    document
}
