//! The answer that the chunks of a completion add up to.

use std::time::Duration;

use nearside_contracts::{Usage, WarningCode, has_more_values};
use nearside_engine::provider::{Completion, PendingTokens, ProviderError};

use super::calls::{Calls, Fragment};
use super::chunk::{Chunk, TokenCounts};
use super::dialect::{Dialect, Quirk};
use super::finish::{Contents, Finish, finish_reason};
use super::logprobs;
use super::text::{Output, REFUSED, Text};
use crate::http::Session;
use crate::limits::{EARLY_FINISH_WAIT, TOOL_CALLS, TRAILER_WAIT, VALUES};

#[derive(Debug)]
pub(super) enum ReadError {
    /// The data is an error, or at least no completion.
    ErrorReply,
    Garbled(serde_json::Error),
    TooManyCalls,
    TooManyValues,
}

#[derive(Debug)]
pub(super) struct Answer {
    text: Text,
    /// If log probabilities were asked for, of how many alternatives to each token.
    alternatives: Option<usize>,
    pending: PendingTokens,
    begun: bool,
    has_output: bool,
    is_refusal: bool,
    quirks: Dialect,
    /// `None` where the request offers no tools.
    calls: Option<Calls>,
    has_stray_calls: bool,
    has_reported_calls: bool,
    has_progressed: bool,
    finish: Option<Finish>,
    confidence: Confidence,
    usage: Option<Usage>,
    model: Option<String>,
}

/// How sure it is that nothing follows a finish reason.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Confidence {
    /// It came by itself, after the content.
    Full,
    /// It came with content, or before any.
    Low,
    /// This reply has gone on after one already, as some do after every chunk.
    None,
}

/// A reply that has been read to its end.
pub(super) struct Finished {
    /// What has yet to be passed on.
    pub(super) output: Output,
    pub(super) has_calls: bool,
    pub(super) usage: Option<Usage>,
    pub(super) quirks: Dialect,
    completion: Completion,
}

impl Finished {
    /// Counts in the tokens of a reply that was not used.
    pub(super) fn plus_usage(mut self, other: Self) -> Self {
        if let Some((own, other)) = self.usage.as_mut().zip(other.usage) {
            for (own, more) in [
                (&mut own.input_tokens, other.input_tokens),
                (&mut own.output_tokens, other.output_tokens),
                (&mut own.total_tokens, other.total_tokens),
            ] {
                *own = own.map(|own| own.saturating_add(more.unwrap_or(0)));
            }
        }
        self
    }

    pub(super) fn into_completion(self) -> Completion {
        self.usage.into_iter().fold(self.completion, Completion::with_usage)
    }
}

impl Answer {
    pub(super) fn new(offers_tools: bool, text: Text, alternatives: Option<usize>) -> Self {
        Self {
            text,
            alternatives,
            pending: PendingTokens::default(),
            begun: false,
            has_output: false,
            is_refusal: false,
            quirks: Dialect::default(),
            calls: offers_tools.then(Calls::default),
            has_stray_calls: false,
            has_reported_calls: false,
            has_progressed: false,
            finish: None,
            confidence: Confidence::Full,
            usage: None,
            model: None,
        }
    }

    /// Whether the model has written anything: text, reasoning or a call.
    pub(super) fn has_output(&self) -> bool {
        self.has_output
    }

    /// What the reply has shown of its server.
    pub(super) fn quirks(&self) -> Dialect {
        self.quirks
    }

    /// True once, after the first piece of a call.
    pub(super) fn has_just_begun_calling(&mut self) -> bool {
        self.call_count() > 0 && !std::mem::replace(&mut self.has_reported_calls, true)
    }

    /// Whether the model has written anything since this was last asked.
    pub(super) fn has_progressed(&mut self) -> bool {
        std::mem::take(&mut self.has_progressed)
    }

    fn call_count(&self) -> usize {
        self.calls.as_ref().map_or(0, Calls::len)
    }

    /// Takes in one event's data.
    pub(super) fn take_chunk(&mut self, data: &str) -> Result<Output, ReadError> {
        if has_more_values(data.as_bytes(), VALUES) {
            return Err(ReadError::TooManyValues);
        }
        self.take(serde_json::from_str(data).map_err(ReadError::Garbled)?)
    }

