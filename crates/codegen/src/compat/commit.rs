//! The files of a git commit, read through its links and submodules.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// How many links are followed for one path.
const MAX_LINKS: usize = 40;

/// Paths start at the top of the working tree, and have forward slashes.
pub(super) struct Commit {
    pub(super) top: PathBuf,
    id: String,
    blobs: BTreeMap<String, Blob>,
    /// The submodules whose commit this clone does not have.
    pub(super) absent_submodules: Vec<String>,
}

struct Blob {
    /// The folder of the repository that has it.
    repository: PathBuf,
    id: String,
    is_link: bool,
}

impl Commit {
    /// `revision` of the repository that `folder` is in.
    pub(super) fn open(folder: &Path, revision: &str) -> Result<Self> {
        let id = line(
            folder,
            &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")],
        )
        .with_context(|| {
            format!("`{revision}` is not a commit of a repository around {}", folder.display())
        })?;
        let top = top(folder)?;
        let mut commit =
            Self { top, id: id.clone(), blobs: BTreeMap::new(), absent_submodules: Vec::new() };
        commit.list("", &id)?;
        Ok(commit)
    }

    /// Adds the files of a commit of the repository at `prefix`.
    fn list(&mut self, prefix: &str, id: &str) -> Result<()> {
        let repository = self.top.join(prefix);
        for entry in fields(&git(&repository, &["ls-tree", "-r", "-z", "--full-tree", id])?) {
            let (header, path) =
                entry.split_once('\t').context("git listed a file without a name")?;
            let (path, id) =
                (format!("{prefix}{path}"), header.rsplit(' ').next().unwrap_or_default());
            if !header.starts_with("160000") {
                let (repository, is_link) = (repository.clone(), header.starts_with("120000"));
                self.blobs.insert(path, Blob { repository, id: id.to_owned(), is_link });
            } else if !self.top.join(&path).join(".git").exists()
                || self.list(&format!("{path}/"), id).is_err()
            {
                self.absent_submodules.push(path);
            }
        }
        Ok(())
    }

    /// The path of something on disk, as it is spelled if that is within the working tree.
    pub(super) fn path_of(&self, path: &Path) -> Option<String> {
        let within = |path: PathBuf| {
            let parts = path.strip_prefix(&self.top).ok()?.iter().map(|it| it.to_string_lossy());
            Some(parts.collect::<Vec<_>>().join("/")).filter(|it| self.resolve(it).is_some())
        };
        std::path::absolute(path)
            .ok()
            .and_then(within)
            .or_else(|| within(fs_err::canonicalize(path).ok()?))
    }

    /// The path without links, `.` and `..`. None if it leaves the working tree.
    pub(super) fn resolve(&self, path: &str) -> Option<String> {
        let reversed = |path: &str| path.split('/').rev().map(str::to_owned).collect::<Vec<_>>();
        let (mut pending, mut parts, mut links) = (reversed(path), Vec::new(), 0);
        while let Some(part) = pending.pop() {
            match &*part {
                "" | "." => continue,
                ".." => drop(parts.pop()?),
                _ => parts.push(part),
            }
            if let Some(link) = self.blobs.get(&parts.join("/")).filter(|it| it.is_link) {
                let target =
                    String::from_utf8(link.read()?).ok().filter(|it| !it.starts_with('/'))?;
                links = Some(links + 1).filter(|it| *it < MAX_LINKS)?;
                parts.pop();
                pending.extend(reversed(&target));
            }
        }
        Some(parts.join("/"))
    }

    pub(super) fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.blobs.get(&self.resolve(path)?)?.read()
    }

    pub(super) fn has(&self, path: &str) -> bool {
        self.resolve(path).is_some_and(|it| self.blobs.contains_key(&it))
    }

    /// The files and links in and below a folder, by their paths from it.
    pub(super) fn below(&self, folder: &str) -> Vec<String> {
        let Some(folder) = self.resolve(folder) else { return Vec::new() };
        let prefix = if folder.is_empty() { folder } else { folder + "/" };
        let paths =
            self.blobs.range(prefix.clone()..).map_while(|(path, _)| path.strip_prefix(&prefix));
        paths.map(str::to_owned).collect()
    }

    /// By its path now, the old path of each tracked file that git takes to have been renamed since.
    pub(super) fn renames(&self) -> Result<BTreeMap<String, String>> {
        let arguments =
            ["diff", "--find-renames", "--diff-filter=R", "--name-status", "-z", &self.id, "--"];
        let fields = fields(&git(&self.top, &arguments)?);
        Ok(fields.chunks_exact(3).map(|it| (it[2].clone(), it[1].clone())).collect())
    }

    /// Whether anything at or below the path differs from the working tree.
    pub(super) fn differs_at(&self, path: &str) -> bool {
        let path = format!("./{path}");
        git(
            &self.top,
            &["--literal-pathspecs", "diff", "--quiet", "--no-ext-diff", &self.id, "--", &path],
        )
        .is_err()
    }

    /// Whether git is told to leave the file alone, so that no commit has it.
    pub(super) fn ignores(&self, path: &str) -> bool {
        git(&self.top, &["check-ignore", "--quiet", "--", &format!("./{path}")]).is_ok()
    }
}

impl Blob {
    fn read(&self) -> Option<Vec<u8>> {
        git(&self.repository, &["cat-file", "blob", &self.id]).ok()
    }
}

/// The top of the working tree that `folder` is in.
pub(crate) fn top(folder: &Path) -> Result<PathBuf> {
    Ok(fs_err::canonicalize(line(folder, &["rev-parse", "--show-toplevel"])?)?)
}

fn fields(output: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(output).split_terminator('\0').map(str::to_owned).collect()
}

fn line(folder: &Path, arguments: &[&str]) -> Result<String> {
    Ok(String::from_utf8(git(folder, arguments)?)?.trim_end_matches(['\r', '\n']).to_owned())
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
