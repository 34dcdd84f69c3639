//! A provider's settings, and the checks on them.

use std::collections::HashSet;
use std::fmt;
use std::time::Duration;

use nearside_contracts::{
    ControlId, EmbedRequest, JsonObject, ProviderPrice, ProviderTransport, ProviderType,
    ProviderVoice, RerankRequest, TranscribeRequest,
};
use nearside_engine::provider::Declaration;
use nearside_planner::locale;

use crate::chat::Chat;
use crate::http::{BaseUrl, Body, Headers, Proxy, Server, ServerOptions};
use crate::limits::IDLE_TIMEOUT;
use crate::provider::{OpenAi, Task};
use crate::search::Embedder;
use crate::setup_error::{Setting, SetupError};
use crate::speech::{self, InputLimit};

/// The settings of an [`OpenAi`] provider. Start with [`OpenAi::builder`].
#[derive(Clone)]
#[must_use]
pub struct OpenAiBuilder {
    id: String,
    base_url: String,
    model: String,
    placement: ProviderType,
    proxy: Option<String>,
    requires_key: bool,
    tools: bool,
    structured_output: bool,
    timeout: Option<Duration>,
    idle_timeout: Duration,
    starts_in_reasoning: bool,
    /// One with no value is secret.
    headers: Vec<(String, Option<String>)>,
    body: JsonObject,
    omitted: Vec<String>,
    input_limit: InputLimit,
    price: Option<ProviderPrice>,
    serves: Serves,
}

#[derive(Clone)]
enum Serves {
    Text,
    Speech(Vec<ProviderVoice>),
    Embeddings,
    Reranking,
    Transcription,
}

impl OpenAi {
    /// Starts the settings of a provider of text in the cloud, which can do without a key.
    ///
    /// `base_url` is what comes before `/chat/completions`. With no path it gets `/v1`. A query in it is
    /// sent with every request, and a user and password as basic authentication where there is no key.
    pub fn builder(
        id: impl Into<String>,
        base_url: impl Into<String>,
        model: impl Into<String>,
    ) -> OpenAiBuilder {
        OpenAiBuilder {
            id: id.into(),
            base_url: base_url.into(),
            model: model.into(),
            placement: ProviderType::Cloud,
            proxy: None,
            requires_key: false,
            tools: true,
            structured_output: true,
            timeout: None,
            idle_timeout: IDLE_TIMEOUT,
            starts_in_reasoning: false,
            headers: Vec::new(),
            body: JsonObject::new(),
            omitted: Vec::new(),
            input_limit: InputLimit::default(),
            price: None,
            serves: Serves::Text,
        }
    }
}

impl OpenAiBuilder {
    /// Says where the server is: on this device, on a machine of the user's own, or in the cloud.
    ///
    /// Only a `Local` server gets requests that must stay on the device. It needs a loopback address.
    /// The proxies that the environment names apply only to the cloud.
    pub fn placement(self, placement: ProviderType) -> Self {
        Self { placement, ..self }
    }

    /// Reaches the server through this HTTP proxy, whatever the environment says. A user and password
    /// in the URL are the proxy's login.
    pub fn proxy(self, url: impl Into<String>) -> Self {
        Self { proxy: Some(url.into()), ..self }
    }

    /// Fails a request whose auth context has no key for this provider, without sending it.
    pub fn requires_key(self, requires_key: bool) -> Self {
        Self { requires_key, ..self }
    }

    /// Says whether the model can call tools. If not, requests with tools skip it. On by default.
    pub fn tools(self, tools: bool) -> Self {
        Self { tools, ..self }
    }

    /// Says whether the server takes `response_format`. If not, requests for JSON skip it. On by
    /// default.
    pub fn structured_output(self, structured_output: bool) -> Self {
        Self { structured_output, ..self }
    }

