//! A model as `transformers` saves it.

mod config;
mod convert;
mod layout;
mod quantize;
mod rope;
mod settings;
mod weights;

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use self::config::Config;
pub use self::convert::Quantization;
use self::weights::Weights;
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
    /// The hyperparameters.
    pub const CONFIG: &str = "config.json";
    /// End tokens and sampling. Optional.
    pub const GENERATION_CONFIG: &str = "generation_config.json";
    /// The chat template, unless it is in [`TOKENIZER_CONFIG`](Self::TOKENIZER_CONFIG).
    pub const TEMPLATE: &str = "chat_template.jinja";
    /// The tokenizer.
    pub const TOKENIZER: &str = "tokenizer.json";
    /// The special tokens, and perhaps the chat template. Optional.
    pub const TOKENIZER_CONFIG: &str = "tokenizer_config.json";

    /// Reads all but the tokenizer and the weights, which need not be there yet.
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let config = Config::read(&folder.join(Self::CONFIG))?;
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
        let path = self.folder.join(Self::TOKENIZER);
        let unusable = |cause: tokenizers::Error| Error::in_file(&path, cause);
        let mut inner: tokenizers::Tokenizer = read_text(&path)?.parse().map_err(unusable)?;
        // Left over from training, these would cut a prompt short or fill it up.
        inner.with_truncation(None).map_err(unusable)?.with_padding(None);

        let size = self.description().vocabulary;
        if let Some(id) = inner.get_vocab(true).into_values().max()
            && id as usize >= size
        {
            let cause =
                format!("it has a token {id}, but vocab_size in {} is {size}", Self::CONFIG);
            return Err(Error::in_file(&path, cause));
        }
        let named = self.settings.special_tokens.get("eos_token");
        let named = named.and_then(|spelling| inner.token_to_id(spelling));
        let ends = named.into_iter().chain(self.end_tokens.iter().copied());
        Ok(Tokenizer::new(inner, size, ends, None))
    }

    /// Whether the configuration ties the output to the embedding, and these safetensors files hold
    /// an `lm_head` all the same. It is the `lm_head` that counts.
    pub fn has_head_despite_tying(&self, shards: &[PathBuf]) -> Result<bool, Error> {
        Ok(self.config.tied && Weights::open(&self.folder, shards)?.has(layout::HEAD))
    }
}

fn read_text(path: &Path) -> Result<String, Error> {
    match encoding_rs::UTF_8.decode(&fs_err::read(path)?) {
        (text, _, false) => Ok(text.into_owned()),
        (_, encoding, true) => {
            Err(Error::in_file(path, format!("this is not valid {} text", encoding.name())))
        }
    }
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    serde_json::from_str(&read_text(path)?).map_err(|error| Error::in_file(path, error))
}
