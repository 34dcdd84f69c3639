//! One model's files on this device: their download, and their conversion to GGUF.

use std::path::{Path, PathBuf};

use nearside_models::Error::Damaged;
use nearside_models::{Draft, Files, Progress, Store};
use nearside_transformer::files::CONFIG;
use nearside_transformer::{Checkpoint, Gguf, Quantization};

use crate::backend::{Backend, Preference};
use crate::error::{Error, unblock};
use crate::memory;
use crate::model::{Format, Model, WEIGHTS};
use crate::template::Template;

/// Never loaded: a new conversion replaces it.
const OUTDATED_CONVERSION: &str = "model-q8_0-v1.gguf";

#[derive(Debug, Clone)]
pub(crate) struct ModelFiles {
    pub(crate) model: Model,
    pub(crate) store: Store,
    pub(crate) backend: Preference,
    /// `None` takes the conversion that is there.
    pub(crate) quantization: Option<Quantization>,
    pub(crate) keep_original: bool,
}

/// What there is to load.
pub(crate) struct Loadable {
    /// One file, or the parts of a split one.
    pub(crate) gguf: Vec<PathBuf>,
    /// The folder that it was converted from, whose tokenizer and settings then count.
    pub(crate) checkpoint: Option<PathBuf>,
}

impl ModelFiles {
    /// Whether the model can be loaded with no download. An error is why it can't work at all.
    ///
    /// Only if `thorough` does it read weights, and then only those that were touched since their
    /// checksum was verified.
    pub(crate) async fn is_present(&self, thorough: bool) -> Result<bool, Error> {
        let Self { model, store, .. } = self;
        self.backend.check()?;
        model.check_name().map_err(Error::Unusable)?;
        if let Format::Checkpoint { settings } = &model.format
            && let Some(files) = store.open(settings).await?
        {
            self.check_checkpoint(files.dir())?;
        }
        if self.converted(thorough).await?.is_some() {
            return Ok(true);
        }
        let files =
            if thorough { store.open(&model.bundle).await? } else { store.find(&model.bundle)? };
        if let (Some(files), Format::Gguf { parts }) = (&files, &model.format) {
            let (parts, backend): (Vec<_>, _) =
                (parts.iter().map(|it| files.path(it)).collect(), self.backend);
            let checked =
                unblock(move || check_gguf(&Gguf::open(&parts)?, &parts[0], backend)).await;
            // A header that is damaged can be repaired, unlike one that is not supported.
            if checked.is_err() && self.turns_out_damaged(thorough).await? {
                return Ok(false);
            }
            checked?;
        }
        Ok(files.is_some() || self.orphaned(thorough).await?.is_some())
    }

