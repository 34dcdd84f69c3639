//! Greedy search, under the rules by which Whisper's timestamps frame its text:
//!
//! ```text
//! <0.00> A phrase. <2.40> <2.40> Another. <5.10> <end>
//! ```

use std::ops::Range;

use nearside_kernels::Weights;
use rayon::prelude::*;

use super::decoder::{Decoder, Hypothesis};
use super::mel::FRAME_SAMPLES;
use super::vocabulary::Vocabulary;
use crate::threads::{IsCancelled, go_on};
use crate::{Error, Token, log_sum_exp};

/// A loop is a cycle of text that comes this often in a row, and takes this many tokens in all.
const LOOP_CYCLES: usize = 4;
const LOOP_TOKENS: usize = 24;

/// What the model makes of a window.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Reading {
    /// In their order.
    pub phrases: Vec<Phrase>,
    /// Whether the model came to an end. If it went round in circles, the text stops after the
    /// first; if it ran out of tokens, there.
    pub is_whole: bool,
}

/// The text between two timestamps.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Phrase {
    /// When it is spoken, in samples from the start of the window.
    pub samples: Range<usize>,
    /// Its words, with no white space around them.
    pub text: String,
    /// The mean log probability of its tokens.
    pub logprob: f32,
    /// The model's probability that it would rather have described a sound here, as in `[music]`.
    pub caption: f32,
    pub(super) tokens: Vec<Token>,
}

impl Phrase {
    /// How many tokens its text has, which is at least one.
    pub fn tokens(&self) -> usize {
        self.tokens.len()
    }
}

/// One token that was chosen.
#[derive(Clone, Copy)]
enum Choice {
    Text { token: Token, logprob: f32, caption: f32 },
    Time { frame: usize },
    End,
}

struct Search<'a> {
    hypothesis: Hypothesis<'a>,
    choices: Vec<Choice>,
    /// `Some` once it has stopped.
    is_whole: Option<bool>,
}

pub(super) fn run(
    weights: &Weights,
    decoder: &Decoder,
    vocabulary: &Vocabulary,
    hypotheses: Vec<Hypothesis<'_>>,
    is_cancelled: IsCancelled<'_>,
) -> Result<Vec<Reading>, Error> {
    let search = |hypothesis| Search { hypothesis, choices: Vec::new(), is_whole: None };
    let mut searches = Vec::from_iter(hypotheses.into_iter().map(search));
    loop {
        go_on(is_cancelled)?;
        let mut open = Vec::from_iter(searches.iter_mut().filter(|it| it.is_whole.is_none()));
        if open.is_empty() {
            return Ok(searches.iter().map(|search| search.reading(vocabulary)).collect());
        }
        let mut batch = Vec::from_iter(open.iter_mut().map(|it| &mut it.hypothesis));
        let mut logits = decoder.step(weights, &mut batch);
        let size = logits.len() / open.len();
        open.par_iter_mut().zip(logits.par_chunks_mut(size)).for_each(|(search, logits)| {
            search.advance(vocabulary, logits, decoder.window());
        });
    }
}

