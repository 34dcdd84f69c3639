//! English text to phonemes, with no outside program.

mod align;
mod amounts;
mod analogy;
mod context;
mod dates;
mod ipa;
mod normalize;
mod numbers;
mod rule;
#[cfg(test)]
mod tests;
mod units;

use std::sync::{LazyLock, OnceLock};

use misaki_rs::lexicon::{PhonemeEntry, TokenContext};
use misaki_rs::spacy_tagger::Tagger;
use misaki_rs::{Language, Lexicon};
use regex::Regex;

use self::analogy::Analogy;
pub(crate) use self::ipa::Accent;
use self::normalize::normalize;
pub(crate) use self::rule::DateOrder;
use self::rule::pattern;

/// The marks that Piper voices know as pauses.
const PAUSES: [char; 6] = ['.', ',', ';', ':', '!', '?'];

/// A pronouncing dictionary, with a tagger that tells "a record" from "to record".
///
/// This uses misaki's data and not its whole pipeline, which reads `[a](b)` as markup and drops
/// what it doesn't know.
pub(crate) struct English {
    accent: Accent,
    lexicon: Lexicon,
    tagger: Tagger,
    analogy: OnceLock<Analogy>,
}

impl English {
    pub(crate) fn load(accent: Accent) -> Self {
        let lexicon = Lexicon::new(match accent {
            Accent::British => Language::EnglishGB,
            Accent::American => Language::EnglishUS,
        });
        Self { accent, lexicon, tagger: Tagger::load(), analogy: OnceLock::new() }
    }

