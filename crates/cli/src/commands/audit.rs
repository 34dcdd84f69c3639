//! `nearside audit`.

use std::path::PathBuf;

use indicatif::DecimalBytes;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use nearside::audit::{Audit, Volume};

use crate::failure::{Failure, Outcome};
use crate::flags::Global;
use crate::output::{self, cell};
use crate::{input, session};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The record of transfers, or `-` for standard input [default: the configuration's transfer_log]
    file: Option<PathBuf>,
    /// Leave out what is earlier than this date or time, which is in UTC unless it has an offset
    #[arg(long, value_name = "TIME", value_parser = time)]
    since: Option<Timestamp>,
    /// Print the sums as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(global: &Global, args: &Args) -> Outcome {
    let path = args.file.clone().map_or_else(|| configured(global), Ok)?;
    let since = args.since.map_or(0, |time| time.as_millisecond().max(0).unsigned_abs());
    let audit = Audit::read(input::open(&path)?, since).map_err(Failure::usage)?;
    if args.json { output::json(&audit) } else { show(&audit) }?;
    let Some(first) = audit.unreadable_lines.first() else { return Ok(()) };
    Err(Failure::failed(format!(
        "{}: line {first} is no record of a transfer, so the sums may be too low ({} such in all)",
        input::name(&path),
        audit.unreadable
    )))
}

/// With no record, nothing can be said. That must not look like a record of nothing.
fn configured(global: &Global) -> Outcome<PathBuf> {
    let file = session::config(global)?.transfer_file().ok_or_else(|| {
        Failure::usage("no record of transfers is kept")
            .hint("name its file, or set `transfer_log` in the configuration")
    })?;
    Ok(file.path().to_owned())
}

fn time(text: &str) -> Result<Timestamp, &'static str> {
    let in_utc = || TimeZone::UTC.to_timestamp(text.parse::<DateTime>()?);
    text.parse().or_else(|_| in_utc()).map_err(|_| "expected a date or a time, such as 2026-12-01")
}

fn show(audit: &Audit) -> Outcome {
    let Some(period) = audit.period else {
        return output::line("No transfer off the device is on record.");
    };
    let [first, last] = period.map(|millis| {
        let time = i64::try_from(millis).ok().and_then(|it| Timestamp::from_millisecond(it).ok());
        cell(time.map(|time| format!("{time:.0}")))
    });
    let cells = |it: Volume| (it.transfers.to_string(), DecimalBytes(it.bytes).to_string());
    let (count, size) = cells(audit.total);
    let noun = if audit.total.transfers == 1 { "transfer" } else { "transfers" };
    output::line(format_args!(
        "{count} {noun} off the device, {size} in all, from {first} to {last}\n"
    ))?;
    let rows = audit.recipients.iter().map(|it| {
        let ((count, size), host) = (cells(it.volume), cell(it.host.as_ref()));
        [it.provider_id.clone(), it.locality.to_string(), host, it.task.clone(), count, size]
    });
    output::table(["PROVIDER", "WHERE", "HOST", "TASK", "TRANSFERS", "SIZE"], rows)?;
    output::line("")?;
    let rows = audit.reasons.iter().map(|it| {
        let (count, size) = cells(it.volume);
        [it.reason.clone(), count, size]
    });
    output::table(["WHY NOT ON THE DEVICE", "TRANSFERS", "SIZE"], rows)
}
