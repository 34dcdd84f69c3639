//! A Llama-architecture model as `transformers` saves it.

mod config;
mod convert;
mod metadata;
mod rope;
mod tokenizer;
mod weights;

use std::path::Path;

use nearside_models::Files;
use serde::Deserialize;
use serde::de::DeserializeOwned;

pub(crate) use self::config::Config;
use self::config::TokenIds;
pub(crate) use self::convert::{GGUF, convert};
pub(crate) use self::tokenizer::Tokenizer;
use crate::backend::Token;
use crate::chat::Template;
use crate::error::Error;

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const GENERATION_CONFIG: &str = "generation_config.json";
pub(crate) const TEMPLATE: &str = "chat_template.jinja";
pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub(crate) const WEIGHTS: &str = "model.safetensors";

/// What the small files say. Reading them is cheap, and finds most reasons to refuse a model.
pub(crate) struct Settings {
    pub(crate) config: Config,
    pub(crate) template: Template,
    template_source: String,
    bos_token: String,
    eos_token: String,
    eos_ids: Vec<Token>,
}

impl Settings {
    pub(crate) fn read(files: &Files) -> Result<Self, Error> {
        let config = Config::read(&files.path(CONFIG))?;
        let generation: GenerationConfig = read_optional(files, GENERATION_CONFIG)?;
        let tokenizer: TokenizerConfig = read_optional(files, TOKENIZER_CONFIG)?;

        let source = files.get(TEMPLATE).map(|path| read_text(&path)).transpose()?;
        let template_source = source.or_else(|| tokenizer.chat_template?.for_chat()).ok_or_else(|| {
            let cause = format!("there is no chat template in {TEMPLATE} or {TOKENIZER_CONFIG}: use a model that is tuned for chat");
            Error::in_file(files.dir(), cause)
        })?;
        let [bos_token, eos_token] =
            [tokenizer.bos_token, tokenizer.eos_token].map(|token| match token {
                Some(Spelling::Plain(content) | Spelling::Added { content }) => content,
                None => String::new(),
            });
        let template = Template::new(&template_source, bos_token.clone(), eos_token.clone())
            .map_err(|cause| Error::in_file(files.dir(), cause))?;
        let eos_ids = [&config.eos_token_id, &generation.eos_token_id]
            .into_iter()
            .flatten()
            .flat_map(TokenIds::as_slice)
            .copied()
            .collect();
        Ok(Self { config, template, template_source, bos_token, eos_token, eos_ids })
    }
}

#[derive(Default, Deserialize)]
struct GenerationConfig {
    eos_token_id: Option<TokenIds>,
}

#[derive(Default, Deserialize)]
struct TokenizerConfig {
    chat_template: Option<Templates>,
    bos_token: Option<Spelling>,
    eos_token: Option<Spelling>,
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
    fn for_chat(self) -> Option<String> {
        match self {
            Self::One(template) => Some(template),
            Self::Named(list) => {
                list.into_iter().find(|named| named.name == "default").map(|named| named.template)
            }
        }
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

fn read_optional<T: DeserializeOwned + Default>(files: &Files, name: &str) -> Result<T, Error> {
    files.get(name).map_or_else(|| Ok(T::default()), |path| read_json(&path))
}
