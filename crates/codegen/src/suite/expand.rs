//! The API of generated code as rustc sees it, with the runtime's macros expanded.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use syn::Item;

use super::rust::Project;
use crate::codegen::{Generated, notice};
use crate::emit::rust::{TypeApi, of_items};

impl Generated {
    /// What [`Self::api`] has to equal. The crate is expanded below the target folder of `workspace`.
    pub fn compiled_api(&self, workspace: &Path) -> Result<BTreeMap<&str, Vec<TypeApi>>> {
        let project = Project::open(Some(workspace), "expanded")?;
        crate::package::crate_files(self.sources("src", &notice("suite")), &project.folder, true)?
            .write(&project.folder)?;
        // The variable lets a stable compiler print the expansion, as it does for cargo-expand. It makes
        // Cargo rebuild some dependencies, so they get a target folder of their own.
        let arguments = "rustc --quiet --profile check --target-dir target -- -Zunpretty=expanded";
        let output =
            project.cargo().env("RUSTC_BOOTSTRAP", "1").args(arguments.split(' ')).output()?;
        ensure!(output.status.success(), "cargo: {}", String::from_utf8_lossy(&output.stderr));
        let file = syn::parse_file(str::from_utf8(&output.stdout)?)?;
        let types = |name| of_items(module(module(&file.items, "generated"), name));
        Ok(self
            .program
            .roots
            .iter()
            .map(|it| (it.source.name(), types(self.rust.module(it))))
            .collect())
    }
}

fn module<'a>(items: &'a [Item], name: &str) -> &'a [Item] {
    let found = items.iter().find_map(|item| {
        let Item::Mod(module) = item else { return None };
        module.content.as_ref().filter(|_| module.ident == name)
    });
    &found.expect("the expansion has each module inline").1
}
