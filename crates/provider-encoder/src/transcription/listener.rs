//! Clips into segments.
//!
//! Whisper sometimes loops, or passes over a part of what it hears. Such a clip is cut in two at a
//! pause, and both halves are read anew. Each sample so ends up in just one reading, and no word can
//! come twice.
//!
//! A prompt hides the signs by which made-up words are told. So a clip is judged without it, and what
//! has speech is then read again with it.

use std::ops::Range;
use std::time::Duration;

use nearside_audio::recording::{Clip, duration};
use nearside_engine::contracts::{Fraction, LogProbability, Segment, TimedWord, TranscribeInput};
use nearside_engine::provider::ProviderError;
use nearside_transformer::IsCancelled;
use nearside_transformer::whisper::{Language, Phrase, Prompt, Whisper, Window};

use super::judge;
use crate::error::of_model;

/// How often a clip is halved at most.
const MAX_SPLITS: usize = 3;
/// A recording goes on in another language only where the model is this sure of that.
const SURE_OF_LANGUAGE: f32 = 0.8;

pub(super) struct Listener {
    prompt: Prompt,
    /// The request's, or else the one that was spoken last.
    language: Option<Language>,
    is_language_given: bool,
    times_words: bool,
}

/// What comes of a clip's reading.
enum Verdict {
    /// It is to be cut within these samples, and read anew.
    Split(Range<usize>),
    Speech(Vec<Phrase>),
}

impl Listener {
    pub(super) fn new(model: &Whisper, input: &TranscribeInput) -> Result<Self, ProviderError> {
        let prompt = model.prompt(input.prompt.as_deref().unwrap_or_default()).map_err(of_model)?;
        let prompt = prompt.ok_or_else(|| {
            let most = model.max_prompt_tokens();
            ProviderError::too_long(format!(
                "the prompt is over the model's limit of {most} tokens"
            ))
        })?;
        let language = input.language.as_ref().map(|tag| {
            let unknown =
                || ProviderError::mismatch(format!("the model does not know the language `{tag}`"));
            model.language(tag).ok_or_else(unknown)
        });
        let (is_language_given, times_words) = (language.is_some(), input.word_times == Some(true));
        Ok(Self { prompt, language: language.transpose()?, is_language_given, times_words })
    }

    pub(super) fn hear(
        &mut self,
        model: &Whisper,
        clips: Vec<Clip>,
        is_cancelled: IsCancelled<'_>,
    ) -> Result<Vec<Segment>, ProviderError> {
        self.read(model, clips, MAX_SPLITS, is_cancelled)
    }

    fn read(
        &mut self,
        model: &Whisper,
        clips: Vec<Clip>,
        splits: usize,
        is_cancelled: IsCancelled<'_>,
    ) -> Result<Vec<Segment>, ProviderError> {
        let mut heard = Vec::new();
        for clip in clips {
            let samples = Vec::from_iter(clip.samples().iter().map(|&it| f32::from(it) / 32_768.0));
            let window = model.listen(&samples, is_cancelled).map_err(of_model)?;
            let language = self.language_of(&window);
            heard.push((clip, window, language));
        }
        let windows = Vec::from_iter(heard.iter().map(|(_, window, language)| (window, language)));
        let readings = model.read(&windows, &Prompt::default(), is_cancelled).map_err(of_model)?;
        let verdict =
            |((clip, window, _), reading): (&(Clip, Window, _), _)| match judge::place_to_split(
                clip, window, reading,
            )
            .filter(|_| splits > 0)
            {
                Some(within) => Verdict::Split(within),
                None => Verdict::Speech(judge::speech(clip, window, reading)),
            };
        let verdicts = Vec::from_iter(heard.iter().zip(&readings).map(verdict));
        let needs_prompt = |verdict: &Verdict| {
            !self.prompt.is_empty() && matches!(verdict, Verdict::Speech(it) if !it.is_empty())
        };
        let again = windows.into_iter().zip(&verdicts).filter(|(_, verdict)| needs_prompt(verdict));
        let again = Vec::from_iter(again.map(|(window, _)| window));
        let mut prompted =
            model.read(&again, &self.prompt, is_cancelled).map_err(of_model)?.into_iter();

        let mut segments = Vec::new();
        for ((clip, window, language), verdict) in heard.into_iter().zip(verdicts) {
            match verdict {
                Verdict::Split(within) => {
                    drop(window);
                    let halves = clip.split(within).into_iter().flatten().collect();
                    segments.extend(self.read(model, halves, splits - 1, is_cancelled)?);
                }
                Verdict::Speech(speech) if speech.is_empty() => {}
                Verdict::Speech(mut speech) => {
                    if let Some(prompted) = prompted.next() {
                        speech = judge::with_prompt(&clip, &window, &prompted, speech);
                    }
                    segments.extend(self.segments(model, &clip, &window, &language, &speech));
                }
            }
        }
        Ok(segments)
    }

    fn language_of(&mut self, window: &Window) -> Language {
        let (likeliest, probability) = &window.languages[0];
        if !self.is_language_given && *probability >= SURE_OF_LANGUAGE && judge::is_clear(window) {
            self.language = Some(likeliest.clone());
        }
        self.language.as_ref().unwrap_or(likeliest).clone()
    }

    fn segments(
        &self,
        model: &Whisper,
        clip: &Clip,
        window: &Window,
        language: &Language,
        phrases: &[Phrase],
    ) -> Vec<Segment> {
        let times = |samples: &Range<usize>| {
            [samples.start, samples.end].map(|at| millis(duration(clip.start() + at)))
        };
        let is_timed = phrases.iter().any(|phrase| self.times_words || judge::is_sparse(phrase));
        let mut words =
            is_timed.then(|| model.words(window, language, phrases)).into_iter().flatten();
        let segment = |phrase: &Phrase| {
            let words = words.next().unwrap_or_default();
            let spoken = words.first().zip(words.last()).filter(|_| judge::is_sparse(phrase));
            // Whisper dates a window's first phrase from the window's start.
            let whole = clip.without_lead(phrase.samples.clone());
            let [start, end] =
                times(&spoken.map_or(whole, |(first, last)| first.samples.start..last.samples.end));
            let mut segment = Segment::new(start, end, &phrase.text)
                .with_logprob(LogProbability::saturating(rounded(phrase.logprob)))
                .with_no_speech(Fraction::saturating(rounded(window.no_speech)));
            segment.language = language.tag().parse().ok();
            let timed = words.into_iter().map(|word| {
                let [start, end] = times(&word.samples);
                TimedWord::new(start, end, word.text)
            });
            segment.words = self.times_words.then(|| timed.collect());
            segment
        };
        phrases.iter().map(segment).collect()
    }
}

pub(super) fn millis(time: Duration) -> u64 {
    time.as_millis() as u64
}

fn rounded(number: f32) -> f64 {
    (f64::from(number) * 1e4).round() / 1e4
}
