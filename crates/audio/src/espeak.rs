//! The espeak-ng program. It is under the GPL, so it is run and never linked.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use nearside_engine::{Audio, AudioFormat};
use tokio::io::AsyncWriteExt;

use crate::process::{command, complaint};

/// A sentence takes it milliseconds, so a run this long has hung.
const PATIENCE: Duration = Duration::from_secs(20);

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
    /// It could not be started, reported an error, hung, or wrote something unexpected.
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

    /// The sound of a sentence.
    pub async fn speak(&self, voice: &str, text: &str) -> Result<Audio, EspeakError> {
        let wav =
            self.run(&["--stdin", "-b", "1", "-v", voice, "--stdout"], &literal(text)).await?;
        let reader = hound::WavReader::new(&wav[..])
            .map_err(|error| EspeakError::Failed(format!("it wrote no WAV audio ({error})")))?;
        let spec = reader.spec();
        if spec.bits_per_sample != 16 {
            return Err(EspeakError::Failed("its audio does not have 16 bits".into()));
        }
        // The sizes in the header are placeholders: the samples are all that follows it.
        let samples = reader.into_inner().as_chunks().0.iter().map(|&b| i16::from_le_bytes(b));
        Ok(Audio::new(AudioFormat::new(spec.sample_rate, spec.channels), samples.collect()))
    }

    /// The words of a clause in the International Phonetic Alphabet, with no punctuation.
    pub async fn phonemes(&self, voice: &str, text: &str) -> Result<String, EspeakError> {
        let arguments = ["--stdin", "-b", "1", "-v", voice, "-q", "--ipa"];
        let output = self.run(&arguments, &literal(text)).await?;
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
        let stdin = child.stdin.take();
        let feed = async move {
            let Some(mut stdin) = stdin else { return Ok(()) };
            stdin.write_all(input.as_bytes()).await?;
            stdin.flush().await
        };
        let exchange = async { tokio::join!(feed, child.wait_with_output()) };
        let (fed, output) = tokio::time::timeout(PATIENCE, exchange)
            .await
            .map_err(|_| EspeakError::Failed(format!("it gave no answer in {PATIENCE:?}")))?;
        let output = output.map_err(failed)?;
        // Some versions exit with 0 after refusing a voice.
        if !output.status.success() || output.stdout.is_empty() {
            return Err(EspeakError::Failed(complaint(&output)));
        }
        fed.map_err(failed)?;
        Ok(output.stdout)
    }
}

/// Takes out what espeak-ng would obey: `[[` starts phonemes, and a control character a command.
fn literal(text: &str) -> String {
    text.replace(char::is_control, " ").replace('[', "[ ").replace(']', " ]") + "\n"
}
