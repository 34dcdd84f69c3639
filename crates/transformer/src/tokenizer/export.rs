//! A tokenizer as GGUF metadata, for the programs that don't read `tokenizer.json`.

use std::collections::HashMap;

use serde::Deserialize;

use super::splitters::Splitter;
use super::{SPACE_MARK, Tokenizer, fallback_byte};
use crate::gguf::encode::{Entries, Value, text};
use crate::{Settings, Token};

/// The values of `tokenizer.ggml.token_type`.
#[derive(Clone, Copy)]
pub(super) enum TokenType {
    Normal = 1,
    Unknown = 2,
    Control = 3,
    UserDefined = 4,
    Unused = 5,
    Byte = 6,
}

/// The tokenizer gives its merges only by serializing itself.
#[derive(Deserialize)]
struct Bpe {
    merges: Vec<(String, String)>,
    byte_fallback: bool,
    ignore_merges: bool,
}

/// No tokenizer is better than a wrong one, so one that GGUF can't express is left out.
pub(crate) fn entries(tokenizer: &Tokenizer, settings: &Settings) -> Entries {
    let Some(mut entries) = scheme(tokenizer) else {
        return vec![("tokenizer.ggml.model", text("none"))];
    };
    let inner = &tokenizer.inner;
    let (added, is_byte_level) = (inner.get_added_tokens_decoder(), tokenizer.is_byte_level());
    let tokens = (0..tokenizer.size as Token).map(|id| {
        let (spelling, kind) = match (inner.id_to_token(id), added.get(&id)) {
            (_, Some(token)) if token.special => (token.content.clone(), TokenType::Control),
            (_, Some(token)) => (token.content.clone(), TokenType::UserDefined),
            (Some(spelling), None) if !is_byte_level && fallback_byte(&spelling).is_some() => {
                (spelling, TokenType::Byte)
            }
            (Some(spelling), None) => (spelling, TokenType::Normal),
            (None, None) => (format!("[PAD{id}]"), TokenType::Unused),
        };
        (Value::String(spelling), Value::I32(kind as i32))
    });
    let (spellings, kinds) = tokens.unzip();
    entries.extend([
        ("tokenizer.ggml.tokens", Value::Array(spellings)),
        ("tokenizer.ggml.token_type", Value::Array(kinds)),
        ("tokenizer.ggml.add_bos_token", Value::Bool(false)),
    ]);
    let named = |name| inner.token_to_id(settings.special_tokens.get(name)?);
    let ids = [
        ("tokenizer.ggml.bos_token_id", named("bos_token")),
        ("tokenizer.ggml.unknown_token_id", named("unk_token")),
        ("tokenizer.ggml.eos_token_id", tokenizer.end_tokens.first().copied()),
    ];
    entries.extend(ids.into_iter().filter_map(|(key, id)| Some((key, Value::U32(id?)))));
    entries
}

fn scheme(tokenizer: &Tokenizer) -> Option<Entries> {
    let inner = &tokenizer.inner;
    let model: Bpe = serde_json::to_vec(inner.get_model())
        .and_then(|json| serde_json::from_slice(&json))
        .ok()
        .filter(|model: &Bpe| !model.merges.is_empty())?;
    if tokenizer.is_byte_level() {
        let splitter = Splitter::recognize(inner.get_pre_tokenizer()?, model.ignore_merges)?;
        let merges =
            model.merges.iter().map(|(left, right)| Value::String(format!("{left} {right}")));
        return Some(vec![
            ("tokenizer.ggml.model", text("gpt2")),
            ("tokenizer.ggml.pre", text(splitter.names[0])),
            ("tokenizer.ggml.merges", Value::Array(merges.collect())),
        ]);
    }
    if !model.byte_fallback {
        return None;
    }
    // The earlier the merge that makes a piece, the better its score.
    let ranked = model.merges.iter().enumerate().rev();
    let ranks: HashMap<_, _> = ranked
        .filter_map(|(rank, (left, right))| {
            Some((inner.token_to_id(&format!("{left}{right}"))?, rank))
        })
        .collect();
    let score = |id| Value::F32(-(*ranks.get(&id).unwrap_or(&model.merges.len()) as f32));
    let first = inner.id_to_token(*tokenizer.encode("a").ok()?.first()?)?;
    Some(vec![
        ("tokenizer.ggml.model", text("llama")),
        ("tokenizer.ggml.scores", Value::Array((0..tokenizer.size as Token).map(score).collect())),
        ("tokenizer.ggml.add_space_prefix", Value::Bool(first.starts_with(SPACE_MARK))),
    ])
}
