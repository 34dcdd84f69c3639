//! Generated code as a crate of its own.
//!
//! The folders `generated` and `runtime` are the generator's. `Cargo.toml` and `src/lib.rs` are written once
//! and are then the user's, in which it changes only what the generated code needs.

mod manifest;
mod root;

use std::path::Path;

use anyhow::{Context, Result, ensure};

#[cfg(feature = "cli")]
pub(crate) use self::manifest::manifest;
#[cfg(feature = "cli")]
pub(crate) use self::root::ALLOWED_LINTS;
use crate::emit::rust::Sources;
use crate::files::{self, Files, has_notice};
use crate::schema::decode_text;

/// The first line of the two files that are the user's.
const HEADER: &str = "Started by nearside-codegen, which keeps your edits to this file.";

/// The files of a crate in the folder `out`, and named after it. With `is_detached`, it is its own workspace.
pub(crate) fn crate_files(sources: Sources, out: &Path, is_detached: bool) -> Result<Files> {
    let out = std::path::absolute(out)?;
    let out = out.canonicalize().unwrap_or(out);
    let (old_manifest, old_root) = (read(&out.join("Cargo.toml"))?, read(&out.join("src/lib.rs"))?);
    let is_ours = |text: &String| has_notice(text) || text.contains(HEADER);
    let has_types =
        files::read(&out.join("src/generated/mod.rs"))?.is_some_and(|it| has_notice(&it));
    ensure!(
        old_manifest.as_ref().is_none_or(|it| is_ours(it) || has_types)
            && old_root
                .as_ref()
                .is_none_or(|it| root::declares(it, "generated") && (is_ours(it) || has_types)),
        "{} holds a crate that was not generated, and would be changed; choose another folder, or write a module into it",
        out.display()
    );
    let Sources { mut files, exports, dependencies } = sources;
    let root = root::updated(old_root.map(|it| with_header(&it, "//")), HEADER, &exports);
    let manifest = match old_manifest {
        Some(text) => with_header(&text, "#"),
        None => {
            let tail = if is_detached { "\n[workspace]\n" } else { "" };
            manifest::manifest(HEADER, &package_name(&out)?, &[]).trim_end().to_owned()
                + "\n"
                + tail
        }
    };
    let own_code = own_code(&out)?;
    let manifest = manifest::updated(&manifest, &dependencies, |name| own_code.contains(name))
        .with_context(|| format!("{} can't be updated", out.join("Cargo.toml").display()))?;
    files.contents.extend([("Cargo.toml".to_owned(), manifest), ("src/lib.rs".to_owned(), root)]);
    Ok(files)
}

/// A file that will be written back, and so has to be read without loss. An empty one holds no work.
fn read(file: &Path) -> Result<Option<String>> {
    let text = file.exists().then(|| decode_text(&fs_err::read(file)?)).transpose();
    Ok(text.with_context(|| file.display().to_string())?.filter(|it| !it.trim().is_empty()))
}

/// A crate from an earlier release has a notice that forbids edits.
fn with_header(text: &str, comment: &str) -> String {
    match text.split_once('\n') {
        Some((_, rest)) if has_notice(text) => format!("{comment} {HEADER}\n{rest}"),
        Some(_) | None => text.to_owned(),
    }
}

/// All the Rust that the user has written in the crate.
fn own_code(out: &Path) -> Result<String> {
    let mut code = String::new();
    for folder in ["src", "tests", "examples", "benches"].map(|it| out.join(it)) {
        let names = if folder.is_dir() { files::list(&folder)? } else { Vec::new() };
        for name in names.iter().filter(|it| it.ends_with(".rs")) {
            code.extend(
                files::read(&folder.join(name))?.filter(|it| name == "lib.rs" || !has_notice(it)),
            );
        }
    }
    Ok(code)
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
