//! One model's files on this device: their download, and their conversion to GGUF.

use std::path::{Path, PathBuf};

use nearside_models::{Draft, Files, Progress, Store};
use nearside_transformer::{Checkpoint, Gguf, Quantization};

use crate::backend::{Backend, Preference};
use crate::error::{Error, unblock};
use crate::model::{Format, Model, WEIGHTS};
use crate::template::Template;

/// The conversion that older caches hold. It lacks an `lm_head` that the configuration calls tied.
const FIRST_CONVERSION: &str = "model-q8_0-v1.gguf";

pub(crate) struct Shelf {
    pub(crate) model: Model,
    pub(crate) store: Store,
    pub(crate) backend: Preference,
    /// `None` takes the conversion that is there.
    pub(crate) quantization: Option<Quantization>,
    pub(crate) keep_original: bool,
}

/// What there is to load.
pub(crate) enum Stock {
    /// A GGUF file as its publisher made it, in one part or more.
    Published { first: PathBuf, parts: Vec<PathBuf> },
    /// Converted weights. The tokenizer and the settings are the checkpoint's own.
    Converted { checkpoint: PathBuf, weights: PathBuf },
}

impl Stock {
    pub(crate) fn gguf(&self) -> &Path {
        let (Self::Published { first: path, .. } | Self::Converted { weights: path, .. }) = self;
        path
    }
}

impl Shelf {
    /// Whether the model can be loaded with no download. An error is why it can't work at all.
    ///
    /// Only if `thorough` does it read weights, and then only those that were touched since their
    /// checksum was verified.
    pub(crate) async fn is_stocked(&self, thorough: bool) -> Result<bool, Error> {
        let Self { model, store, .. } = self;
        self.backend.check()?;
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
            unblock(move || check_gguf(&Gguf::open(&parts)?, &parts[0], backend)).await?;
        }
        Ok(files.is_some())
    }

    /// Fetches what is missing, and says whether anything was. What can't work is refused from its
    /// small files, or from the header of a GGUF file, before the weights are asked for.
    pub(crate) async fn download(&self, progress: impl FnMut(Progress<'_>)) -> Result<bool, Error> {
        let Self { model, store, .. } = self;
        if self.is_stocked(true).await? {
            return Ok(false);
        }
        match &model.format {
            Format::Pinned => {}
            Format::Checkpoint { settings } => {
                self.check_checkpoint(store.fetch(settings, |_| ()).await?.dir())?
            }
            Format::Gguf { parts } => {
                let name = Path::new(&model.name);
                let look = |bytes: &[u8]| Gguf::from_start(name, bytes).transpose();
                if let Some(header) = store.peek(&model.bundle, &parts[0], look).await? {
                    check_gguf(&header?, name, self.backend)?;
                }
            }
        }
        store.fetch(&model.bundle, progress).await?;
        Ok(true)
    }

    /// The files to load, after converting the weights if need be. It uses no network.
    pub(crate) async fn stock(&self) -> Result<Stock, Error> {
        let made = match self.converted(true).await? {
            Some(stock) => return Ok(stock),
            None => self.make().await,
        };
        // Another process may have converted the weights meanwhile, and discarded them.
        match made {
            Ok(stock) => Ok(stock),
            Err(error) => self.converted(true).await?.ok_or(error),
        }
    }

    pub(crate) async fn discard_original(&self) -> Result<(), Error> {
        let Some(stock) = self.converted(true).await? else { return Ok(()) };
        // Only the original can tell that a first conversion is complete.
        if self.model.format == Format::Pinned || !stock.gguf().ends_with(FIRST_CONVERSION) {
            self.store.discard(&self.model.bundle, WEIGHTS)?;
        }
        Ok(())
    }

    async fn make(&self) -> Result<Stock, Error> {
        let files = self.store.open(&self.model.bundle).await?;
        let files = files.ok_or_else(|| Error::NotPrepared(self.model.name.clone()))?;
        if let Format::Gguf { parts } = &self.model.format {
            let first = files.path(&parts[0]);
            return Ok(Stock::Published {
                first,
                parts: parts.iter().map(|it| files.path(it)).collect(),
            });
        }
        let (inputs, quantization) = (files.clone(), self.quantization.unwrap_or_default());
        let convert = move |draft: &Draft| {
            let (checkpoint, shards) = (Checkpoint::read(inputs.dir())?, inputs.shards(WEIGHTS));
            Ok::<_, Error>(
                checkpoint.convert(shards, quantization, draft.path(), &|| draft.is_cancelled())?,
            )
        };
        let weights = self.store.derive(&files, &conversion(quantization), convert).await?;
        Ok(Stock::Converted { checkpoint: files.dir().to_owned(), weights })
    }

    /// A conversion that suits the settings, whether or not its original is still there.
    async fn converted(&self, thorough: bool) -> Result<Option<Stock>, Error> {
        let Self { model, store, .. } = self;
        if matches!(model.format, Format::Gguf { .. }) {
            return Ok(None);
        }
        let all = [
            (Quantization::Q8, conversion(Quantization::Q8)),
            (Quantization::Q8, FIRST_CONVERSION.to_owned()),
            (Quantization::Q4, conversion(Quantization::Q4)),
            (Quantization::F32, conversion(Quantization::F32)),
        ];
        for (_, name) in all.iter().filter(|(its, _)| self.quantization.is_none_or(|it| it == *its))
        {
            let found = if thorough {
                store.open_derived(&model.bundle, WEIGHTS, name).await?
            } else {
                store.find_derived(&model.bundle, WEIGHTS, name)?
            };
            if let Some((files, weights)) = found
                && (name != FIRST_CONVERSION
                    || model.format == Format::Pinned
                    || has_no_hidden_head(&files))
            {
                return Ok(Some(Stock::Converted { checkpoint: files.dir().to_owned(), weights }));
            }
        }
        Ok(None)
    }

    fn check_checkpoint(&self, folder: &Path) -> Result<(), Error> {
        let checkpoint = Checkpoint::read(folder)?;
        Template::new(checkpoint.settings()).map_err(|cause| Error::in_file(folder, cause))?;
        match checkpoint.description().lost_in_gguf() {
            Some(setting) if self.backend.backend == Some(Backend::LlamaCpp) => {
                Err(Error::in_file(
                    &folder.join(Checkpoint::CONFIG),
                    format!("llama.cpp can't be told its {setting}: use the built-in backend"),
                ))
            }
            _ => Ok(()),
        }
    }
}

/// The version rises whenever the converter's output changes.
fn conversion(quantization: Quantization) -> String {
    format!("model-{quantization}-v2.gguf")
}

fn has_no_hidden_head(files: &Files) -> bool {
    let checkpoint = Checkpoint::read(files.dir());
    checkpoint.and_then(|it| it.has_head_despite_tying(files.shards(WEIGHTS))).is_ok_and(|has| !has)
}

fn check_gguf(file: &Gguf, path: &Path, backend: Preference) -> Result<(), Error> {
    if backend.for_gguf(file) == Backend::Candle {
        file.check()?;
    }
    Template::new(&file.settings()?).map(drop).map_err(|cause| Error::in_file(path, cause))
}
