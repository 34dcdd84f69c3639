//! Pronounces a word that is in no dictionary like the words that are spelled most like it.
//!
//! Each run of the word's letters is looked up in the dictionary's spellings. The words that have
//! it vote on the sound of each of its letters, and a longer run counts for more.

use std::collections::BTreeMap;

use super::align::{align, usual_sound};
use super::ipa::is_vowel;

/// Marks both ends of a word, so that beginnings and endings match only other beginnings and endings.
const BOUNDARY: u8 = b'#';
/// How many of the words that share a run get a vote.
const VOTERS: usize = 16;
/// How much more a run counts for each further letter.
const GROWTH: f64 = 3.0;
/// What a vote is worth for the first or last letter of a run, whose neighbour differs.
const OUTER_WEIGHT: f64 = 0.1;

/// A dictionary, arranged for searching its spellings.
pub(super) struct Analogy {
    /// `#one#two#`
    spellings: Vec<u8>,
    /// Where each word starts in `spellings`, and its phonemes.
    entries: Vec<(usize, Box<str>)>,
    /// Where each pair of letters occurs in `spellings`.
    pairs: BTreeMap<[u8; 2], Vec<usize>>,
}

#[derive(Clone, Default)]
struct Votes {
    sounds: BTreeMap<String, f64>,
    stressed: f64,
}

impl Analogy {
    /// Takes spellings in lower-case ASCII, with their phonemes.
    pub(super) fn new(mut words: Vec<(String, &str)>) -> Self {
        words.sort_unstable();
        let mut spellings = vec![BOUNDARY];
        let mut entries = Vec::with_capacity(words.len());
        for (spelling, phonemes) in words {
            entries.push((spellings.len(), phonemes.into()));
            spellings.extend_from_slice(spelling.as_bytes());
            spellings.push(BOUNDARY);
        }
        let mut pairs = BTreeMap::<_, Vec<_>>::new();
        for (offset, &pair) in spellings.array_windows().enumerate() {
            pairs.entry(pair).or_default().push(offset);
        }
        Self { spellings, entries, pairs }
    }

    /// The phonemes of `word`, which is in lower-case ASCII, with one vowel stressed.
    pub(super) fn pronounce(&self, word: &str) -> String {
        let padded = [&[BOUNDARY], word.as_bytes(), &[BOUNDARY]].concat();
        let mut votes = vec![Votes::default(); padded.len()];
        for (start, pair) in padded.array_windows().enumerate() {
            let mut offsets = self.pairs.get(pair).cloned().unwrap_or_default();
            for end in start + 2..=padded.len() {
                offsets
                    .retain(|at| self.spellings.get(at + end - start - 1) == padded.get(end - 1));
                if offsets.is_empty() {
                    break;
                }
                self.vote(&offsets, &mut votes[start..end]);
            }
        }
        let mut letters: Vec<_> =
            word.bytes().zip(&votes[1..]).map(|(letter, tally)| tally.winner(letter)).collect();
        let stressed = letters
            .iter_mut()
            .filter_map(|(sound, stress)| Some((sound.find(is_vowel)?, sound, *stress)))
            .max_by(|a, b| a.2.total_cmp(&b.2));
        if let Some((vowel, sound, _)) = stressed {
            sound.insert(vowel, 'ˈ');
        }
        letters.into_iter().map(|(sound, _)| sound).collect()
    }

    /// Lets an even sample of the `offsets` where a run occurs vote on that run's letters.
    fn vote(&self, offsets: &[usize], run: &mut [Votes]) {
        let voters = offsets.iter().step_by(offsets.len().div_ceil(VOTERS));
        let weight = GROWTH.powi(run.len() as i32) / voters.len() as f64;
        let last = run.len() - 1;
        for &offset in voters {
            // A run may begin with the boundary that comes before its word.
            let index = self.entries.partition_point(|&(start, _)| start <= offset + 1) - 1;
            let (start, phonemes) = &self.entries[index];
            let end = self.entries.get(index + 1).map_or(self.spellings.len(), |next| next.0) - 1;
            let Some(sounds) = align(&self.spellings[*start..end], phonemes) else { continue };
            for (i, tally) in run.iter_mut().enumerate() {
                if let Some(sound) = (offset + i).checked_sub(*start).and_then(|i| sounds.get(i)) {
                    let share = if i == 0 || i == last { OUTER_WEIGHT } else { 1.0 };
                    tally.add(sound, weight * share);
                }
            }
        }
    }
}

impl Votes {
    fn add(&mut self, sound: &str, weight: f64) {
        *self.sounds.entry(sound.replace(['ˈ', 'ˌ'], "")).or_default() += weight;
        if sound.contains('ˈ') {
            self.stressed += weight;
        }
    }

    /// The winning sound, and how well it would bear the stress.
    fn winner(&self, letter: u8) -> (String, f64) {
        let Some((sound, _)) = self.sounds.iter().max_by(|a, b| a.1.total_cmp(b.1)) else {
            return (usual_sound(letter).into_iter().collect(), 0.0);
        };
        let share = self.stressed / self.sounds.values().sum::<f64>();
        let neutral = sound.starts_with(['ə', 'ᵊ', 'ᵻ']);
        (sound.clone(), if neutral { share - 1.0 } else { share })
    }
}
