//! Comparing BCP 47 language tags.
//!
//! Tags come from operating systems, voice catalogs and people, who spell one locale in several ways.
//! Every comparison here ignores ASCII case, reads `_` as `-`, and reads the languages `iw`, `in`, `ji`
//! and `no` as `he`, `id`, `yi` and `nb`.

use nearside_contracts::{LocaleMatch, ProviderVoice};
use oxilangtag::LanguageTag;

/// Whether `tag` follows the grammar of BCP 47, with `_` allowed for `-`.
///
/// The subtags need not be registered: `qq-ZZ` is well formed, `en_US.UTF-8` is not.
pub fn is_well_formed(tag: &str) -> bool {
    LanguageTag::parse(tag.replace('_', "-")).is_ok()
}

/// Whether two tags are spellings of one locale, as `en_us` and `en-US` are.
pub fn same(a: &str, b: &str) -> bool {
    matches(a, b, LocaleMatch::Exact)
}

/// Whether two tags agree as closely as `rule` asks: as a whole, or in their language.
pub fn matches(a: &str, b: &str, rule: LocaleMatch) -> bool {
    Tag::new(a).likeness(b).satisfies(rule)
}

/// Whether the voice's `locale`, or one of its `locales`, [`matches()`] `tag`.
pub fn voice_speaks(voice: &ProviderVoice, tag: &str, rule: LocaleMatch) -> bool {
    Tag::new(tag).best_likeness(tags_of(voice)).satisfies(rule)
}

/// Every tag that a voice lists.
pub(crate) fn tags_of(voice: &ProviderVoice) -> impl Iterator<Item = &str> + Clone {
    std::iter::once(&*voice.locale).chain(voice.locales.iter().flatten().map(|tag| &**tag))
}

/// How much two tags have in common.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likeness {
    Unrelated,
    Language,
    Same,
}

impl Likeness {
    pub(crate) fn satisfies(self, rule: LocaleMatch) -> bool {
        self == Self::Same || (self == Self::Language && rule == LocaleMatch::Language)
    }
}

/// A tag split once, to be compared with many others.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tag<'a> {
    language: &'a [u8],
    /// All that follows the language, with the separator.
    rest: &'a [u8],
}

impl<'a> Tag<'a> {
    pub(crate) fn new(tag: &'a str) -> Self {
        let tag = tag.as_bytes();
        let (language, rest) = tag
            .split_at(tag.iter().position(|byte| matches!(byte, b'-' | b'_')).unwrap_or(tag.len()));
        Self { language: current_name(language), rest }
    }

    pub(crate) fn likeness(self, other: &str) -> Likeness {
        let other = Tag::new(other);
        if !self.language.eq_ignore_ascii_case(other.language) {
            Likeness::Unrelated
        } else if self.rest.iter().map(fold).eq(other.rest.iter().map(fold)) {
            Likeness::Same
        } else {
            Likeness::Language
        }
    }

    pub(crate) fn best_likeness<'b>(self, others: impl Iterator<Item = &'b str>) -> Likeness {
        others.map(|other| self.likeness(other)).fold(Likeness::Unrelated, Ord::max)
    }
}

fn current_name(language: &[u8]) -> &[u8] {
    let [first, second] = language else { return language };
    match &[first.to_ascii_lowercase(), second.to_ascii_lowercase()] {
        b"iw" => b"he",
        b"in" => b"id",
        b"ji" => b"yi",
        b"no" => b"nb",
        _ => language,
    }
}

fn fold(byte: &u8) -> u8 {
    if *byte == b'_' { b'-' } else { byte.to_ascii_lowercase() }
}
