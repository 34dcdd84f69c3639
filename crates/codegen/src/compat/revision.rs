//! A folder of schemas as a git revision has it.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::schema::{Input, split};

/// The schemas of a file or a folder at `revision`; none if it did not exist then.
pub(crate) fn input_at(path: &Path, revision: &str) -> Result<Input> {
    let (folder, only) = split(path)?;
    let folder = folder.as_path();
    let commit = git(
        folder,
        &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")],
    )
    .with_context(|| {
        format!("`{revision}` is not a commit of a repository around {}", folder.display())
    })?;
    let commit = String::from_utf8(commit)?.trim().to_owned();
    let listing =
        String::from_utf8(git(folder, &["ls-tree", "-r", "-z", "--name-only", &commit])?)?;
    let mut files: Vec<_> = listing.split('\0').map(str::to_owned).collect();
    files.sort_unstable();
    files.retain(|file| only.as_ref().is_none_or(|only| only == file));
    let (only, folder) = (only.and_then(|_| files.pop()), folder.to_owned());
    let read =
        move |file: &str| git(&folder, &["cat-file", "blob", &format!("{commit}:./{file}")]).ok();
    Input::among(only, files, Box::new(read))
}

fn git(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let output = Command::new("git")
        .arg("-C")
        .arg(folder)
        .args(arguments)
        .output()
        .context("can't run git")?;
    ensure!(output.status.success(), "git: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(output.stdout)
}
