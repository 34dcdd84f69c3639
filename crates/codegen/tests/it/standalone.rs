//! Crates and modules from somebody else's schemas, built and used as their importers would.

use std::path::PathBuf;

use nearside_codegen::{Options, Output, generate};

use crate::support::{cargo, fixture, target, with_sorted_maps, write};

/// An empty workspace, at a path that stays the same so that builds are kept.
fn workspace(name: &str) -> PathBuf {
    let folder = target().join("tmp").join(name);
    fs_err::remove_dir_all(&folder).ok();
    write(&folder, "Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['crates/*']\n");
    folder
}

#[test]
fn a_crate_builds_without_warnings_and_has_no_doctests() {
    let root = workspace("shop");
    for (name, is_sorted) in [("shop-types", true), ("shop-again", false)] {
        generate(
            fixture("shop"),
            &Output::Crate(root.join("crates").join(name)),
            &with_sorted_maps(is_sorted),
        )
        .unwrap()
        .write()
        .unwrap();
    }
    write(&root, "crates/shop-types/tests/use.rs", fs_err::read(fixture("shop/use.rs")).unwrap());
    let output = cargo(&root, "test");
    assert!(
        output.contains("4 passed")
            && output.matches(" 0 passed; 0 failed; 0 ignored").count() == 4,
        "{output}"
    );
    cargo(&root, "doc --no-deps");
    cargo(&root, "clippy");
}

#[test]
fn modules_work_in_a_crate_of_an_older_edition() {
    let root = workspace("service");
    let mut dependencies = std::collections::BTreeSet::new();
    for (name, options) in [
        ("plain", Options::default()),
        ("custom", Options::read(fixture("service/options.toml")).unwrap()),
    ] {
        let code = generate(
            fixture("service/schemas"),
            &Output::Module(root.join(format!("crates/app/src/{name}.rs"))),
            &options,
        )
        .unwrap();
        code.write().unwrap();
        dependencies.extend(code.dependencies().iter().map(|line| format!("{line}\n")));
    }
    write(
        &root,
        "crates/app/Cargo.toml",
        format!(
            "[package]\nname = 'app'\nedition = '2021'\n[dependencies]\n{}",
            String::from_iter(dependencies)
        ),
    );
    write(&root, "crates/app/src/lib.rs", fs_err::read(fixture("service/use.rs")).unwrap());
    assert!(cargo(&root, "test --lib").contains("11 passed"));
    cargo(&root, "clippy --all-targets");
    cargo(&root, "fmt --check -- --config use_small_heuristics=Max");
}