    /// Limits the wait for the first text or sound. Past it, the run falls back.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Limits how long an answer may stall. The default is ten minutes. It also limits the wait
    /// for the first output, where no [`timeout`](Self::timeout) does.
    pub fn idle_timeout(self, idle_timeout: Duration) -> Self {
        Self { idle_timeout, ..self }
    }

    /// Says that the model's template opens its `<think>` block, so that everything up to `</think>`
    /// is reasoning. Without this, the provider tells that from where the tag stands.
    pub fn starts_in_reasoning(self, starts_in_reasoning: bool) -> Self {
        Self { starts_in_reasoning, ..self }
    }

    /// Adds a header to every request. For a key, use [`secret_header`](Self::secret_header).
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), Some(value.into())));
        self
    }

    /// Adds a header whose value is looked up as a key is, under `PROVIDER/NAME`. A request whose auth
    /// context lacks it is not sent.
    pub fn secret_header(mut self, name: impl Into<String>) -> Self {
        self.headers.push((name.into(), None));
        self
    }

    /// Adds a field to the body of each request that does not set it itself.
    pub fn body_field(
        mut self,
        name: impl Into<String>,
        value: impl Into<serde_json::Value>,
    ) -> Self {
        self.body.insert(name.into(), value.into());
        self
    }

    /// Leaves out a field that the server refuses: `frequency_penalty`, `max_tokens`,
    /// `presence_penalty`, `reasoning_effort`, `seed`, `speed`, `stop`, `stream_options`,
    /// `temperature` or `top_p`. Stop sequences are then applied here.
    pub fn omit(mut self, field: impl Into<String>) -> Self {
        self.omitted.push(field.into());
        self
    }

    /// Sets how much text one request for speech may hold. The default is 4,096 characters.
    pub fn input_limit(self, input_limit: InputLimit) -> Self {
        Self { input_limit, ..self }
    }

    /// Sets the price of a million tokens, for ranking by cost.
    pub fn price(self, price: ProviderPrice) -> Self {
        Self { price: Some(price), ..self }
    }

    /// Serves speech in place of text. The API has no list of voices, so they are given here, each with
    /// the id by which the server knows it.
    pub fn speech(self, voices: impl IntoIterator<Item = ProviderVoice>) -> Self {
        Self { serves: Serves::Speech(voices.into_iter().collect()), ..self }
    }

    /// Serves `embed` in place of text, through `/embeddings`.
    pub fn embeddings(self) -> Self {
        Self { serves: Serves::Embeddings, ..self }
    }

    /// Serves `rerank` in place of text, through `/rerank` as Cohere, Jina, vLLM and llama.cpp have it.
    pub fn reranking(self) -> Self {
        Self { serves: Serves::Reranking, ..self }
    }

    /// Serves `transcribe` in place of text, through `/audio/transcriptions`.
    pub fn transcription(self) -> Self {
        Self { serves: Serves::Transcription, ..self }
    }

    /// Checks the settings. It does no I/O: the first request makes the HTTP client.
    pub fn build(self) -> Result<OpenAi, SetupError> {
        let model = self.model.trim();
        require(!self.id.is_empty(), Setting::Id, || "is empty; give the provider a name".into())?;
        require(!model.is_empty(), Setting::Model, || {
            "is empty; name a model that the server has".into()
        })?;
        require(self.timeout != Some(Duration::ZERO), Setting::Timeout, || {
            "is zero, so every attempt would fail; leave it out for no limit".into()
        })?;
        require(!self.idle_timeout.is_zero(), Setting::IdleTimeout, || {
            "is zero, so every attempt would fail".into()
        })?;
        require(self.input_limit.size() >= InputLimit::MIN, Setting::InputLimit, || {
            format!("must be at least {}", InputLimit::MIN)
        })?;
        let base_url = BaseUrl::parse(&self.base_url)?;
        let options = ServerOptions {
            proxy: Proxy::new(self.proxy.as_deref(), &base_url, self.placement)?,
            headers: Headers::new(self.headers)?.with_placement(self.placement),
            body: Body::new(self.body, self.omitted)?,
            idle_timeout: self.idle_timeout,
            first_timeout: self.idle_timeout.max(self.timeout.unwrap_or_default()),
        };
        require(
            self.placement != ProviderType::Local || base_url.is_loopback(),
            Setting::BaseUrl,
            || {
                let remedy = "use 127.0.0.1, [::1] or localhost, or place a server on another machine as `edge`";
                format!(
                    "must be a loopback address for a `local` provider, and {} is not; {remedy}",
                    base_url.host()
                )
            },
        )?;

        let (declaration, task) = match self.serves {
            Serves::Embeddings => (
                Declaration::of::<EmbedRequest>(self.id, self.placement),
                Task::Embed(Embedder::default()),
            ),
            Serves::Reranking => {
                (Declaration::of::<RerankRequest>(self.id, self.placement), Task::Rerank)
            }
            Serves::Transcription => {
                (Declaration::of::<TranscribeRequest>(self.id, self.placement), Task::Transcribe)
            }
            Serves::Text => {
                let declaration =
                    Declaration::text(self.id, self.placement).nonblocking().chat().edit(|it| {
                        it.supports.tools = self.tools;
                        it.supports.structured_output = self.structured_output;
                    });
                (declaration, Task::Text(Chat::new(self.starts_in_reasoning, base_url.service())))
            }
            Serves::Speech(voices) => {
                let mut declaration =
                    Declaration::speech(self.id, self.placement).media_types(speech::media_types());
                if !options.body.omits("speed") {
                    declaration =
                        declaration.control(ControlId::SpeechSpeakingRate, speech::SPEEDS);
                }
                (declaration, Task::Speech(catalog(voices, self.placement)?, self.input_limit))
            }
        };
        let mut declaration =
            declaration.model(model).requires_key(self.requires_key).edit(|descriptor| {
                (descriptor.transport, descriptor.price) = (ProviderTransport::Http, self.price)
            });
        if let Some(timeout) = self.timeout {
            declaration = declaration.timeout(timeout);
        }
        declaration =
            options.headers.secret_names().fold(declaration, Declaration::requires_secret);
        declaration = declaration.reports_transfers(base_url.host());
        declaration = base_url.service().into_iter().fold(declaration, Declaration::service);
        Ok(OpenAi::new(declaration, Server::new(base_url, self.placement, model, options), task))
    }
}

