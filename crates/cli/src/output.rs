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

/// Writes text that may be a model's. A terminal is not left to obey it; a pipe gets it as it is.
pub(crate) fn text(text: &str) -> Outcome {
    if io::stdout().is_terminal() {
        bytes(harmless(text).as_bytes())
    } else {
        bytes(text.as_bytes())
    }
}

pub(crate) fn line(line: impl Display) -> Outcome {
    text(&format!("{line}\n"))
}

/// Does `work`, unless the reader of standard output goes away first. Without this, a command that
/// writes only at its end would find out only then.
pub(crate) async fn while_read<T>(work: impl Future<Output = Outcome<T>>) -> Outcome<T> {
    tokio::select! {
        biased;
        outcome = work => outcome,
        Some(()) = reader_gone() => Err(Failure::silent(0)),
    }
}

/// `None` where that can't be watched.
#[cfg(unix)]
async fn reader_gone() -> Option<()> {
    use rustix::event::{PollFd, PollFlags, poll};
    let (sender, gone) = tokio::sync::oneshot::channel();
    let watch = move || {
        let stdout = io::stdout();
        // With no event asked for, only a broken pipe or a hang-up ends the wait.
        let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
        if rustix::io::retry_on_intr(|| poll(&mut watched, None)).is_ok()
            && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
        {
            let _ = sender.send(());
        }
    };
    std::thread::Builder::new().spawn(watch).ok()?;
    gone.await.ok()
}

#[cfg(not(unix))]
async fn reader_gone() -> Option<()> {
    None
}

/// Shows control characters as pictures of themselves, but for those that lay out text.
fn harmless(text: &str) -> String {
    let shown = |character: char| match character {
        '\n' | '\t' => Some(character),
        '\r' => None,
        '\0'..'\x20' => char::from_u32(0x2400 + u32::from(character)),
        _ if character.is_control() => Some(char::REPLACEMENT_CHARACTER),
        _ => Some(character),
    };
    text.chars().filter_map(shown).collect()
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
    let [styled, rest] = [styled.to_string(), rest.to_string()].map(|text| harmless(&text));
    // With standard error gone there is nowhere to report that.
    let _ = writeln!(anstream::stderr(), "{style}{styled}{style:#}{rest}");
}
