//! Installs and runs each generator.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::Value;

use crate::python::succeed;

/// The name of each schema's own type.
pub(super) const ROOT: &str = "BenchRoot";

const TYPIFY: &str = "cargo-typify@0.8.0";
const QUICKTYPE: &str = "quicktype@26.0.0";
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// quicktype would fetch what a schema refers to, and the others don't.
const OFFLINE: &str =
    "require('net').Socket.prototype.connect = () => { throw new Error('offline'); };";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tool {
    Nearside,
    Typify,
    Quicktype,
}

pub(super) struct Installed {
    pub(super) tool: Tool,
    program: PathBuf,
}

pub(super) fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("target/generators")
}

impl Tool {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Nearside => "nearside-codegen",
            Self::Typify => TYPIFY,
            Self::Quicktype => QUICKTYPE,
        }
    }

    pub(super) fn install(self) -> Result<Installed> {
        let (folder, workspace) = (folder(), Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
        fs_err::create_dir_all(&folder)?;
        let mut cargo = Command::new(env!("CARGO"));
        let program = match self {
            Self::Nearside => {
                succeed(
                    cargo
                        .args([
                            "build",
                            "--quiet",
                            "--release",
                            "--package",
                            "nearside-codegen",
                            "--target-dir",
                            "target",
                        ])
                        .current_dir(&workspace),
                )?;
                workspace.join("target/release/nearside-codegen")
            }
            Self::Typify => {
                succeed(
                    cargo.args(["install", "--quiet", "--locked", TYPIFY, "--root"]).arg(&folder),
                )?;
                folder.join("bin/cargo-typify")
            }
            Self::Quicktype => {
                succeed(
                    Command::new("npm")
                        .args(["install", "--silent", "--no-audit", QUICKTYPE, "--prefix"])
                        .arg(&folder),
                )?;
                fs_err::write(folder.join("offline.cjs"), OFFLINE)?;
                folder.join("node_modules/.bin/quicktype")
            }
        };
        Ok(Installed { tool: self, program })
    }
}

impl Installed {
    /// The module that it writes, unless it fails.
    pub(super) fn generate(&self, schema: &Value) -> Result<Option<String>> {
        let (folder, mut command) = (folder(), Command::new(&self.program));
        fs_err::write(folder.join("schema.json"), schema.to_string())?;
        fs_err::remove_file(folder.join("module.rs")).ok();
        match self.tool {
            Tool::Nearside => command
                .args(["codegen", "--schemas", "schema.json", "--module", "module.rs"])
                .args(["--runtime", "runtime"]),
            Tool::Typify => {
                command.args(["typify", "--no-builder", "--output", "module.rs", "schema.json"])
            }
            Tool::Quicktype => command
                .args([
                    "--src-lang",
                    "schema",
                    "--visibility",
                    "public",
                    "--skip-serializing-none",
                    "--top-level",
                    ROOT,
                ])
                .args(["--out", "module.rs", "schema.json"])
                .env("NODE_OPTIONS", "--require ./offline.cjs"),
        };
        let mut process =
            command.current_dir(&folder).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let started = Instant::now();
        while process.try_wait()?.is_none() && started.elapsed() < TIME_LIMIT {
            std::thread::sleep(Duration::from_micros(500));
        }
        process.kill()?;
        Ok(process
            .wait()?
            .success()
            .then(|| fs_err::read_to_string(folder.join("module.rs")).ok())
            .flatten())
    }
}
