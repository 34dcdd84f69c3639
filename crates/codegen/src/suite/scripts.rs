//! Type-checks generated TypeScript or Python, and asks it about documents.

use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::path::Path;
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::answer::{Answer, Answers};
use crate::codegen::notice;
use crate::emit::script::Unit;
use crate::emit::{python, typescript};
use crate::files::Files;

/// A group's module, and its documents.
pub(super) struct Job<'a> {
    pub(super) unit: Unit,
    pub(super) documents: Vec<&'a Value>,
}

/// By the number of the group.
pub(super) type Jobs<'a> = BTreeMap<usize, Job<'a>>;

/// Stricter than `--strict`, since generated code has to suit whatever a project has switched on.
const TSC: &str = "--strict --noUnusedLocals --noUnusedParameters --noImplicitReturns --noImplicitOverride \
    --noUncheckedIndexedAccess --noPropertyAccessFromIndexSignature --exactOptionalPropertyTypes \
    --noFallthroughCasesInSwitch --verbatimModuleSyntax --module nodenext --target es2022 --pretty false";

pub(super) fn typescript(jobs: &Jobs<'_>) -> Result<Answers> {
    let mut files: Vec<_> = typescript::runtime(&notice("suite")).collect();
    files.extend(jobs.iter().map(|(index, job)| (format!("g{index}.ts"), job.unit.code.clone())));
    files.extend([
        ("package.json".to_owned(), json!({ "type": "module" }).to_string()),
        ("tsconfig.json".to_owned(), json!({ "compilerOptions": { "types": [] } }).to_string()),
        ("runner.mjs".to_owned(), include_str!("runner.mjs").to_owned()),
    ]);
    let folder = project(files)?;
    let checked = output(program("TSC", "tsc", folder.path()).args(TSC.split_whitespace()))?;
    let runner = program("NODE", "node", folder.path());
    ask(jobs, &checked, "ts", runner, "runner.mjs")
}

pub(super) fn python(jobs: &Jobs<'_>) -> Result<Answers> {
    let has_patterns = jobs.values().any(|job| job.unit.has_patterns);
    let mut files: Vec<_> = python::runtime(&notice("suite"), has_patterns, true).collect();
    files.extend(jobs.iter().map(|(index, job)| (format!("g{index}.py"), job.unit.code.clone())));
    files.push(("__init__.py".to_owned(), String::new()));
    let files = files.into_iter().map(|(path, text)| (format!("groups/{path}"), text));
    let folder =
        project(files.chain([("runner.py".to_owned(), include_str!("runner.py").to_owned())]))?;
    let python = || program("PYTHON", "python3", folder.path());
    let checked =
        output(python().args(["-m", "mypy", "--strict", "--cache-dir", "cache", "groups"]))?;
    ask(jobs, &checked, "py", python(), "runner.py")
}

fn project(files: impl IntoIterator<Item = (String, String)>) -> Result<tempfile::TempDir> {
    let folder = tempfile::tempdir()?;
    Files { contents: files.into_iter().collect(), ..Files::default() }.write(folder.path())?;
    Ok(folder)
}

/// The program that the environment names in `variable`, or else the one called `name`.
fn program(variable: &str, name: &str, folder: &Path) -> Command {
    let path = std::env::var_os(variable).unwrap_or(name.into());
    // A relative path is meant from here, and not from the folder in which the program runs.
    let is_path = Path::new(&path).components().count() > 1;
    let absolute = std::path::absolute(&path).ok().filter(|_| is_path);
    let mut command = Command::new(absolute.map_or(path, Into::into));
    command.current_dir(folder);
    command
}

fn output(command: &mut Command) -> Result<Output> {
    let program = command.get_program().display().to_string();
    command.output().with_context(|| {
        format!("can't run {program}; put it on the PATH, or name it in TSC, NODE or PYTHON")
    })
}

/// `checked` is what the type checker printed. The groups that it found no fault with are run.
fn ask(
    jobs: &Jobs<'_>,
    checked: &Output,
    extension: &str,
    mut runner: Command,
    script: &str,
) -> Result<Answers> {
    let report = String::from_utf8_lossy(&checked.stdout).replace('\\', "/");
    let mut answers = Answers::new();
    for line in report.lines().filter(|line| line.contains("error")) {
        let file = line.trim_start_matches("groups/").strip_prefix('g');
        let index = file.and_then(|it| it.split_once(&format!(".{extension}"))?.0.parse().ok());
        if let Some(index) = index {
            answers.entry(index).or_insert(Err(line.to_owned()));
        }
    }
    ensure!(
        checked.status.success() || !answers.is_empty() && !report.contains("runtime/"),
        "the type checker failed:\n{report}{}",
        String::from_utf8_lossy(&checked.stderr)
    );

    let asked: Vec<_> = jobs.iter().filter(|(index, _)| !answers.contains_key(index)).collect();
    let mut input = tempfile::tempfile()?;
    for (index, Job { unit, documents }) in &asked {
        let lines = documents.iter().map(|it| format!("g{index} {} {it}\n", unit.root));
        input.write_all(lines.collect::<String>().as_bytes())?;
    }
    input.rewind()?;
    let ran = output(runner.arg(script).stdin(input))?;
    ensure!(ran.status.success(), "{script} failed:\n{}", String::from_utf8_lossy(&ran.stderr));
    let mut lines = str::from_utf8(&ran.stdout)?.lines();
    for (index, job) in asked {
        let own = lines.by_ref().take(job.documents.len()).map(Answer::parse);
        let own = own.collect::<Result<Vec<_>>>()?;
        ensure!(own.len() == job.documents.len(), "{script} left documents unanswered");
        answers.insert(*index, Ok(own));
    }
    Ok(answers)
}
