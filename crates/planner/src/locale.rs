//! Comparing BCP 47 language tags.
//!
//! Tags come from operating systems, voice catalogs and people, who spell one locale in several ways.
//! Every comparison here ignores ASCII case, reads `_` as `-`, and reads the languages `iw`, `in`, `ji`
//! and `no` as `he`, `id`, `yi` and `nb`.

use icu_locale_core::Locale;
use nearside_contracts::{LocaleMatch, ProviderVoice};

/// The tags that BCP 47 keeps from before its grammar, and that don't follow it.
const IRREGULAR: &str = "en-gb-oed i-ami i-bnn i-default i-enochian i-hak i-klingon i-lux i-mingo \
                         i-navajo i-pwn i-tao i-tay i-tsu sgn-be-fr sgn-be-nl sgn-ch-de";

/// Whether `tag` follows the grammar of BCP 47, with `_` allowed for `-`.
///
/// The subtags need not be registered: `qq-ZZ` is well formed, `en_US.UTF-8` is not.
pub fn is_well_formed(tag: &str) -> bool {
    let tag = tag.to_ascii_lowercase().replace('_', "-");
    let is_letters = |it: &str| it.bytes().all(|byte| byte.is_ascii_alphabetic());
    // ICU4X parses Unicode's locales, which lack three ways in which a BCP 47 tag may start.
    let mut subtags: Vec<_> = tag.split('-').collect();
    match subtags[0] {
        "x" => subtags.insert(0, "und"),
        long if (4..=8).contains(&long.len()) && is_letters(long) => subtags[0] = "und",
        _ => {
            let extlangs = subtags[1..].iter().take_while(|it| it.len() == 3 && is_letters(it));
            subtags.drain(1..=extlangs.take(3).count());
        }
    }
    Locale::try_from_str(&subtags.join("-")).is_ok() || IRREGULAR.split(' ').any(|it| it == tag)
}

/// Whether two tags are spellings of one locale, as `en_us` and `en-US` are.
pub fn same(a: &str, b: &str) -> bool {
    matches(a, b, LocaleMatch::Exact)
}

/// Whether two tags agree as closely as `rule` asks: as a whole, or in their language.
pub fn matches(a: &str, b: &str, rule: LocaleMatch) -> bool {
    Tag::new(a).compare(b).satisfies(rule)
}

/// Whether the voice's `locale`, or one of its `locales`, [`matches()`] `tag`.
pub fn voice_speaks(voice: &ProviderVoice, tag: &str, rule: LocaleMatch) -> bool {
    Tag::new(tag).best_match(tags_of(voice)).satisfies(rule)
}

/// Every tag that a voice lists.
pub(crate) fn tags_of(voice: &ProviderVoice) -> impl Iterator<Item = &str> + Clone {
    std::iter::once(&*voice.locale).chain(voice.locales.iter().flatten().map(|tag| &**tag))
}

/// How much two tags have in common.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum TagMatch {
    Unrelated,
    Language,
    Same,
}

impl TagMatch {
    pub(crate) fn satisfies(self, rule: LocaleMatch) -> bool {
        self == Self::Same || (self == Self::Language && rule == LocaleMatch::Language)
    }
}

/// A tag split once, to be compared with many others. Comparing the bytes needs no allocation for
/// each voice, and works for the tags that ICU4X's `Locale` can't hold.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tag<'a> {
    language: &'a [u8],
    /// All that follows the language, with the separator.
    rest: &'a [u8],
}

impl<'a> Tag<'a> {
    pub(crate) fn new(tag: &'a str) -> Self {
        let tag = tag.as_bytes();
        let separator = tag.iter().position(|byte| matches!(byte, b'-' | b'_'));
        let (language, rest) = tag.split_at(separator.unwrap_or(tag.len()));
        Self { language: current_name(language), rest }
    }

    pub(crate) fn compare(self, other: &str) -> TagMatch {
        let other = Tag::new(other);
        if !self.language.eq_ignore_ascii_case(other.language) {
            TagMatch::Unrelated
        } else if self.rest.iter().map(fold).eq(other.rest.iter().map(fold)) {
            TagMatch::Same
        } else {
            TagMatch::Language
        }
    }

    pub(crate) fn best_match<'b>(self, others: impl Iterator<Item = &'b str>) -> TagMatch {
        others.map(|other| self.compare(other)).fold(TagMatch::Unrelated, Ord::max)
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
