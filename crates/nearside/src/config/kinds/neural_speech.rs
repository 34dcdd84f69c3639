//! `kind = "neural-speech"`.

use std::ops::Range;
use std::path::PathBuf;

use nearside_contracts::VoiceGender;
use nearside_engine::EngineBuilder;
use nearside_models::Source;
use nearside_provider_neural_speech::{NeuralSpeech, Voice};
use serde::Deserialize;
use toml::Spanned;

use super::kind::{Context, Kind};
use crate::config::error::SpannedError;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Settings {
    voices: Option<Spanned<Vec<Spanned<VoiceSettings>>>>,
    espeak: Option<PathBuf>,
    auto_download: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"a table such as { name = "de_DE-thorsten-medium" }"#)]
struct VoiceSettings {
    name: Option<String>,
    path: Option<String>,
    repository: Option<String>,
    revision: Option<String>,
    id: Option<String>,
    locale: Option<String>,
    gender: Option<VoiceGender>,
    speaker: Option<Speaker>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a speaker's name or number")]
enum Speaker {
    Name(String),
    Number(u32),
}

impl Kind for Settings {
    fn add_to(
        &self,
        builder: EngineBuilder,
        id: &str,
        header: Range<usize>,
        context: &Context,
    ) -> Result<EngineBuilder, SpannedError> {
        let mut provider = NeuralSpeech::builder(id)
            .store(context.store())
            .auto_download(self.auto_download.unwrap_or(context.auto_download));
        for voice in self.voices.iter().flat_map(Spanned::get_ref) {
            let made = voice.get_ref().voice(context);
            provider =
                provider.voice(made.map_err(|message| SpannedError::new(voice.span(), message))?);
        }
        if let Some(program) = &self.espeak {
            provider = provider.espeak(context.program(program));
        }
        let span = self.voices.as_ref().map_or(header, Spanned::span);
        Ok(builder.provider(provider.build().map_err(|error| SpannedError::new(span, error))?))
    }
}

impl VoiceSettings {
    fn voice(&self, context: &Context) -> Result<Voice, &'static str> {
        let mut voice = match (&self.name, &self.path, &self.repository, self.revision.as_deref()) {
            (Some(name), None, None, None) => Voice::piper(name),
            (None, Some(path), None, None) => Voice::file(context.resolve(path.as_ref())),
            (None, Some(path), Some(repository), revision) => {
                Voice::new(Source::hub(repository, revision.unwrap_or("main")), path)
            }
            _ => {
                return Err("a voice is either the `name` of one of Piper's, or the `path` of an \
                            .onnx file on this device or in a hub `repository`");
            }
        };
        if let Some(id) = &self.id {
            voice = voice.id(id);
        }
        if let Some(locale) = &self.locale {
            voice = voice.locale(locale);
        }
        if let Some(gender) = self.gender {
            voice = voice.gender(gender);
        }
        Ok(match &self.speaker {
            Some(Speaker::Name(name)) => voice.speaker(name),
            Some(Speaker::Number(number)) => voice.speaker(number.to_string()),
            None => voice,
        })
    }
}
