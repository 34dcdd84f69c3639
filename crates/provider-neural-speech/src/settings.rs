//! The `.onnx.json` file that comes with a Piper voice.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;

use crate::english::Accent;
use crate::error::Error;

#[derive(Debug, Deserialize)]
pub(crate) struct Settings {
    audio: AudioSettings,
    espeak: Option<EspeakSettings>,
    language: Option<Language>,
    #[serde(default)]
    pub(crate) inference: Inference,
    phoneme_type: Option<String>,
    phoneme_id_map: HashMap<String, Vec<i32>>,
    /// The runs of phonemes that were one symbol in training. Newer voices have ids for diphthongs
    /// whether or not they were trained with them.
    vowel_clusters: Option<Vec<Vec<String>>>,
    #[serde(default)]
    num_speakers: u16,
    #[serde(default)]
    speaker_id_map: HashMap<String, u16>,
    #[serde(default)]
    default_speaker_id: u16,
}

#[derive(Debug, Deserialize)]
struct AudioSettings {
    sample_rate: u32,
}

#[derive(Debug, Deserialize)]
struct EspeakSettings {
    voice: String,
}

#[derive(Debug, Deserialize)]
struct Language {
    code: String,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default)]
pub(crate) struct Inference {
    pub(crate) noise_scale: f32,
    pub(crate) length_scale: f32,
    pub(crate) noise_w: f32,
}

impl Default for Inference {
    fn default() -> Self {
        Self { noise_scale: 0.667, length_scale: 1.0, noise_w: 0.8 }
    }
}

/// Where a voice's phonemes come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phonemes<'a> {
    Dictionary(Accent),
    /// The espeak-ng program, with this voice of its own.
    Espeak(&'a str),
    /// The voice reads letters.
    Letters,
}

impl Settings {
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let invalid = |cause: String| Error::Invalid { path: path.to_owned(), cause };
        let bytes = fs_err::read(path)?;
        let (text, _, had_errors) = encoding_rs::UTF_8.decode(&bytes);
        if had_errors {
            return Err(invalid("the file is not UTF-8 or UTF-16 text".into()));
        }
        let settings: Self = serde_json::from_str(&text).map_err(|e| invalid(e.to_string()))?;
        if let Some(mark) =
            ["^", "_", "$"].iter().find(|m| !settings.phoneme_id_map.contains_key(**m))
        {
            return Err(invalid(format!("phoneme_id_map lacks {mark:?}")));
        }
        if !(8_000..=192_000).contains(&settings.sample_rate()) {
            return Err(invalid("audio.sample_rate must be from 8000 to 192000".into()));
        }
        if !(0.1..=5.0).contains(&settings.inference.length_scale) {
            return Err(invalid("inference.length_scale must be from 0.1 to 5".into()));
        }
        Ok(settings)
    }

    pub(crate) fn sample_rate(&self) -> u32 {
        self.audio.sample_rate
    }

    /// The language that the file names, as it spells it.
    pub(crate) fn language(&self) -> Option<&str> {
        let espeak = self.espeak.as_ref().map(|espeak| espeak.voice.as_str());
        self.language.as_ref().map(|language| language.code.as_str()).or(espeak)
    }

    pub(crate) fn phonemes(&self) -> Result<Phonemes<'_>, Error> {
        // Piper's trainer once wrote the name of a Python enum here.
        let kind = self.phoneme_type.as_deref().unwrap_or("espeak");
        match (kind.trim_start_matches("PhonemeType.").to_lowercase().as_str(), &self.espeak) {
            ("text", _) => Ok(Phonemes::Letters),
            ("espeak", Some(EspeakSettings { voice })) => Ok(match &*voice.to_lowercase() {
                "en" | "en-gb" | "en-gb-x-rp" => Phonemes::Dictionary(Accent::British),
                "en-us" => Phonemes::Dictionary(Accent::American),
                _ => Phonemes::Espeak(voice),
            }),
            ("espeak", None) => Err(Error::Unsupported("the .onnx.json lacks espeak.voice".into())),
            _ => Err(Error::Unsupported(format!(
                "phoneme_type is {kind:?}, and only \"espeak\" and \"text\" are supported"
            ))),
        }
    }

    /// The number of the speaker who has this name or number, or of the default one.
    pub(crate) fn speaker(&self, wanted: Option<&str>) -> Result<u16, Error> {
        let Some(wanted) = wanted else { return Ok(self.default_speaker_id) };
        let numbered = || wanted.parse().ok().filter(|&n| n < self.num_speakers.max(1));
        self.speaker_id_map.get(wanted).copied().or_else(numbered).ok_or_else(|| {
            let mut names: Vec<_> = self.speaker_id_map.iter().map(|(name, n)| (n, name)).collect();
            names.sort();
            let names: Vec<_> = names.iter().take(10).map(|(_, name)| name.as_str()).collect();
            Error::Unsupported(match self.num_speakers {
                0 | 1 => format!("the model has one speaker, so {wanted:?} can't be chosen"),
                count => format!(
                    "{wanted:?} is none of the model's {count} speakers, which begin with {}",
                    names.join(", ")
                ),
            })
        })
    }

    /// Whether the voice has a symbol for this character.
    pub(crate) fn knows(&self, symbol: char) -> bool {
        self.phoneme_id_map.contains_key(symbol.encode_utf8(&mut [0; 4]) as &str)
    }

    /// The model's input, `^ _ (phoneme _)* $`. As in training, marks that it lacks are left out.
    pub(crate) fn ids(&self, phonemes: &str) -> Vec<i32> {
        let id = |symbol: &str| self.phoneme_id_map.get(symbol).map_or(&[][..], Vec::as_slice);
        let clusters = self.vowel_clusters.iter().flatten().map(|phonemes| phonemes.concat());
        let clusters: Vec<_> = clusters.filter(|it| !it.is_empty() && !id(it).is_empty()).collect();
        let mut ids = [id("^"), id("_")].concat();
        let mut rest = phonemes;
        while let Some(first) = rest.chars().next() {
            let cluster = clusters.iter().filter(|it| rest.starts_with(*it)).map(String::len).max();
            let symbol;
            (symbol, rest) = rest.split_at(cluster.unwrap_or(first.len_utf8()));
            if !id(symbol).is_empty() && !matches!(symbol, "^" | "_" | "$") {
                ids.extend(id(symbol).iter().chain(id("_")));
            }
        }
        ids.extend(id("$"));
        ids
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Settings;

    #[test]
    fn a_diphthong_is_one_symbol_only_where_it_was_in_training() {
        let ids = |clusters| {
            let map = json!({"^": [1], "_": [0], "$": [2], "a": [3], "ɪ": [4], "ʊ": [5], "aɪ": [6], "aʊ": [7]});
            let settings = json!({"audio": {"sample_rate": 22_050}, "phoneme_id_map": map, "vowel_clusters": clusters});
            let ids = serde_json::from_value::<Settings>(settings).unwrap().ids("aɪ?aʊ");
            ids.into_iter().filter(|&id| id > 2).collect::<Vec<_>>()
        };
        assert_eq!(ids(json!(null)), [3, 4, 3, 5]);
        assert_eq!(ids(json!([["a", "ɪ"]])), [6, 3, 5]);
        assert_eq!(ids(json!([["a", "ɪ"], ["a", "ʊ"], ["ʊ", "a"], []])), [6, 7]);
    }
}
