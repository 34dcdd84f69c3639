//! The state of one generation: from logits to the next token, and from that to its text.

use std::sync::Arc;

use nearside_engine::provider::Scanned;
use nearside_transformer::{Sampling, Token};

use super::answer::Answer;
use super::output::{Delta, Finish, Outcome, Update};
use super::repetition::Repetition;
use super::sampler::{Options, Sampler};
use super::text::TextStream;
use crate::chat::Chat;
use crate::conversation::Conversation;
use crate::error::Error;
use crate::grammar::{Guide, least_items};

pub(super) struct Decoder {
    chat: Arc<Chat>,
    /// The prompt, and then the answer so far.
    pub(super) tokens: Vec<Token>,
    prompt_length: usize,
    /// How long `tokens` may get.
    limit: usize,
    /// Whether the same request is to give the same answer.
    pub(super) is_repeatable: bool,
    sampler: Sampler,
    repetition: Repetition,
    text: TextStream,
    answer: Answer,
    has_reported_call: bool,
}

impl Decoder {
    pub(super) fn new(
        chat: &Arc<Chat>,
        sampling: &Sampling,
        guide: Option<Guide>,
        conversation: &Conversation,
        options: Options,
    ) -> Result<Self, Error> {
        let prompt = chat.prompt(conversation)?;
        let sampler = Sampler::new(&options, sampling);
        let mut answer = if conversation.is_constrained() {
            Answer::guided(chat.dialect.format, guide)
        } else {
            Answer::free(chat.dialect.format, guide, prompt.is_thinking, options.stop)
        };
        let (prompt_length, least_items) = (prompt.tokens.len(), least_items(conversation));
        let repetition = Repetition::new(&prompt.tokens, &chat.vocabulary, least_items);
        Ok(Self {
            prompt_length,
            limit: prompt_length
                .saturating_add(options.max_tokens.unwrap_or(usize::MAX))
                .min(chat.window),
            is_repeatable: sampler.is_repeatable(answer.guide().is_some()),
            sampler,
            repetition,
            tokens: prompt.tokens,
            text: TextStream::new(chat.vocabulary.adds_space()?),
            answer,
            has_reported_call: false,
            chat: Arc::clone(chat),
        })
    }

    /// Takes the logits of what follows `tokens`, and adds a token to them.
    pub(super) fn step(&mut self, logits: Vec<f32>) -> Result<Update, Error> {
        let token = self.choose(logits)?;
        let bytes = token.map_or(&[][..], |token| self.chat.vocabulary.text(token));
        self.tokens.extend(token);

        let guide = self.answer.guide();
        let is_cycling = token.is_some_and(|it| self.repetition.push(it, bytes, guide.is_some()));
        let finish = if token.is_none() || guide.is_some_and(|guide| guide.is_exhausted()) {
            Some(Finish::Stop)
        } else if is_cycling {
            Some(Finish::Cycle)
        } else {
            (self.tokens.len() >= self.limit).then_some(Finish::Length)
        };
        let text = self.text.push(bytes, finish.is_some());
        let (text, finish) = match self.answer.push(text, finish.is_some())? {
            Scanned::Passed(text) => (text, finish),
            Scanned::Stopped(text) => (text, Some(Finish::Stop)),
        };
        if finish == Some(Finish::Stop) && self.answer.is_thinking() {
            return Err(Error::Refused(
                "the model stopped in the middle of its reasoning, with no answer".to_owned(),
            ));
        }

        let delta = if !text.is_empty() {
            Some(Delta::Text(text))
        } else if self.answer.is_calling() && !std::mem::replace(&mut self.has_reported_call, true)
        {
            Some(Delta::Calling)
        } else {
            None
        };
        let outcome = finish.map(|finish| Outcome {
            finish,
            calls: self.answer.calls(),
            prompt_tokens: self.prompt_length,
            answer_tokens: self.tokens.len() - self.prompt_length,
        });
        Ok(Update { delta, outcome })
    }

    /// The next token, or `None` at the answer's end.
    fn choose(&mut self, mut logits: Vec<f32>) -> Result<Option<Token>, Error> {
        let vocabulary = &self.chat.vocabulary;
        let Some(guide) = self.answer.guide() else {
            if let Some(divisor) = self.sampler.repetition_penalty() {
                self.repetition.penalize(&mut logits, vocabulary, divisor);
            }
            let token = self.sampler.pick(&logits, false)?;
            return Ok(Some(token).filter(|token| !vocabulary.end_tokens.contains(token)));
        };
        let preferred = self.sampler.pick(&logits, true)?;
        if guide.take(preferred)? {
            return Ok(Some(preferred));
        }
        // Whatever the model wants to put after a whole answer, be it an end token or more words.
        if guide.whole()?.is_some() {
            return Ok(None);
        }
        guide.mask(&mut logits)?;
        let token = self.sampler.pick(&logits, true)?;
        assert!(guide.take(token)?, "a grammar takes the tokens that its mask allows");
        Ok(Some(token))
    }
}
