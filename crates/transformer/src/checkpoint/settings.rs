//! The chat template, `tokenizer_config.json` and `generation_config.json`.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::files::{GENERATION_CONFIG, TEMPLATE, TOKENIZER_CONFIG, read_json, read_text};
use crate::{Error, Sampling, Settings, Token};

#[derive(Deserialize)]
#[serde(untagged, expecting = "a token id or a list of them")]
pub(super) enum TokenIds {
    One(Token),
    Several(Vec<Token>),
}

impl TokenIds {
    pub(super) fn into_vec(self) -> Vec<Token> {
        match self {
            Self::One(id) => vec![id],
            Self::Several(ids) => ids,
        }
    }
}

#[derive(Default, Deserialize)]
struct GenerationConfig {
    eos_token_id: Option<TokenIds>,
    do_sample: Option<bool>,
    #[serde(flatten)]
    sampling: Sampling,
}

#[derive(Default, Deserialize)]
struct TokenizerConfig {
    chat_template: Option<Templates>,
    bos_token: Option<Spelling>,
    eos_token: Option<Spelling>,
    pad_token: Option<Spelling>,
    unk_token: Option<Spelling>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a token's text, or an object with its content")]
enum Spelling {
    Plain(String),
    Added { content: String },
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a chat template, or a list of named ones")]
enum Templates {
    One(String),
    Named(Vec<NamedTemplate>),
}

#[derive(Deserialize)]
struct NamedTemplate {
    name: String,
    template: String,
}

impl Templates {
    fn get(&self, name: &str) -> Option<String> {
        match self {
            Self::One(template) => (name == "default").then(|| template.clone()),
            Self::Named(list) => {
                list.iter().find(|named| named.name == name).map(|named| named.template.clone())
            }
        }
    }
}

/// The settings, and the end tokens that they add to those of `config.json`.
pub(super) fn read(folder: &Path) -> Result<(Settings, Vec<Token>), Error> {
    let generation: GenerationConfig = read_optional(folder, GENERATION_CONFIG)?;
    let tokenizer: TokenizerConfig = read_optional(folder, TOKENIZER_CONFIG)?;

    let file = folder.join(TEMPLATE);
    let templates = if file.is_file() {
        Some(Templates::One(read_text(&file)?))
    } else {
        tokenizer.chat_template
    };
    let named = |name| templates.as_ref()?.get(name);
    let template = named("default").ok_or_else(|| {
        let cause = format!("neither {TEMPLATE} nor {TOKENIZER_CONFIG} has a chat template");
        Error::in_file(folder, cause + ": use a model that is tuned for chat")
    })?;

    let tokens = [
        ("bos_token", tokenizer.bos_token),
        ("eos_token", tokenizer.eos_token),
        ("pad_token", tokenizer.pad_token),
        ("unk_token", tokenizer.unk_token),
    ];
    let special_tokens = tokens.into_iter().filter_map(|(name, token)| {
        let (Spelling::Plain(content) | Spelling::Added { content }) = token?;
        Some((name, content))
    });

    let mut sampling = generation.sampling;
    if generation.do_sample == Some(false) {
        sampling.temperature = Some(0.0);
    }
    let settings = Settings {
        template,
        tool_template: named("tool_use"),
        special_tokens: special_tokens.collect(),
        sampling,
    };
    Ok((settings, generation.eos_token_id.map(TokenIds::into_vec).unwrap_or_default()))
}

fn read_optional<T: DeserializeOwned + Default>(folder: &Path, name: &str) -> Result<T, Error> {
    let path = folder.join(name);
    if path.is_file() { read_json(&path) } else { Ok(T::default()) }
}
