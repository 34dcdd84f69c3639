//! `tokenizer.json`, which is exact where a GGUF file's copy of it is only close.

use nearside_models::Files;

use super::{CONFIG, Settings, TOKENIZER, read_text};
use crate::backend::{Token, Vocabulary, looks_like_control};
use crate::error::Error;

pub(crate) struct Tokenizer {
    pub(super) inner: tokenizers::Tokenizer,
    pub(super) end_tokens: Vec<Token>,
    longest_token: usize,
}

impl Tokenizer {
    pub(crate) fn read(files: &Files, settings: &Settings) -> Result<Self, Error> {
        let path = files.path(TOKENIZER);
        let unusable = |cause: tokenizers::Error| Error::in_file(&path, cause);
        let mut inner: tokenizers::Tokenizer = read_text(&path)?.parse().map_err(unusable)?;
        // Left over from training, these would cut a prompt short or fill it up.
        inner.with_truncation(None).map_err(unusable)?.with_padding(None);

        let (tokens, size) = (inner.get_vocab(true), settings.config.vocab_size);
        if let Some(id) = tokens.values().max().filter(|&&id| id >= size) {
            return Err(Error::in_file(
                &path,
                format!("it has a token {id}, but vocab_size in {CONFIG} is {size}"),
            ));
        }
        let longest_token = tokens.keys().map(String::len).max().unwrap_or(1);
        let named = tokens.get(&settings.eos_token);
        let end_tokens = named.into_iter().chain(&settings.eos_ids).copied().collect();
        Ok(Self { inner, end_tokens, longest_token })
    }
}

impl Vocabulary for Tokenizer {
    fn encode(&self, text: &str) -> Result<Vec<Token>, Error> {
        Ok(self.inner.encode_fast(text, false).map_err(Error::failed)?.get_ids().to_vec())
    }

    fn decode(&self, tokens: &[Token]) -> Result<String, Error> {
        self.inner.decode(tokens, true).map_err(Error::failed)
    }

    fn is_end(&self, token: Token) -> bool {
        self.end_tokens.contains(&token)
    }

    fn control_tokens(&self) -> Vec<String> {
        let added = self.inner.get_added_tokens_decoder().into_values();
        added
            .filter(|token| token.special || looks_like_control(&token.content))
            .map(|token| token.content)
            .collect()
    }

    fn longest_token(&self) -> usize {
        self.longest_token
    }
}
