//! A folder of schemas as a git revision has it.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::schema::Source;

/// The schemas in `folder` at `revision`; none if the folder did not exist then.
pub fn sources_at(folder: &Path, revision: &str) -> Result<Vec<Source>> {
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
    let mut files: Vec<_> = listing.split('\0').filter(|file| Source::is_schema(file)).collect();
    files.sort_unstable();
    let read = |file: &str| {
        Source::new(file, &git(folder, &["cat-file", "blob", &format!("{commit}:./{file}")])?)
    };
    files.into_iter().map(read).collect()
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
