//! A model as `transformers` saves it.

mod config;
mod convert;
mod fields;
pub mod files;
mod hybrid;
mod layout;
pub(crate) mod quantize;
mod rope;
mod settings;
mod spec;
pub(crate) mod weights;

use std::path::{Path, PathBuf};

use self::config::Config;
pub use self::convert::Quantization;
use self::files::{CONFIG, read_tokenizer};
use crate::{Description, Error, Settings, Token, Tokenizer};

/// A folder's small files. Reading them is cheap, and finds most reasons to refuse a model.
#[derive(Debug)]
pub struct Checkpoint {
    folder: PathBuf,
    config: Config,
    settings: Settings,
    end_tokens: Vec<Token>,
}

impl Checkpoint {
    /// Reads all but the tokenizer and the weights, which need not be there yet.
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let config = Config::read(&folder.join(CONFIG))?;
        let (settings, more_ends) = settings::read(folder)?;
        let end_tokens = config.end_tokens.iter().copied().chain(more_ends).collect();
        Ok(Self { folder: folder.to_owned(), config, settings, end_tokens })
    }

    /// The hyperparameters.
    pub fn description(&self) -> &Description {
        &self.config.description
    }

    /// The chat template and the recommended sampling.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Reads the tokenizer.
    pub fn tokenizer(&self) -> Result<Tokenizer, Error> {
        let size = self.description().vocabulary;
        let inner = read_tokenizer(&self.folder, size)?;
        let named = self.settings.special_tokens.get("eos_token");
        let named = named.and_then(|spelling| inner.token_to_id(spelling));
        let ends = named.into_iter().chain(self.end_tokens.iter().copied());
        Ok(Tokenizer::new(inner, size, ends, None))
    }
}
