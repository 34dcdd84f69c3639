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
/// The steps of a sentence-transformers model. Optional.
pub const MODULES: &str = "modules.json";
/// How a sentence-transformers model makes one vector of many. Optional.
pub const POOLING: &str = "1_Pooling/config.json";
/// A sentence-transformers model's prompts. Optional.
pub const PROMPTS: &str = "config_sentence_transformers.json";
/// A sentence-transformers model's window. Optional.
pub const SENTENCE_CONFIG: &str = "sentence_bert_config.json";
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

/// The default, if there is no such file.
pub(crate) fn read_optional<T: DeserializeOwned + Default>(path: &Path) -> Result<T, Error> {
    if path.exists() { read_json(path) } else { Ok(T::default()) }
}

/// Reads a folder's tokenizer, for an embedding of `size` rows.
pub(crate) fn read_tokenizer(folder: &Path, size: usize) -> Result<tokenizers::Tokenizer, Error> {
    let path = folder.join(TOKENIZER);
    let unusable = |cause: tokenizers::Error| Error::in_file(&path, cause);
    let mut tokenizer: tokenizers::Tokenizer = read_text(&path)?.parse().map_err(unusable)?;
    // Left over from training, these would cut a prompt short or fill it up.
    tokenizer.with_truncation(None).map_err(unusable)?.with_padding(None);
    if let Some(id) = tokenizer.get_vocab(true).into_values().max()
        && id as usize >= size
    {
        let cause = format!("the tokenizer has a token {id}, but vocab_size in {CONFIG} is {size}");
        return Err(Error::in_file(&path, cause));
    }
    Ok(tokenizer)
}
