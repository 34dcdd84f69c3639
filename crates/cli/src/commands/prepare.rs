//! `nearside prepare`, and the preparing that other commands begin with.

use nearside::contracts::{
    NonEmptyString, PreparationItem, PreparationStatus, PrepareRequest, PrepareVoice,
    RejectedProvider, RejectionCode, TaskKind, TaskOutput,
};
use nearside::{EventStream, Submission};

use crate::failure::{Failure, Outcome};
use crate::flags::{Global, VoiceName, one_of};
use crate::output::{self, cell};
use crate::progress::Progress;
use crate::session::{self, Session};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The task to get ready for; may be repeated [default: all, or speech with --locale or --voice]
    #[arg(long, value_name = "KIND", value_parser = one_of(TaskKind::ALL, TaskKind::as_str))]
    task: Vec<TaskKind>,
    /// The language that speech will be needed in
    #[arg(long, value_name = "TAG")]
    locale: Option<NonEmptyString>,
    /// The voice to get ready, from `nearside voices`
    #[arg(long, value_name = "PROVIDER/ID")]
    voice: Option<VoiceName>,
    /// Download even for providers whose configuration says `auto_download = false`
    #[arg(long)]
    allow_download: bool,
}

pub(crate) fn run(global: &Global, args: Args) -> Outcome {
    session::with_engine(global, async |session| {
        if let Some(name) = &args.voice {
            check_voice(session, name).await?;
        }
        let events = session.unless_interrupted(session.engine.prepare(request(args))).await?;
        let items = items(session, events.map_err(Failure::from_flags)?).await?;
        let rows = items.iter().map(|item| {
            let (provider, task) = (item.provider_id.to_string(), item.task.to_string());
            let reason = item.reason.as_ref().map(ToString::to_string).unwrap_or_default();
            [provider, task, cell(item.voice_id.as_ref()), item.status.to_string(), reason]
        });
        output::table(["PROVIDER", "TASK", "VOICE", "STATUS", "REASON"], rows)?;
        if let Some(item) = items.iter().find(|item| item.status == PreparationStatus::Failed) {
            return Err(Failure::failed(failure(item)));
        }
        if items.iter().any(is_ready) { Ok(()) } else { Err(Failure::failed("nothing is ready")) }
    })
}

/// Gets everything ready that the request covers, or fails with the reason.
pub(super) async fn all(session: &Session, request: PrepareRequest) -> Outcome {
    let events = session.unless_interrupted(session.engine.prepare(request)).await?;
    let items = items(session, events.map_err(Failure::from_flags)?).await?;
    items
        .iter()
        .find(|item| !is_ready(item))
        .map_or(Ok(()), |item| Err(Failure::failed(failure(item))))
}

/// Does the preparing that a run would do, but with its progress shown and outside its time limit.
pub(super) async fn if_needed(
    session: &Session,
    request: &(impl Into<Submission> + Clone),
) -> Outcome {
    let explained = session.unless_interrupted(session.engine.explain(request.clone())).await?;
    if explained.map_err(Failure::from_flags)?.prepares_first() {
        for_request(session, request).await?;
    }
    Ok(())
}

/// Whether preparing is all that a provider needs to become a candidate.
pub(super) fn is_only_unprepared(rejected: &RejectedProvider) -> bool {
    rejected.reasons.iter().all(|reason| reason.code == RejectionCode::NotReady)
}

/// Gets the best provider for a request ready. It fails if a preparation did and nobody else can
/// step in; any other obstacle is left for the run to report.
pub(super) async fn for_request(
    session: &Session,
    request: &(impl Into<Submission> + Clone),
) -> Outcome {
    let events = session.unless_interrupted(session.engine.prepare_for(request.clone())).await?;
    let items = items(session, events.map_err(Failure::from_flags)?).await?;
    let failed = items.iter().filter(|item| item.status == PreparationStatus::Failed);
    let mut failures: Vec<_> = failed.map(failure).collect();
    let fatal = if items.iter().any(is_ready) { None } else { failures.pop() };
    failures.iter().for_each(output::warning);
    fatal.map_or(Ok(()), |message| Err(Failure::failed(message)))
}

fn request(args: Args) -> PrepareRequest {
    let mut tasks = args.task;
    if tasks.is_empty() && (args.locale.is_some() || args.voice.is_some()) {
        tasks.push(TaskKind::TextToSpeech);
    }
    let tasks: Vec<_> = tasks.into_iter().map(task_name).collect();
    let mut request = PrepareRequest::default();
    request.tasks = (!tasks.is_empty()).then_some(tasks);
    request.locale = args.locale;
    request.allow_download = args.allow_download.then_some(true);
    request.voice = args
        .voice
        .map(|name| PrepareVoice::default().with_id(name.id).with_provider_id(name.provider_id));
    request
}

pub(super) fn task_name(kind: TaskKind) -> NonEmptyString {
    kind.as_str().parse().expect("a task kind has a name")
}

/// To the engine a voice is only a preference, so a misspelt one would download another.
async fn check_voice(session: &Session, name: &VoiceName) -> Outcome {
    let voices = session.unless_interrupted(session.engine.list_voices(None)).await??;
    let mut voices = voices.iter().filter(|voice| voice.provider_id == name.provider_id);
    if voices.any(|voice| voice.id.as_ref() == Some(&name.id)) {
        return Ok(());
    }
    let message = format!("{} has no voice `{}`", name.provider_id, name.id);
    Err(Failure::failed(message).hint("`nearside voices` lists them"))
}

async fn items(session: &Session, events: EventStream) -> Outcome<Vec<PreparationItem>> {
    let mut progress = Progress::default();
    let outcome = session.follow(events, |event| {
        progress.show(event);
        Ok(())
    });
    let output = session::completed(outcome.await?)?.output;
    let Some(TaskOutput::Prepared(output)) = output else {
        unreachable!("a preparation ends with its items")
    };
    Ok(output.preparation)
}

fn is_ready(item: &PreparationItem) -> bool {
    matches!(item.status, PreparationStatus::Prepared | PreparationStatus::AlreadyReady)
}

fn failure(item: &PreparationItem) -> String {
    format!("{} could not be prepared: {}", item.provider_id, cell(item.reason.as_ref()))
}
