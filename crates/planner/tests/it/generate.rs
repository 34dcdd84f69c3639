//! Seeded random inputs, drawn from few enough values that they often meet.

use fastrand::Rng;
use nearside_contracts::RoutePlannerInput;
use serde_json::{Value, json};

use crate::support::{Provider, input, speech, text};

const IDS: [&str; 5] = ["a", "b", "c", "d", "e"];

pub(crate) fn random_input(seed: u64) -> RoutePlannerInput {
    let mut dice = Dice(Rng::with_seed(seed));
    let is_speech = dice.0.u8(..3) > 0;
    let providers: Vec<_> =
        IDS[..dice.0.usize(1..=IDS.len())].iter().map(|id| dice.provider(id, is_speech)).collect();
    let profile = json!({ "name": "p", "targetIds": [dice.id(), dice.id(), dice.id()] });
    let request = json!({
        "task": if is_speech { dice.speech_task() } else { json!({}) },
        "interactionMode": dice.maybe(json!(["run", "stream", "prepare"])),
        "constraints": {
            "privacy": dice.pick(json!([null, "local_required", "local_preferred", "cloud_allowed", "cloud_required"])),
            "cloud": dice.maybe(json!(["forbidden", "forbidden", "allowed", "required"])),
            "networkOnline": dice.flag(),
            "timeoutMs": dice.maybe(json!([100])),
        },
        "preferences": { "optimizeFor": dice.pick(json!([null, "privacy", "latency", "cost", "balanced"])) },
        "modelProfile": dice.pick(json!([null, null, null, profile])),
    });
    input(request, &providers)
}

/// Null stands for an absent key.
struct Dice(Rng);

impl Dice {
    fn pick(&mut self, options: Value) -> Value {
        self.0.choice(options.as_array().unwrap()).unwrap().clone()
    }

    fn maybe(&mut self, options: Value) -> Value {
        if self.0.bool() { self.pick(options) } else { Value::Null }
    }

    fn flag(&mut self) -> Value {
        self.maybe(json!([true, false]))
    }

    fn id(&mut self) -> Value {
        self.pick(json!(IDS))
    }

    fn tag(&mut self) -> Value {
        self.pick(json!(["en", "en-US", "en_us", "en-GB", "de-DE"]))
    }

    fn gender(&mut self) -> Value {
        self.maybe(json!(["female", "male"]))
    }

    fn readiness(&mut self) -> Value {
        self.maybe(json!(["ready", "ready", "cold", "cold", "not_prepared", "preparing"]))
    }

    fn speech_task(&mut self) -> Value {
        let requirement = self.pick(json!(["preferred", "preferred", "required"]));
        let voice = json!({ "id": self.maybe(json!(["0", "1"])), "providerId": self.id(), "gender": self.gender(), "requirement": requirement });
        let locale = json!({ "tag": self.tag(), "match": self.pick(json!(["language", "language", "exact"])) });
        json!({ "kind": "text_to_speech", "locale": locale, "voice": self.maybe(json!([voice])) })
    }

    fn voice(&mut self, index: usize) -> Value {
        let mut voice = json!({
            "id": index.to_string(), "locale": self.tag(), "gender": self.gender(),
            "networkRequired": self.flag(), "readiness": self.readiness(),
        });
        voice.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        voice
    }

    fn provider(&mut self, id: &str, is_speech: bool) -> Provider {
        let placement = self.0.choice(["local", "local", "edge", "cloud"]).unwrap();
        let provider = if is_speech != (self.0.u8(..10) == 0) {
            speech(id, placement)
        } else {
            text(id, placement)
        };
        let privacy = json!([{ "dataLeavesDevice": true }, { "dataLeavesDevice": false }]);
        let voices: Value = (0..self.0.usize(..5)).map(|index| self.voice(index)).collect();
        let prices = json!([{ "input": 0, "output": 0 }, { "input": 1, "output": 2 }]);
        provider
            .descriptor(json!({ "privacy": self.maybe(privacy.clone()), "price": self.maybe(prices) }))
            .entry(json!({ "privacy": self.maybe(privacy) }))
            .capabilities(json!({ "available": self.0.u8(..10) > 0 }))
            .live(json!({ "readiness": self.readiness(), "voices": self.pick(json!([null, voices, voices, voices])) }))
            .observed(json!({ "coolingDown": self.flag(), "firstContentMs": self.maybe(json!([20, 100, 350.5])) }))
    }
}
