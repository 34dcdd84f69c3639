//! The espeak-ng program. It is under the GPL, so it is run and never linked.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use nearside_engine::{Audio, AudioFormat};
use nearside_language::spell_minus;
use tokio::io::AsyncWriteExt;

use crate::process::{command, failure_reason};

/// espeak-ng takes milliseconds for a sentence, so a process that runs this long has hung.
const TIMEOUT: Duration = Duration::from_secs(20);

const WORDS_PER_MINUTE: f64 = 175.0;
/// The word for a minus sign, in languages where espeak-ng skips the sign. The other languages get
/// U+2212, which espeak-ng says, if only in English.
const MINUS: [(&str, &str); 20] = [
    ("ar", "سالب"),
    ("bg", "минус"),
    ("ca", "menys"),
    ("cmn", "负"),
    ("cs", "minus"),
    ("da", "minus"),
    ("el", "μείον"),
    ("es", "menos"),
    ("fi", "miinus"),
    ("fr", "moins"),
    ("ja", "マイナス"),
    ("ko", "마이너스"),
    ("nl", "min"),
    ("pl", "minus"),
    ("pt", "menos"),
    ("ru", "минус"),
    ("sv", "minus"),
    ("tr", "eksi"),
    ("uk", "мінус"),
    ("yue", "負"),
];

/// Parts of numbers and units that espeak-ng mispronounces, by language, with a spelling that it
/// reads correctly.
const RESPELLINGS: [(&str, &str, &str); 13] = [
    ("de", "sechste", "sexte"),
    ("de", "byte", "bait"),
    ("de", "et cetera", "et zetera"),
    ("es", "byte", "bait"),
    ("fr", "huitième", "huittième"),
    ("fr", "centième", "centtième"),
    ("fr", "dix-neuvième", "diz-neuvième"),
    ("fr", "tre-vingt-deux", "tre-vin-deux"),
    ("fr", "tre-vingt-huit", "tre-vin-huit"),
    ("fr", "tre-vingt-onz", "tre-vin-onz"),
    ("fr", "cent euros", "cent-t-euros"),
    ("fr", "cent ans", "cent-t-ans"),
    ("fr", "et cetera", "ette cétéra"),
];

/// Why espeak-ng gave no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EspeakError {
    /// There is no such program.
    #[error(
        "{} was not found; install espeak-ng with the system's package manager, \
         such as `apt install espeak-ng` or `brew install espeak-ng`",
        .0.display()
    )]
    NotInstalled(PathBuf),
    /// The program could not be started, reported an error, hung, or wrote something unexpected.
    #[error("espeak-ng failed: {0}")]
    Failed(String),
}

/// Runs espeak-ng, once for each call. Dropping a call's future kills the process.
///
/// Text goes in on standard input and stays text: none of it is taken as an option, as markup or as
/// phonemes.
#[derive(Clone, Debug)]
pub struct Espeak {
    program: PathBuf,
}

impl Default for Espeak {
    /// The `espeak-ng` on the `PATH`.
    fn default() -> Self {
        Self::at("espeak-ng")
    }
}

impl Espeak {
    /// The program at this path.
    pub fn at(program: impl Into<PathBuf>) -> Self {
        Self { program: program.into() }
    }

    /// The table that `--voices` prints.
    pub async fn voices(&self) -> Result<String, EspeakError> {
        Ok(String::from_utf8_lossy(&self.run(&["--voices"], "").await?).into_owned())
    }

