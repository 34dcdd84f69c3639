//! When each word is spoken.
//!
//! Some of the decoder's heads attend to the sound of the token that they are about to write. Their
//! attention makes a table of tokens by frames, and the best path through it that never goes back
//! (dynamic time warping) gives each token its first frame.

use std::ops::Range;

use nearside_kernels::Weights;
use rayon::prelude::*;

use super::decoder::{Decoder, Heard, Hypothesis};
use super::mel::{FRAME_SAMPLES, SAMPLE_RATE};
use super::search::Phrase;
use super::vocabulary::{Language, Vocabulary};
use crate::linear::add;
use crate::{Token, log_sum_exp};

/// A score is replaced with the median of itself and this many frames on each side.
const SMOOTHING: usize = 3;
/// A word takes at most this long, and this much more for each byte of its text.
const WORD_SAMPLES: usize = SAMPLE_RATE / 2;
const BYTE_SAMPLES: usize = SAMPLE_RATE / 8;
/// These are written without spaces, so each run of whole characters counts as a word.
const UNSPACED: [&str; 7] = ["zh", "yue", "ja", "th", "lo", "my", "km"];

/// One word of a phrase.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Word {
    /// When it is spoken, in samples from the start of the window.
    pub samples: Range<usize>,
    /// With its punctuation.
    pub text: String,
}

pub(super) fn words(
    weights: &Weights,
    decoder: &Decoder,
    vocabulary: &Vocabulary,
    heard: &Heard,
    language: &Language,
    phrases: &[Phrase],
) -> Vec<Vec<Word>> {
    let mut tokens = vocabulary.opening(&[], language);
    let skipped = tokens.len() * decoder.head_size();
    tokens.push(vocabulary.no_timestamps);
    tokens.extend(phrases.iter().flat_map(|phrase| &phrase.tokens));
    let queries = decoder.aligning_queries(weights, Hypothesis::new(decoder, heard, tokens));
    let heads = queries.par_iter().zip(&heard.aligning_keys);
    let tables: Vec<_> = heads
        .map(|(queries, keys)| table(&queries[skipped..], keys, decoder.head_size()))
        .collect();
    let mut total = vec![0.0; tables[0].len()];
    tables.iter().for_each(|table| add(&mut total, table));

    // The last row is for the end of the text, so each token has a successor.
    let (starts, mut next) = (first_frames(&total, heard.frames), 0);
    let of_phrase = |phrase: &Phrase| {
        let time = |token: usize| {
            (starts[token] * FRAME_SAMPLES).clamp(phrase.samples.start, phrase.samples.end)
        };
        let mut follows_pause = true;
        let words = split(vocabulary, language, &phrase.tokens).into_iter().map(|tokens| {
            let first = next;
            next += tokens.len();
            // A pause after a word is its punctuation's, and not its own.
            let is_mute = |it: &&Token| vocabulary.bytes(**it).iter().all(u8::is_ascii_punctuation);
            let spoken = tokens.len() - tokens[1..].iter().rev().take_while(is_mute).count();
            let (start, end, text) =
                (time(first), time(first + spoken), vocabulary.text(tokens).trim().to_owned());
            // The path has to pass a pause in some row. It is the one before a sentence, or else after a word.
            let length = (end - start).min(WORD_SAMPLES + text.len() * BYTE_SAMPLES);
            let samples = if follows_pause { end - length..end } else { start..start + length };
            follows_pause = spoken < tokens.len();
            Word { samples, text }
        });
        words.filter(|word| !word.text.is_empty()).collect()
    };
    phrases.iter().map(of_phrase).collect()
}

fn split<'a>(
    vocabulary: &Vocabulary,
    language: &Language,
    tokens: &'a [Token],
) -> Vec<&'a [Token]> {
    let is_unspaced = UNSPACED.contains(&language.tag());
    let begins_word = |token: Token| match vocabulary.bytes(token).first() {
        Some(b' ') => true,
        // The first byte of a character that is not ASCII.
        Some(0xc0..) => {
            is_unspaced && !vocabulary.text(&[token]).starts_with(|it: char| !it.is_alphanumeric())
        }
        Some(_) | None => false,
    };
    tokens.chunk_by(|_, &token| !begins_word(token)).collect()
}

/// One head's attention, with a row for each token. Each frame's column is standardized, so that a
/// frame which draws all tokens draws none.
fn table(queries: &[f32], keys: &[f32], size: usize) -> Vec<f32> {
    let (frames, scale) = (keys.len() / size, (size as f32).sqrt().recip());
    let mut table = Vec::with_capacity(queries.len() / size * frames);
    for query in queries.chunks_exact(size) {
        let score = |key: &[f32]| query.iter().zip(key).map(|(a, b)| a * b).sum::<f32>() * scale;
        let scores = Vec::from_iter(keys.chunks_exact(size).map(score));
        let total = log_sum_exp(&scores);
        table.extend(scores.iter().map(|score| (score - total).exp()));
    }
    let count = (table.len() / frames) as f32;
    for frame in 0..frames {
        let column = || table[frame..].iter().step_by(frames);
        let mean = column().sum::<f32>() / count;
        let deviation =
            (column().map(|x| (x - mean).powi(2)).sum::<f32>() / count).sqrt().max(1e-20);
        table[frame..].iter_mut().step_by(frames).for_each(|x| *x = (*x - mean) / deviation);
    }
    let median = |row: &[f32], at: usize| {
        let mut near: [f32; 2 * SMOOTHING + 1] =
            std::array::from_fn(|offset| row[(at + offset).abs_diff(SMOOTHING).min(frames - 1)]);
        *near.select_nth_unstable_by(SMOOTHING, f32::total_cmp).1
    };
    table.chunks_exact(frames).flat_map(|row| (0..frames).map(move |at| median(row, at))).collect()
}

/// The frame at which the path with the highest sum enters each row, on its way from the first cell
/// to the last.
fn first_frames(table: &[f32], frames: usize) -> Vec<usize> {
    let rows = table.len() / frames;
    // The cells that a path may come from. Each has its best sum once it has been passed.
    let before = |sums: &[f32], row: usize, frame: usize| {
        let steps = [(1, 1), (1, 0), (0, 1)].into_iter();
        let cells = steps.filter_map(|(up, back)| row.checked_sub(up).zip(frame.checked_sub(back)));
        cells.max_by(|a, b| sums[a.0 * frames + a.1].total_cmp(&sums[b.0 * frames + b.1]))
    };
    let mut sums = table.to_vec();
    for at in 0..sums.len() {
        if let Some((row, frame)) = before(&sums, at / frames, at % frames) {
            sums[at] += sums[row * frames + frame];
        }
    }
    let (mut starts, mut cell) = (vec![0; rows], Some((rows - 1, frames - 1)));
    while let Some((row, frame)) = cell {
        starts[row] = frame;
        cell = before(&sums, row, frame);
    }
    starts
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_path_follows_the_attention_and_never_goes_back() {
        #[rustfmt::skip]
        let table = [
             1.0,  1.0, -1.0, -1.0, -1.0,  2.0,
            -1.0, -1.0,  1.0,  1.0, -1.0, -1.0,
            -1.0, -1.0, -1.0, -1.0,  1.0,  1.0,
        ];
        assert_eq!(super::first_frames(&table, 6), [0, 2, 4]);
    }
}
