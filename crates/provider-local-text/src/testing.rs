//! A vocabulary of bytes, and conversations from JSON, for the unit tests.

use nearside_engine::contracts::Tool;
use nearside_engine::provider::Role;
use nearside_transformer::{Piece, PieceKind, Settings, Token};
use serde_json::{Value, json};

use crate::conversation::{Conversation, Message};
use crate::template::Template;
use crate::vocabulary::Vocabulary;

pub(crate) const END: Token = 0;
/// The tokens from 256 on. The first is special, and the others are merely added.
pub(crate) const ADDED: [&str; 5] = ["<|turn|>", "<tool_call>", "<tool_response>", "<mine>", "<b>"];

pub(crate) fn vocabulary() -> Vocabulary {
    let bytes = (0..=u8::MAX).map(|byte| Piece::new(vec![byte], PieceKind::Learned));
    let kinds = std::iter::once(PieceKind::Special).chain(std::iter::repeat(PieceKind::Added));
    let added =
        ADDED.iter().zip(kinds).map(|(text, kind)| Piece::new(text.as_bytes().to_vec(), kind));
    Vocabulary {
        encode: Box::new(|text| Ok(encode(text))),
        pieces: bytes.chain(added).collect(),
        end_tokens: vec![END],
        opening_token: None,
    }
}

pub(crate) fn encode(text: &str) -> Vec<Token> {
    let (mut rest, mut tokens) = (text.as_bytes(), Vec::new());
    while let Some(&first) = rest.first() {
        let added = (256..).zip(ADDED).find(|(_, spelling)| rest.starts_with(spelling.as_bytes()));
        let (token, length) = added.map_or((first.into(), 1), |(token, it)| (token, it.len()));
        tokens.push(token);
        rest = &rest[length..];
    }
    tokens
}

pub(crate) fn template(source: &str) -> Template {
    let mut settings = Settings::default();
    settings.template = source.to_owned();
    settings.special_tokens = [("bos_token", "<s>".into()), ("eos_token", "</s>".into())].into();
    Template::new(&settings).unwrap()
}

pub(crate) fn user(content: &str) -> Conversation {
    Conversation { messages: vec![Message::new(Role::User, content)], ..Conversation::default() }
}

/// `weather`, which takes a city, and `now`, which takes nothing.
pub(crate) fn tools() -> Vec<Tool> {
    let city =
        json!({"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]});
    parse(
        json!([{"name": "weather", "description": "The weather.", "parameters": city}, {"name": "now"}]),
    )
}

pub(crate) fn parse<T: serde::de::DeserializeOwned>(json: Value) -> T {
    serde_json::from_value(json).unwrap()
}