fn catalog(
    mut voices: Vec<ProviderVoice>,
    placement: ProviderType,
) -> Result<Vec<ProviderVoice>, SetupError> {
    require(!voices.is_empty(), Setting::Voices, || {
        "is empty; list at least one, with its id and locale".into()
    })?;
    let mut ids = HashSet::new();
    for voice in &voices {
        let Some(id) = voice.id.as_deref() else {
            return Err(SetupError::new(
                Setting::Voices,
                "has a voice with no id; give the server's name for it",
            ));
        };
        require(ids.insert(id), Setting::Voices, || {
            format!("has `{id}` twice; list its other languages in `locales`")
        })?;
        for tag in std::iter::once(&voice.locale).chain(voice.locales.iter().flatten()) {
            require(locale::is_well_formed(tag), Setting::Voices, || {
                format!("gives `{id}` the locale `{tag}`; use a BCP 47 tag such as `en-US`")
            })?;
        }
    }
    if placement != ProviderType::Local {
        voices.iter_mut().for_each(|voice| voice.network_required = Some(true));
    }
    Ok(voices)
}

fn require(
    holds: bool,
    setting: Setting,
    problem: impl FnOnce() -> String,
) -> Result<(), SetupError> {
    if holds { Ok(()) } else { Err(SetupError::new(setting, problem())) }
}

/// Leaves out the URL, which may hold a key.
impl fmt::Debug for OpenAiBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OpenAiBuilder")
            .field("id", &self.id)
            .field("model", &self.model)
            .field("placement", &self.placement)
            .finish_non_exhaustive()
    }
}
