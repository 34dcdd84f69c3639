//! Servers that run as programs of their own, on the loopback interface.

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::http::Connection;
use crate::python::succeed;

const PATIENCE: Duration = Duration::from_secs(300);

/// Builds the `nearside` command as its users do, and returns its path.
pub(crate) fn build_nearside() -> Result<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(&root).args(["build", "--quiet", "--release", "--package", "nearside-cli"]);
    succeed(cargo.args(["--target-dir", "target"]))?;
    Ok(root.join("target/release/nearside"))
}

/// A running server. Dropping it ends it.
pub(crate) struct Program {
    child: Child,
    pub(crate) port: u16,
    /// Holds its configuration and its log.
    folder: TempDir,
}

impl Program {
    /// Starts the command that `command` makes from a free port and an empty folder, and waits until
    /// the path `health` answers.
    pub(crate) async fn start(
        health: &str,
        command: impl FnOnce(u16, &Path) -> Result<Command>,
    ) -> Result<Self> {
        let (port, folder) =
            (TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port(), TempDir::new()?);
        let (mut command, log) =
            (command(port, folder.path())?, std::fs::File::create(folder.path().join("log"))?);
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        let child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
        let (mut program, started) = (Self { child, port, folder }, Instant::now());
        while async { Connection::open(port).await?.get(health).await }.await.is_err() {
            let is_alive = program.child.try_wait()?.is_none() && started.elapsed() < PATIENCE;
            ensure!(
                is_alive,
                "{command:?} did not start:\n{}",
                fs_err::read_to_string(program.folder.path().join("log"))?
            );
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        Ok(program)
    }

    /// `nearside serve` with this configuration.
    pub(crate) async fn nearside(program: &Path, config: &str) -> Result<Self> {
        Self::start("/health", |port, folder| {
            let (mut command, path) = (Command::new(program), folder.join("config.toml"));
            fs_err::write(&path, format!("builtin = false\n{config}"))?;
            command
                .args([
                    "serve",
                    "--unload-after",
                    "0",
                    "--listen",
                    &format!("127.0.0.1:{port}"),
                    "--config",
                ])
                .arg(path);
            Ok(command)
        })
        .await
    }

    /// A field of `/proc/PID/status`, such as `VmRSS:`, in bytes, for it and all its children.
    pub(crate) fn memory(&self, field: &str) -> Result<u64> {
        let (mut processes, mut total) = (vec![self.child.id().to_string()], 0);
        while let Some(id) = processes.pop() {
            let status = fs_err::read_to_string(format!("/proc/{id}/status"))?;
            let value =
                status.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix("kB"));
            total += value.map_or(Ok(0), |it| it.trim().parse::<u64>())? * 1024;
            for entry in fs_err::read_dir("/proc")?.flatten() {
                let status =
                    fs_err::read_to_string(entry.path().join("status")).unwrap_or_default();
                if status
                    .lines()
                    .any(|line| line.strip_prefix("PPid:").is_some_and(|it| it.trim() == id))
                {
                    processes.push(entry.file_name().to_string_lossy().into_owned());
                }
            }
        }
        Ok(total)
    }
}

impl Drop for Program {
    /// `TERM` lets a server stop its own children.
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(Some(_))) {
            return;
        }
        let _ = Command::new("sh")
            .args(["-c", r#"kill -s TERM "$0""#, &self.child.id().to_string()])
            .status();
        let _ = self.child.wait();
    }
}
