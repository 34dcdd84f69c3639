//! `transcribe`: the words in a recording.

mod writer;

use std::collections::BTreeMap;

use nearside_contracts::{
    MediaInput, NonEmptyString, Segment, SegmentEvent, TaskInputKind, TaskKind, TaskOutput,
    TaskRequest, TranscribeRequest, TranscriptOutput, TranscriptionProgress,
    TranscriptionProgressEvent,
};

pub use self::writer::{TranscriptFormat, TranscriptWriter};
use crate::attempt::{Delivery, Failure};
use crate::kind::Kind;
use crate::limits::Limits;
use crate::provider::TaskType;
use crate::validation::Issues;

const AUDIO: &str = "/transcribe/audio";

/// What a provider reports as it listens. The recording is its attempt's one
/// [input](crate::provider::Attempt::inputs).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum TranscribePiece {
    /// The next stretch of the transcript.
    Segment(Segment),
    /// How far it has come. The last one gives the recording's length.
    Progress(TranscriptionProgress),
}

impl TaskType for TranscribeRequest {
    const KIND: TaskKind = TaskKind::Transcribe;
    const INPUTS: &[TaskInputKind] = &[TaskInputKind::Audio];

    type Piece = TranscribePiece;

    fn of(request: &TaskRequest) -> Option<&Self> {
        if let TaskRequest::Transcribe(request) = request { Some(request) } else { None }
    }

    fn is_output(piece: &TranscribePiece) -> bool {
        matches!(piece, TranscribePiece::Segment(_))
    }
}

pub(crate) struct Transcribe;

impl Kind for Transcribe {
    type Request = TranscribeRequest;

    fn media(request: &TranscribeRequest) -> Vec<(String, &MediaInput)> {
        request.transcribe.audio.iter().map(|audio| (AUDIO.to_owned(), audio)).collect()
    }

    fn absent_media(request: &TranscribeRequest) -> Option<&'static str> {
        request.transcribe.audio.is_none().then_some(AUDIO)
    }

    fn validate(request: &TranscribeRequest, _: &Limits, issues: &mut Issues) -> Self {
        request
            .transcribe
            .language
            .iter()
            .for_each(|tag| issues.locale("/transcribe/language", tag));
        Self
    }

    async fn deliver(
        &self,
        _: &TranscribeRequest,
        mut delivery: Delivery<'_, TranscribeRequest>,
    ) -> Result<TaskOutput, Failure> {
        let mut output = TranscriptOutput::new("", Vec::new());
        let mut writer = TranscriptWriter::new(TranscriptFormat::Text);
        while let Some(piece) = delivery.next().await? {
            match piece {
                TranscribePiece::Progress(progress) => {
                    output.duration_ms = Some(progress.total_ms);
                    let sent = delivery.run.outbox.send(TranscriptionProgressEvent::new, progress);
                    delivery.run.budget.bound(sent).await.map_err(Failure::fatal)?;
                }
                TranscribePiece::Segment(segment) => {
                    let Some(segment) = tidied(segment, &output) else { continue };
                    delivery.begin_output();
                    delivery.run.outbox.send(SegmentEvent::new, segment.clone()).await;
                    output.text += &writer.add(&segment);
                    output.segments.push(segment);
                }
            }
        }
        output.language = main_language(&output.segments);
        Ok(output.into())
    }
}

/// Whoever made it, a segment is one line, and lies after the last and within the recording.
fn tidied(mut segment: Segment, earlier: &TranscriptOutput) -> Option<Segment> {
    let words = segment.text.split(|it: char| it.is_ascii_whitespace() || it.is_control());
    segment.text = Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ");
    let (least, most) = (
        earlier.segments.last().map_or(0, |it| it.end_ms),
        earlier.duration_ms.unwrap_or(u64::MAX),
    );
    segment.start_ms = segment.start_ms.min(most).max(least);
    segment.end_ms = segment.end_ms.min(most).max(segment.start_ms);
    for word in segment.words.iter_mut().flatten() {
        word.start_ms = word.start_ms.clamp(segment.start_ms, segment.end_ms);
        word.end_ms = word.end_ms.clamp(word.start_ms, segment.end_ms);
    }
    Some(segment).filter(|segment| !segment.text.is_empty())
}

fn main_language(segments: &[Segment]) -> Option<NonEmptyString> {
    let mut times = BTreeMap::<_, u64>::new();
    for Segment { language, start_ms, end_ms, .. } in segments {
        *times.entry(language).or_default() += end_ms - start_ms;
    }
    times.into_iter().max_by_key(|&(_, time)| time)?.0.clone()
}