    /// Fetches what is missing, and says whether anything was. What can't work is refused from its
    /// small files, or from the header of a GGUF file, before the weights are asked for.
    pub(crate) async fn download(&self, progress: impl FnMut(Progress<'_>)) -> Result<bool, Error> {
        let Self { model, store, .. } = self;
        if self.is_present(true).await? {
            return Ok(false);
        }
        match &model.format {
            Format::Pinned => {}
            Format::Checkpoint { settings } => {
                let files = store.fetch(settings, |_| ()).await?;
                let (checkpoint, bits) =
                    (self.check_checkpoint(files.dir())?, self.quantization()?);
                self.check_memory(|bytes| memory::check_checkpoint(&checkpoint, bits, bytes))?;
            }
            Format::Gguf { parts } => {
                let name = Path::new(&model.name);
                let look = |bytes: &[u8]| Gguf::from_start(name, bytes).transpose();
                if let Some(header) = store.peek(&model.bundle, &parts[0], look).await? {
                    let header = header?;
                    check_gguf(&header, name, self.backend)?;
                    // The parts of a split file are of about one size, but for a last one that may be small.
                    let weights =
                        header.weight_bytes().saturating_mul(parts.len().max(2) as u64 - 1);
                    self.check_memory(|bytes| memory::check(weights, bytes))?;
                }
            }
        }
        store.fetch(&model.bundle, progress).await?;
        Ok(true)
    }

    /// The files to load, after converting the weights if need be. It uses no network.
    pub(crate) async fn loadable(&self) -> Result<Loadable, Error> {
        self.model.check_name().map_err(Error::Unusable)?;
        if let Some(loadable) = self.converted(true).await? {
            return Ok(loadable);
        }
        match self.open_or_convert().await {
            Ok(loadable) => Ok(loadable),
            // Another process may have converted the weights meanwhile, and discarded them.
            Err(error) => self.converted(true).await?.ok_or(error),
        }
    }

    pub(crate) async fn discard_original(&self) -> Result<(), Error> {
        if self.converted(true).await?.is_some() {
            self.store.discard(&self.model.bundle, WEIGHTS)?;
        }
        Ok(())
    }

    /// The file whose damage keeps the model from being loaded, if that is why.
    pub(crate) fn damage(&self) -> Option<nearside_models::Error> {
        // Any other error is reported by whatever found the model absent.
        self.store.damage(&self.model.bundle).ok()?.into_iter().next()
    }

    fn absence(&self) -> Error {
        self.damage().map_or_else(|| Error::NotPrepared(self.model.name.clone()), Error::Damaged)
    }

    async fn turns_out_damaged(&self, thorough: bool) -> Result<bool, Error> {
        let Self { model, store, .. } = self;
        let is_found = thorough && matches!(store.verify(&model.bundle).await, Err(Damaged { .. }));
        Ok(is_found || store.open(&model.bundle).await?.is_none())
    }

    async fn open_or_convert(&self) -> Result<Loadable, Error> {
        let Self { model, store, .. } = self;
        let quantization = self.quantization()?;
        let Some(files) = store.open(&model.bundle).await? else {
            let orphan = self.orphaned(true).await?;
            let (files, old) = orphan.ok_or_else(|| self.absence())?;
            let copy = move |draft: &Draft| Ok(fs_err::copy(old, draft.path()).map(drop)?);
            return self.derive(&files, quantization, copy).await;
        };
        if let Format::Gguf { parts } = &model.format {
            return Ok(Loadable {
                gguf: parts.iter().map(|it| files.path(it)).collect(),
                checkpoint: None,
            });
        }
        let inputs = files.clone();
        let convert = move |draft: &Draft| {
            let (checkpoint, shards) = (Checkpoint::read(inputs.dir())?, inputs.shards(WEIGHTS));
            Ok(checkpoint.convert(shards, quantization, draft.path(), &|| draft.is_cancelled())?)
        };
        self.derive(&files, quantization, convert).await
    }

    async fn derive(
        &self,
        files: &Files,
        quantization: Quantization,
        make: impl FnOnce(&Draft) -> Result<(), Error> + Send + 'static,
    ) -> Result<Loadable, Error> {
        let gguf = self.store.derive(files, &conversion(quantization), make).await?;
        if quantization == Quantization::Q8 {
            // Usually there is none.
            fs_err::remove_file(gguf.with_file_name(OUTDATED_CONVERSION)).ok();
        }
        Ok(Loadable { gguf: vec![gguf], checkpoint: Some(files.dir().to_owned()) })
    }

    /// A conversion that suits the settings, whether or not its original is still there.
    async fn converted(&self, thorough: bool) -> Result<Option<Loadable>, Error> {
        let found = self.derived(&conversion(self.quantization()?), thorough).await?;
        Ok(found.map(|(files, gguf)| Loadable {
            gguf: vec![gguf],
            checkpoint: Some(files.dir().to_owned()),
        }))
    }

    /// The one that was set, or else the first that the cache has. A damaged conversion counts, so
    /// that it is repaired as what it was.
    fn quantization(&self) -> Result<Quantization, Error> {
        let Self { model, store, .. } = self;
        if self.quantization.is_some() || matches!(model.format, Format::Gguf { .. }) {
            return Ok(self.quantization.unwrap_or_default());
        }
        let damage = store.damage(&model.bundle)?;
        for quantization in [Quantization::Q8, Quantization::Q4, Quantization::F32] {
            let name = conversion(quantization);
            let is_it = |it: &_| matches!(it, Damaged { path, .. } if path.ends_with(&name));
            if damage.iter().any(is_it)
                || store.find_derived(&model.bundle, WEIGHTS, &name)?.is_some()
            {
                return Ok(quantization);
            }
        }
        Ok(Quantization::default())
    }

    /// An outdated conversion of a built-in model may be all that a cache has left of it. Those have
    /// the same tensors as a new one, so the file is migrated by copying, and needs no download.
    async fn orphaned(&self, thorough: bool) -> Result<Option<(Files, PathBuf)>, Error> {
        let suits = self.model.format == Format::Pinned && self.quantization()? == Quantization::Q8;
        if suits { self.derived(OUTDATED_CONVERSION, thorough).await } else { Ok(None) }
    }

    async fn derived(&self, name: &str, thorough: bool) -> Result<Option<(Files, PathBuf)>, Error> {
        let Self { model, store, .. } = self;
        Ok(match model.format {
            Format::Gguf { .. } => None,
            Format::Pinned | Format::Checkpoint { .. } if thorough => {
                store.open_derived(&model.bundle, WEIGHTS, name).await?
            }
            Format::Pinned | Format::Checkpoint { .. } => {
                store.find_derived(&model.bundle, WEIGHTS, name)?
            }
        })
    }

    /// llama.cpp may have a GPU's memory, and can leave weights on disk.
    fn check_memory(&self, check: impl FnOnce(u64) -> Result<(), String>) -> Result<(), Error> {
        let bytes = memory::of_machine().filter(|_| !self.backend.may_use_llama_cpp());
        bytes
            .map_or(Ok(()), check)
            .map_err(|cause| Error::Unusable(format!("{}: {cause}", self.model.name)))
    }

    fn check_checkpoint(&self, folder: &Path) -> Result<Checkpoint, Error> {
        let checkpoint = Checkpoint::read(folder)?;
        Template::new(checkpoint.settings()).map_err(|cause| Error::in_file(folder, cause))?;
        match checkpoint.description().lost_in_gguf() {
            Some(setting) if self.backend.backend == Some(Backend::LlamaCpp) => {
                Err(Error::in_file(
                    &folder.join(CONFIG),
                    format!(
                        "llama.cpp can't follow {setting} as it is set here: use the built-in backend"
                    ),
                ))
            }
            _ => Ok(checkpoint),
        }
    }
}

/// The version rises whenever the converter's output changes.
fn conversion(quantization: Quantization) -> String {
    format!("model-{quantization}-v2.gguf")
}

fn check_gguf(file: &Gguf, path: &Path, backend: Preference) -> Result<(), Error> {
    if backend.for_gguf(file) == Backend::Candle {
        file.check()?;
    }
    Template::new(&file.settings()?).map(drop).map_err(|cause| Error::in_file(path, cause))
}
