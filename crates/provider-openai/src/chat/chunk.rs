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
    #[serde(borrow)]
    pub(super) system_fingerprint: Option<Name<'a>>,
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
    /// Servers have several shapes for it, so it is read only if it was asked for.
    pub(super) logprobs: Option<serde_json::Value>,
    #[serde(borrow)]
    pub(super) finish_reason: Option<Name<'a>>,
    pub(super) error: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
pub(super) struct Message {
    content: Option<Content>,
    /// What a model says in place of content when it declines.
    refusal: Option<String>,
    pub(super) tool_calls: Option<Vec<Fragment>>,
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
    /// Mistral's holds parts of its own.
    #[serde(alias = "reasoning")]
    Thinking {
        #[serde(alias = "text")]
        thinking: Option<Content>,
    },
    #[serde(other)]
    Other,
}

impl Content {
    fn into_reasoning_and_text(self) -> (String, String) {
        let parts = match self {
            Self::Text(text) => return (String::new(), text),
            Self::Parts(parts) => parts.into_iter(),
        };
        let split = parts.map(|part| match part {
            Part::Text { text } => (String::new(), text),
            Part::Thinking { thinking: Some(it) } => {
                (it.into_reasoning_and_text().1, String::new())
            }
            Part::Thinking { thinking: None } | Part::Other => Default::default(),
        });
        split.collect()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TokenCounts {
    prompt_tokens: Scalar,
    completion_tokens: Scalar,
    total_tokens: Scalar,
}

impl Message {
    pub(super) fn has_reasoning_content(&self) -> bool {
        self.reasoning_content.as_ref().and_then(Scalar::text).is_some_and(|it| !it.is_empty())
    }

    pub(super) fn is_refusal(&self) -> bool {
        self.refusal.as_ref().is_some_and(|words| !words.is_empty())
    }

    pub(super) fn into_reasoning_and_text(self) -> (String, String) {
        let (in_parts, text) =
            self.content.map(Content::into_reasoning_and_text).unwrap_or_default();
        // Some servers send the same reasoning under both names.
        let fields = [&self.reasoning_content, &self.reasoning].into_iter().flatten();
        let in_field = fields.filter_map(Scalar::text).find(|reasoning| !reasoning.is_empty());
        let text = if text.is_empty() { self.refusal.unwrap_or_default() } else { text };
        (in_field.map_or(in_parts, str::to_owned), text)
    }
}

impl TokenCounts {
    pub(super) fn into_usage(self) -> Option<Usage> {
        let mut usage = Usage::new();
        usage.input_tokens = self.prompt_tokens.number();
        usage.total_tokens = self.total_tokens.number();
        // Gemini and xAI count reasoning only in the total, though it uses up the token limit too.
        let rest = usage.total_tokens.zip(usage.input_tokens);
        let rest = rest.and_then(|(total, input)| total.checked_sub(input));
        usage.output_tokens = self.completion_tokens.number().max(rest);
        (usage != Usage::new()).then_some(usage)
    }
}
