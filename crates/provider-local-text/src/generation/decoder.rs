//! The state of one generation: from logits to the next token, and from that to its text.

use std::sync::Arc;

use nearside_engine::provider::PendingTokens;
use nearside_transformer::{Sampling, Token};

use super::accents::Accents;
use super::answer::Answer;
use super::logprobs::score;
use super::output::{Delta, Finish, Outcome, Update};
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
    /// If log probabilities are wanted, of how many alternatives to each token.
    alternatives: Option<usize>,
    pending: PendingTokens,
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
        let mut pending = PendingTokens::default();
        if let (Some(guide), Some(violation)) = (&mut guide, resumed) {
            tokens.extend(guide.resume(violation)?);
            if conversation.logprobs.is_some() {
                pending.clone_from(&violation.pending);
                pending.respell(guide.unshown());
            }
        }
        if tokens.len() >= chat.window {
            return Err(Error::TooLong("the window has no room for a second try".to_owned()));
        }
        let sampler = Sampler::new(options, sampling);
        let mut answer =
            Answer::new(conversation, chat.dialect, guide, is_thinking, options.stop.clone());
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
            alternatives: conversation.logprobs,
            pending,
            chat: Arc::clone(chat),
        })
    }

    /// How many more tokens the answer may have.
    pub(super) fn room(&self) -> usize {
        self.limit.saturating_sub(self.tokens.len())
    }

    /// Takes the logits of what follows `tokens`, and adds a token to them.
    pub(super) fn step(&mut self, logits: Vec<f32>) -> Result<Update, Error> {
        let is_guided = self.answer.guide().is_some();
        let own_logits = self.alternatives.map(|count| (logits.clone(), count));
        let token = self.choose(logits)?;
        if let Some((token, (logits, count))) = token.zip(own_logits) {
            self.pending.push(score(&logits, token, count, &self.chat.vocabulary));
        }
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
        let mut deltas = self.with_logprobs(deltas);
        if self.alternatives.is_some() {
            self.follow_answer(is_guided, &mut deltas);
        }
        if let Some(violation) = &mut violation {
            violation.pending = std::mem::take(&mut self.pending);
            finish = Some(Finish::Stop);
        } else {
            let mut settled = Vec::new();
            self.answer.show_guided(is_last, &mut settled)?;
            deltas.extend(self.with_logprobs(settled));
        }
        let Some(mut finish) = finish else { return Ok(Update { deltas, outcome: None }) };
        let (withheld, mut calls) = self.answer.finish()?;
        if let Some(kept) = self.answer.calls_to_first_tool(violation.as_ref()) {
            (calls, finish, violation) = (kept, Finish::Stop, None);
        }
        let (prompt_tokens, answer_tokens) =
            (self.prompt_length, self.tokens.len() - self.prompt_length);
        let mut logprobs = self.pending.pass(&withheld);
        logprobs.extend(self.pending.clear());
        let stop_sequence = self.answer.stop_sequence().map(str::to_owned);
        let outcome = Outcome {
            finish,
            withheld,
            logprobs,
            violation,
            calls,
            stop_sequence,
            prompt_tokens,
            answer_tokens,
        };
        Ok(Update { deltas, outcome: Some(outcome) })
    }

    /// Puts the log probabilities of each text before it, if they are wanted.
    fn with_logprobs(&mut self, deltas: Vec<Delta>) -> Vec<Delta> {
        if self.alternatives.is_none() {
            return deltas;
        }
        let mut all = Vec::new();
        for delta in deltas {
            if let Delta::Text(text) = &delta {
                all.extend(
                    Some(self.pending.pass(text)).filter(|it| !it.is_empty()).map(Delta::Logprobs),
                );
            }
            all.push(delta);
        }
        all
    }

    /// Keeps the pending tokens to what the answer may yet show: no reasoning, and values as they are repaired.
    fn follow_answer(&mut self, was_guided: bool, deltas: &mut Vec<Delta>) {
        if self.answer.is_thinking() {
            self.pending.clear();
        } else if let Some(guide) = self.answer.guide() {
            // The free text may end within the token that opens a call.
            if !was_guided && guide.is_call() {
                deltas.extend(self.pending.clear().map(|last| Delta::Logprobs(vec![last])));
            }
            self.pending.respell(guide.unshown());
        }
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
