//! The peers from PyPI. Each is a script that answers a line of JSON with a line of JSON, and times
//! its own work.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) struct Worker {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Worker {
    /// Installs `python/NAME.txt`, and starts `python/NAME_peer.py`.
    pub(crate) fn start(name: &str) -> Result<Self> {
        let (python, scripts) =
            (install(name)?, Path::new(env!("CARGO_MANIFEST_DIR")).join("python"));
        Self::of(Command::new(&python).arg(scripts.join(format!("{name}_peer.py"))))
    }

    /// Starts any program that answers in the same way.
    pub(crate) fn of(command: &mut Command) -> Result<Self> {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(process.stdout.take().context("no pipe")?);
        Ok(Self { process, answers })
    }

    pub(crate) fn ask<T: DeserializeOwned>(&mut self, order: &impl Serialize) -> Result<T> {
        let orders = self.process.stdin.as_mut().context("no pipe")?;
        writeln!(orders, "{}", serde_json::to_string(order)?)?;
        let mut line = String::new();
        self.answers.read_line(&mut line)?;
        serde_json::from_str(&line).with_context(|| format!("the peer answered {line:?}"))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Waiting closes its input.
        self.process.wait().ok();
    }
}

/// The interpreter of the benchmarks' virtual environment.
pub(crate) fn interpreter() -> Result<PathBuf> {
    let venv = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/venv");
    let python = venv.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    if !python.exists() {
        succeed(Command::new("python3").args(["-m", "venv"]).arg(&venv))?;
    }
    Ok(python)
}

/// Installs `python/NAME.txt`, and returns the interpreter that has it.
pub(crate) fn install(name: &str) -> Result<PathBuf> {
    let list = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("python/{name}.txt"));
    let (python, flags) =
        (interpreter()?, ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r"]);
    succeed(Command::new(&python).args(flags).arg(list))?;
    Ok(python)
}

pub(crate) fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}
