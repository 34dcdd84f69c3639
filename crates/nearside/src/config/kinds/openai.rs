//! `kind = "openai"`.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::ops::Range;
use std::time::Duration;

use nearside_contracts::{
    JsonObject, NonEmptyString, NonNegative, ProviderPrice, ProviderType, ProviderVoice, TaskKind,
    VoiceGender,
};
use nearside_engine::EngineBuilder;
use nearside_provider_openai::{InputLimit, OpenAi, OpenAiBuilder, Setting};
use serde::Deserialize;
use toml::Spanned;

use super::kind::{Context, Kind};
use crate::config::auth::{KeySource, KeychainEntry, Variable};
use crate::config::error::SpannedError;
use crate::host::Key;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Settings {
    base_url: Spanned<String>,
    model: Spanned<String>,
    task: Option<TaskKind>,
    placement: Option<ProviderType>,
    api_key_env: Option<Variable>,
    api_key_keyring: Option<Spanned<KeychainEntry>>,
    timeout_ms: Option<NonZeroU64>,
    idle_timeout_ms: Option<NonZeroU64>,
    #[serde(default)]
    starts_in_reasoning: bool,
    headers: Option<Spanned<BTreeMap<String, Header>>>,
    body: Option<Spanned<JsonObject>>,
    omit: Option<Spanned<Vec<String>>>,
    input_limit: Option<Spanned<Limit>>,
    price: Option<Price>,
    tools: Option<bool>,
    structured_output: Option<bool>,
    voices: Option<Spanned<Vec<Voice>>>,
    proxy: Option<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = r#"a header is text, { env = "NAME" } or { keyring = "SERVICE/ACCOUNT" }"#
)]
enum Header {
    Plain(String),
    Secret(KeySource),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Limit {
    Characters(usize),
    Utf16(usize),
    Bytes(usize),
}

/// Unlike the contract's types, those of the file refuse a key that they don't know.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { input = 0.15, output = 0.6 }")]
struct Price {
    input: NonNegative,
    output: NonNegative,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"a table such as { id = "alloy", locale = "en-US" }"#)]
struct Voice {
    id: NonEmptyString,
    name: Option<NonEmptyString>,
    locale: NonEmptyString,
    locales: Option<Vec<NonEmptyString>>,
    gender: Option<VoiceGender>,
}

impl Kind for Settings {
    fn add_to(
        &self,
        builder: EngineBuilder,
        id: &str,
        header: Range<usize>,
        _: &Context,
    ) -> Result<EngineBuilder, SpannedError> {
        if let (Some(_), Some(second)) = (&self.api_key_env, &self.api_key_keyring) {
            return Err(SpannedError::new(
                second.span(),
                "keep either `api_key_env` or `api_key_keyring`",
            ));
        }
        let mut provider = OpenAi::builder(id, self.base_url.get_ref(), self.model.get_ref())
            .placement(self.placement.unwrap_or(ProviderType::Cloud))
            .tools(self.tools.unwrap_or(true))
            .structured_output(self.structured_output.unwrap_or(true))
            .requires_key(self.default_key().is_some());
        if let Some(limit) = self.timeout_ms {
            provider = provider.timeout(Duration::from_millis(limit.get()));
        }
        if let Some(limit) = self.idle_timeout_ms {
            provider = provider.idle_timeout(Duration::from_millis(limit.get()));
        }
        provider = self.add_overrides(provider);
        if let Some(price) = &self.price {
            provider = provider.price(ProviderPrice::new(price.input, price.output));
        }
        let voices_span = self.voices.as_ref().map_or(header.clone(), Spanned::span);
        let task = self.task.unwrap_or(TaskKind::TextToText);
        let tasks: [(_, fn(_) -> _); 5] = [
            (TaskKind::TextToText, std::convert::identity),
            (TaskKind::Chat, std::convert::identity),
            (TaskKind::Embed, OpenAiBuilder::embeddings),
            (TaskKind::Rerank, OpenAiBuilder::reranking),
            (TaskKind::Transcribe, OpenAiBuilder::transcription),
        ];
        provider = match tasks.into_iter().find(|(kind, _)| *kind == task) {
            _ if task == TaskKind::TextToSpeech => {
                provider.speech(self.voices.iter().flat_map(Spanned::get_ref).map(Voice::listed))
            }
            None => {
                return Err(SpannedError::new(
                    header,
                    format!("an `openai` provider can't do `{task}`"),
                ));
            }
            Some(_) if self.voices.is_some() => {
                return Err(SpannedError::new(
                    voices_span,
                    "`voices` needs `task = \"text_to_speech\"`",
                ));
            }
            Some((_, serve)) => serve(provider),
        };
        let provider = provider.build().map_err(|error| {
            let span = match error.setting() {
                Setting::BaseUrl => self.base_url.span(),
                Setting::Model => self.model.span(),
                Setting::Voices => voices_span,
                Setting::Headers => self.headers.as_ref().map_or(header, Spanned::span),
                Setting::Body => self.body.as_ref().map_or(header, Spanned::span),
                Setting::Omit => self.omit.as_ref().map_or(header, Spanned::span),
                Setting::InputLimit => self.input_limit.as_ref().map_or(header, Spanned::span),
                Setting::Proxy => self.proxy.as_ref().map_or(header, Spanned::span),
                Setting::Id | Setting::Timeout | Setting::IdleTimeout => header,
                _ => header,
            };
            SpannedError::new(span, error)
        })?;
        Ok(builder.provider(provider))
    }

    fn default_key(&self) -> Option<Key> {
        let in_keychain = self.api_key_keyring.as_ref().map(|entry| &entry.get_ref().0);
        self.api_key_env.as_ref().map(|variable| &variable.0).or(in_keychain).cloned()
    }

    fn secrets(&self) -> Vec<(&str, Key)> {
        let headers = self.headers.iter().flat_map(Spanned::get_ref);
        let secrets = headers.filter_map(|(name, header)| match header {
            Header::Plain(_) => None,
            Header::Secret(source) => Some((name.as_str(), source.key())),
        });
        secrets.collect()
    }
}

impl Settings {
    /// Adds the ways in which this server differs from most.
    fn add_overrides(&self, mut provider: OpenAiBuilder) -> OpenAiBuilder {
        for (name, header) in self.headers.iter().flat_map(Spanned::get_ref) {
            provider = match header {
                Header::Plain(value) => provider.header(name, value),
                Header::Secret(_) => provider.secret_header(name),
            };
        }
        for (name, value) in self.body.iter().flat_map(Spanned::get_ref) {
            provider = provider.body_field(name, value.clone());
        }
        provider = self.proxy.iter().map(Spanned::get_ref).fold(provider, OpenAiBuilder::proxy);
        provider = self.omit.iter().flat_map(Spanned::get_ref).fold(provider, OpenAiBuilder::omit);
        let limit = self.input_limit.as_ref().map(|limit| match *limit.get_ref() {
            Limit::Characters(size) => InputLimit::Characters(size),
            Limit::Utf16(size) => InputLimit::Utf16(size),
            Limit::Bytes(size) => InputLimit::Bytes(size),
        });
        provider
            .input_limit(limit.unwrap_or_default())
            .starts_in_reasoning(self.starts_in_reasoning)
    }
}

impl Voice {
    fn listed(&self) -> ProviderVoice {
        let mut voice = ProviderVoice::new(self.locale.clone()).with_id(self.id.clone());
        voice.name.clone_from(&self.name);
        voice.locales.clone_from(&self.locales);
        voice.gender = self.gender;
        voice
    }
}
