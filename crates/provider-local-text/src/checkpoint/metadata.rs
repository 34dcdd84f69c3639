//! The GGUF metadata that lets llama.cpp and its server load a converted model.

use candle_core::quantized::gguf_file::Value;
use serde::Deserialize;
use tokenizers::pre_tokenizers::PreTokenizerWrapper as Step;
use tokenizers::pre_tokenizers::split::SplitPattern;

use super::{Settings, Tokenizer};

type Entries = Vec<(&'static str, Value)>;

const MOSTLY_Q8_0: u32 = 7;
const LLAMA_3_WORDS: &str = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";

#[derive(Clone, Copy)]
enum TokenType {
    Normal = 1,
    Control = 3,
    UserDefined = 4,
    Unused = 5,
}

pub(super) fn describe(settings: &Settings, tokenizer: &Tokenizer) -> Entries {
    let config = &settings.config;
    let size = |size: usize| Value::U32(size as u32);
    let mut entries = vec![
        ("general.architecture", text("llama")),
        ("general.file_type", Value::U32(MOSTLY_Q8_0)),
        ("general.quantization_version", Value::U32(2)),
        ("llama.vocab_size", Value::U32(config.vocab_size)),
        ("llama.context_length", size(config.trained_window())),
        ("llama.embedding_length", Value::U32(config.hidden_size)),
        ("llama.feed_forward_length", Value::U32(config.intermediate_size)),
        ("llama.block_count", Value::U32(config.num_hidden_layers)),
        ("llama.attention.head_count", size(config.heads())),
        ("llama.attention.head_count_kv", size(config.key_value_heads())),
        ("llama.attention.key_length", size(config.head_size())),
        ("llama.attention.value_length", size(config.head_size())),
        ("llama.attention.layer_norm_rms_epsilon", Value::F32(config.rms_norm_eps)),
        ("llama.rope.dimension_count", size(config.head_size())),
        ("llama.rope.freq_base", Value::F32(config.rope().theta as f32)),
        ("tokenizer.chat_template", text(&settings.template_source)),
    ];
    // Both backends use `tokenizer.json`. For other programs, no tokenizer is better than a wrong one.
    let none = || vec![("tokenizer.ggml.model", text("none"))];
    entries.extend(vocabulary(settings, tokenizer).unwrap_or_else(none));
    entries
}

/// llama.cpp's name for how a byte-level tokenizer splits words, where it is known to be the same.
fn word_splitter(tokenizer: &tokenizers::Tokenizer) -> Option<&'static str> {
    let whole = tokenizer.get_pre_tokenizer()?;
    let steps = if let Step::Sequence(steps) = whole {
        steps.as_ref()
    } else {
        std::slice::from_ref(whole)
    };
    match steps {
        [Step::ByteLevel(bytes)] if bytes.use_regex => Some("gpt-2"),
        [Step::Digits(digits), Step::ByteLevel(_)] if digits.individual_digits => Some("smollm"),
        [Step::Split(split), Step::ByteLevel(_)]
            if split.pattern == SplitPattern::Regex(LLAMA_3_WORDS.to_owned()) =>
        {
            Some("llama-bpe")
        }
        _ => None,
    }
}

fn vocabulary(settings: &Settings, tokenizer: &Tokenizer) -> Option<Entries> {
    /// The tokenizer gives its merges only by serializing itself.
    #[derive(Deserialize)]
    struct Merges {
        merges: Vec<(String, String)>,
    }
    let inner = &tokenizer.inner;
    let splitter = word_splitter(inner)?;
    let Merges { merges } =
        serde_json::to_value(inner.get_model()).and_then(serde_json::from_value).ok()?;
    if merges.is_empty() {
        return None;
    }
    let merges = merges.iter().map(|(left, right)| Value::String(format!("{left} {right}")));

    let added = inner.get_added_tokens_decoder();
    let tokens = (0..settings.config.vocab_size).map(|id| {
        let (spelling, kind) = match (inner.id_to_token(id), added.get(&id)) {
            (_, Some(token)) if token.special => (token.content.clone(), TokenType::Control),
            (_, Some(token)) => (token.content.clone(), TokenType::UserDefined),
            (Some(spelling), None) => (spelling, TokenType::Normal),
            (None, None) => (format!("[PAD{id}]"), TokenType::Unused),
        };
        (Value::String(spelling), Value::I32(kind as i32))
    });
    let (spellings, kinds) = tokens.unzip();

    let mut entries = vec![
        ("tokenizer.ggml.model", text("gpt2")),
        ("tokenizer.ggml.pre", text(splitter)),
        ("tokenizer.ggml.tokens", Value::Array(spellings)),
        ("tokenizer.ggml.token_type", Value::Array(kinds)),
        ("tokenizer.ggml.merges", Value::Array(merges.collect())),
        ("tokenizer.ggml.add_bos_token", Value::Bool(false)),
    ];
    let ids = [
        ("tokenizer.ggml.bos_token_id", inner.token_to_id(&settings.bos_token)),
        ("tokenizer.ggml.eos_token_id", tokenizer.end_tokens.first().copied()),
    ];
    entries.extend(ids.into_iter().filter_map(|(key, id)| Some((key, Value::U32(id?)))));
    Some(entries)
}

fn text(text: &str) -> Value {
    Value::String(text.to_owned())
}
