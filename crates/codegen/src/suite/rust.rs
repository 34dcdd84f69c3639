//! Compiles generated Rust into programs, and asks those about documents.

use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::answer::Answer;
use crate::codegen::{Generated, notice};
use crate::emit::rust::{self, Runtime};
use crate::files::Files;
use crate::package::{ALLOWED_LINTS, manifest};

const MANIFEST_TAIL: &str = "\n[profile.dev]\ndebug = false\nincremental = false\n\n[workspace]\n";

/// The most types in one program. Several are built at once, and each in less memory.
const BATCH_TYPES: usize = 1_000;

/// A Cargo project under `target/`, kept between runs so that its dependencies are built once.
pub(super) struct Project {
    pub(super) folder: PathBuf,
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

/// A group with its code.
struct Unit<'a> {
    index: usize,
    generated: &'a Generated,
    code: rust::Unit,
}

/// For each group its program, or what rustc had against it.
type Programs = BTreeMap<usize, Result<PathBuf, String>>;

impl Project {
    /// Waits until no other run is using the project.
    pub(super) fn open(workspace: Option<&Path>, name: &str) -> Result<Self> {
        let default = workspace.unwrap_or(Path::new(".")).join("target");
        let target = std::path::absolute(
            std::env::var_os("CARGO_TARGET_DIR").map_or(default, PathBuf::from),
        )?;
        let folder = target.join(name);
        fs_err::create_dir_all(&folder)?;
        let lock = fs_err::File::create(folder.join(".lock"))?.into_parts().0;
        lock.lock()?;
        if let Some(workspace) = workspace {
            fs_err::copy(workspace.join("Cargo.lock"), folder.join("Cargo.lock"))?;
        }
        Ok(Self { folder, target, _lock: lock })
    }

    pub(super) fn cargo(&self) -> Command {
        let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.current_dir(&self.folder);
        cargo
    }

    /// A group that draws an error or a warning is left out, and the others are built again.
    pub(super) fn build(&self, groups: &BTreeMap<usize, Generated>) -> Result<Programs> {
        let (mut batches, mut programs) = (batches(groups), Programs::new());
        while !batches.is_empty() {
            // Cargo would build the programs of an earlier round too, and their errors would be blamed on this one.
            let earlier = self.folder.join("src");
            if earlier.exists() {
                fs_err::remove_dir_all(earlier)?;
            }
            sources(&batches).write(&self.folder)?;
            let output = self
                .cargo()
                .args(["build", "--quiet", "--keep-going", "--message-format=json", "--target-dir"])
                .arg(&self.target)
                .output()
                .context("can't run cargo")?;
            let (mut built, mut diagnostics) = (Vec::new(), Vec::new());
            for message in
                serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Message>()
            {
                let message = message?;
                built.extend(message.executable);
                diagnostics.extend(message.message.map(|it| it.rendered.replace('\\', "/")));
            }
            let decided = programs.len();
            for (number, batch) in batches.iter_mut().enumerate() {
                let program = built.iter().find(|it| {
                    it.file_stem().is_some_and(|stem| *stem == *format!("batch{number}"))
                });
                for Unit { index, .. } in &*batch {
                    let diagnostic =
                        diagnostics.iter().find(|it| it.contains(&format!("/g{index}.rs")));
                    programs.extend(
                        diagnostic
                            .cloned()
                            .map(Err)
                            .or(program.cloned().map(Ok))
                            .map(|it| (*index, it)),
                    );
                }
                batch.retain(|unit| !programs.contains_key(&unit.index));
            }
            if batches.iter().all(Vec::is_empty) {
                break;
            } else if programs.len() == decided {
                bail!(
                    "the generated code does not build:\n{}{}",
                    diagnostics.concat(),
                    String::from_utf8_lossy(&output.stderr)
                );
            }
        }
        Ok(programs)
    }
}

/// The groups of a batch share a runtime, so they have to agree on its settings.
fn batches(groups: &BTreeMap<usize, Generated>) -> Vec<Vec<Unit<'_>>> {
    let settings = |it: &Generated| (it.rust.sorted_maps, it.program.strict_integers);
    let mut batches: Vec<Vec<Unit<'_>>> = Vec::new();
    for (index, generated) in groups {
        let code = rust::Unit::new(generated);
        let has_room = |batch: &&mut Vec<Unit<'_>>| {
            let types: usize =
                batch.iter().map(|unit| unit.generated.program.definitions.len()).sum();
            types < BATCH_TYPES
                && batch.iter().all(|unit| settings(unit.generated) == settings(generated))
        };
        let unit = Unit { index: *index, generated, code };
        match batches.iter_mut().find(has_room) {
            Some(batch) => batch.push(unit),
            None => batches.push(vec![unit]),
        }
    }
    batches
}

fn sources(batches: &[Vec<Unit<'_>>]) -> Files {
    let (mut files, mut dependencies) = (Files::default(), BTreeMap::new());
    for (number, batch) in batches.iter().enumerate() {
        let Some(first) = batch.first().map(|unit| &unit.generated.rust) else { continue };
        let runtime = Runtime::new(batch.iter().map(|unit| &unit.code.uses), first, false);
        let (mut modules, mut table) = (String::new(), String::new());
        for Unit { index, generated, code } in batch {
            modules += &format!("mod g{index};\n");
            table += &format!("(\"{index}\", runner::answer::<g{index}::{}>),\n", code.root);
            files
                .add_folder("src", [(format!("bin/batch{number}/g{index}.rs"), code.code.clone())]);
            for line in generated.dependencies(&runtime) {
                // Of two lines for one crate, the longer has more features.
                let known: &mut String = dependencies
                    .entry(line.split(' ').next().unwrap_or_default().to_owned())
                    .or_default();
                if line.len() > known.len() {
                    *known = line;
                }
            }
        }
        // In a program nothing is public, so whatever the runner does not call would count as dead.
        let main = format!(
            "{ALLOWED_LINTS}\n#![allow(dead_code)]\n{modules}mod runner;\nmod runtime;\n\
             fn main() -> std::io::Result<()> {{ runner::run(&[\n{table}]) }}\n"
        );
        let own = [
            ("main", main),
            ("runner", include_str!("runner.rs.in").to_owned()),
            ("runtime", runtime.module().contents()),
        ];
        files.add_folder(
            "src",
            own.map(|(name, text)| (format!("bin/batch{number}/{name}.rs"), text)),
        );
    }
    let dependencies: Vec<_> = dependencies.into_values().collect();
    files.contents.insert(
        "Cargo.toml".to_owned(),
        manifest(&notice("suite"), "suite", &dependencies) + MANIFEST_TAIL,
    );
    files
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
    answers.lines().map(Answer::parse).collect()
}
