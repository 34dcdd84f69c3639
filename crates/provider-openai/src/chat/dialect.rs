//! The ways in which a server departs from OpenAI's API, and how they are found out.
//!
//! An address says little, since any service may be behind a gateway. So a quirk is learned from the
//! server's replies: from what it sends, or from its rejection of a request, which is then sent again.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::http::ErrorReply;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Quirk {
    /// OpenAI's reasoning models refuse `max_tokens`. Ollama ignores the newer name, so that can't be the default.
    MaxCompletionTokens,
    /// Strict servers refuse `stream_options`, which only asks for the usage.
    NoStreamOptions,

    /// It puts `extra_content` on its calls, and so gets that back. No other server is sent it.
    SignsCalls,
    /// Gemini refuses an earlier call that has no signature.
    NeedsSignatures,
    /// The signatures in this conversation are another model's, or another account's.
    ForeignSignatures,
    NoExtraContent,

    /// It sends `reasoning_content`, and so gets back that which led to a call. No other server is sent it.
    SendsReasoning,
    /// DeepSeek, when it thinks, refuses a turn of the assistant's that has none.
    NeedsReasoning,
    NoReasoning,
    /// The last reply began in reasoning that had only its closing tag.
    OpensThinking,

    /// Mistral takes only ids of nine letters and digits.
    ShortIds,
    /// Qwen 3.5's template takes a system message only at the start.
    LeadingSystemOnly,
    /// Gemma's and Mistral's templates want the user and the assistant to take turns.
    AlternatingRoles,
    NoNames,

    /// It takes a tool's name as `tool_choice`, but not `required`.
    NamedToolChoice,
    NoToolChoice,
    NoStrict,
    /// GPT-5.6 takes tools only with `reasoning_effort: "none"`.
    ToolsWithoutReasoning,
    NoEffort,
    /// Many clients send a penalty of zero unasked.
    NoZeroPenalties,
    NoPenalties,

    /// It has called a tool although a response format was set.
    ToolsWithFormat,
    /// A response format keeps it from calling tools, or it refuses the two together.
    ToolsApartFromFormat,
    /// It cuts a prompt that is too long, and does not say so.
    Ollama,
}

use Quirk::*;

/// These may be due to one request's values, so the next request starts without them.
const PER_REQUEST: Dialect = Dialect::of(&[
    ForeignSignatures,
    NoExtraContent,
    NoNames,
    NamedToolChoice,
    NoToolChoice,
    NoStrict,
    NoEffort,
    NoPenalties,
]);

/// A set of quirks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Dialect(u32);

impl Dialect {
    pub(super) const fn of(quirks: &[Quirk]) -> Self {
        match quirks {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u32 | Self::of(rest).0),
        }
    }

    /// What is known beforehand of a service, by its name in OpenTelemetry. It spares a rejection.
    pub(super) fn of_service(service: Option<&str>) -> Self {
        Self::of(match service {
            Some("openai" | "azure.ai.openai") => &[ToolsWithFormat],
            Some("gcp.gemini" | "gcp.vertex_ai") => &[NeedsSignatures],
            Some("deepseek") => &[SendsReasoning],
            Some("mistral_ai") => &[ShortIds],
            _ => &[],
        })
    }

    pub(super) fn has(self, quirk: Quirk) -> bool {
        self.0 & Self::of(&[quirk]).0 != 0
    }

    pub(super) fn add(&mut self, quirks: &[Quirk]) {
        self.0 |= Self::of(quirks).0;
    }

    pub(super) fn without(self, quirk: Quirk) -> Self {
        Self(self.0 & !Self::of(&[quirk]).0)
    }

    pub(super) fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The dialects that might get past a rejection, the likeliest first. Each has more quirks than
    /// this one, so trying them comes to an end.
    pub(super) fn after(self, rejection: &ErrorReply) -> impl Iterator<Item = Self> + use<> {
        let says = |words: &[&str]| rejection.may_blame_request() && rejection.mentions(words);
        let signature = says(&["signature"]);
        let reasoning = says(&["reasoning_content"]);
        let effort = says(&["reasoning_effort", "reasoning effort", "reasoning.effort"]);
        let tools = says(&["tool", "function"]);
        let format = says(&["response_format", "response format", "json mode", "mime type"]);
        let system = ["system message", "system role", "system prompt", "role 'system'"];
        let thinking = ["reasoning value", "support thinking", "thinking level", "thinking budget"];
        let candidates: [(bool, &[Quirk]); 21] = [
            (rejection.lacks_field("max_tokens"), &[MaxCompletionTokens]),
            (rejection.rejects_field("stream_options"), &[NoStreamOptions]),
            (signature, &[NeedsSignatures]),
            (signature, &[ForeignSignatures]),
            (says(&["extra_content"]), &[NoExtraContent]),
            (reasoning && !rejection.lacks_field("reasoning_content"), &[NeedsReasoning]),
            (reasoning, &[NoReasoning]),
            (says(&["call id", "tool_call_id", "].id", "tool_use.id"]), &[ShortIds]),
            (says(&system), &[LeadingSystemOnly]),
            (says(&["alternate", "after role"]), &[LeadingSystemOnly, AlternatingRoles]),
            (says(&["tool_choice"]), &[NamedToolChoice]),
            (says(&["tool_choice"]), &[NoToolChoice]),
            (effort && tools, &[ToolsWithoutReasoning]),
            (effort || says(&thinking), &[NoEffort]),
            (effort, &[ToolsWithoutReasoning]),
            (says(&["penalty"]), &[NoZeroPenalties]),
            (says(&["penalty"]), &[NoPenalties]),
            (format && tools && !self.has(ToolsWithFormat), &[ToolsApartFromFormat]),
            (says(&["strict"]), &[NoStrict]),
            (says(&[".name", "'name'", "\"name\"", "`name`"]), &[NoNames]),
            // Gateways reword errors. These two lose nothing, so they are worth a try in any case.
            (rejection.is_invalid_request(), &[ShortIds, LeadingSystemOnly]),
        ];
        let fitting = candidates.into_iter().filter(|(fits, _)| *fits);
        fitting.map(move |(_, quirks)| self.with(Self::of(quirks))).filter(move |it| *it != self)
    }
}

/// What a provider has learned of its server, for all its requests.
#[derive(Debug)]
pub(super) struct KnownDialect(AtomicU32);

impl KnownDialect {
    pub(super) fn new(dialect: Dialect) -> Self {
        Self(dialect.0.into())
    }

    pub(super) fn get(&self) -> Dialect {
        Dialect(self.0.load(Ordering::Relaxed))
    }

    /// Keeps the quirks of a request that was answered.
    pub(super) fn learn(&self, dialect: Dialect) {
        self.0.fetch_or(dialect.0 & !PER_REQUEST.0, Ordering::Relaxed);
    }

    pub(super) fn forget(&self, quirk: Quirk) {
        self.0.fetch_and(!Dialect::of(&[quirk]).0, Ordering::Relaxed);
    }
}
