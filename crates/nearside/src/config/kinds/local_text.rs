//! `kind = "local-text"`.

use std::num::NonZeroU32;
use std::ops::Range;
use std::path::PathBuf;

use nearside_engine::EngineBuilder;
use nearside_provider_local_text::{Backend, LocalText, Model};
use serde::Deserialize;

use super::{Context, Fault, Kind};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Settings {
    model: Option<String>,
    revision: Option<String>,
    file: Option<String>,
    path: Option<PathBuf>,
    backend: Option<BackendName>,
    context_window: Option<NonZeroU32>,
    auto_download: Option<bool>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum BackendName {
    Candle,
    LlamaCpp,
}

impl Kind for Settings {
    fn add_to(
        &self,
        builder: EngineBuilder,
        id: &str,
        header: Range<usize>,
        context: &Context,
    ) -> Result<EngineBuilder, Fault> {
        let model = self.model(context).map_err(|message| Fault::new(header, message))?;
        let mut provider = LocalText::builder(id)
            .model(model)
            .auto_download(self.auto_download.unwrap_or(context.auto_download));
        provider = match self.backend {
            Some(BackendName::Candle) => provider.backend(Backend::Candle),
            Some(BackendName::LlamaCpp) => provider.backend(Backend::LlamaCpp),
            None => provider,
        };
        if let Some(tokens) = self.context_window {
            provider = provider.context_window(tokens);
        }
        Ok(builder.provider(provider.build()))
    }
}

impl Settings {
    fn model(&self, context: &Context) -> Result<Model, &'static str> {
        match (&self.path, &self.model, self.revision.as_deref(), &self.file) {
            (None, None, None, None) => Ok(Model::default()),
            (Some(path), None, None, None) => {
                let is_gguf = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("gguf"));
                let path = context.resolve(path);
                Ok(if is_gguf { Model::gguf(path) } else { Model::folder(path) })
            }
            (Some(_), ..) => {
                Err("`path` names a model on this device; leave out `model`, `revision` and `file`")
            }
            (None, None, ..) => {
                Err("`revision` and `file` need `model`, a hub repository such as \"owner/name\"")
            }
            (None, Some(name), ..) if name.starts_with(['.', '/', '~']) || name.contains('\\') => {
                Err(
                    "`model` is a hub repository; for a folder or a file on this device, use `path`",
                )
            }
            (None, Some(name), revision, Some(file)) => {
                Ok(Model::hub_gguf(name, revision.unwrap_or("main"), file))
            }
            (None, Some(name), Some(revision), None) => Ok(Model::hub_at(name, revision)),
            (None, Some(name), None, None) => Ok(Model::hub(name)),
        }
    }
}