    /// One sentence in espeak-ng's phonemes, with its pauses.
    pub(crate) fn phonemes(&self, sentence: &str, order: DateOrder) -> String {
        // Initials such as "U.S.", a word, or a pause.
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?:[A-Za-z]\.)+[A-Za-z]\b\.?|[A-Za-zéë]+(?:'[A-Za-zéë]+)*|[.,;:!?]")
        });
        let text = normalize(sentence, order);
        let tokens: Vec<_> = TOKEN.find_iter(&text).map(|token| token.as_str()).collect();

        // Backwards, because "the" and "to" sound different before a vowel.
        let mut next = TokenContext::default();
        let mut sounds = Vec::new();
        for (&token, tag) in tokens.iter().zip(self.tags(&tokens)).rev() {
            if token.starts_with(PAUSES) {
                next = TokenContext::default();
                sounds.push(token.to_owned());
                continue;
            }
            let mut sound = ipa::to_espeak(&self.word(token, tag, &next), self.accent);
            if next.future_vowel == Some(true) && ipa::hides_r(token, &sound) {
                sound.push('ɹ');
            }
            next.future_vowel = Some(ipa::starts_with_vowel(&sound));
            next.future_to = token == "to";
            sounds.push(sound);
        }
        sounds.iter().rev().fold(String::new(), |mut all, sound| {
            if !sound.starts_with(PAUSES) {
                all.extend((!all.is_empty()).then_some(' '));
                all.push_str(sound);
            } else if !all.is_empty() && !all.ends_with(PAUSES) {
                all.push_str(sound);
            }
            all
        })
    }

    /// Each token's part of speech.
    fn tags(&self, tokens: &[&str]) -> Vec<&str> {
        let (mut pieces, mut firsts) = (Vec::new(), Vec::new());
        for (i, token) in tokens.iter().enumerate() {
            // The tagger learned contractions as two words: "I" and "'ll", "do" and "n't".
            let cut = token.find("n't").or_else(|| token.rfind('\'')).filter(|&at| at > 0);
            let (first, second) = token.split_at(cut.unwrap_or(token.len()));
            let spaced = tokens.get(i + 1).is_some_and(|next| !next.starts_with(PAUSES));
            firsts.push(pieces.len());
            pieces.push((first.to_owned(), first.to_lowercase(), spaced && cut.is_none()));
            let meaning = match second {
                "" => continue,
                "n't" => "not",
                "'ll" => "will",
                "'ve" => "have",
                "'re" => "are",
                other => other,
            };
            pieces.push((second.to_owned(), meaning.to_owned(), spaced));
        }
        let tags = self.tagger.tag(&pieces);
        firsts.into_iter().map(|first| tags[first]).collect()
    }

    /// Every word gets a sound: from the dictionary, from its parts, by analogy, or spelled out.
    fn word(&self, word: &str, tag: &str, next: &TokenContext) -> String {
        static PART: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"[A-Z]?[a-z]+|[A-Z]+?(?:\b|s\b)|[A-Z]"));
        if !word.is_ascii() {
            return self.accented(word, tag, next);
        }
        let look_up = |word: &str| self.lexicon.get_word(word, tag, None, Some(next)).map(|p| p.0);
        let lower = word.to_lowercase();
        let has_vowel = lower.contains(['a', 'e', 'i', 'o', 'u', 'y']);
        // The dictionary spells out whatever is in capitals, which suits only short words.
        let is_capitals = word.len() > 4 && has_vowel && !word.contains(char::is_lowercase);
        let known = if is_capitals && !self.lexicon.in_gold(word) && !word.contains('.') {
            look_up(&lower)
        } else {
            look_up(word).or_else(|| look_up(&lower))
        };
        if let Some(phonemes) = known.filter(|phonemes| !phonemes.is_empty()) {
            return phonemes;
        }
        if let Some(owner) = word.strip_suffix("'s") {
            return self.lexicon.append_s(&self.word(owner, tag, next));
        }
        let parts: Vec<_> = PART.find_iter(word).map(|part| part.as_str()).collect();
        if parts.len() > 1 {
            return parts
                .iter()
                .map(|part| self.word(part, "NN", next))
                .collect::<Vec<_>>()
                .join(" ");
        }
        let upper = word.to_uppercase();
        let initials = !has_vowel || word.len() < 3 || self.lexicon.in_gold(&upper);
        let analogy = || self.analogy.get_or_init(|| Analogy::new(self.plain_words()));
        let guess = (!initials).then(|| analogy().pronounce(&lower));
        guess
            .filter(|guess| guess.contains(ipa::is_vowel))
            .or_else(|| look_up(&upper))
            .unwrap_or(lower)
    }

    /// The dictionary has no accents, and without one the last vowel of "José" or "Zoë" is silent.
    fn accented(&self, word: &str, tag: &str, next: &TokenContext) -> String {
        let stem = word.strip_suffix("'s").or(word.strip_suffix('s')).unwrap_or(word);
        let plain = |word: &str| self.word(&word.replace(['é', 'ë'], "e"), tag, next);
        let vowel = match stem.strip_suffix('e').unwrap_or(stem).chars().next_back() {
            Some('é') => 'A',
            Some('ë') => 'i',
            _ => return plain(word),
        };
        let sounds = plain(stem);
        let sounds = format!("{}{vowel}", sounds.trim_end_matches(['A', 'i', 'ː', 'ə', 'ɛ', 'ɪ']));
        if stem == word { sounds } else { self.lexicon.append_s(&sounds) }
    }

    /// The dictionary's entries that are words, not initials.
    fn plain_words(&self) -> Vec<(String, &str)> {
        let entries = self.lexicon.golds.iter().chain(&self.lexicon.silvers);
        entries
            .filter(|(word, _)| word.len() > 2 && word.starts_with(char::is_alphabetic))
            .filter(|(word, _)| word.bytes().skip(1).all(|b| b.is_ascii_lowercase()))
            .filter_map(|(word, entry)| {
                let phonemes = match entry {
                    PhonemeEntry::Simple(phonemes) => phonemes,
                    PhonemeEntry::Tagged(by_tag) => by_tag.get("DEFAULT")?.as_ref()?,
                };
                Some((word.to_ascii_lowercase(), phonemes.as_str()))
            })
            .collect()
    }
}
