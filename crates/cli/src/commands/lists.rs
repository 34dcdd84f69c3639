//! `nearside providers` and `nearside voices`.

use nearside::contracts::{ProviderCapabilitySnapshot, ProviderReadiness, VoiceListing};
use nearside::planner::Offer;

use crate::failure::{Failure, Outcome};
use crate::flags::Global;
use crate::output::{self, cell};
use crate::session;

#[derive(clap::Args)]
pub(crate) struct ProvidersArgs {
    /// Print an array of ProviderCapabilitySnapshot
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub(crate) struct VoicesArgs {
    /// Only the voices that speak this tag's language
    #[arg(long, value_name = "TAG")]
    locale: Option<String>,
    /// Print an array of VoiceListing
    #[arg(long)]
    json: bool,
}

pub(crate) fn providers(global: &Global, args: &ProvidersArgs) -> Outcome {
    let config = session::config(global)?;
    session::describe(&config)?;
    session::with(config.build().map_err(Failure::usage)?, async |session| {
        let snapshots = session.unless_interrupted(session.engine.check_capabilities()).await??;
        if args.json {
            return output::json(&snapshots);
        }
        let heading = ["PROVIDER", "PLACEMENT", "TASK", "STATE", "MODEL", "NOTE"];
        output::table(heading, snapshots.iter().flat_map(provider_rows))
    })
}

pub(crate) fn voices(global: &Global, args: &VoicesArgs) -> Outcome {
    session::with_engine(global, async |session| {
        let voices = session.unless_interrupted(session.engine.list_voices(args.locale.as_deref()));
        let voices = voices.await?.map_err(Failure::from_flags)?;
        if voices.is_empty() {
            output::hint(
                "`nearside providers` shows whether a speech provider is unavailable, and why",
            );
        }
        if args.json {
            return output::json(&voices);
        }
        let heading = ["VOICE", "LOCALE", "GENDER", "STATE", "RUNS", "NAME"];
        output::table(heading, voices.iter().map(voice_row))
    })
}

fn provider_rows(snapshot: &ProviderCapabilitySnapshot) -> impl Iterator<Item = [String; 6]> {
    let descriptor = &snapshot.descriptor;
    descriptor.tasks.iter().filter_map(|task| {
        let offer = Offer::of(descriptor, &snapshot.capabilities, task)?;
        let can_run = offer.available() || offer.unprepared();
        Some([
            descriptor.id.to_string(),
            descriptor.type_.to_string(),
            task.to_string(),
            if can_run { offer.readiness().to_string() } else { "unavailable".to_owned() },
            cell(descriptor.model.as_ref()),
            offer.reason().map(ToString::to_string).unwrap_or_default(),
        ])
    })
}

fn voice_row(voice: &VoiceListing) -> [String; 6] {
    let runs = if voice.network_required == Some(false) { "on device" } else { "remotely" };
    [
        format!("{}/{}", voice.provider_id, cell(voice.id.as_ref())),
        voice.locale.to_string(),
        cell(voice.gender),
        voice.readiness.unwrap_or(ProviderReadiness::Ready).to_string(),
        runs.to_owned(),
        cell(voice.name.as_ref()),
    ]
}
