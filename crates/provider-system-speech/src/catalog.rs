//! espeak-ng's list of languages as a catalog of voices.

use icu_locale_core::Locale;
use nearside_engine::contracts::{NonEmptyString, ProviderVoice, VoiceGender};

/// Every language's own voice is male. This variant of it is female.
const FEMALE: &str = "+f3";

const PINYIN: &str = "cmn-latn-pinyin";

/// Where espeak-ng's name is not the BCP 47 tag that people ask for: the voice's tag, then others
/// that it answers to.
const TAGS: &[(&str, &[&str])] = &[
    ("chr-us-qaaa-x-west", &["chr-Qaaa-US-x-west"]),
    ("cmn", &["zh", "zh-CN", "zh-TW", "cmn"]),
    (PINYIN, &["zh-Latn-pinyin"]),
    ("de", &["de", "de-DE"]),
    ("en-us-nyc", &["en-US-x-nyc"]),
    ("es", &["es", "es-ES"]),
    ("it", &["it", "it-IT"]),
    ("piqd", &["tlh"]),
    ("py", &["art-x-pyash"]),
    ("yue", &["yue", "zh-HK"]),
];

pub(crate) struct Voice {
    pub(crate) listing: ProviderVoice,
    /// What selects it on espeak-ng's command line.
    pub(crate) argument: String,
}

/// A line of `espeak-ng --voices`, such as
/// ` 5  fr-fr  --/M  French_(France)  roa/fr  (fr 5)`.
struct Row<'a> {
    priority: u8,
    language: &'a str,
    name: &'a str,
    file: &'a str,
    /// Other languages that it serves, with its priority for each. The lowest is the best.
    others: Vec<(&'a str, u8)>,
}

/// The voices in the output of `espeak-ng --voices`. Routing takes the first that fits, so each
/// language's usual voice comes before its regional ones.
pub(crate) fn parse(table: &str) -> Vec<Voice> {
    // The mbrola voices need other packages.
    let mut rows: Vec<_> =
        table.lines().filter_map(Row::parse).filter(|row| !row.file.starts_with("mb")).collect();
    rows.sort_by_cached_key(Row::rank);
    // `cmn` turns characters into pinyin, and then reads that as English.
    if let Some(file) =
        rows.iter().find(|row| row.language.eq_ignore_ascii_case(PINYIN)).map(|row| row.file)
    {
        rows.iter_mut().filter(|row| row.language == "cmn").for_each(|row| row.file = file);
    }
    let mut ids: Vec<String> = Vec::new();
    let mut voices = Vec::new();
    for row in rows {
        let mut id = row.language.to_lowercase();
        if ids.contains(&id) {
            id =
                row.file.rsplit_once(['/', '\\']).map_or(row.file, |(_, name)| name).to_lowercase();
        }
        voices.push(row.voice(&id, "", VoiceGender::Male));
        voices.push(row.voice(&id, FEMALE, VoiceGender::Female));
        ids.push(id);
    }
    voices
}

impl<'a> Row<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let mut columns = line.split_whitespace();
        let priority = columns.next()?.parse().ok()?;
        let (language, name, file) = (columns.next()?, columns.nth(1)?, columns.next()?);
        let others = line.rsplit_once(file)?.1.split(['(', ')']).filter_map(|other| {
            let (language, priority) = other.split_once(' ')?;
            Some((language, priority.parse().ok()?))
        });
        Some(Self { priority, language, name, file, others: others.collect() })
    }

    /// Its language, and its priority when only that language is asked for.
    fn rank(&self) -> (String, u8) {
        let tag = self.tags(self.language).swap_remove(0);
        let language = tag.split_once('-').map_or(&*tag, |(language, _)| language);
        let claims = self.others.iter().copied().chain([(self.language, self.priority)]);
        let priority = claims.filter(|&(claimed, _)| claimed == language).map(|(_, p)| p).min();
        // Cantonese also answers to `zh`, and has to come after Mandarin.
        (language.replace("yue", "zh-yue"), priority.unwrap_or(u8::MAX))
    }

    /// Its own tag, then the others that it answers to.
    fn tags(&self, id: &str) -> Vec<String> {
        let mut tags = match TAGS.iter().find(|(name, _)| name.eq_ignore_ascii_case(id)) {
            Some((_, tags)) => tags.iter().map(|&tag| tag.to_owned()).collect(),
            None => vec![conventional_case(id)],
        };
        for (other, _) in &self.others {
            // Longer ones, such as `hy-arevela` and `zh-cmn`, are deprecated.
            let other = conventional_case(other);
            if other.split('-').all(|part| part.len() == 2) && !tags.contains(&other) {
                tags.push(other);
            }
        }
        tags
    }

    fn voice(&self, id: &str, variant: &str, gender: VoiceGender) -> Voice {
        let mut tags = self
            .tags(id)
            .into_iter()
            .map(|tag| NonEmptyString::new(tag).expect("a column is never empty"));
        let mut listing = ProviderVoice::new(tags.next().expect("a row has its own tag"));
        listing.locales = Some(tags.collect::<Vec<_>>()).filter(|tags| !tags.is_empty());
        listing.id = NonEmptyString::new(format!("{id}{variant}")).ok();
        listing.name = NonEmptyString::new(self.name.replace('_', " ").trim()).ok();
        listing.gender = Some(gender);
        listing.network_required = Some(false);
        Voice { listing, argument: format!("{}{variant}", self.file) }
    }
}

/// `fa-latn` is `fa-Latn`, and `en-gb-x-rp` is `en-GB-x-rp`. A name that is no BCP 47 tag is kept.
fn conventional_case(tag: &str) -> String {
    Locale::normalize(tag).map_or_else(|_| tag.to_owned(), String::from)
}
