//! `nearside run` and `nearside stream`.

use std::path::PathBuf;

use nearside::Error;
use nearside::contracts::{SpeechDelivery, TaskOutput, TaskRequest};

use super::{prepare, save};
use crate::args::Global;
use crate::failure::{Failure, Outcome};
use crate::progress::Progress;
use crate::session::{self, Session};
use crate::{input, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The request, or `-` for standard input
    file: PathBuf,
    /// Save the request's artifact to this file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub(crate) fn whole(global: &Global, args: &Args) -> Outcome {
    let request = read(args)?;
    session::with_engine(global, async |session| {
        show_download(session, &request).await;
        let result = session.engine.run_until(request, &session.interrupt).await;
        let result = result.or_else(refuse)?;
        keep(session, args, &result.output)?;
        output::json(&result)
    })
}

pub(crate) fn streamed(global: &Global, args: &Args) -> Outcome {
    let request = read(args)?;
    session::with_engine(global, async |session| {
        let events = session.unless_interrupted(session.engine.stream(request)).await?;
        let events = events.or_else(refuse_on_one_line)?;
        let mut progress = Progress::default();
        let outcome = session.follow(events, |event| {
            progress.show(event);
            output::json_line(event)
        });
        let output = session::completed(outcome.await?)?.output;
        output.map_or(Ok(()), |output| keep(session, args, &output))
    })
}

fn read(args: &Args) -> Outcome<TaskRequest> {
    let request = input::request(&args.file)?.or_else(refuse_on_one_line)?;
    let is_saveable = matches!(&request, TaskRequest::TextToSpeech(request)
        if matches!(&request.delivery, SpeechDelivery::Artifact(to) if to.destination_ref.is_none()));
    match &args.out {
        Some(_) if !is_saveable => Err(Failure::usage(
            "--out needs a request whose delivery is `artifact`, with no destinationRef",
        )),
        Some(path) if path == input::STANDARD => {
            Err(Failure::usage("--out needs a file here, since the result goes to standard output"))
        }
        Some(path) => save::check(path).map(|()| request),
        None => {
            if is_saveable {
                output::hint("the artifact is gone when the command ends; --out FILE saves it");
            }
            Ok(request)
        }
    }
}

/// A `run` that has to download first would do it in silence, so this does it with progress shown.
/// A request with a time limit is left to the run, since its limit covers the download.
async fn show_download(session: &Session, request: &TaskRequest) {
    if request.constraints().is_some_and(|constraints| constraints.timeout_ms.is_some()) {
        return;
    }
    let explained = session.unless_interrupted(session.engine.explain(request.clone())).await;
    if matches!(explained, Ok(Ok(explanation)) if explanation.plan.candidates.is_empty()) {
        // The run meets the same obstacle, and reports it as a document.
        let _ = prepare::for_request(session, request).await;
    }
}

fn keep(session: &Session, args: &Args, output: &TaskOutput) -> Outcome {
    args.out.as_ref().map_or(Ok(()), |path| save::artifact(&session.engine, output, path))
}

fn refuse<T>(error: Error) -> Outcome<T> {
    output::json(&error.to_wire())?;
    Err(error.into())
}

fn refuse_on_one_line<T>(error: Error) -> Outcome<T> {
    output::json_line(&error.to_wire())?;
    Err(error.into())
}
