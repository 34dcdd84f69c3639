//! Data for standard output, and messages for standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use nearside::contracts::{ExecutionProvenance, Locality};
use serde::Serialize;
use tabwriter::TabWriter;

use crate::failure::{Failure, Outcome};

const STRING_KEYS: &str = "a document has only strings for keys";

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

/// Writes text that may be a model's. Control characters are escaped for a terminal, not a pipe.
pub(crate) fn text(text: &str) -> Outcome {
    if io::stdout().is_terminal() {
        bytes(escape_controls(text).as_bytes())
    } else {
        bytes(text.as_bytes())
    }
}

pub(crate) fn line(line: impl Display) -> Outcome {
    text(&format!("{line}\n"))
}

/// Does `work`, unless the reader of standard output goes away first. Without this, a command that
/// writes only at its end would find out only then.
pub(crate) async fn until_stdout_closes<T>(work: impl Future<Output = Outcome<T>>) -> Outcome<T> {
    tokio::select! {
        biased;
        outcome = work => outcome,
        Some(()) = stdout_closed() => Err(Failure::silent(0)),
    }
}

/// `None` where that can't be watched.
#[cfg(unix)]
async fn stdout_closed() -> Option<()> {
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
async fn stdout_closed() -> Option<()> {
    None
}

/// Shows control characters as pictures of themselves, but for those that lay out text.
pub(crate) fn escape_controls(text: &str) -> String {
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
    line(serde_json::to_string(document).expect(STRING_KEYS))
}

/// Writes a document, indented if a person is reading.
pub(crate) fn json(document: &impl Serialize) -> Outcome {
    if !io::stdout().is_terminal() {
        return json_line(document);
    }
    line(serde_json::to_string_pretty(document).expect(STRING_KEYS))
}

pub(crate) fn table<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Outcome {
    let mut table = TabWriter::new(Vec::new());
    for row in std::iter::once(heading.map(str::to_owned)).chain(rows) {
        let cells = row.map(|cell| cell.replace(char::is_control, " "));
        writeln!(table, "{}", cells.join("\t")).expect("the table is in memory");
    }
    let table = table.into_inner().expect("the table is in memory");
    String::from_utf8_lossy(&table).lines().try_for_each(|row| line(row.trim_end()))
}

/// The text of a table's cell that may have none.
pub(crate) fn cell(value: Option<impl Display>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

pub(crate) fn failure(failure: &Failure) {
    failure.message.iter().for_each(error);
    failure.hints.iter().for_each(hint);
}

pub(crate) fn error(message: impl Display) {
    to_stderr(AnsiColor::Red.on_default().bold(), "error:", format_args!(" {message}"));
}

pub(crate) fn warning(message: impl Display) {
    to_stderr(AnsiColor::Yellow.on_default().bold(), "warning:", format_args!(" {message}"));
}

pub(crate) fn hint(message: impl Display) {
    to_stderr(AnsiColor::Cyan.on_default().bold(), "hint:", format_args!(" {message}"));
}

pub(crate) fn status(message: impl Display) {
    to_stderr(Style::new().dimmed(), message, "");
}

/// Says who did the work and where, as in "on this device by local-text (a model)".
pub(crate) fn route(provenance: &ExecutionProvenance) -> String {
    let location = match provenance.locality {
        Locality::OnDevice => "on this device",
        Locality::Edge => "on your own server",
        Locality::Cloud => "in the cloud",
        Locality::Unknown => "possibly off this device",
        _ => "possibly off this device",
    };
    let provider = cell(provenance.provider_id.as_ref());
    match provenance.reported_model.as_ref().or(provenance.configured_model.as_ref()) {
        Some(model) => format!("{location} by {provider} ({model})"),
        None => format!("{location} by {provider}"),
    }
}

fn to_stderr(style: Style, styled: impl Display, rest: impl Display) {
    let [styled, rest] = [styled.to_string(), rest.to_string()].map(|text| escape_controls(&text));
    // With standard error gone there is nowhere to report that.
    let _ = writeln!(anstream::stderr(), "{style}{styled}{style:#}{rest}");
}
