//! Whether a server answers, and whether a local one really does its work on this device.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use nearside_contracts::{ErrorClass, ProviderType};
use nearside_engine::provider::{Check, ProviderError};
use reqwest::StatusCode;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, timeout};

use crate::http::{Endpoint, Server, Session};
use crate::limits::{CHECK_LIFETIME, CHECK_TIMEOUT};

/// `Err` says why the provider is unavailable.
type Availability = Result<(), String>;

#[derive(Debug)]
pub(crate) struct Checker {
    lists_models: bool,
    latest: Mutex<Option<(Instant, Availability)>>,
    /// Held while the server is asked, so that a burst of requests asks once.
    asking: tokio::sync::Mutex<()>,
}

/// How far a server that answered let the check in.
#[derive(Debug, PartialEq, Eq)]
enum Access {
    Full,
    /// It may tell more to someone with another key.
    KeyRefused,
}

impl Checker {
    pub(crate) fn new(lists_models: bool) -> Self {
        Self { lists_models, latest: Mutex::default(), asking: tokio::sync::Mutex::default() }
    }

    pub(crate) async fn check(&self, server: &Server, check: &Check) -> Availability {
        if server.placement != ProviderType::Cloud && server.is_ollama_cloud() {
            let model = &server.model;
            return Err(format!("Ollama runs `{model}` in its cloud; {FORWARDING_REMEDY}"));
        }
        if server.placement != ProviderType::Local {
            return if check.is_live() { self.ask(server, check).await.map(drop) } else { Ok(()) };
        }

        if let Some(availability) = self.recent(check) {
            return availability;
        }
        let _asking = self.asking.lock().await;
        if let Some(availability) = self.recent(check) {
            return availability;
        }
        let access = self.ask(server, check).await;
        // What one key was told, or not told, must not stand for another.
        let shared = access != Ok(Access::KeyRefused) && (access.is_ok() || !check.is_live());
        let availability = access.map(drop);
        *self.latest() = shared.then(|| (Instant::now(), availability.clone()));
        availability
    }

    fn recent(&self, check: &Check) -> Option<Availability> {
        let latest = self.latest();
        let (at, availability) = latest.as_ref()?;
        (!check.is_live() && at.elapsed() < CHECK_LIFETIME).then(|| availability.clone())
    }

    fn latest(&self) -> MutexGuard<'_, Option<(Instant, Availability)>> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn ask(&self, server: &Server, check: &Check) -> Result<Access, String> {
        let mut named = HashMap::new();
        for name in server.options.headers.secret_names() {
            named.insert(name, check.named_secret(name).await);
        }
        // A key that can't be sent is for the attempt to report.
        let session = Session::new(server, check.secret().await, |name| named.get(name)?.cloned());
        let session = session.or_else(|_| Session::new(server, None, |_| None));
        let session = session.map_err(|error| error.to_string())?;
        let questions = async {
            self.ask_for_models(&session, check).await?;
            if check.is_live() && session.has_key() && server.base_url.may_be_openrouter() {
                ask_about_key(&session).await?;
            }
            if server.placement == ProviderType::Local {
                ask_ollama(&session).await
            } else {
                Ok(Access::Full)
            }
        };
        let seconds = CHECK_TIMEOUT.as_secs();
        let silent = |_| format!("{} did not answer within {seconds} s", session.address());
        timeout(CHECK_TIMEOUT, questions).await.map_err(silent)?.map_err(|error| error.to_string())
    }

    /// A refused key fails only a live check. A request goes ahead, and gets the `AuthError` that it is due.
    async fn ask_for_models(
        &self,
        session: &Session<'_>,
        check: &Check,
    ) -> Result<(), ProviderError> {
        let reply = session.get(Endpoint::Models).await?;
        let status = reply.status();
        if status == StatusCode::BAD_REQUEST && check.is_live() {
            // That is how Gemini refuses a key.
            let error = reply.into_error().await;
            return if error.class() == ErrorClass::AuthError { Err(error) } else { Ok(()) };
        }
        let answered = match status {
            StatusCode::UNAUTHORIZED => !check.is_live(),
            StatusCode::NOT_FOUND => {
                !self.lists_models || session.server.placement != ProviderType::Local
            }
            _ => status.is_success() || status.is_client_error(),
        };
        if !answered {
            return Err(reply.into_error().await);
        }
        reply.drain().await;
        Ok(())
    }
}

/// OpenRouter lists its models to anyone, so only this tells whether it takes the key.
async fn ask_about_key(session: &Session<'_>) -> Result<(), ProviderError> {
    let reply = session.get(Endpoint::Key).await?;
    if reply.status() == StatusCode::UNAUTHORIZED {
        return Err(reply.into_error().await);
    }
    reply.drain().await;
    Ok(())
}

const FORWARDING_REMEDY: &str =
    "choose a model that it runs itself, or place the provider as `cloud`";

/// Ollama also has models that stand for one on another host. Any other server refuses the question.
async fn ask_ollama(session: &Session<'_>) -> Result<Access, ProviderError> {
    #[derive(Serialize)]
    struct Question<'a> {
        model: &'a str,
    }
    #[derive(Deserialize)]
    struct Answer {
        remote_host: Option<String>,
    }
    let unknown = |cause: &dyn std::fmt::Display| {
        let lead = "the server may forward to a cloud, since its check failed";
        ProviderError::unavailable(format!("{lead}: {cause}"))
    };

    let question = Question { model: &session.server.model };
    let reply =
        session.post(Endpoint::OllamaShow, &question).await.map_err(|error| unknown(&error))?;
    let status = reply.status();
    if status.is_client_error() {
        reply.drain().await;
        let refused = matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
        return Ok(if refused { Access::KeyRefused } else { Access::Full });
    } else if !status.is_success() {
        return Err(unknown(&reply.into_error().await));
    }

    let is_page = reply.content_type().essence_str() == "text/html";
    let body = reply.document().await.map_err(|error| unknown(&error))?;
    match serde_json::from_slice(&body) {
        Ok(Answer { remote_host: Some(host) }) if !host.is_empty() => {
            Err(ProviderError::unavailable(format!(
                "Ollama forwards `{}` to {}; {FORWARDING_REMEDY}",
                session.server.model,
                session.quote(&host)
            )))
        }
        Ok(_) => Ok(Access::Full),
        // A server with a web interface may answer every path with its page.
        Err(_) if is_page => Ok(Access::Full),
        Err(_) => Err(unknown(&"the answer to `/api/show` can't be read")),
    }
}
