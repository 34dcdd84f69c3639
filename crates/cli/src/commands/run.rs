//! `nearside run` and `nearside stream`.

use std::path::PathBuf;

use nearside::Error;
use nearside::contracts::{SpeechDelivery, TaskOutput, TaskRequest, TaskResult};

use super::{prepare, save};
use crate::failure::{Failure, Outcome};
use crate::flags::Global;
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
        // With `--out`, the file is worth making even if nobody reads the result.
        let result = result(session, request);
        let result = if args.out.is_some() {
            result.await
        } else {
            output::until_stdout_closes(result).await
        }?;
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
        let outcome = if args.out.is_some() {
            outcome.await
        } else {
            output::until_stdout_closes(outcome).await
        };
        let output = session::completed(outcome?)?.output;
        output.map_or(Ok(()), |output| keep(session, args, &output))
    })
}

fn read(args: &Args) -> Outcome<TaskRequest> {
    let request = input::request(&args.file)?.or_else(refuse_on_one_line)?;
    input::warn_of_unknown(&request);
    let is_saveable = matches!(&request, TaskRequest::TextToSpeech(request)
        if matches!(&request.delivery, SpeechDelivery::Artifact(to) if to.destination_ref.is_none()));
    match &args.out {
        Some(_) if !is_saveable => Err(Failure::usage(
            "--out needs a request whose delivery is `artifact`, with no destinationRef",
        )),
        Some(path) if path == input::STDIO => {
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

/// Prepares for a request, and runs it. An error is printed as a document too.
pub(super) async fn result(session: &Session, request: TaskRequest) -> Outcome<TaskResult> {
    // A request with a time limit is left to the run, since its limit covers the download.
    if request.constraints().is_none_or(|constraints| constraints.timeout_ms.is_none()) {
        // The run meets the same obstacle, and reports it as a document.
        let _ = prepare::if_needed(session, &request).await;
    }
    prepared_result(session, request).await
}

/// Like [`result`], for a request that has been prepared for.
pub(super) async fn prepared_result(
    session: &Session,
    request: TaskRequest,
) -> Outcome<TaskResult> {
    let result = session.engine.run_until(request, &session.interrupt()).await.or_else(refuse)?;
    result.warnings.iter().flatten().for_each(|warning| output::warning(&warning.message));
    Ok(result)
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