    /// Takes in a completion that was not streamed.
    pub(super) fn take_whole(&mut self, body: &[u8]) -> Result<Output, ReadError> {
        if has_more_values(body, VALUES) {
            return Err(ReadError::TooManyValues);
        }
        match serde_json::from_slice::<Chunk<'_>>(body) {
            Ok(chunk) if chunk.choices.iter().flatten().any(|choice| choice.message.is_some()) => {
                self.take(chunk)
            }
            Err(cause) if !cause.is_data() => Err(ReadError::Garbled(cause)),
            Ok(_) | Err(_) => Err(ReadError::ErrorReply),
        }
    }

    /// Whether a stop sequence that is applied here has ended it.
    pub(super) fn is_stopped(&self) -> bool {
        self.text.is_stopped()
    }

    pub(super) fn has_finish_reason(&self) -> bool {
        self.finish.is_some()
    }

    /// How long to wait for more, if the answer is taken to be whole.
    pub(super) fn trailer_wait(&self) -> Option<Duration> {
        self.finish.as_ref().and(match self.confidence {
            Confidence::Full => Some(TRAILER_WAIT),
            Confidence::Low => Some(EARLY_FINISH_WAIT),
            Confidence::None => None,
        })
    }

    /// Whether the model came to its end or its limit, so that no later error takes anything away.
    pub(super) fn ended_well(&self) -> bool {
        let is_whole = match self.finish {
            Some(Finish::Stop) => self.begun || self.call_count() > 0,
            Some(Finish::Length) => true,
            Some(Finish::ToolCalls) => self.call_count() > 0,
            Some(Finish::Refusal | Finish::Filter(_)) => self.begun,
            Some(Finish::Failure(_) | Finish::Other(_)) | None => false,
        };
        is_whole && self.confidence != Confidence::None
    }

    pub(super) fn finish(mut self, session: &Session<'_>) -> Result<Finished, ProviderError> {
        let has_calls = self.call_count() > 0;
        let (is_thinking, mut output) = (self.text.is_thinking(), self.text.finish(has_calls));
        output.logprobs = self.pending.pass(&output.text);
        output.logprobs.extend(self.pending.clear());
        let (has_text, has_stray_calls) = (self.text.has_text(), self.has_stray_calls);
        let contents = Contents { has_text, has_calls, has_stray_calls, is_thinking };
        let finish = if self.is_stopped() { Some(&Finish::Stop) } else { self.finish.as_ref() };
        let mut completion = Completion::new(finish_reason(finish, contents, session)?);
        if let Some(Finish::Filter(name)) = finish {
            let message = format!("a content filter cut the answer off ({})", session.quote(name));
            completion = completion.with_warning(WarningCode::ContentFilter, message);
        } else if finish == Some(&Finish::Refusal) && !self.is_refusal {
            completion = completion.with_warning(WarningCode::Refusal, REFUSED);
        }
        completion =
            self.text.stop_sequence().into_iter().fold(completion, Completion::with_stop_sequence);
        if self.text.began_in_reasoning() {
            self.quirks.add(&[Quirk::OpensThinking]);
        }
        let model = self.model.map(|model| session.quote(&model)).unwrap_or_default();
        let completion = self.calls.unwrap_or_default().add_to(completion.with_model(model));
        Ok(Finished { output, has_calls, usage: self.usage, quirks: self.quirks, completion })
    }

    fn take(&mut self, chunk: Chunk<'_>) -> Result<Output, ReadError> {
        if chunk.error.is_some()
            || chunk.x_groq.is_some_and(|groq| groq.error.is_some())
            || (chunk.message.is_some() && chunk.choices.is_none())
        {
            return Err(ReadError::ErrorReply);
        }
        if chunk.system_fingerprint.is_some_and(|it| it.0 == "fp_ollama") {
            self.quirks.add(&[Quirk::Ollama]);
        }
        if self.model.is_none() {
            self.model =
                chunk.model.filter(|name| !name.0.is_empty()).map(|name| name.0.into_owned());
        }
        if let Some(usage) = chunk.usage.and_then(TokenCounts::into_usage) {
            self.usage = Some(usage);
        }
        let Some(choice) = chunk.choices.into_iter().flatten().next() else {
            return Ok(Output::default());
        };
        if choice.error.is_some() {
            return Err(ReadError::ErrorReply);
        }

        // After deltas, a `message` only repeats them.
        let is_new = !self.begun && self.call_count() == 0;
        let mut message = choice.delta.or(choice.message.filter(|_| is_new)).unwrap_or_default();
        let has_calls = self.take_calls(message.tool_calls.take().unwrap_or_default())?;
        if message.has_reasoning_content() {
            self.quirks.add(&[Quirk::SendsReasoning]);
        }
        let starts_refusal = message.is_refusal() && !std::mem::replace(&mut self.is_refusal, true);
        let (reasoning, content) = message.into_reasoning_and_text();
        let has_more = has_calls || !reasoning.is_empty() || !content.is_empty();
        self.begun |= !content.is_empty();
        self.has_output |= has_more;
        self.has_progressed |= has_more;
        self.take_finish(choice.finish_reason.and_then(|name| Finish::named(&name.0)), has_more);
        // A chunk with nothing else may have the first bytes of a character.
        let is_content = !content.is_empty() || !has_more;
        if let Some((given, count)) = choice.logprobs.zip(self.alternatives).filter(|_| is_content)
        {
            logprobs::tokens(given, count).for_each(|token| self.pending.push(token));
        }
        let mut output = self.text.push(reasoning, content);
        if !output.text.is_empty() {
            output.logprobs = self.pending.pass(&output.text);
        } else if self.text.is_thinking() {
            self.pending.clear();
        }
        output.starts_refusal = starts_refusal;
        Ok(output)
    }

    /// Returns whether there were any.
    fn take_calls(&mut self, fragments: Vec<Fragment>) -> Result<bool, ReadError> {
        let has_calls = !fragments.is_empty();
        let Some(calls) = &mut self.calls else {
            self.has_stray_calls |= has_calls;
            return Ok(has_calls);
        };
        for fragment in fragments {
            if fragment.is_signed() {
                self.quirks.add(&[Quirk::SignsCalls]);
            }
            calls.take(fragment);
            if calls.len() > TOOL_CALLS {
                return Err(ReadError::TooManyCalls);
            }
        }
        Ok(has_calls)
    }

    /// More content shows that an earlier reason came too soon. Otherwise only a plain `stop` gives
    /// way to a later reason, since gateways add one after whatever the model said.
    fn take_finish(&mut self, finish: Option<Finish>, has_more: bool) {
        if has_more && self.finish.take().is_some() {
            self.confidence = Confidence::None;
        }
        if finish.is_some() && self.finish.as_ref().is_none_or(|it| *it == Finish::Stop) {
            self.finish = finish;
            if self.confidence != Confidence::None {
                let is_after_content = !has_more && (self.begun || self.call_count() > 0);
                self.confidence = if is_after_content { Confidence::Full } else { Confidence::Low };
            }
        }
    }
}
