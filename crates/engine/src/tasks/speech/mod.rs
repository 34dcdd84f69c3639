//! `text_to_speech`: text that is played, or kept as a file.

mod artifact;
mod playback;
mod provider;
mod requirements;
mod services;
mod sound;
pub(crate) mod voices;

use nearside_contracts::{PrepareRequest, RouteTask, SpeechDelivery, SpeechRequest, TaskOutput};

pub use self::provider::SpeechPiece;
use self::sound::Sound;
use crate::attempt::{Delivery, Failure, RunState};
use crate::error::Error;
use crate::host::{AudioOutput, Host};
use crate::kind::Kind;
use crate::limits::Limits;
use crate::queue::Ticket;
use crate::validation::Issues;

pub(crate) struct Speech;

impl Kind for Speech {
    type Request = SpeechRequest;

    fn validate(request: &SpeechRequest, limits: &Limits, issues: &mut Issues) -> Self {
        let (speech, limit) = (&request.speech, limits.speech_chars);
        let chars = speech.text.chars().count() as u64;
        if speech.text.trim().is_empty() {
            issues.add("/speech/text", "the text is only white space");
        } else if chars > limit {
            let message = format!("{chars} characters are over the speech limit of {limit}");
            issues.add("/speech/text", message);
        }
        issues.locale("/speech/locale", &speech.locale);
        Self
    }

    /// A provider that waited for the speaker while it held its model could block the utterance ahead
    /// of it, so the run waits before it starts one.
    fn enqueue(request: &SpeechRequest, run: &RunState) -> Option<Ticket> {
        let is_played = matches!(request.delivery, SpeechDelivery::Playback(_));
        (is_played && run.audio_output.is_none()).then(|| run.shared.speaker.join())
    }

    async fn check_host(
        request: &SpeechRequest,
        host: &Host,
        own: Option<&dyn AudioOutput>,
    ) -> Result<(), Error> {
        if let SpeechDelivery::Playback(_) = request.delivery {
            let checked = services::output(host, own)?.check().await;
            checked.map_err(|error| services::unavailable(&error))?;
        } else if let Some(name) = request.delivery.destination_ref() {
            services::destinations(host, name)?;
        }
        Ok(())
    }

    fn require(request: &SpeechRequest, task: &mut RouteTask) {
        requirements::of_request(request, task);
    }

    fn require_for_preparation(request: &PrepareRequest, task: &mut RouteTask) {
        requirements::of_preparation(request, task);
    }

    async fn deliver(
        &self,
        request: &SpeechRequest,
        delivery: Delivery<'_, SpeechRequest>,
    ) -> Result<TaskOutput, Failure> {
        let mut sound = Sound { delivery, spoken: None };
        Ok(match &request.delivery {
            SpeechDelivery::Playback(_) => {
                let output = playback::deliver(&mut sound).await?;
                output.with_speech(sound.spoken(&request.speech)).into()
            }
            SpeechDelivery::Artifact(wanted) => {
                let output = artifact::deliver(&mut sound, wanted).await?;
                output.with_speech(sound.spoken(&request.speech)).into()
            }
            _ => unreachable!("the contract has no other delivery of speech"),
        })
    }
}
