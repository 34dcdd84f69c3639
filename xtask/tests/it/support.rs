//! Running the command, and folders to run it on.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use xtask::{Generated, Source};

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

/// Runs `cargo xtask` in `folder`.
pub(crate) fn xtask(folder: &Path, arguments: &str) -> Run {
    Run::of(
        Command::new(env!("CARGO_BIN_EXE_xtask")).args(arguments.split(' ')).current_dir(folder),
    )
}

pub(crate) fn write(folder: &Path, path: &str, contents: impl AsRef<[u8]>) {
    let file = folder.join(path);
    fs_err::create_dir_all(file.parent().unwrap()).unwrap();
    fs_err::write(file, contents).unwrap();
}

pub(crate) fn fixture(path: &str) -> PathBuf {
    xtask::workspace_root().join("xtask/tests").join(path)
}

/// Runs the generator on one file, `a.schema.json`.
pub(crate) fn generate(schema: &Value) -> anyhow::Result<Generated> {
    Generated::new(vec![Source { file: "a.schema.json".to_owned(), text: schema.to_string() }])
}
