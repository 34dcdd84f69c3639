//! What is committed follows from `schemas/`.

use super::generate;

#[test]
fn generated_files_are_up_to_date() {
    let drift = xtask::files(&generate()).unwrap().drift(&xtask::workspace_root()).unwrap();
    let drift: Vec<_> = drift.iter().map(ToString::to_string).collect();
    assert!(drift.is_empty(), "{}\nhint: run `cargo xtask codegen`", drift.join("\n"));
}

/// The snapshots are of the code as rustc expands it. `compat` lists the same without a compiler.
///
/// After a deliberate change, accept the new shape with `INSTA_UPDATE=always cargo test`.
#[test]
fn each_contract_keeps_its_public_shape() {
    let generated = generate();
    let listed = generated.api();
    for (schema, types) in generated.compiled_api(&xtask::workspace_root()).unwrap() {
        let [types, listed] = [&types, &listed[schema]]
            .map(|it| it.iter().map(ToString::to_string).collect::<Vec<_>>());
        assert_eq!(types, listed);
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(schema, types.join("\n"));
        });
    }
}
