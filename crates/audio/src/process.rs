//! Child processes that don't outlive the work they were started for.

use std::ffi::OsStr;
use std::process::{Output, Stdio};

use tokio::process::Command;

/// A command with piped input and errors, whose process is killed when its handle is dropped.
pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).kill_on_drop(true);
    // Ctrl-C would otherwise reach the child first, and turn a cancellation into its failure.
    #[cfg(unix)]
    command.process_group(0);
    command
}

/// Why a process failed: the last line of its standard error, or else its exit status.
pub(crate) fn failure_reason(output: &Output) -> String {
    let errors = String::from_utf8_lossy(&output.stderr);
    match errors.lines().map(str::trim).rfind(|line| !line.is_empty()) {
        Some(line) => line.chars().take(200).collect(),
        None => output.status.to_string(),
    }
}
