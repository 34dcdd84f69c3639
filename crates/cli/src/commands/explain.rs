//! `nearside explain`.

use std::path::PathBuf;

use nearside::Explanation;
use nearside::contracts::TaskRequest;

use super::prepare;
use crate::failure::{Failure, Outcome};
use crate::flags::Global;
use crate::session::{self, Session};
use crate::{input, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The request, or `-` for standard input
    file: PathBuf,
    /// Print the RoutePlan
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(global: &Global, args: &Args) -> Outcome {
    let request = input::request(&args.file)?.map_err(|error| refuse(error, args.json))?;
    input::warn_of_unknown(&request);
    session::with_engine(global, async |session| show(session, request, args.json).await)
}

pub(super) async fn show(session: &Session, request: TaskRequest, json: bool) -> Outcome {
    let explanation = session.unless_interrupted(session.engine.explain(request)).await?;
    let explanation = explanation.map_err(|error| refuse(error, json))?;
    if json { output::json(&explanation.plan) } else { table(&explanation) }?;

    let plan = explanation.plan;
    if let Some(id) = explanation.awaited_download {
        output::status(format_args!(
            "A run first downloads what {id} needs; this route is for the case that it can't"
        ));
    } else if plan.rejected_providers.iter().any(prepare::is_only_unprepared) {
        output::hint("`nearside prepare` makes a provider that is `not_ready` a candidate");
    }
    if plan.candidates.is_empty() { Err(Failure::failed(plan.explanation.summary)) } else { Ok(()) }
}

fn refuse(error: nearside::Error, json: bool) -> Failure {
    let printed = if json { output::json(&error.to_wire()) } else { Ok(()) };
    printed.err().unwrap_or_else(|| error.into())
}

fn table(Explanation { plan, standings, configured, .. }: &Explanation) -> Outcome {
    let candidates = plan.candidates.iter().zip(standings).map(|(candidate, standing)| {
        let voice =
            candidate.voice.as_ref().map(|voice| voice.id.as_ref().unwrap_or(&voice.locale));
        let voice = voice.map(|voice| format!("/{voice}")).unwrap_or_default();
        let verdict = if candidate.order == 0 { "selected" } else { "fallback" };
        let provider = format!("{}{voice}", candidate.provider_id);
        [(candidate.order + 1).to_string(), provider, verdict.to_owned(), standing.reason.clone()]
    });
    let rejections = plan.rejected_providers.iter().flat_map(|rejected| {
        rejected.reasons.iter().map(|reason| {
            let (provider, code) = (rejected.provider_id.to_string(), reason.code.to_string());
            ["-".to_owned(), provider, code, reason.message.to_string()]
        })
    });
    output::table(["ORDER", "PROVIDER", "VERDICT", "WHY"], candidates.chain(rejections))?;
    configured.iter().try_for_each(output::line)
}
