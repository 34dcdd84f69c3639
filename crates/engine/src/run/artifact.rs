//! Delivering speech as a file, to the engine's store or to a destination of the host's.

use nearside_contracts::{
    ArtifactDelivery, ArtifactLifetime, ArtifactOutput, ArtifactOwner, ErrorCode, MediaArtifact,
    SpeechOutput,
};

use super::attempt::{Delivered, Failure};
use super::feed::{Feed, Next};
use super::{Run, playback};
use crate::artifacts::{self, Claim};
use crate::audio::AudioFormat;
use crate::delivery::destinations;
use crate::error::Error;
use crate::provider::Piece;
use crate::shared::fresh_id;
use crate::{clock, wav, words};

pub(super) async fn deliver(
    run: &mut Run,
    feed: &mut Feed,
    delivery: &ArtifactDelivery,
    spoken: SpeechOutput,
) -> Result<Delivered, Failure> {
    let limit = run.shared.limits.artifact_bytes;
    let mut file = match feed.next(run.budget).await? {
        Next::Piece(piece) => File::begin(piece, delivery, limit)?,
        Next::Done(_) => return Err(Failure::mismatch("it produced no sound")),
    };
    let mut completion = loop {
        match feed.next(run.budget).await? {
            Next::Piece(piece) => file.append(piece)?,
            Next::Done(completion) => break completion,
        }
    };
    let (mut artifact, bytes) = file.finish();
    let claim = hand_over(run, delivery, &mut artifact, bytes).await.map_err(Failure::host)?;
    let output = ArtifactOutput::new(artifact).with_speech(feed.spoken(&mut completion, spoken));
    Ok(Delivered { output: output.into(), completion, claim })
}

async fn hand_over(
    run: &mut Run,
    delivery: &ArtifactDelivery,
    artifact: &mut MediaArtifact,
    bytes: Vec<u8>,
) -> Result<Option<Claim>, Error> {
    run.commit();
    let shared = &run.shared;
    let Some(name) = &delivery.destination_ref else {
        return shared
            .artifacts
            .insert(&artifact.id, bytes, shared.limits.artifact_store_bytes)
            .map(Some);
    };
    artifact.owner = ArtifactOwner::Application;
    artifact.destination_ref = Some(name.clone());
    destinations(&shared.host, name)?.write(name, artifact, bytes).await.map_err(|error| {
        let message = format!("writing to `{name}` failed: {}", words::chain(&*error));
        Error::coded(ErrorCode::ArtifactDestinationWriteFailed, message).with_source(error)
    })?;
    Ok(None)
}

/// An artifact in the making.
struct File {
    media_type: String,
    /// `Some` if the provider sends samples, which are packed as WAV.
    format: Option<AudioFormat>,
    bytes: Vec<u8>,
    limit: u64,
}

impl File {
    fn begin(first: Piece, delivery: &ArtifactDelivery, limit: u64) -> Result<Self, Failure> {
        let mut file = match &first {
            Piece::Audio(audio) => Self {
                media_type: wav::MEDIA_TYPE.to_owned(),
                format: Some(audio.format()),
                bytes: vec![0; wav::HEADER_LEN],
                limit: limit.min(wav::MAX_LEN),
            },
            Piece::Media { media_type, .. } => {
                Self { media_type: media_type.clone(), format: None, bytes: Vec::new(), limit }
            }
            Piece::Text(_) | Piece::Snapshot(_) | Piece::Calling => {
                return Err(Failure::mismatch("it produced text where speech was asked for"));
            }
        };
        let is_sound = nearside_planner::media_type_satisfies(&file.media_type, "audio/*");
        if !is_sound || !artifacts::accepts(delivery, &file.media_type) {
            let message = format!("it produced `{}`, which was not asked for", file.media_type);
            return Err(Failure::mismatch(message));
        }
        file.append(first)?;
        Ok(file)
    }

    fn append(&mut self, piece: Piece) -> Result<(), Failure> {
        if self.format.is_some() {
            let audio = playback::samples(piece, self.format)?;
            self.make_room(audio.samples().len() * 2)?;
            self.bytes.extend(audio.samples().iter().flat_map(|sample| sample.to_le_bytes()));
        } else if let Piece::Media { media_type, bytes } = piece
            && media_type == self.media_type
        {
            self.make_room(bytes.len())?;
            self.bytes.extend(bytes);
        } else {
            return Err(Failure::mismatch("its media type changed within the artifact"));
        }
        Ok(())
    }

    fn make_room(&mut self, more: usize) -> Result<(), Failure> {
        if (self.bytes.len() + more) as u64 > self.limit {
            let message = format!("the artifact is over the limit of {} bytes", self.limit);
            return Err(Failure::nobody(Error::coded(ErrorCode::ArtifactTooLarge, message)));
        }
        self.bytes.reserve(more);
        Ok(())
    }

    fn finish(mut self) -> (MediaArtifact, Vec<u8>) {
        let mut artifact = MediaArtifact::new(
            fresh_id("artifact"),
            words::non_empty(self.media_type),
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
