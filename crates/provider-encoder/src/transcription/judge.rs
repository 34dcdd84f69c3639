//! Whether to believe what Whisper has read.
//!
//! The voice detector keeps silence and steady noise from the model, but takes much music for a voice.
//! Whisper was trained to describe that, as in `[music]`, and when it may not, it makes words up. Its
//! probability of no speech hardly tells those from real ones. Three other signs do: it is unsure of the
//! language, it would rather have opened a description, and the words are improbable.

use std::ops::Range;
use std::time::Duration;

use nearside_audio::recording::{Clip, SAMPLE_RATE, duration};
use nearside_transformer::whisper::{Phrase, Reading, Window};

/// A window clearly has speech if a language is likelier than the first, or no speech less likely
/// than the second. Related languages share their probability, so one sign has to be enough.
const CLEAR_LANGUAGE: f32 = 0.95;
const CLEAR_NO_SPEECH: f32 = 0.03;
/// Any other window needs a text whose mean log probability is higher than this.
const LIKELY: f32 = -0.8;
/// Or else a description, and no speech, have to be less likely than these.
const SPOKEN_CAPTION: f32 = 0.04;
const SPOKEN_NO_SPEECH: f32 = 0.35;
/// What a phrase's total loses if the model would surely have described a sound in its place.
const CAPTION_COST: f32 = 3.0;
/// Even in a clear window, a phrase is made up if it is as improbable as the first. If a description is
/// likelier than the second, the phrase has to be likely.
const NONSENSE: f32 = -2.5;
const DOUBTED_CAPTION: f32 = 0.2;

/// The tokens by which another spelling may change even a short text.
const PROMPT_SLACK: usize = 4;

/// The samples by which a timestamp may be off.
const SLACK: usize = SAMPLE_RATE / 2;
/// A voice that no phrase covers for this long may have said something.
const UNREAD: Duration = Duration::from_millis(700);
/// Nobody speaks as slowly as this many tokens a second, for this long.
const SPARSE_RATE: f32 = 1.5;
const SPARSE_TIME: Duration = Duration::from_secs(4);
/// A clip is cut within this many samples before what was not read, so that the rest has some context.
const LEAD: usize = 4 * SAMPLE_RATE;
/// The fewest samples on each side of a cut.
const SHORTEST: usize = SAMPLE_RATE;

pub(super) fn is_clear(window: &Window) -> bool {
    window.languages[0].1 > CLEAR_LANGUAGE || window.no_speech < CLEAR_NO_SPEECH
}

/// The phrases that somebody has said.
pub(super) fn speech(clip: &Clip, window: &Window, reading: &Reading) -> Vec<Phrase> {
    if !is_clear(window) && !is_believable(clip, window, reading) {
        return Vec::new();
    }
    let is_said = |phrase: &&Phrase| {
        let around = phrase.samples.start.saturating_sub(SLACK)..phrase.samples.end + SLACK;
        let has_room = !phrase.samples.is_empty() && !clip.voiced(around).is_zero();
        let has_words = phrase.text.contains(char::is_alphanumeric);
        has_room
            && has_words
            && phrase.logprob > NONSENSE
            && (phrase.caption < DOUBTED_CAPTION || is_likely(phrase))
    };
    reading.phrases.iter().filter(is_said).cloned().collect()
}

/// Whether a window that is not clear has speech all the same. That of a word or two is never clear,
/// and is hard to understand, but the model does not take it for a sound.
fn is_believable(clip: &Clip, window: &Window, reading: &Reading) -> bool {
    let Some(first) = reading.phrases.first().filter(|_| reading.is_whole) else { return false };
    let tokens: usize = reading.phrases.iter().map(Phrase::tokens).sum();
    let total: f32 = reading.phrases.iter().map(|it| it.logprob * it.tokens() as f32).sum();
    // Once it has begun, the model grows sure of what it makes up, so the first phrase has a say of its own.
    let is_understood = is_likely(first) && total / tokens as f32 > LIKELY;
    let sounds_like_speech = first.caption < SPOKEN_CAPTION && window.no_speech < SPOKEN_NO_SPEECH;
    is_understood
        || (sounds_like_speech && !are_too_few(tokens, clip.voiced(0..clip.samples().len())))
}

fn is_likely(phrase: &Phrase) -> bool {
    phrase.logprob - CAPTION_COST * phrase.caption / phrase.tokens() as f32 > LIKELY
}

/// The speech as it was read with a prompt, if that is about as much as was read without. A prompt can
/// make the model loop, or repeat the prompt.
pub(super) fn with_prompt(
    clip: &Clip,
    window: &Window,
    prompted: &Reading,
    plain: Vec<Phrase>,
) -> Vec<Phrase> {
    let tokens = |phrases: &[Phrase]| phrases.iter().map(Phrase::tokens).sum::<usize>();
    let said = speech(clip, window, prompted);
    let is_alike = tokens(&said).abs_diff(tokens(&plain)) <= PROMPT_SLACK + tokens(&plain) / 6;
    if prompted.is_whole && !said.is_empty() && is_alike { said } else { plain }
}

/// Whether a phrase's times span much more than its words, as when music comes before them.
pub(super) fn is_sparse(phrase: &Phrase) -> bool {
    are_too_few(phrase.tokens(), duration(phrase.samples.len()))
}

fn are_too_few(tokens: usize, time: Duration) -> bool {
    time > SPARSE_TIME && (tokens as f32) < SPARSE_RATE * time.as_secs_f32()
}

/// The samples within which to cut a clip, if the model seems to have missed some of its speech.
pub(super) fn place_to_split(
    clip: &Clip,
    window: &Window,
    reading: &Reading,
) -> Option<Range<usize>> {
    let (length, phrases) = (clip.samples().len(), &reading.phrases);
    let middle = |of: &Range<usize>| of.start + of.len() / 3..of.end - of.len() / 3;
    let ends = [0].into_iter().chain(phrases.iter().map(|phrase| phrase.samples.end));
    let starts = phrases.iter().map(|phrase| phrase.samples.start).chain([length]);
    let gap = ends.zip(starts).find(|&(end, start)| clip.voiced(end..start) > UNREAD);
    let skips = |phrase: &&Phrase| {
        phrase.caption < DOUBTED_CAPTION
            && are_too_few(phrase.tokens(), clip.voiced(phrase.samples.clone()))
    };
    let within = match gap {
        _ if !reading.is_whole => middle(&(0..length)),
        Some((end, _)) if end > SHORTEST => end.saturating_sub(LEAD)..end + SLACK,
        Some((end, start)) => middle(&(end..start)),
        None => middle(&phrases.iter().find(skips)?.samples),
    };
    let within = within.start.max(SHORTEST)..within.end.min(length.saturating_sub(SHORTEST));
    (is_clear(window) && !within.is_empty()).then_some(within)
}
