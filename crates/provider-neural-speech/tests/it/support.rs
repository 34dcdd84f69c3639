use nearside_engine::Engine;
use nearside_engine::contracts::{
    ArtifactReadRequest, PrepareRequest, ProviderReadiness, TaskOutput, TaskRequest,
};
use nearside_provider_neural_speech::{NeuralSpeech, NeuralSpeechBuilder};
use serde_json::{Value, json};

pub(crate) const LJSPEECH: &str = "en_US-ljspeech-medium";
pub(crate) const JOHN: &str = "en_US-john-medium";
pub(crate) const CORI: &str = "en_GB-cori-high";

/// A provider that has no espeak-ng, whether or not one is installed.
pub(crate) fn provider() -> NeuralSpeechBuilder {
    NeuralSpeech::builder("neural").espeak("no-such-espeak")
}

pub(crate) fn engine(provider: NeuralSpeechBuilder) -> Engine {
    Engine::builder().provider(provider.build().unwrap()).build().unwrap()
}

pub(crate) fn request(speech: Value) -> TaskRequest {
    serde_json::from_value(json!({
        "schemaVersion": "1.0",
        "task": { "kind": "text_to_speech" },
        "speech": speech,
        "delivery": { "mode": "artifact" },
    }))
    .unwrap()
}

/// A request's `speech` that only this voice may speak.
pub(crate) fn in_voice(id: &str, locale: &str, text: &str) -> Value {
    let voice = json!({ "providerId": "neural", "id": id, "requirement": "required" });
    json!({ "text": text, "locale": locale, "voice": voice })
}

/// Prepares a voice, and returns the terminal event as JSON text.
pub(crate) async fn prepare(engine: &Engine, id: &str, allow_download: bool) -> String {
    let mut events = engine.prepare(preparation(id, allow_download)).await.unwrap();
    let mut last = String::new();
    while let Some(event) = events.next().await {
        last = serde_json::to_string(&event).unwrap();
    }
    last
}

pub(crate) fn preparation(id: &str, allow_download: bool) -> PrepareRequest {
    serde_json::from_value(json!({
        "tasks": ["text_to_speech"],
        "voice": { "providerId": "neural", "id": id },
        "allowDownload": allow_download,
    }))
    .unwrap()
}

pub(crate) async fn readiness(engine: &Engine) -> Vec<ProviderReadiness> {
    engine.list_voices(None).await.unwrap().iter().map(|voice| voice.readiness.unwrap()).collect()
}

pub(crate) struct Clip {
    pub(crate) voice: String,
    pub(crate) rate: u32,
    pub(crate) samples: Vec<i16>,
}

impl Clip {
    pub(crate) async fn record(engine: &Engine, speech: Value) -> Self {
        let TaskOutput::Artifact(output) = engine.run(request(speech)).await.unwrap().output else {
            panic!("the output is no artifact");
        };
        let wav = engine.read_artifact(&ArtifactReadRequest::new(output.artifact.id)).unwrap();
        let mut reader = hound::WavReader::new(&wav[..]).unwrap();
        Self {
            voice: output.speech.unwrap().voice.unwrap().id.unwrap().into(),
            rate: reader.spec().sample_rate,
            samples: reader.samples().map(Result::unwrap).collect(),
        }
    }

    pub(crate) fn seconds(&self) -> f64 {
        self.samples.len() as f64 / f64::from(self.rate)
    }

    pub(crate) fn peak(&self) -> u16 {
        self.samples.iter().map(|sample| sample.unsigned_abs()).max().unwrap()
    }
}
