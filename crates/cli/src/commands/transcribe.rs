//! `nearside transcribe`.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use nearside::contracts::{
    NonEmptyString, StreamEvent, TaskOutput, TranscribeInput, TranscribeRequest, TranscriptOutput,
};
use nearside::encoder::Transcribe;
use nearside::recording::Recording;
use nearside::tasks::transcribe::{TranscriptFormat, TranscriptWriter};
use nearside::{Media, Submission, files};

use super::target::Target;
use super::{prepare, save};
use crate::failure::{Failure, Outcome};
use crate::flags::{self, Global, named};
use crate::progress::Progress;
use crate::session::{self, Session};
use crate::{input, output};

const MAX_PIPED_BYTES: u64 = 4 << 30;
/// `None` is JSON.
const FORMATS: &[(&str, Option<TranscriptFormat>)] = &[
    ("text", Some(TranscriptFormat::Text)),
    ("json", None),
    ("srt", Some(TranscriptFormat::Srt)),
    ("vtt", Some(TranscriptFormat::Vtt)),
];

#[derive(Clone, Copy)]
struct Format(Option<TranscriptFormat>);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A sound or video file, or `-` for standard input: WAV, MP3, M4A, FLAC, Ogg or WebM
    file: PathBuf,
    /// The form of the output [default: by the extension of --out, else text]
    #[arg(long, value_name = "FORMAT", value_parser = clap::builder::TypedValueParser::map(named(FORMATS), Format))]
    format: Option<Format>,
    /// Write to this file
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The language that is spoken, as a BCP 47 tag [default: detected]
    #[arg(long, value_name = "TAG", value_parser = flags::locale)]
    language: Option<NonEmptyString>,
    /// Names and terms that may occur, spelled as they should be
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// In JSON, give each word its times
    #[arg(long)]
    word_times: bool,
    #[command(flatten)]
    target: Target,
}

pub(crate) fn run(global: &Global, args: &Args) -> Outcome {
    let (out, format) =
        (args.out.as_deref().filter(|path| !save::is_standard_output(path)), args.format());
    if let Some(path) = out {
        save::check(path)?;
        if path.canonicalize().is_ok_and(|path| args.file.canonicalize().is_ok_and(|it| it == path))
        {
            return Err(Failure::usage("--out is the recording itself"));
        }
    }
    if args.word_times && format.is_some() {
        return Err(Failure::usage("--word-times needs --format json"));
    }
    let engine = args.target.encoder_engine::<Transcribe>(global)?;
    let submission = args.submission()?;
    session::with(engine, async |session| {
        let Some(path) = out else {
            let transcript =
                output::until_stdout_closes(listen(session, submission, format)).await?;
            return if format.is_none() { output::json(&transcript) } else { Ok(()) };
        };
        let transcript = listen(session, submission, None).await?;
        let text = match format {
            Some(format) => TranscriptWriter::whole(format, &transcript.segments),
            None => serde_json::to_string(&transcript).expect("a transcript is JSON") + "\n",
        };
        files::write_whole(path, text.as_bytes()).map_err(Failure::failed)?;
        output::status(format_args!("Wrote {}", path.display()));
        Ok(())
    })
}

/// Prints each segment as it comes, if there is a format.
async fn listen(
    session: &Session,
    submission: Submission,
    format: Option<TranscriptFormat>,
) -> Outcome<TranscriptOutput> {
    prepare::if_needed(session, &submission).await?;
    let events = session.unless_interrupted(session.engine.stream(submission)).await?;
    let style =
        ProgressStyle::with_template("{wide_bar} {percent}% {eta}").expect("the template is valid");
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    let (mut progress, mut writer) = (Progress::default(), format.map(TranscriptWriter::new));
    // The bar would draw over a line that has not ended.
    let needs_lines = format == Some(TranscriptFormat::Text) && io::stdout().is_terminal();
    writer.take_if(|_| needs_lines);
    let outcome = session.follow(events.map_err(Failure::from_flags)?, |event| {
        progress.show(event);
        if let StreamEvent::TranscriptionProgress(event) = event {
            bar.set_length(event.payload.total_ms);
            bar.set_position(event.payload.completed_ms);
        }
        let StreamEvent::Segment(event) = event else { return Ok(()) };
        bar.suspend(|| match &mut writer {
            Some(writer) => output::text(&writer.add(&event.payload)),
            None if needs_lines => output::line(&event.payload.text),
            None => Ok(()),
        })
    });
    let outcome = outcome.await;
    drop(bar);
    let completed = session::completed(outcome?)?;
    writer.map_or(Ok(()), |writer| output::text(writer.finish()))?;
    let (Some(TaskOutput::Transcript(transcript)), Some(provenance)) =
        (completed.output, completed.provenance)
    else {
        unreachable!("a completed transcription has its transcript and provenance");
    };
    let language = transcript.language.as_ref().map(|tag| format!(", in the language {tag}"));
    output::status(format_args!(
        "Transcribed {}{}",
        output::route(&provenance),
        language.unwrap_or_default()
    ));
    if transcript.segments.is_empty() {
        output::warning("no speech was heard in the recording");
    }
    completed.warnings.iter().flatten().for_each(|warning| output::warning(&warning.message));
    Ok(transcript)
}

impl Args {
    fn format(&self) -> Option<TranscriptFormat> {
        let extension = self.out.as_deref().and_then(Path::extension).unwrap_or_default();
        let implied = FORMATS.iter().find(|(name, _)| extension.eq_ignore_ascii_case(name));
        self.format.map_or(implied.unwrap_or(&FORMATS[0]).1, |format| format.0)
    }

    fn submission(&self) -> Outcome<Submission> {
        let name = input::name(&self.file);
        let file = seekable(&self.file).and_then(Media::recording_file);
        let recording = file.map_err(|error| Failure::usage(format!("{name}: {error}")))?;
        // A file that can't be heard is no reason to download a model.
        Recording::open(&recording).map_err(|error| Failure::failed(format!("{name}: {error}")))?;
        let mut input = TranscribeInput::new().with_word_times(self.word_times);
        (input.language, input.prompt) = (self.language.clone(), self.prompt.clone());
        Ok(Submission::from(self.target.routed(TranscribeRequest::new(input))).attach(recording))
    }
}

/// The file itself, or for a pipe a nameless copy, since some formats have their index at their end.
fn seekable(path: &Path) -> io::Result<File> {
    let mut pipe: Box<dyn io::Read> = if path == input::STDIO {
        Box::new(io::stdin())
    } else {
        let file = File::open(path)?;
        if file.metadata().is_ok_and(|it| it.is_file() || it.is_dir()) {
            return Ok(file);
        }
        Box::new(file)
    };
    let mut copy = tempfile::tempfile()?;
    if io::copy(&mut io::Read::take(&mut pipe, MAX_PIPED_BYTES + 1), &mut copy)? > MAX_PIPED_BYTES {
        return Err(io::Error::other(format!(
            "a pipe may bring at most {} GiB; name a file",
            MAX_PIPED_BYTES >> 30
        )));
    }
    Ok(copy)
}
