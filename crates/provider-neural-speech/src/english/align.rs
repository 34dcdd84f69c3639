//! Works out which letters of a dictionary word make which of its sounds.

use super::ipa::is_vowel;

/// The sounds of each letter of `spelling`, as slices of `phonemes`. A silent letter has an empty
/// one. `None` if the word is too irregular to learn from.
pub(super) fn align<'a>(spelling: &[u8], phonemes: &'a str) -> Option<Vec<&'a str>> {
    let sounds = sounds(phonemes);
    // best[i][j]: the cost of saying sounds j.. with letters i.., and how many letter i takes.
    let mut best = vec![vec![None::<(u32, usize)>; sounds.len() + 1]; spelling.len() + 1];
    best[spelling.len()][sounds.len()] = Some((0, 0));
    for (i, &letter) in spelling.iter().enumerate().rev() {
        for j in 0..=sounds.len() {
            // Of equal choices the first wins, so in "ea" or "ck" the first letter has the sound.
            best[i][j] = [1, 0, 2]
                .into_iter()
                .filter_map(|taken| {
                    let own = cost(letter, sounds.get(j..j + taken)?)?;
                    Some((own + best[i + 1][j + taken]?.0, taken))
                })
                .min_by_key(|&(cost, _)| cost);
        }
    }
    let offset = |j: usize| sounds.get(j).map_or(phonemes.len(), |sound| sound.offset);
    let mut j = 0;
    best[..spelling.len()]
        .iter()
        .map(|row| {
            let start = j;
            j += row[j]?.1;
            Some(&phonemes[offset(start)..offset(j)])
        })
        .collect()
}

/// The usual sound of a letter.
pub(super) fn usual_sound(letter: u8) -> Option<char> {
    possible_sounds(letter).chars().next()
}

/// A phoneme with its marks of stress and length.
struct Phoneme {
    offset: usize,
    symbol: char,
}

fn sounds(phonemes: &str) -> Vec<Phoneme> {
    let mut stress = None;
    let mut sounds = Vec::new();
    for (offset, symbol) in phonemes.char_indices() {
        match symbol {
            'ˈ' | 'ˌ' => stress = Some(offset),
            'ː' => {}
            _ => sounds.push(Phoneme { offset: stress.take().unwrap_or(offset), symbol }),
        }
    }
    sounds
}

fn cost(letter: u8, sounds: &[Phoneme]) -> Option<u32> {
    let fits = |sound: &Phoneme| {
        possible_sounds(letter).contains(sound.symbol)
            || b"aeiouy".contains(&letter) && is_vowel(sound.symbol)
    };
    let neutral = |sound: &Phoneme| matches!(sound.symbol, 'ə' | 'ᵊ');
    match sounds {
        [] => Some(1),
        [only] => fits(only).then_some(0),
        // The "u" of "cube", the "x" of "box", the "l" of "table".
        [first, second] => ((fits(first) || neutral(first)) && fits(second)).then_some(2),
        _ => None,
    }
}

/// A vowel letter can also make any vowel.
fn possible_sounds(letter: u8) -> &'static str {
    match letter {
        b'a' => "ɑ",
        b'b' => "b",
        b'c' => "ksʃʧ",
        b'd' => "dtʤɾ",
        b'e' => "ɛj",
        b'f' => "fv",
        b'g' => "ɡʤʒf",
        b'h' => "h",
        b'i' => "ɪj",
        b'j' => "ʤʒjh",
        b'k' | b'q' => "k",
        b'l' => "l",
        b'm' => "m",
        b'n' => "nŋ",
        b'o' => "ɔw",
        b'p' => "pf",
        b'r' => "ɹə",
        b's' => "szʃʒ",
        b't' => "tθðʃʧɾʔ",
        b'u' => "ʌjw",
        b'v' => "v",
        b'w' => "wv",
        b'x' => "ksɡzʃ",
        b'y' => "ɪj",
        b'z' => "zsʒt",
        _ => "",
    }
}
