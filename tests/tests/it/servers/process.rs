//! A server that a test starts, on a port of the system's choosing.

use std::fs::File;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;
use tokio::time::{Instant, sleep};

pub(super) const PATIENCE: Duration = Duration::from_secs(120);

/// Stops the server when dropped.
pub(super) struct Process {
    child: Child,
    pub(super) origin: String,
    /// Its home, which holds its log too.
    pub(super) home: TempDir,
}

impl Process {
    /// Starts the command, and waits until it logs where it listens.
    pub(super) async fn start(command: &mut Command) -> Self {
        let home = TempDir::new().unwrap();
        let log_path = home.path().join("log");
        let log = File::create(&log_path).unwrap();
        command
            .env("HOME", home.path())
            .stdin(Stdio::null())
            .stdout(log.try_clone().unwrap())
            .stderr(log);
        let child = command
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program()));
        let mut process = Self { child, origin: String::new(), home };

        let deadline = Instant::now() + PATIENCE;
        loop {
            let log = String::from_utf8_lossy(&std::fs::read(&log_path).unwrap()).to_lowercase();
            if let Some(port) = announced_port(&log) {
                process.origin = format!("http://127.0.0.1:{port}");
                return process;
            }
            assert!(
                process.child.try_wait().unwrap().is_none() && Instant::now() < deadline,
                "the server did not start:\n{log}"
            );
            sleep(Duration::from_millis(50)).await;
        }
    }

    /// Sends a signal, named as for `kill`.
    pub(super) fn signal(&self, name: &str) {
        let _ = Command::new("sh")
            .args(["-c", r#"kill -s "$0" "$1""#, name, &self.child.id().to_string()])
            .status();
    }
}

fn announced_port(log: &str) -> Option<u16> {
    let (_, rest) = log.split_once("listening on ")?.1.split_once("127.0.0.1:")?;
    rest.split_once(|it: char| !it.is_ascii_digit())?.0.parse().ok()
}

impl Drop for Process {
    /// `TERM` lets Ollama stop its own children, and `CONT` lets a stopped server see it.
    fn drop(&mut self) {
        self.signal("TERM");
        self.signal("CONT");
        let _ = self.child.wait();
    }
}
