//! What the generator makes of this repository's own schemas.

mod openapi;

use std::path::PathBuf;

use anyhow::Result;
use nearside_codegen::Options;
use nearside_codegen::unstable::{Files, Generated, Host, Input, Project, notice};

const COMMAND: &str = "cargo xtask";

/// The root of the repository.
pub fn workspace_root() -> PathBuf {
    // What Cargo says at run time stays right if the checkout was copied with its build folder.
    let running = std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
    let running = running.filter(|package| package.with_file_name("xtask").is_dir());
    let mut root = running.unwrap_or_else(|| env!("CARGO_MANIFEST_DIR").into());
    root.pop();
    root
}

fn config() -> PathBuf {
    workspace_root().join("crates/contracts/codegen.toml")
}

/// The generator's commands, with `schemas/` as what they work on by default.
pub fn host() -> Host {
    let root = workspace_root();
    let project = Project { schemas: root.join("schemas"), root, config: config(), files };
    Host { command: COMMAND, project: Some(project) }
}

/// The options that `schemas/` is generated with.
pub fn options() -> Result<Options> {
    Ok(Options::read(config())?)
}

/// The types of `schemas/`.
pub fn contracts() -> Result<Generated> {
    Generated::new(Input::at(&workspace_root().join("schemas"))?, &options()?)
}

/// The files of this repository that follow from its schemas.
pub fn files(contracts: &Generated) -> Result<Files> {
    contracts.ensure_serde_suffices()?;
    let notice = notice(&format!("{COMMAND} codegen"));
    let mut files = contracts.source_files("crates/contracts/src", &notice);
    files.add_folder("crates/contracts/src/generated", contracts.json_schemas(&notice)?);
    files.add_folder("docs/reference", contracts.reference(&notice, "../../schemas"));
    files.add_folder("generated/typescript", contracts.typescript_files(&notice)?);
    files.add_folder("crates/python/python/nearside/contracts", contracts.python_files(&notice)?);
    let root = workspace_root();
    let openapi =
        openapi::document(&root.join("crates/server/routes.json"), &root.join("schemas"))?;
    files.add_folder("crates/server/src/generated", [("openapi.json".to_owned(), openapi)]);
    Ok(files)
}
