//! Generated code as a crate of its own.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::codegen::Generated;
use crate::emit::rust::Sources;
use crate::files::{Files, MARK};

/// Names come from the schemas, in whatever script those were written. Only a crate can allow these.
pub(crate) const ALLOWED_LINTS: &str =
    "#![allow(confusable_idents, mixed_script_confusables, uncommon_codepoints)]";

pub(crate) fn manifest(notice: &str, name: &str, dependencies: &[String]) -> String {
    format!(
        "# {notice}\n\n[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\n[dependencies]\n{}\n",
        dependencies.join("\n")
    )
}

impl Generated {
    /// The files of a crate in the folder `out`, and named after it. With `is_detached`, it is its own workspace.
    pub(crate) fn crate_files(&self, out: &Path, notice: &str, is_detached: bool) -> Result<Files> {
        let out = std::path::absolute(out)?;
        let out = out.canonicalize().unwrap_or(out);
        ensure_ours(&out)?;
        let Sources { mut files, exports, dependencies } = self.sources("src", notice);
        let manifest = manifest(notice, &package_name(&out)?, &dependencies);
        files.contents.insert(
            "Cargo.toml".to_owned(),
            manifest + if is_detached { "\n[workspace]\n" } else { "" },
        );
        let root = format!(
            "// {notice}\n\n//! Types that accept exactly the documents that their [`schemas`] do.\n\n{ALLOWED_LINTS}\n\n\
             #[rustfmt::skip]\nmod generated;\n#[rustfmt::skip]\nmod runtime;\n\n{exports}"
        );
        files.contents.insert("src/lib.rs".to_owned(), root);
        Ok(files)
    }
}

fn package_name(out: &Path) -> Result<String> {
    let folder = out.file_name().unwrap_or_default().to_string_lossy();
    let name = folder.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    let name = name.trim_matches('-');
    ensure!(
        name.starts_with(|c: char| !c.is_ascii_digit()),
        "the package is named after the folder {}, so that name must start with a letter",
        out.display()
    );
    Ok(name.to_owned())
}

/// Whether somebody wrote the file by hand.
pub(crate) fn is_handwritten(file: &Path) -> bool {
    file.exists()
        && !fs_err::read_to_string(file)
            .is_ok_and(|text| text.lines().next().is_none_or(|line| line.contains(MARK)))
}

fn ensure_ours(out: &Path) -> Result<()> {
    let marked = ["Cargo.toml", "src/lib.rs"].map(|file| out.join(file));
    let has_folders = ["generated", "runtime"].iter().any(|it| out.join("src").join(it).exists());
    ensure!(
        !marked.iter().any(|it| is_handwritten(it))
            && (marked.iter().any(|it| it.exists()) || !has_folders),
        "{} holds a crate that was not generated, and would be overwritten; choose another folder, or write a module into it",
        out.display()
    );
    Ok(())
}
