//! How near two locales of one language are, where they are not the same.

/// Languages that are written in several scripts: the usual one, then another with its regions.
/// These are the likely subtags of Unicode's CLDR.
const SCRIPTS: [(&str, &str, &str, &[&str]); 7] = [
    ("az", "Latn", "Arab", &["IR", "IQ"]),
    ("kk", "Cyrl", "Arab", &["AF", "CN", "IR", "MN"]),
    ("mn", "Cyrl", "Mong", &["CN"]),
    ("pa", "Guru", "Arab", &["PK"]),
    ("sr", "Cyrl", "Latn", &["ME", "RO", "TR"]),
    ("uz", "Latn", "Arab", &["AF"]),
    ("zh", "Hans", "Hant", &["TW", "HK", "MO"]),
];

/// The regions whose Spanish is `es-419`.
const LATIN_AMERICA: [&str; 21] = [
    "419", "AR", "BO", "CL", "CO", "CR", "CU", "DO", "EC", "GT", "HN", "MX", "NI", "PA", "PE",
    "PR", "PY", "SV", "US", "UY", "VE",
];

/// What two locales share. Earlier fields weigh more.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Kinship {
    script: bool,
    region: bool,
    /// Both are Latin American Spanish.
    continent: bool,
}

/// A tag's script and region, as written or implied.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    /// Empty for the only script of a language.
    script: &'a str,
    region: &'a str,
    is_latin_american: bool,
}

impl<'a> Place<'a> {
    pub(crate) fn of(tag: &'a str) -> Self {
        let mut subtags = tag.split(['-', '_']).peekable();
        let language = subtags.next().unwrap_or_default();
        let mut script = subtags.next_if(|it| it.len() == 4 && it.starts_with(char::is_alphabetic));
        let mut region = subtags.next().filter(|it| matches!(it.len(), 2 | 3));
        let is_in = |regions: &[&str], region: Option<&str>| {
            region.is_some_and(|region| regions.iter().any(|it| it.eq_ignore_ascii_case(region)))
        };
        if let Some(&(_, usual, other, regions)) =
            SCRIPTS.iter().find(|row| row.0.eq_ignore_ascii_case(language))
        {
            // `zh-Hant` is Taiwan's Mandarin before it is Hong Kong's Cantonese.
            let is_other = script.is_some_and(|script| script.eq_ignore_ascii_case(other));
            region = region.or(regions.first().copied().filter(|_| is_other));
            script = script.or(Some(if is_in(regions, region) { other } else { usual }));
        }
        let is_latin_american =
            language.eq_ignore_ascii_case("es") && is_in(&LATIN_AMERICA, region);
        Self {
            script: script.unwrap_or_default(),
            region: region.unwrap_or_default(),
            is_latin_american,
        }
    }

    pub(crate) fn kinship(self, other: Place<'_>) -> Kinship {
        Kinship {
            script: self.script.eq_ignore_ascii_case(other.script),
            region: !self.region.is_empty() && self.region.eq_ignore_ascii_case(other.region),
            continent: self.is_latin_american && other.is_latin_american,
        }
    }
}
