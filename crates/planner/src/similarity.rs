//! How near two locales of one language are, where they are not the same.

use icu_locale_core::subtags::{Language, Region, Script, language, script};

/// Languages that are written in several scripts: the usual one, then another with its regions.
/// These are the likely subtags of Unicode's CLDR, without the data tables that ICU4X needs for them.
const SCRIPTS: [(Language, Script, Script, &[&str]); 7] = [
    (language!("az"), script!("Latn"), script!("Arab"), &["IR", "IQ"]),
    (language!("kk"), script!("Cyrl"), script!("Arab"), &["AF", "CN", "IR", "MN"]),
    (language!("mn"), script!("Cyrl"), script!("Mong"), &["CN"]),
    (language!("pa"), script!("Guru"), script!("Arab"), &["PK"]),
    (language!("sr"), script!("Cyrl"), script!("Latn"), &["ME", "RO", "TR"]),
    (language!("uz"), script!("Latn"), script!("Arab"), &["AF"]),
    (language!("zh"), script!("Hans"), script!("Hant"), &["TW", "HK", "MO"]),
];

/// The regions whose Spanish is `es-419`.
const LATIN_AMERICA: [&str; 21] = [
    "419", "AR", "BO", "CL", "CO", "CR", "CU", "DO", "EC", "GT", "HN", "MX", "NI", "PA", "PE",
    "PR", "PY", "SV", "US", "UY", "VE",
];

/// What two locales share. Earlier fields weigh more.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Similarity {
    script: bool,
    /// The region, or the extended language.
    region: bool,
    /// Both are Latin American Spanish.
    continent: bool,
}

/// A tag's script and region, as written or implied.
#[derive(Clone, Copy)]
pub(crate) struct Subtags {
    /// `None` for the only script of a language.
    script: Option<Script>,
    region: Option<Region>,
    /// The `yue` of `zh-yue`, which counts as a region does.
    extlang: Option<Language>,
    is_latin_american: bool,
}

impl Subtags {
    /// Reads a subtag at a time, since ICU4X's parser of whole tags takes neither `_` nor an extlang.
    pub(crate) fn of(tag: &str) -> Self {
        let mut subtags = tag.as_bytes().split(|byte| matches!(byte, b'-' | b'_'));
        let mut next = || subtags.next().unwrap_or_default();
        let (language, second) = (Language::try_from_utf8(next()).ok(), next());
        let mut script = Script::try_from_utf8(second).ok();
        let mut region = Region::try_from_utf8(if script.is_some() { next() } else { second }).ok();
        let extlang = Language::try_from_utf8(second).ok().filter(|_| region.is_none());
        let is_in =
            |all: &[&str], it: Option<Region>| it.is_some_and(|it| all.contains(&it.as_str()));
        if let Some(&(_, usual, other, regions)) = SCRIPTS.iter().find(|it| Some(it.0) == language)
        {
            if script == Some(other) {
                // `zh-Hant` is Taiwan's Mandarin before it is Hong Kong's Cantonese.
                region =
                    region.or_else(|| Some(regions[0].parse().expect("the table has regions")));
            }
            script = script.or(Some(if is_in(regions, region) { other } else { usual }));
        }
        let is_latin_american = language == Some(language!("es")) && is_in(&LATIN_AMERICA, region);
        Self { script, region, extlang, is_latin_american }
    }

    pub(crate) fn similarity(self, other: Self) -> Similarity {
        let own = (self.region, self.extlang);
        Similarity {
            script: self.script == other.script,
            region: own != (None, None) && own == (other.region, other.extlang),
            continent: self.is_latin_american && other.is_latin_american,
        }
    }
}