impl Search<'_> {
    fn advance(&mut self, vocabulary: &Vocabulary, logits: &mut [f32], window: usize) {
        let choice = self.choose(vocabulary, logits);
        self.hypothesis.tokens.push(match choice {
            Choice::Text { token, .. } => token,
            Choice::Time { frame } => vocabulary.no_timestamps + 1 + frame as Token,
            Choice::End => return self.is_whole = Some(true),
        });
        self.choices.push(choice);
        let texts = self.choices.iter().enumerate().filter_map(|(at, choice)| match choice {
            Choice::Text { token, .. } => Some((at, *token)),
            Choice::Time { .. } | Choice::End => None,
        });
        let (places, tokens): (Vec<_>, Vec<_>) = texts.unzip();
        if let Some(second_cycle) = find_loop(&tokens) {
            self.choices.truncate(places[second_cycle]);
            self.is_whole = Some(false);
        } else if self.hypothesis.tokens.len() >= window {
            self.is_whole = Some(false);
        }
    }

    fn choose(&self, vocabulary: &Vocabulary, logits: &mut [f32]) -> Choice {
        let total = log_sum_exp(logits);
        let marks = vocabulary.caption_marks.iter();
        let caption = marks.map(|&token| (logits[token as usize] - total).exp()).sum();
        vocabulary.suppressed.iter().for_each(|&token| logits[token as usize] = f32::MIN);

        let (end, times) =
            (vocabulary.end as usize, &logits[vocabulary.no_timestamps as usize + 1..]);
        let latest = self.choices.iter().rev().find_map(|choice| match choice {
            Choice::Time { frame } => Some(*frame),
            Choice::Text { .. } | Choice::End => None,
        });
        let latest = latest.unwrap_or(0);
        let (others, frames) = match self.choices[..] {
            // A model that may start later sometimes does, and then passes over the first words.
            [] => return Choice::Time { frame: 0 },
            // A phrase has been opened.
            [Choice::Time { .. }] | [.., Choice::Time { .. }, Choice::Time { .. }] => {
                (0..end + 1, 0..0)
            }
            // A phrase has been closed.
            [.., Choice::Time { .. }] => (end..end + 1, latest..times.len()),
            _ => (0..end + 1, latest + 1..times.len()),
        };
        let best = |logits: &[f32], among: Range<usize>| {
            let most = logits[among.clone()].iter().copied().reduce(f32::max)?;
            among.into_iter().find(|&at| logits[at] == most)
        };
        // The timestamps share their probability, so together they are held against the best other token.
        let any_time = log_sum_exp(&times[frames.clone()]);
        match (best(logits, others), best(times, frames)) {
            (other, Some(frame)) if other.is_none_or(|it| any_time > logits[it]) => {
                Choice::Time { frame }
            }
            (Some(token), _) if token < end => {
                Choice::Text { token: token as Token, logprob: logits[token] - total, caption }
            }
            _ => Choice::End,
        }
    }

    fn reading(&self, vocabulary: &Vocabulary) -> Reading {
        let (last_frame, mut start, mut phrases) = (self.hypothesis.heard.frames, 0, Vec::new());
        for run in self.choices.split_inclusive(|choice| matches!(choice, Choice::Time { .. })) {
            let (mut tokens, mut sum, mut captions, mut end) =
                (Vec::new(), 0.0, Vec::new(), last_frame);
            for choice in run {
                match *choice {
                    Choice::Text { token, logprob, caption } => {
                        tokens.push(token);
                        captions.push(caption);
                        sum += logprob;
                    }
                    Choice::Time { frame } => end = frame.min(last_frame),
                    Choice::End => {}
                }
            }
            let text = vocabulary.text(&tokens).trim().to_owned();
            let samples = std::mem::replace(&mut start, end) * FRAME_SAMPLES..end * FRAME_SAMPLES;
            if !text.is_empty() {
                let logprob = sum / tokens.len() as f32;
                phrases.push(Phrase { samples, text, logprob, caption: captions[0], tokens });
            }
        }
        Reading { phrases, is_whole: self.is_whole == Some(true) }
    }
}

/// Where the second cycle begins, if the tokens end in a loop.
fn find_loop(tokens: &[Token]) -> Option<usize> {
    (1..=tokens.len() / LOOP_CYCLES).find_map(|period| {
        let pairs = tokens.iter().rev().zip(tokens.iter().rev().skip(period));
        let repeated = pairs.take_while(|(later, earlier)| later == earlier).count();
        (repeated + period >= LOOP_TOKENS.max(LOOP_CYCLES * period))
            .then(|| tokens.len() - repeated)
    })
}

#[cfg(test)]
mod tests {
    use super::find_loop;

    #[test]
    fn a_loop_is_more_than_a_speaker_repeats() {
        let cases: [(&[u32], usize, _); 5] = [
            (&[7], 23, None),
            (&[7], 24, Some(3)),
            (&[7, 8, 9], 8, Some(5)),
            (&[3, 4, 5, 6, 7, 8, 9, 10, 11], 3, None),
            (&[3, 4, 5, 6, 7, 8, 9, 10, 11], 4, Some(11)),
        ];
        for (cycle, times, expected) in cases {
            let tokens = [vec![1, 2], cycle.repeat(times)].concat();
            assert_eq!(find_loop(&tokens), expected, "{cycle:?} × {times}");
        }
    }
}
