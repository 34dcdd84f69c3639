//! Compiles the types of many groups into one program, and puts documents to it.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{Seek, Write as _};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::Generated;
use crate::files::Files;
use crate::package::{self, ALLOWED_LINTS, Helper};

const MANIFEST_TAIL: &str = "\n[profile.dev]\ndebug = false\nincremental = false\n\n[workspace]\n";

/// What generated code made of a document.
pub(super) enum Answer {
    /// Decoded, and encoded again to this.
    Valid(Value),
    Invalid(String),
    Fault(String),
}

/// A Cargo project under `target/`, kept between runs so that its dependencies are built once.
pub(super) struct Project {
    folder: PathBuf,
    target: PathBuf,
    _lock: std::fs::File,
}

/// The part of Cargo's JSON messages that says what was built or what went wrong.
#[derive(Deserialize)]
struct Message {
    executable: Option<PathBuf>,
    message: Option<Diagnostic>,
}

#[derive(Deserialize)]
struct Diagnostic {
    rendered: String,
}

impl Project {
    /// Waits until no other run is using the project.
    pub(super) fn open() -> Result<Self> {
        let root = crate::workspace_root();
        let target =
            std::env::var_os("CARGO_TARGET_DIR").map_or(root.join("target"), PathBuf::from);
        let target = std::path::absolute(target)?;
        let folder = target.join("suite");
        fs_err::create_dir_all(&folder)?;
        let lock = fs_err::File::create(folder.join(".lock"))?.into_parts().0;
        lock.lock()?;
        fs_err::copy(root.join("Cargo.lock"), folder.join("Cargo.lock"))?;
        Ok(Self { folder, target, _lock: lock })
    }

    /// Builds `groups`. One that draws an error or a warning moves to `broken`, with the message.
    pub(super) fn build(
        &self,
        groups: &mut BTreeMap<usize, Generated>,
        broken: &mut BTreeMap<usize, String>,
    ) -> Result<PathBuf> {
        loop {
            sources(groups)?.write(&self.folder)?;
            let output = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
                .args(["build", "--quiet", "--message-format=json", "--target-dir"])
                .arg(&self.target)
                .current_dir(&self.folder)
                .output()
                .context("can't run cargo")?;
            let messages =
                serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Message>();
            let (mut program, mut diagnostics) = (None, Vec::new());
            for message in messages {
                let message = message?;
                program = message.executable.or(program);
                diagnostics.extend(message.message.map(|it| it.rendered.replace('\\', "/")));
            }
            let before = groups.len();
            groups.retain(|index, _| {
                let complaint =
                    diagnostics.iter().find(|it| it.contains(&format!("src/groups/g{index}/")));
                broken.extend(complaint.map(|it| (*index, it.clone())));
                complaint.is_none()
            });
            match program {
                Some(program) => return Ok(program),
                None if groups.len() < before => {}
                None => bail!(
                    "the generated code does not build:\n{}{}",
                    diagnostics.concat(),
                    String::from_utf8_lossy(&output.stderr)
                ),
            }
        }
    }
}

fn sources(groups: &BTreeMap<usize, Generated>) -> Result<Files> {
    let mut files = package::scaffold("suite", &[Helper::Library, Helper::Pattern], MANIFEST_TAIL);
    let (mut index, mut table, mut code) = (String::new(), String::new(), Vec::new());
    for (number, generated) in groups {
        let root = generated.program.roots.first().context("a group has no schema")?;
        let name = &generated.program[root.id].name;
        writeln!(index, "pub mod g{number};")?;
        writeln!(table, "(\"{number}\", runner::answer::<groups::g{number}::{name}>),")?;
        code.extend(
            generated.module_files().map(|(path, text)| (format!("g{number}/{path}"), text)),
        );
    }
    files.add_folder("src/groups", code.into_iter().chain([("mod.rs".to_owned(), index)]));
    // In a program nothing is public, so whatever the runner does not call would count as dead.
    let main = format!(
        "{ALLOWED_LINTS}\n#![allow(dead_code, unused_imports, unused_macros)]\n\
         mod groups;\nmod keywords;\nmod runner;\nmod runtime;\npub use runtime::non_empty_literal;\n\
         fn main() -> std::io::Result<()> {{ runner::run(&[\n{table}]) }}\n"
    );
    files.contents.insert("src/main.rs".to_owned(), main);
    files.contents.insert(
        "src/runner.rs".to_owned(),
        include_str!("../../templates/suite_runner.rs").to_owned(),
    );
    Ok(files)
}

/// The answer of group `index` to each document.
pub(super) fn ask<'a>(
    program: &Path,
    index: usize,
    documents: impl Iterator<Item = &'a Value>,
) -> Result<Vec<Answer>> {
    let lines: Vec<_> = documents.map(|document| format!("{index} {document}\n")).collect();
    let mut input = tempfile::tempfile()?;
    input.write_all(lines.concat().as_bytes())?;
    input.rewind()?;
    let output = Command::new(program).stdin(input).stderr(Stdio::null()).output()?;
    let answers = String::from_utf8(output.stdout)?;
    ensure!(answers.lines().count() == lines.len(), "the decoder crashed ({})", output.status);
    let answers = answers.lines().map(|line| {
        Ok(match line.split_once(' ') {
            Some(("valid", json)) => Answer::Valid(serde_json::from_str(json)?),
            Some(("invalid", reason)) => Answer::Invalid(reason.to_owned()),
            _ => Answer::Fault(line.to_owned()),
        })
    });
    answers.collect()
}
