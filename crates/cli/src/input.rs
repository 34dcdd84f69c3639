//! Files named on the command line, where `-` is standard input.

use std::io::{self, Read};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use nearside::contracts::{TaskRequest, decode};
use nearside::files::{self, ReadError};

use crate::failure::{Failure, Outcome};
use crate::output;

pub(crate) const STDIO: &str = "-";

/// How long input may stay open before a person is told that it is waited for.
const QUIET_WAIT: Duration = Duration::from_secs(1);
const MAX_WARNINGS: usize = 10;

pub(crate) fn open(path: &Path) -> Outcome<Box<dyn Read>> {
    if path == STDIO {
        return Ok(Box::new(io::stdin()));
    }
    Ok(Box::new(fs_err::File::open(path).map_err(Failure::usage)?))
}

pub(crate) fn name(path: &Path) -> String {
    if path == STDIO { "standard input".to_owned() } else { path.display().to_string() }
}

/// Tells a file that can't be read, which is wrong usage, from one whose content is at fault.
pub(crate) fn content(read: Result<String, ReadError>) -> Outcome<Result<String, ReadError>> {
    match read {
        Err(ReadError::Io(error)) => Err(Failure::usage(error)),
        Ok(_) | Err(_) => Ok(read),
    }
}

pub(crate) fn stdin_text() -> Outcome<String> {
    files::read_text(io::stdin())
        .map_err(|error| Failure::usage(format!("standard input: {error}")))
}

/// Like [`stdin_text`], for input that may have been left open by mistake.
pub(crate) fn stdin_text_with_notice(advice: &'static str) -> Outcome<String> {
    let (_reading, ended) = mpsc::channel::<()>();
    thread::spawn(move || {
        if ended.recv_timeout(QUIET_WAIT) == Err(RecvTimeoutError::Timeout) {
            output::status(format_args!("Waiting for standard input to end; {advice}"));
        }
    });
    stdin_text()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StdinKind {
    File,
    /// Or anything that can't be told from one.
    Pipe,
    /// Such as `/dev/null`, which stands for no input.
    #[cfg_attr(not(unix), expect(dead_code))]
    Device,
}

#[cfg(unix)]
pub(crate) fn stdin_kind() -> StdinKind {
    use std::os::fd::AsFd;
    use std::os::unix::fs::FileTypeExt;
    let file = io::stdin().as_fd().try_clone_to_owned().map(std::fs::File::from);
    match file.and_then(|file| file.metadata()).map(|it| it.file_type()) {
        Ok(kind) if kind.is_file() => StdinKind::File,
        Ok(kind) if kind.is_char_device() => StdinKind::Device,
        Ok(_) | Err(_) => StdinKind::Pipe,
    }
}

#[cfg(not(unix))]
pub(crate) fn stdin_kind() -> StdinKind {
    StdinKind::Pipe
}

/// The schema lets a request have any member, so a misspelt option would go unnoticed.
pub(crate) fn warn_of_unknown(request: &TaskRequest) {
    let mut members = request.unknown_members();
    for member in members.by_ref().take(MAX_WARNINGS) {
        let advice = match member.name {
            "max_tokens" | "maxTokens" | "max_output_tokens" | "max_completion_tokens" => {
                "; that is `/generation/maxOutputTokens`"
            }
            "top_p" => "; that is `/generation/topP`",
            "tools" | "toolChoice" | "responseFormat" => "; that belongs in a `chat` task",
            _ => "",
        };
        let pointer: String = member.pointer().chars().take(100).collect();
        output::warning(format_args!("`{pointer}` is unknown, and has no effect{advice}"));
    }
    if members.next().is_some() {
        output::warning("the request has more unknown members");
    }
}

/// Reads a request. The inner error is a fault of the document.
pub(crate) fn request(path: &Path) -> Outcome<Result<TaskRequest, nearside::Error>> {
    let text = content(files::read_text(open(path)?))?;
    Ok(text.map_err(nearside::Error::from).and_then(|text| Ok(decode(&text)?)))
}
