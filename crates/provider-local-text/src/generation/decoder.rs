//! The state of one generation: from logits to the next token, and from that to its text.

use std::sync::Arc;

use nearside_transformer::{Sampling, Token};

use super::accents::Accents;
use super::answer::Answer;
use super::output::{Finish, Outcome, Update};
use super::repetition::Repetition;
use super::sampler::{Options, Sampler};
use super::text::TextStream;
use crate::chat::{Chat, Prompt};
use crate::conversation::Conversation;
use crate::error::Error;
use crate::grammar::{Guide, Violation};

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
    accents: Accents,
    text: TextStream,
    answer: Answer,
}

impl Decoder {
    /// With a violation to be `resumed` from, the answer begins with all that came before that.
    pub(super) fn new(
        chat: &Arc<Chat>,
        sampling: &Sampling,
        conversation: &Conversation,
        options: &Options,
        Prompt { mut tokens, is_thinking }: Prompt,
        mut guide: Option<Guide>,
        resumed: Option<&Violation>,
    ) -> Result<Self, Error> {
        let prompt_length = tokens.len();
        let limit =
            prompt_length.saturating_add(options.max_tokens.unwrap_or(usize::MAX)).min(chat.window);
        let repetition = Repetition::new(&tokens, &chat.vocabulary, options);
        let accents = Accents::new(if guide.is_some() { &tokens } else { &[] }, &chat.vocabulary);
        if let (Some(guide), Some(violation)) = (&mut guide, resumed) {
            tokens.extend(guide.resume(violation)?);
        }
        if tokens.len() >= chat.window {
            return Err(Error::TooLong("the window has no room for a second try".to_owned()));
        }
        let (sampler, format) = (Sampler::new(options, sampling), chat.dialect.format);
        let mut answer =
            Answer::new(conversation, format, guide, is_thinking, options.stop.clone());
        Ok(Self {
            tokens,
            prompt_length,
            limit,
            is_repeatable: sampler.is_repeatable(answer.guide().is_some()),
            sampler,
            repetition,
            accents,
            text: TextStream::new(chat.vocabulary.adds_space()?),
            answer,
            chat: Arc::clone(chat),
        })
    }

    /// Takes the logits of what follows `tokens`, and adds a token to them.
    pub(super) fn step(&mut self, logits: Vec<f32>) -> Result<Update, Error> {
        let is_guided = self.answer.guide().is_some();
        let token = self.choose(logits)?;
        let bytes = token.map_or(&[][..], |token| self.chat.vocabulary.text(token));
        self.tokens.extend(token);

        let is_cycling = token.is_some_and(|token| self.repetition.push(token, bytes, is_guided));
        let mut finish =
            if token.is_none() || self.answer.guide().is_some_and(|it| it.is_exhausted()) {
                Some(Finish::Stop)
            } else if self.tokens.len() >= self.limit {
                Some(Finish::Length)
            } else {
                is_cycling.then_some(Finish::Cycle)
            };
        let (mut deltas, is_last) = (Vec::new(), finish.is_some());
        if !is_guided && self.answer.push(self.text.push(bytes, is_last), is_last, &mut deltas)? {
            finish = Some(Finish::Stop);
        }
        if finish == Some(Finish::Stop) && self.answer.is_thinking() {
            return Err(Error::Refused(
                "the model stopped in the middle of its reasoning, with no answer".to_owned(),
            ));
        }

        let mut violation = None;
        if let Some(guide) =
            self.answer.guide().filter(|_| matches!(finish, None | Some(Finish::Stop)))
        {
            violation = guide.review(is_last)?;
        }
        if violation.is_some() {
            finish = Some(Finish::Stop);
        } else {
            self.answer.show_guided(is_last, &mut deltas)?;
        }
        let Some(finish) = finish else { return Ok(Update { deltas, outcome: None }) };
        let (withheld, calls) = self.answer.finish()?;
        let (prompt_tokens, answer_tokens) =
            (self.prompt_length, self.tokens.len() - self.prompt_length);
        let outcome = Outcome { finish, withheld, violation, calls, prompt_tokens, answer_tokens };
        Ok(Update { deltas, outcome: Some(outcome) })
    }

    /// The next token, or `None` at the answer's end.
    fn choose(&mut self, mut logits: Vec<f32>) -> Result<Option<Token>, Error> {
        let vocabulary = &self.chat.vocabulary;
        self.repetition.penalize(&mut logits, vocabulary, self.sampler.repetition_penalty());
        if let Some(guide) = self.answer.guide() {
            let mut preferred = self.sampler.pick(&logits, true)?;
            if let Some(copy) = self.accents.copy(preferred, &logits, guide.text(), vocabulary)
                && guide.allows(copy)?
            {
                preferred = copy;
            }
            return guide.choose(preferred, logits, |logits| self.sampler.pick(logits, true));
        }
        let token = self.sampler.pick(&logits, false)?;
        Ok(Some(token).filter(|token| !vocabulary.end_tokens.contains(token)))
    }
}
