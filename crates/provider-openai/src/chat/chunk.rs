//! A completion, or one event of its stream, in the shapes that servers give it.

use std::borrow::Cow;

use nearside_contracts::Usage;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::calls::Fragment;
use crate::http::Scalar;

/// One event of a stream, or a whole completion.
#[derive(Deserialize)]
pub(super) struct Chunk<'a> {
    #[serde(borrow)]
    pub(super) model: Option<Name<'a>>,
    #[serde(borrow)]
    pub(super) choices: Option<Vec<Choice<'a>>>,
    pub(super) usage: Option<TokenCounts>,
    pub(super) error: Option<IgnoredAny>,
    /// Where an error has no `error` around it.
    pub(super) message: Option<IgnoredAny>,
    pub(super) x_groq: Option<Groq>,
}

#[derive(Deserialize)]
pub(super) struct Groq {
    pub(super) error: Option<IgnoredAny>,
}

/// Serde borrows a `Cow` only where it is a field by itself.
#[derive(Deserialize)]
pub(super) struct Name<'a>(#[serde(borrow)] pub(super) Cow<'a, str>);

#[derive(Deserialize)]
pub(super) struct Choice<'a> {
    pub(super) delta: Option<Message>,
    pub(super) message: Option<Message>,
    #[serde(borrow)]
    pub(super) finish_reason: Option<Name<'a>>,
    pub(super) error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub(super) struct Message {
    content: Option<Content>,
    /// What a model says in place of content when it declines.
    refusal: Option<String>,
    pub(super) tool_calls: Option<Vec<Fragment>>,
    // Reasoning is no part of the answer, but shows that the model is at work.
    reasoning: Option<Scalar>,
    reasoning_content: Option<Scalar>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Parts(Vec<Part>),
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Part {
    Text {
        text: String,
    },
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TokenCounts {
    prompt_tokens: Scalar,
    completion_tokens: Scalar,
    total_tokens: Scalar,
}

impl Message {
    pub(super) fn has_reasoning(&self) -> bool {
        let in_parts = matches!(&self.content, Some(Content::Parts(parts)) if parts.iter().any(|it| matches!(it, Part::Other)));
        let fields = [&self.reasoning, &self.reasoning_content].into_iter().flatten();
        in_parts || fields.filter_map(Scalar::text).any(|text| !text.is_empty())
    }

    pub(super) fn into_text(self) -> String {
        let part_text = |part| if let Part::Text { text } = part { Some(text) } else { None };
        let content = match self.content {
            Some(Content::Text(text)) => text,
            Some(Content::Parts(parts)) => parts.into_iter().filter_map(part_text).collect(),
            None => String::new(),
        };
        if content.is_empty() { self.refusal.unwrap_or_default() } else { content }
    }
}

impl TokenCounts {
    pub(super) fn into_usage(self) -> Option<Usage> {
        let mut usage = Usage::new();
        usage.input_tokens = self.prompt_tokens.number();
        usage.output_tokens = self.completion_tokens.number();
        usage.total_tokens = self.total_tokens.number();
        (usage != Usage::new()).then_some(usage)
    }
}
