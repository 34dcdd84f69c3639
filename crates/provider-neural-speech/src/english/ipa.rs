//! Turns the dictionaries' phonemes into espeak-ng's, which Piper voices are trained on.

/// Which dictionary a voice needs. It follows the voice's training, not how the voice sounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Accent {
    British,
    American,
}

pub(super) fn is_vowel(symbol: char) -> bool {
    "AIOQWYaeiouæɐɑɒɔəɚɛɜɪʊʌᵊᵻ".contains(symbol)
}

/// Whether the first sound of a word is a vowel.
pub(super) fn starts_with_vowel(phonemes: &str) -> bool {
    phonemes.trim_start_matches(['ˈ', 'ˌ']).starts_with(is_vowel)
}

/// The dictionaries give each diphthong and affricate one letter.
const COMMON: &[(&str, &str)] = &[
    ("A", "eɪ"),
    ("I", "aɪ"),
    ("W", "aʊ"),
    ("Y", "ɔɪ"),
    ("Q", "əʊ"),
    ("O", "oʊ"),
    ("ʤ", "dʒ"),
    ("ʧ", "tʃ"),
    ("ᵊ", "ə"),
];
const BRITISH: &[(&str, &str)] = &[("ɛː", "eə"), ("ɪə", "iə")];
/// The American dictionary marks no length.
const AMERICAN: &[(&str, &str)] = &[
    ("ɜɹ", "ɜː"),
    ("əɹ", "ɚ"),
    ("ˈi", "ˈiː"),
    ("ˌi", "ˌiː"),
    ("u", "uː"),
    ("ɑ", "ɑː"),
    ("ɔ", "ɔː"),
    ("ʔn", "ʔn\u{329}"),
];

/// One word as espeak-ng would write it.
pub(super) fn to_espeak(phonemes: &str, accent: Accent) -> String {
    let own = match accent {
        Accent::British => BRITISH,
        Accent::American => AMERICAN,
    };
    let start = match (phonemes, phonemes.strip_prefix('ə')) {
        ("ði", _) => "ðɪ".to_owned(),
        ("wi" | "hi" | "ʃi" | "bi" | "mi", _) => format!("{phonemes}ː"),
        (_, Some(rest)) if rest.contains('ˈ') => format!("ɐ{rest}"),
        _ => phonemes.to_owned(),
    };
    let mut word = own.iter().chain(COMMON).fold(start, |word, (from, to)| word.replace(from, to));
    // An r that is part of a vowel is also sounded when another vowel follows.
    let ends = word.rmatch_indices('ɚ').map(|(at, vowel)| at + vowel.len());
    for end in ends.collect::<Vec<_>>() {
        if starts_with_vowel(&word[end..]) {
            word.insert(end, 'ɹ');
        }
    }
    word
}

/// Whether a word has a last r that is heard only before a vowel, as in "far away".
pub(super) fn hides_r(spelling: &str, phonemes: &str) -> bool {
    (spelling.ends_with('r') || spelling.ends_with("re")) && phonemes.ends_with(['ə', 'ɚ', 'ː'])
}