    /// The sound of a sentence, at multiples of the voice's own rate and pitch.
    pub async fn speak(
        &self,
        voice: &str,
        text: &str,
        rate: f64,
        pitch: f64,
    ) -> Result<Audio, EspeakError> {
        // espeak-ng's scale of pitch runs from an octave below, at 0, to nearly one above, at 99.
        let [speed, pitch] =
            [WORDS_PER_MINUTE * rate, (50.0 + 50.0 * pitch.log2()).clamp(0.0, 99.0)]
                .map(|it| format!("{it:.0}"));
        let arguments = ["--stdin", "-b", "1", "-v", voice, "-s", &speed, "-p", &pitch, "--stdout"];
        let wav = self.run(&arguments, &prepare(voice, text)).await?;
        let reader = hound::WavReader::new(&wav[..]).map_err(|error| {
            EspeakError::Failed(format!("the output is not WAV audio ({error})"))
        })?;
        let spec = reader.spec();
        if spec.bits_per_sample != 16 {
            return Err(EspeakError::Failed("the output is not 16-bit audio".into()));
        }
        // The sizes in the header are placeholders: the samples are all that follows it.
        let samples = reader.into_inner().as_chunks().0.iter().map(|&b| i16::from_le_bytes(b));
        Ok(Audio::new(AudioFormat::new(spec.sample_rate, spec.channels), samples.collect()))
    }

    /// The words of a clause in the International Phonetic Alphabet, with no punctuation.
    pub async fn phonemes(&self, voice: &str, text: &str) -> Result<String, EspeakError> {
        let arguments = ["--stdin", "-b", "1", "-v", voice, "-q", "--ipa"];
        let output = self.run(&arguments, &prepare(voice, text)).await?;
        // A borrowed word is wrapped in the names of languages: "(en)tˈiːm(de)".
        let phonemes: String =
            String::from_utf8_lossy(&output).split(['(', ')']).step_by(2).collect();
        Ok(phonemes.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    async fn run(&self, arguments: &[&str], input: &str) -> Result<Vec<u8>, EspeakError> {
        let failed = |error: io::Error| EspeakError::Failed(error.to_string());
        let mut child = match command(&self.program).args(arguments).stdout(Stdio::piped()).spawn()
        {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Err(EspeakError::NotInstalled(self.program.clone()));
            }
            started => started.map_err(failed)?,
        };
        let mut stdin = child.stdin.take().expect("`command` pipes standard input");
        let feed = async move {
            stdin.write_all(input.as_bytes()).await?;
            stdin.flush().await
        };
        let exchange = async { tokio::join!(feed, child.wait_with_output()) };
        let (fed, output) = tokio::time::timeout(TIMEOUT, exchange)
            .await
            .map_err(|_| EspeakError::Failed(format!("no output came within {TIMEOUT:?}")))?;
        let output = output.map_err(failed)?;
        // Some versions exit with 0 after refusing a voice.
        if !output.status.success() || output.stdout.is_empty() {
            return Err(EspeakError::Failed(failure_reason(&output)));
        }
        fed.map_err(failed)?;
        Ok(output.stdout)
    }
}

/// The language of a voice such as `gmw/en-US+f3`.
pub(crate) fn language(voice: &str) -> String {
    let name = voice.rsplit_once(['/', '\\']).map_or(voice, |(_, name)| name);
    name.split_once(['-', '+']).map_or(name, |(language, _)| language).to_lowercase()
}

/// Removes what espeak-ng would interpret: `[[` starts phonemes, and a control character a command. Hebrew's
/// vowel points go too, since it spells out a word that has them. What it would misread is respelled.
fn prepare(voice: &str, text: &str) -> String {
    let language = language(voice);
    let minus = MINUS.iter().find(|(own, _)| *own == language);
    let minus = minus.map_or(" −".to_owned(), |(_, word)| format!(" {word} "));
    let is_point = |it: char| ('\u{591}'..='\u{5c7}').contains(&it) && it != '\u{5be}';
    let text = spell_minus(text, &minus).replace(is_point, "");
    let respellings = RESPELLINGS.iter().filter(|(own, ..)| *own == language);
    let capitalize = |word: &str| word[..1].to_uppercase() + &word[1..];
    let text = respellings.fold(text, |text, (_, from, to)| {
        text.replace(from, to).replace(&capitalize(from), &capitalize(to))
    });
    text.replace(char::is_control, " ").replace('[', "[ ").replace(']', " ]") + "\n"
}
