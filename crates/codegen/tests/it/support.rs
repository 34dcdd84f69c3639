//! Running the command, and folders to run it on.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use nearside_codegen::Options;
use nearside_codegen::unstable::{Generated, Source, TypeApi};
use serde_json::Value;

pub(crate) struct Run {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Run {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Self { code: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }
}

/// Runs the command in `folder`.
pub(crate) fn run(folder: &Path, arguments: &str) -> Run {
    Run::of(
        Command::new(env!("CARGO_BIN_EXE_nearside-codegen"))
            .args(arguments.split(' '))
            .current_dir(folder)
            .env("CARGO_TARGET_DIR", target()),
    )
}

pub(crate) fn write(folder: &Path, path: &str, contents: impl AsRef<[u8]>) {
    let file = folder.join(path);
    fs_err::create_dir_all(file.parent().unwrap()).unwrap();
    fs_err::write(file, contents).unwrap();
}

pub(crate) fn fixture(path: &str) -> PathBuf {
    std::path::absolute("tests").unwrap().join(path)
}

/// The workspace that the tests run in. Its lock file and target folder save building other crates again.
pub(crate) fn workspace() -> PathBuf {
    fixture("").ancestors().find(|it| it.join("Cargo.lock").exists()).unwrap().to_owned()
}

pub(crate) fn target() -> PathBuf {
    std::env::var_os("CARGO_TARGET_DIR").map_or(workspace().join("target"), PathBuf::from)
}

/// Runs Cargo in `folder`, and returns what it printed. A warning is a failure.
#[track_caller]
pub(crate) fn cargo(folder: &Path, arguments: &str) -> String {
    if !folder.join("Cargo.lock").exists() {
        fs_err::copy(workspace().join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    }
    let mut command = Command::new(env!("CARGO"));
    command.args(["--config", "profile.dev.debug=false"]).args(arguments.split(' '));
    let run = Run::of(command.env("CARGO_TARGET_DIR", target()).current_dir(folder)).exits(0);
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
    run.stdout
}

pub(crate) fn with_sorted_maps(sorted_maps: bool) -> Options {
    let mut options = Options::default();
    options.sorted_maps = sorted_maps;
    options
}

/// Runs the generator on one file, `a.schema.json`.
pub(crate) fn generate(schema: &Value) -> anyhow::Result<Generated> {
    Generated::new(
        vec![Source { file: "a.schema.json".to_owned(), text: schema.to_string() }],
        &Options::default(),
    )
}

/// The public API, as text.
pub(crate) fn listing(api: &BTreeMap<&str, Vec<TypeApi>>) -> String {
    api.values().flatten().map(ToString::to_string).collect()
}
