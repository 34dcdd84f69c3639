//! The flags that say which model answers.

use std::path::{Path, PathBuf};

use nearside::contracts::{NonEmptyString, TaskRequest, non_empty};
use nearside::local_text::{LocalText, Model};
use nearside::{Config, ConfigError, Engine, encoder};

use crate::failure::{Failure, Outcome};
use crate::flags::{Global, Routing};
use crate::session;

#[derive(clap::Args)]
pub(crate) struct Target {
    /// Work on this device with a hub model (owner/name) or a folder; for text, also a GGUF file
    #[arg(long, value_name = "NAME|PATH")]
    model: Option<PathBuf>,
    /// Keep to this one provider, from `nearside providers`
    #[arg(long, value_name = "ID", conflicts_with = "profile", help_heading = "Routing")]
    provider: Option<NonEmptyString>,
    #[command(flatten)]
    pub(super) routing: Routing,
}

impl Target {
    /// The configured engine, with the model and the provider of the flags.
    pub(super) fn engine(&self, global: &Global) -> Outcome<Engine> {
        self.build(global, LocalText::ID, |config, id, name| {
            config.text_model(id, Model::named(name))
        })
    }

    /// The same for embedding, reranking or transcription.
    pub(super) fn encoder_engine<T: encoder::Task>(&self, global: &Global) -> Outcome<Engine> {
        self.build(global, T::ID, |config, id, name| {
            config.encoder_model::<T>(id, encoder::Model::named(name))
        })
    }

    fn build(
        &self,
        global: &Global,
        built_in: &str,
        with_model: fn(Config, &str, &Path) -> Result<Config, ConfigError>,
    ) -> Outcome<Engine> {
        let mut config = session::config(global)?;
        let id = self.provider.as_deref().unwrap_or(built_in);
        if self.provider.is_some() && !config.provider_ids().contains(&id) {
            let known = format!("the providers are {}", config.provider_ids().join(", "));
            return Err(Failure::usage(format!("no provider has the id `{id}`")).hint(known));
        }
        if let Some(name) = &self.model {
            config = with_model(config, id, name).map_err(Failure::usage)?;
        }
        if let (Some(name), None) = (self.profile(), &self.routing.profile) {
            config = config.profile(name, [id]);
        }
        config.build().map_err(Failure::usage)
    }

    /// A flag that picks one provider does so through a profile, which is named after it.
    pub(super) fn profile(&self) -> Option<NonEmptyString> {
        let provider = self.provider.as_ref().map(|_| non_empty!("--provider"));
        let model = self.model.as_ref().map(|_| non_empty!("--model"));
        self.routing.profile.clone().or(provider).or(model)
    }

    /// The request, with the routing of the flags.
    pub(super) fn routed(&self, request: impl Into<TaskRequest>) -> TaskRequest {
        let mut request = request.into();
        *request.constraints_mut() = Some(self.routing.constraints());
        *request.preferences_mut() = Some(self.routing.preferences());
        *request.model_profile_mut() = self.profile();
        request
    }

    /// Tells the answers under these flags from those under others.
    pub(super) fn label(&self) -> String {
        let model = self.model.clone().unwrap_or_default();
        format!("{}\n{}", self.provider.as_deref().unwrap_or_default(), model.display())
    }
}
