//! The state of one generation.

use std::sync::{Arc, PoisonError};

use super::sampler::Sampler;
use super::stop::{Scanned, StopSequences};
use super::text::TextStream;
use super::{Finish, Generator, Options, Outcome};
use crate::backend::Token;
use crate::chat::Message;
use crate::error::Error;

pub(super) struct Decoder {
    generator: Arc<Generator>,
    /// The prompt, and then the answer so far.
    tokens: Vec<Token>,
    prompt_length: usize,
    /// How long `tokens` may get.
    limit: usize,
    started: bool,
    sampler: Sampler,
    text: TextStream,
    stop: StopSequences,
}

#[derive(Default)]
pub(super) struct Step {
    pub(super) text: String,
    /// Set on the last step.
    pub(super) outcome: Option<Outcome>,
}

impl Decoder {
    pub(super) fn new(
        generator: Arc<Generator>,
        messages: &[Message],
        options: Options,
    ) -> Result<Self, Error> {
        let tokens = generator.chat.prompt(messages)?;
        let limit = tokens
            .len()
            .saturating_add(options.max_tokens.unwrap_or(usize::MAX))
            .min(generator.chat.window);
        Ok(Self {
            generator,
            prompt_length: tokens.len(),
            tokens,
            limit,
            started: false,
            sampler: Sampler::new(&options),
            text: TextStream::default(),
            stop: StopSequences::new(options.stop),
        })
    }

    /// The caller has the turn, and keeps it from the first step to the last.
    pub(super) fn step(&mut self) -> Result<Step, Error> {
        let Some(logits) = self.advance()? else { return Ok(Step::default()) };
        let token = self.sampler.pick(&logits)?;
        let vocabulary = &*self.generator.chat.vocabulary;
        let (mut text, finish) = if vocabulary.is_end(token) {
            (String::new(), Some(Finish::Stop))
        } else {
            self.tokens.push(token);
            (
                self.text.push(token, vocabulary)?,
                (self.tokens.len() >= self.limit).then_some(Finish::Length),
            )
        };
        if finish.is_some() {
            text += &self.text.flush(vocabulary)?;
        }
        let (text, finish) = match self.stop.scan(&text, finish.is_some()) {
            Scanned::Passed(text) => (text, finish),
            Scanned::Stopped(text) => (text, Some(Finish::Stop)),
        };
        let (prompt_tokens, answer_tokens) =
            (self.prompt_length, self.tokens.len() - self.prompt_length);
        Ok(Step {
            text,
            outcome: finish.map(|finish| Outcome { finish, prompt_tokens, answer_tokens }),
        })
    }

    fn advance(&mut self) -> Result<Option<Vec<f32>>, Error> {
        // A session that failed midway is still sound: resuming cuts it back to what it completed.
        let mut session = self.generator.session.lock().unwrap_or_else(PoisonError::into_inner);
        if !std::mem::replace(&mut self.started, true) {
            session.resume(&self.tokens, self.sampler.is_repeatable());
        }
        session.advance(&self.tokens)
    }
}
