//! `kind = "local-text"`.

use std::num::{NonZeroU32, NonZeroUsize};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use nearside_engine::EngineBuilder;
use nearside_provider_local_text::{Backend, LocalText, Model, Quantization};
use serde::Deserialize;

use super::kind::{Context, Kind};
use crate::config::error::SpannedError;

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Settings {
    model: Option<String>,
    revision: Option<String>,
    file: Option<String>,
    path: Option<PathBuf>,
    backend: Option<BackendName>,
    gpu_layers: Option<u32>,
    context_window: Option<NonZeroU32>,
    bits: Option<Bits>,
    parallel: Option<NonZeroUsize>,
    max_queue: Option<usize>,
    prefix_cache_mib: Option<u32>,
    drafts: Option<bool>,
    keep_original: Option<bool>,
    auto_download: Option<bool>,
    /// The program's choice, which overrides the file's.
    #[serde(skip)]
    chosen: Option<Model>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "i64")]
struct Bits(Quantization);

impl TryFrom<i64> for Bits {
    type Error = &'static str;

    fn try_from(bits: i64) -> Result<Self, Self::Error> {
        match bits {
            4 => Ok(Self(Quantization::Q4)),
            8 => Ok(Self(Quantization::Q8)),
            _ => Err("`bits` has to be 4 or 8"),
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum BackendName {
    /// Stored files may have its former name.
    #[serde(alias = "candle")]
    BuiltIn,
    LlamaCpp,
}

impl Kind for Settings {
    fn add_to(
        &self,
        builder: EngineBuilder,
        id: &str,
        header: Range<usize>,
        context: &Context,
    ) -> Result<EngineBuilder, SpannedError> {
        let model = self.model(context).map_err(|message| SpannedError::new(header, message))?;
        let mut provider = LocalText::builder(id)
            .model(self.chosen.clone().unwrap_or(model))
            .store(context.store())
            .keep_original(self.keep_original.unwrap_or(false))
            .auto_download(self.auto_download.unwrap_or(context.auto_download));
        provider = match self.backend {
            Some(BackendName::BuiltIn) => provider.backend(Backend::Candle),
            Some(BackendName::LlamaCpp) => provider.backend(Backend::LlamaCpp),
            None => provider,
        };
        if let Some(layers) = self.gpu_layers {
            provider = provider.gpu_layers(layers);
        }
        if let Some(tokens) = self.context_window {
            provider = provider.context_window(tokens);
        }
        if let Some(Bits(quantization)) = self.bits {
            provider = provider.quantization(quantization);
        }
        if let Some(requests) = self.parallel {
            provider = provider.parallel(requests);
        }
        if let Some(requests) = self.max_queue.or(context.max_queue) {
            provider = provider.max_queue(requests);
        }
        if let Some(mib) = self.prefix_cache_mib {
            provider = provider.prefix_cache_bytes(u64::from(mib) << 20);
        }
        if let Some(drafts) = self.drafts {
            provider = provider.drafts(drafts);
        }
        Ok(builder.provider(provider.build()))
    }

    fn with_model(&self, model: Model) -> Option<Arc<dyn Kind>> {
        Some(Arc::new(Self { chosen: Some(model), ..self.clone() }))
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
