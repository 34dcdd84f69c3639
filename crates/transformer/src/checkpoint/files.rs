//! The small files of a checkpoint.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::Error;

/// The hyperparameters.
pub const CONFIG: &str = "config.json";
/// End tokens and sampling. Optional.
pub const GENERATION_CONFIG: &str = "generation_config.json";
/// The chat template, unless it is in [`TOKENIZER_CONFIG`].
pub const TEMPLATE: &str = "chat_template.jinja";
/// The tokenizer.
pub const TOKENIZER: &str = "tokenizer.json";
/// The special tokens, and perhaps the chat template. Optional.
pub const TOKENIZER_CONFIG: &str = "tokenizer_config.json";

pub(crate) fn read_text(path: &Path) -> Result<String, Error> {
    match encoding_rs::UTF_8.decode(&fs_err::read(path)?) {
        (text, _, false) => Ok(text.into_owned()),
        (_, encoding, true) => {
            Err(Error::in_file(path, format!("the file is not valid {} text", encoding.name())))
        }
    }
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    serde_json::from_str(&read_text(path)?).map_err(|error| Error::in_file(path, error))
}
