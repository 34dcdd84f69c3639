//! What the command makes of `schemas/`, and of other people's.

use nearside_codegen::Options;
use nearside_codegen::unstable::{Generated, Source};
use serde_json::json;

#[test]
fn our_own_contracts_may_not_need_another_crate() {
    for (keyword, argument) in [("pattern", json!("^a")), ("contains", json!({ "const": 1 }))] {
        let text =
            json!({ "type": "object", "properties": { "a": { keyword: argument } } }).to_string();
        let generated = Generated::new(
            vec![Source { file: "a.schema.json".to_owned(), text }],
            &Options::default(),
        );
        let error = xtask::files(&generated.unwrap()).err().expect("refused").to_string();
        assert!(error.starts_with(&format!("a.schema.json#/properties/a/{keyword}: ")), "{error}");
    }
}

#[test]
fn a_crate_from_other_schemas_stays_out_of_the_workspace() {
    let root = xtask::workspace_root();
    let out = root.join("target/tmp/other-schemas");
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_xtask"));
    command.args(["codegen", "--schemas", "crates/codegen/tests/shop", "--out"]).arg(&out);
    assert!(command.current_dir(&root).output().unwrap().status.success());
    let read = |file| std::fs::read_to_string(out.join(file)).unwrap();
    assert!(read("src/generated/order.rs").contains("pub struct Card {"));
    assert!(read("Cargo.toml").ends_with("[workspace]\n"));
}
