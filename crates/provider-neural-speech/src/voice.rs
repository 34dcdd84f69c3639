//! A voice as it is configured.

use std::path::{Path, PathBuf};

use nearside_engine::contracts::VoiceGender;
use nearside_models::{Bundle, Source};

const REPOSITORY: &str = "rhasspy/piper-voices";
const COMMIT: &str = "787e2bde51f316fdd6727dbe37b765f37c766413";

struct BuiltIn {
    name: &'static str,
    gender: VoiceGender,
    /// The size and SHA-256 of each file.
    model: (u64, &'static str),
    settings: (u64, &'static str),
}

const BUILT_IN: [BuiltIn; 3] = [
    BuiltIn {
        name: "en_US-ljspeech-medium",
        gender: VoiceGender::Female,
        model: (63_531_379, "6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22"),
        settings: (4_972, "141d612cc0a95ed7efc1ca936b845c2364967f2e9217c5dbfcf69fc4d6c65860"),
    },
    BuiltIn {
        name: "en_US-john-medium",
        gender: VoiceGender::Male,
        model: (63_531_379, "789c6c875726e627ddee93d51d8727859abe9c091c3d141591f4b83c2072e988"),
        settings: (4_965, "af60f177b6b550f3d7a302720c0fb89e7f94a82b5dca464775ef63b1c69ba09a"),
    },
    BuiltIn {
        name: "en_GB-cori-high",
        gender: VoiceGender::Female,
        model: (114_219_352, "470b4dd634c98f8a4850d7626ffc3dfc90774628eeef6605a6dd8f88f30a5903"),
        settings: (4_963, "9e7fb5b5671612c22f3c81cbe46c1ae87b031a4632bcb509e499dad6f1e2adec"),
    },
];

/// A Piper voice: an `.onnx` model, with its `.onnx.json` beside it.
///
/// ```
/// use nearside_engine::contracts::VoiceGender;
/// use nearside_provider_neural_speech::Voice;
///
/// let german = Voice::piper("de_DE-thorsten-medium").gender(VoiceGender::Male);
/// let one_of_many = Voice::piper("en_GB-vctk-medium").speaker("p239");
/// let own = Voice::file("voices/narrator.onnx").locale("en-AU");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Voice {
    pub(crate) files: VoiceFiles,
    pub(crate) id: Option<String>,
    pub(crate) locale: Option<String>,
    pub(crate) gender: Option<VoiceGender>,
    pub(crate) speaker: Option<String>,
    /// What is wrong with the voice, for the provider's builder to report.
    pub(crate) error: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct VoiceFiles {
    pub(crate) bundle: Bundle,
    pub(crate) model: String,
    /// Whether sizes and checksums are known without asking the hub.
    pub(crate) pinned: bool,
}

impl VoiceFiles {
    pub(crate) fn settings(&self) -> String {
        format!("{}.json", self.model)
    }

    /// The model's file name without its extension.
    pub(crate) fn name(&self) -> &str {
        let file = self.model.rsplit_once('/').map_or(&*self.model, |(_, file)| file);
        file.strip_suffix(".onnx").unwrap_or(file)
    }

    /// The locale that the name starts with, if it follows Piper's `de_DE-thorsten-medium`.
    pub(crate) fn named_locale(&self) -> Option<&str> {
        let (locale, _) = self.name().split_once('-')?;
        let (language, region) = locale.split_once('_')?;
        let is_language =
            matches!(language.len(), 2 | 3) && language.bytes().all(|b| b.is_ascii_lowercase());
        let is_region = region.len() == 2 && region.bytes().all(|b| b.is_ascii_uppercase());
        (is_language && is_region).then_some(locale)
    }
}

impl Voice {
    /// The three English voices that a provider has unless it is given others.
    pub fn built_in() -> impl Iterator<Item = Self> {
        BUILT_IN.iter().map(|voice| Self::piper(voice.name))
    }

    /// A voice of the hub's `rhasspy/piper-voices` by its name, such as `de_DE-thorsten-medium`.
    pub fn piper(name: &str) -> Self {
        let source = Source::hub(REPOSITORY, COMMIT);
        let parts: Vec<_> = name.split('-').collect();
        let (Some((language, _)), [locale, speaker, quality]) = (name.split_once('_'), &parts[..])
        else {
            let error = Some("a Piper voice has a name such as de_DE-thorsten-medium");
            return Self { error, ..Self::new(source, name) };
        };
        let path = format!("{language}/{locale}/{speaker}/{quality}/{name}.onnx");
        let mut voice = Self::new(source.clone(), path);
        if let Some(BuiltIn { gender, model, settings, .. }) =
            BUILT_IN.iter().find(|voice| voice.name == name)
        {
            voice.gender = Some(*gender);
            voice.files.pinned = true;
            voice.files.bundle = Bundle::new(source)
                .pinned(voice.files.settings(), settings.0, settings.1)
                .pinned(&voice.files.model, model.0, model.1);
        }
        voice
    }

    /// A voice on this device, by the path of its `.onnx` file.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let folder = path.parent().filter(|folder| *folder != Path::new(""));
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Self::new(Source::folder(folder.unwrap_or(Path::new("."))), name)
    }

    /// A voice in any hub repository or folder, by the path of its `.onnx` file in there.
    pub fn new(source: Source, model: impl Into<String>) -> Self {
        let model = model.into();
        let error =
            (!model.ends_with(".onnx")).then_some("the path has to be that of an .onnx file");
        let bundle = Bundle::new(source).file(format!("{model}.json")).file(&model);
        let files = VoiceFiles { bundle, model, pinned: false };
        Self { files, id: None, locale: None, gender: None, speaker: None, error }
    }

    /// Sets the id that requests name it by. The default is the file's name without `.onnx`,
    /// followed by `:` and the speaker if one is chosen.
    pub fn id(self, id: impl Into<String>) -> Self {
        Self { id: Some(id.into()), ..self }
    }

    /// Sets its BCP 47 locale. The default comes from a name such as `de_DE-thorsten-medium`, or
    /// else from the `.onnx.json` of a voice that is on this device.
    pub fn locale(self, locale: impl Into<String>) -> Self {
        Self { locale: Some(locale.into()), ..self }
    }

    /// Sets its gender, which Piper's files don't record.
    pub fn gender(self, gender: VoiceGender) -> Self {
        Self { gender: Some(gender), ..self }
    }

    /// Chooses one of a model's speakers, by name or number. Voices that differ only in this share
    /// one loaded model.
    pub fn speaker(self, speaker: impl Into<String>) -> Self {
        Self { speaker: Some(speaker.into()), ..self }
    }
}
