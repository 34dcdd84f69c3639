//! `kind = "local-embed"`, `"local-rerank"` and `"local-transcribe"`.

use std::marker::PhantomData;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use nearside_engine::EngineBuilder;
use nearside_provider_encoder::{Embed, Local, Model, Quantization, Rerank, Task, Transcribe};
use serde::Deserialize;

use super::kind::{Context, Kind};
use crate::config::error::SpannedError;

#[derive(Default, Deserialize)]
#[serde(transparent, bound = "")]
pub(super) struct Settings<T> {
    fields: Fields,
    #[serde(skip)]
    task: PhantomData<T>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Fields {
    model: Option<String>,
    revision: Option<String>,
    path: Option<PathBuf>,
    bits: Option<u8>,
    query_prompt: Option<String>,
    document_prompt: Option<String>,
    auto_download: Option<bool>,
    /// The program's choice, which overrides the file's.
    #[serde(skip)]
    chosen: Option<Model>,
}

/// Applies the settings that only some tasks have.
pub(super) trait Prompted: Task {
    fn prompted(provider: Local<Self>, fields: &Fields) -> Result<Local<Self>, &'static str> {
        match fields.query_prompt.as_ref().or(fields.document_prompt.as_ref()) {
            Some(_) => Err("only a `local-embed` provider has prompts"),
            None => Ok(provider),
        }
    }
}

impl Prompted for Rerank {}

impl Prompted for Transcribe {}

impl Prompted for Embed {
    fn prompted(provider: Local<Self>, fields: &Fields) -> Result<Local<Self>, &'static str> {
        let provider = fields.query_prompt.iter().fold(provider, Local::query_prompt);
        Ok(fields.document_prompt.iter().fold(provider, Local::document_prompt))
    }
}

impl<T: Prompted> Kind for Settings<T> {
    fn add_to(
        &self,
        builder: EngineBuilder,
        id: &str,
        header: Range<usize>,
        context: &Context,
    ) -> Result<EngineBuilder, SpannedError> {
        let provider = self.fields.provider::<T>(id, context);
        Ok(builder.provider(provider.map_err(|message| SpannedError::new(header, message))?))
    }

    /// The prompts were another model's.
    fn with_encoder(&self, kind: &str, model: Model) -> Option<Arc<dyn Kind>> {
        let fields = Fields {
            chosen: Some(model),
            query_prompt: None,
            document_prompt: None,
            ..self.fields.clone()
        };
        (kind == T::ID).then(|| Arc::new(Self { fields, task: PhantomData }) as _)
    }
}

impl Fields {
    fn provider<T: Prompted>(&self, id: &str, context: &Context) -> Result<Local<T>, &'static str> {
        let quantization = match self.bits {
            None | Some(8) => Quantization::Q8,
            Some(32) => Quantization::F32,
            Some(_) => return Err("`bits` has to be 8 or 32"),
        };
        let provider = Local::new(id)
            .store(context.store())
            .quantization(quantization)
            .auto_download(self.auto_download.unwrap_or(context.auto_download));
        let model = self.chosen.clone().or(self.model(context)?);
        T::prompted(model.into_iter().fold(provider, Local::model), self)
    }

    fn model(&self, context: &Context) -> Result<Option<Model>, &'static str> {
        match (&self.path, &self.model, &self.revision) {
            (None, None, None) => Ok(None),
            (Some(path), None, None) => Ok(Some(Model::folder(context.resolve(path)))),
            (Some(_), ..) => {
                Err("`path` names a model on this device; leave out `model` and `revision`")
            }
            (None, None, Some(_)) => {
                Err("`revision` needs `model`, a hub repository such as \"owner/name\"")
            }
            (None, Some(name), _) if name.starts_with(['.', '/', '~']) || name.contains('\\') => {
                Err("`model` is a hub repository; for a folder on this device, use `path`")
            }
            (None, Some(name), Some(revision)) => {
                Ok(Some(Model::hub(format!("{name}@{revision}"))))
            }
            (None, Some(name), None) => Ok(Some(Model::hub(name))),
        }
    }
}
