//! Delivering speech as a file, to the engine's store or to a destination of the host's.

use nearside_contracts::{
    ArtifactDelivery, ArtifactLifetime, ArtifactOutput, ArtifactOwner, ErrorCode, MediaArtifact,
};

use super::provider::{SpeechPiece, accepts};
use super::services::destinations;
use super::sound::{Sound, samples};
use crate::attempt::{Failure, RunState};
use crate::audio::AudioFormat;
use crate::error::Error;
use crate::shared::fresh_id;
use crate::{clock, strings, wav};

pub(super) async fn deliver(
    sound: &mut Sound<'_>,
    delivery: &ArtifactDelivery,
) -> Result<ArtifactOutput, Failure> {
    let limit = sound.delivery.run.shared.limits.artifact_bytes;
    let mut file = File::begin(sound.first().await?, delivery, limit)?;
    while let Some(piece) = sound.next().await? {
        file.append(piece)?;
    }
    let (mut artifact, bytes) = file.finish();
    sound.delivery.commit();
    store(sound.delivery.run, delivery, &mut artifact, bytes).await.map_err(Failure::fatal)?;
    Ok(ArtifactOutput::new(artifact))
}

async fn store(
    run: &mut RunState,
    delivery: &ArtifactDelivery,
    artifact: &mut MediaArtifact,
    bytes: Vec<u8>,
) -> Result<(), Error> {
    let shared = &run.shared;
    let Some(name) = &delivery.destination_ref else {
        let limit = shared.limits.artifact_store_bytes;
        run.artifact = Some(shared.artifacts.insert(&artifact.id, bytes, limit)?);
        return Ok(());
    };
    artifact.owner = ArtifactOwner::Application;
    artifact.destination_ref = Some(name.clone());
    destinations(&shared.host, name)?.write(name, artifact, bytes).await.map_err(|error| {
        let message = format!("writing to `{name}` failed: {}", strings::chain(&*error));
        Error::coded(ErrorCode::ArtifactDestinationWriteFailed, message).with_source(error)
    })
}

/// An artifact that is being written.
struct File {
    media_type: String,
    /// `Some` if the provider sends samples, which are packed as WAV.
    format: Option<AudioFormat>,
    bytes: Vec<u8>,
    limit: u64,
}

impl File {
    fn begin(first: SpeechPiece, delivery: &ArtifactDelivery, limit: u64) -> Result<Self, Failure> {
        let mut file = match &first {
            SpeechPiece::Audio(audio) => Self {
                media_type: wav::MEDIA_TYPE.to_owned(),
                format: Some(audio.format()),
                bytes: vec![0; wav::HEADER_LEN],
                limit: limit.min(wav::MAX_LEN),
            },
            SpeechPiece::Media { media_type, .. } => {
                Self { media_type: media_type.clone(), format: None, bytes: Vec::new(), limit }
            }
            SpeechPiece::Spoken(_) => unreachable!("`Sound` passes on only sound"),
        };
        let is_sound = nearside_planner::media_type_satisfies(&file.media_type, "audio/*");
        if !is_sound || !accepts(delivery, &file.media_type) {
            let message =
                format!("the provider produced `{}`, which was not asked for", file.media_type);
            return Err(Failure::mismatch(message));
        }
        file.append(first)?;
        Ok(file)
    }

    fn append(&mut self, piece: SpeechPiece) -> Result<(), Failure> {
        if self.format.is_some() {
            let audio = samples(piece, self.format)?;
            self.reserve(audio.samples().len() * 2)?;
            self.bytes.extend(audio.samples().iter().flat_map(|sample| sample.to_le_bytes()));
        } else if let SpeechPiece::Media { media_type, bytes } = piece
            && media_type == self.media_type
        {
            self.reserve(bytes.len())?;
            self.bytes.extend(bytes);
        } else {
            return Err(Failure::mismatch("the media type changed within the artifact"));
        }
        Ok(())
    }

    fn reserve(&mut self, more: usize) -> Result<(), Failure> {
        if (self.bytes.len() + more) as u64 > self.limit {
            let message = format!("the artifact is over the limit of {} bytes", self.limit);
            return Err(Failure::fall_back(Error::coded(ErrorCode::ArtifactTooLarge, message)));
        }
        self.bytes.reserve(more);
        Ok(())
    }

    fn finish(mut self) -> (MediaArtifact, Vec<u8>) {
        let mut artifact = MediaArtifact::new(
            fresh_id("artifact"),
            strings::non_empty(self.media_type),
            ArtifactOwner::Engine,
            ArtifactLifetime::UntilDisposed,
        );
        artifact.byte_length = Some(self.bytes.len() as u64);
        if let Some(format) = self.format {
            wav::write_header(&mut self.bytes, format);
            let samples = (self.bytes.len() - wav::HEADER_LEN) / 2;
            artifact.duration_ms = Some(clock::millis(format.duration(samples)));
        }
        (artifact, self.bytes)
    }
}
