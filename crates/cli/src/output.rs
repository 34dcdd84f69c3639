//! Data for standard output, and remarks for standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use nearside::contracts::{ExecutionProvenance, Locality};
use serde::Serialize;
use tabwriter::TabWriter;

use crate::failure::{Failure, Outcome};

/// Writes at once. If nobody is reading any more, the command ends without complaint.
pub(crate) fn bytes(bytes: &[u8]) -> Outcome {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(|error| {
        if error.kind() == io::ErrorKind::BrokenPipe {
            Failure::silent(0)
        } else {
            Failure::failed(format!("writing to standard output failed: {error}"))
        }
    })
}

pub(crate) fn line(text: impl Display) -> Outcome {
    bytes(format!("{text}\n").as_bytes())
}

/// Writes a document on one line.
pub(crate) fn json_line(document: &impl Serialize) -> Outcome {
    line(serde_json::to_string(document).map_err(Failure::failed)?)
}

/// Writes a document, indented if a person is reading.
pub(crate) fn json(document: &impl Serialize) -> Outcome {
    if !io::stdout().is_terminal() {
        return json_line(document);
    }
    line(serde_json::to_string_pretty(document).map_err(Failure::failed)?)
}

pub(crate) fn table<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Outcome {
    let mut table = TabWriter::new(Vec::new());
    for row in std::iter::once(heading.map(str::to_owned)).chain(rows) {
        let cells = row.map(|cell| cell.replace(char::is_control, " "));
        writeln!(table, "{}", cells.join("\t")).map_err(Failure::failed)?;
    }
    let table = table.into_inner().map_err(Failure::failed)?;
    String::from_utf8_lossy(&table).lines().try_for_each(|row| line(row.trim_end()))
}

/// The text of a table's cell that may have none.
pub(crate) fn cell(value: Option<impl Display>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

pub(crate) fn error(message: impl Display) {
    remark(AnsiColor::Red.on_default().bold(), "error:", format_args!(" {message}"));
}

pub(crate) fn warning(message: impl Display) {
    remark(AnsiColor::Yellow.on_default().bold(), "warning:", format_args!(" {message}"));
}

pub(crate) fn hint(message: impl Display) {
    remark(AnsiColor::Cyan.on_default().bold(), "hint:", format_args!(" {message}"));
}

pub(crate) fn status(message: impl Display) {
    remark(Style::new().dimmed(), message, "");
}

/// Says who did the work and where, as in "on this device by local-text (a model)".
pub(crate) fn route(provenance: &ExecutionProvenance) -> String {
    let place = match provenance.locality {
        Locality::OnDevice => "on this device",
        Locality::Edge => "on your own server",
        Locality::Cloud => "in the cloud",
        Locality::Unknown => "possibly off this device",
        _ => "possibly off this device",
    };
    let provider = cell(provenance.provider_id.as_ref());
    match provenance.reported_model.as_ref().or(provenance.configured_model.as_ref()) {
        Some(model) => format!("{place} by {provider} ({model})"),
        None => format!("{place} by {provider}"),
    }
}

fn remark(style: Style, styled: impl Display, rest: impl Display) {
    // With standard error gone there is nowhere to report that.
    let _ = writeln!(anstream::stderr(), "{style}{styled}{style:#}{rest}");
}
