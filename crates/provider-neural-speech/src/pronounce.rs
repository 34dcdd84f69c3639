//! Text to the symbols that a voice was trained on.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use nearside_audio::{
    Espeak, Legible, Reading, is_silent, legible, legible_in_latin, legible_to_espeak,
};
use unicode_normalization::UnicodeNormalization;

use crate::english::{Accent, DateOrder, English};
use crate::error::Fault;
use crate::lazy::{Lazy, unblock};
use crate::settings::{Phonemes, Settings};

/// The sources of phonemes, shared by a provider's voices.
#[derive(Default)]
pub(crate) struct Pronouncer {
    espeak: Espeak,
    espeak_works: AtomicBool,
    british: Lazy<English>,
    american: Lazy<English>,
}

impl Pronouncer {
    pub(crate) fn new(espeak: Espeak) -> Self {
        Self { espeak, ..Self::default() }
    }

    /// Says why a voice could not be given phonemes. Loads nothing.
    pub(crate) async fn check(&self, settings: &Settings) -> Result<(), Fault> {
        if let Phonemes::Espeak(_) = settings.phonemes()?
            && !self.espeak_works.load(Ordering::Relaxed)
        {
            self.espeak.voices().await?;
            self.espeak_works.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Loads the dictionary that a voice needs, or tries espeak-ng on its language.
    pub(crate) async fn warm(&self, settings: &Settings) -> Result<(), Fault> {
        match settings.phonemes()? {
            Phonemes::Dictionary(accent) => self.english(accent).await.map(drop),
            Phonemes::Espeak(voice) => self.through_espeak(voice, "1").await.map(drop),
            Phonemes::Letters => Ok(()),
        }
    }

    pub(crate) async fn close(&self) {
        self.british.clear().await;
        self.american.clear().await;
    }

    /// A sentence in the voice's symbols, ending in a mark that gives it its tune.
    pub(crate) async fn pronounce(
        &self,
        settings: &Settings,
        sentence: &str,
        dates: DateOrder,
    ) -> Result<String, Fault> {
        let mut symbols: String = match settings.phonemes()? {
            Phonemes::Dictionary(accent) => {
                let (english, sentence) = (self.english(accent).await?, sentence.to_owned());
                unblock(move || Ok(english.phonemes(&sentence, dates))).await?
            }
            Phonemes::Espeak(voice) => self.through_espeak(voice, sentence).await?.nfd().collect(),
            Phonemes::Letters => letters(sentence).collect(),
        };
        if !symbols.contains(|c: char| c.is_alphanumeric() && settings.knows(c)) {
            let has_words = sentence.contains(char::is_alphanumeric);
            return if has_words { Err(Fault::Unpronounceable) } else { Ok(String::new()) };
        }
        if !symbols.ends_with(['.', ',', ';', ':', '!', '?']) {
            symbols.push('.');
        }
        Ok(symbols)
    }

    async fn english(&self, accent: Accent) -> Result<Arc<English>, Fault> {
        let dictionary = match accent {
            Accent::British => &self.british,
            Accent::American => &self.american,
        };
        dictionary.get_or_load(move || Ok(English::load(accent))).await
    }

    /// The program prints no punctuation, so it gets a clause at a time and the marks are put back.
    async fn through_espeak(&self, voice: &str, sentence: &str) -> Result<String, Fault> {
        // Since version 1.51, `cmn` reads its own pinyin as English. Older ones lack the other voice.
        if voice == "cmn"
            && let Ok(spoken) = Box::pin(self.through_espeak("cmn-latn-pinyin", sentence)).await
        {
            return Ok(spoken);
        }
        let mut spoken = Vec::new();
        for (clause, mark) in clauses(sentence) {
            let phonemes = self.espeak.phonemes(voice, clause).await;
            let mut phonemes =
                phonemes.inspect_err(|_| self.espeak_works.store(false, Ordering::Relaxed))?;
            phonemes.extend(mark);
            spoken.push(phonemes);
        }
        Ok(spoken.join(" "))
    }
}

/// The parts of a sentence that have something to say, each with the mark that closes it.
fn clauses(sentence: &str) -> Vec<(&str, Option<char>)> {
    let ends = sentence.char_indices().filter_map(|(at, c)| {
        let end = at + c.len_utf8();
        // With no space after it, a mark is part of a number or a time.
        let spaced = sentence[end..].starts_with(char::is_whitespace);
        (spaced && ",;:،".contains(c) || "，、；：".contains(c)).then_some(end)
    });
    let mut start = 0;
    let parts = ends.chain([sentence.len()]).map(|end| {
        let part = sentence[start..end].trim();
        start = end;
        part
    });
    let mark = |part: &str| part.chars().rev().take_while(|c| !c.is_alphanumeric()).find_map(pause);
    parts.filter(|part| !is_silent(part)).map(|part| (part, mark(part))).collect()
}

/// The mark that Piper voices know for this one.
fn pause(mark: char) -> Option<char> {
    match mark {
        '.' | '。' | '…' | '।' => Some('.'),
        ',' | '，' | '、' | '،' => Some(','),
        '?' | '？' | '؟' => Some('?'),
        '!' | '！' => Some('!'),
        ';' | '；' => Some(';'),
        ':' | '：' => Some(':'),
        _ => None,
    }
}

/// The text without a few letters that the voice can't read, or an error if there are many.
pub(crate) fn screen<'a>(settings: &Settings, text: &'a str) -> Result<Legible<'a>, Fault> {
    let reading = |letter: char| {
        if letters(letter.encode_utf8(&mut [0; 4]))
            .all(|it| !it.is_alphanumeric() || settings.knows(it))
        {
            Reading::Read
        } else if letter.is_numeric() {
            Reading::Essential
        } else {
            Reading::Foreign
        }
    };
    let legible = match settings.phonemes()? {
        Phonemes::Dictionary(_) => legible_in_latin(text),
        Phonemes::Espeak(voice) => legible_to_espeak(text, voice),
        Phonemes::Letters => legible(text, reading),
    };
    legible.map_err(|error| Fault::Illegible(error.to_string()))
}

/// The symbols of a voice that reads letters.
fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars()
        .flat_map(char::to_lowercase)
        .map(|it| if it.is_whitespace() { ' ' } else { it })
        .nfd()
}

#[cfg(test)]
mod tests {
    use super::clauses;

    #[test]
    fn clauses_keep_their_marks_and_numbers_stay_whole() {
        assert_eq!(
            clauses("Um 10:30, , für 2,50 €: „wirklich?“"),
            [("Um 10:30,", Some(',')), ("für 2,50 €:", Some(':')), ("„wirklich?“", Some('?'))]
        );
        assert_eq!(clauses("你好，世界"), [("你好，", Some(',')), ("世界", None)]);
    }
}
