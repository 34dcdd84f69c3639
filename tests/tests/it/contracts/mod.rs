//! The generated contract types, held against `schemas/`.

mod documents;
mod drift;
mod exact;
mod json_schema;
mod typify;

use std::sync::LazyLock;

use nearside_codegen::unstable::{Generated, Source};

fn sources() -> Vec<Source> {
    Source::read_folder(&xtask::workspace_root().join("schemas")).unwrap()
}

fn generate() -> Generated {
    xtask::contracts().unwrap()
}

/// Documents for each schema, valid and not, with the jsonschema crate's verdict.
static CASES: LazyLock<Vec<documents::Cases>> = LazyLock::new(documents::cases);
