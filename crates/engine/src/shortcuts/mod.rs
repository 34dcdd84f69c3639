//! One-line forms of the common requests, for callers who want only the text, the data or the sound.

#[cfg(feature = "structured-output")]
mod extract;
mod options;
mod search;
mod text_stream;
#[cfg(feature = "structured-output")]
mod tools;
mod transcribe;

use nearside_contracts::{
    ArtifactDelivery, ArtifactReadRequest, PlaybackDelivery, SpeechOutput, TaskOutput,
};

#[cfg(feature = "structured-output")]
pub use self::extract::Extracted;
pub use self::options::Options;
pub use self::text_stream::TextStream;
#[cfg(feature = "structured-output")]
pub use self::tools::{ToolAnswer, Toolbox};
use crate::engine::Engine;
use crate::error::Error;

const SPOKEN: &str = "the output of speech says what spoke";

/// Speech as a file in memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Speech {
    /// The file.
    pub bytes: Vec<u8>,
    /// Its format, such as `audio/wav`.
    pub media_type: String,
    /// The language and the voice that spoke.
    pub spoken: SpeechOutput,
}

impl Engine {
    /// Sets privacy and other options for the shortcuts below.
    pub fn options(&self) -> Options {
        Options::new(self.clone())
    }

    /// Answers a prompt.
    pub async fn generate_text(&self, prompt: impl Into<String>) -> Result<String, Error> {
        self.options().generate_text(prompt).await
    }

    /// Answers a prompt piece by piece.
    pub async fn stream_text(&self, prompt: impl Into<String>) -> Result<TextStream, Error> {
        self.options().stream_text(prompt).await
    }

    /// Says `text` aloud in the language of `locale`, and returns when the sound has ended.
    pub async fn speak(
        &self,
        text: impl Into<String>,
        locale: &str,
    ) -> Result<SpeechOutput, Error> {
        self.options().speak(text, locale).await
    }

    /// Speaks `text` into a file. Nothing is left in the engine to dispose of.
    pub async fn generate_speech(
        &self,
        text: impl Into<String>,
        locale: &str,
    ) -> Result<Speech, Error> {
        self.options().generate_speech(text, locale).await
    }
}

impl Options {
    /// [`Engine::generate_text`], with these options.
    pub async fn generate_text(&self, prompt: impl Into<String>) -> Result<String, Error> {
        let result = self.engine.run(self.text_request(prompt.into())?).await?;
        Ok(result.text().expect("a text request has text for its output").to_owned())
    }

    /// [`Engine::stream_text`], with these options.
    pub async fn stream_text(&self, prompt: impl Into<String>) -> Result<TextStream, Error> {
        Ok(TextStream::new(self.engine.stream(self.text_request(prompt.into())?).await?))
    }

    /// [`Engine::speak`], with these options.
    pub async fn speak(
        &self,
        text: impl Into<String>,
        locale: &str,
    ) -> Result<SpeechOutput, Error> {
        let mut delivery = PlaybackDelivery::new();
        delivery.playback.clone_from(&self.playback);
        let request = self.speech_request(text.into(), locale, delivery.into())?;
        let output = self.engine.run(request).await?.output;
        Ok(output.speech().cloned().expect(SPOKEN))
    }

    /// [`Engine::generate_speech`], with these options.
    pub async fn generate_speech(
        &self,
        text: impl Into<String>,
        locale: &str,
    ) -> Result<Speech, Error> {
        let request = self.speech_request(text.into(), locale, ArtifactDelivery::new().into())?;
        let TaskOutput::Artifact(output) = self.engine.run(request).await?.output else {
            unreachable!("an artifact delivery has an artifact for its output");
        };
        let bytes =
            self.engine.read_artifact(&ArtifactReadRequest::new(output.artifact.id.clone()));
        self.engine.dispose_artifact(&output.artifact.id);
        let spoken = output.speech.expect(SPOKEN);
        Ok(Speech { bytes: bytes?, media_type: output.artifact.media_type.into(), spoken })
    }
}
