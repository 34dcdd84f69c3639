//! A crate from somebody else's folder of schemas.

use std::process::Command;

use xtask::{Generated, Source};

use crate::support::{Run, fixture, write};

fn shop() -> Generated {
    Generated::new(Source::read_folder(&fixture("shop")).unwrap()).unwrap()
}

#[test]
fn everyday_schemas_get_natural_shapes() {
    let shop = shop();
    assert!(shop.library_checks().is_empty());
    insta::assert_snapshot!(
        shop.api().values().flatten().map(ToString::to_string).collect::<String>()
    );
}

#[test]
fn the_crate_builds_without_warnings_and_has_no_doctests() {
    let target = xtask::workspace_root().join("target");
    let out = target.join("tmp/shop-types");
    shop().package_files(&out).unwrap().write(&out).unwrap();
    write(&out, "tests/use.rs", fs_err::read(fixture("shop/use.rs")).unwrap());
    fs_err::copy(xtask::workspace_root().join("Cargo.lock"), out.join("Cargo.lock")).unwrap();

    let cargo = |arguments: &str| {
        let mut command = Command::new(env!("CARGO"));
        command.args(arguments.split(' ')).arg("--target-dir").arg(&target).current_dir(&out);
        let run = Run::of(&mut command).exits(0);
        assert!(!run.stderr.contains("warning"), "{}", run.stderr);
        run.stdout
    };
    let output = cargo("test --config profile.dev.debug=false");
    assert!(
        output.contains("4 passed")
            && output.trim_end().lines().last().unwrap().contains(" 0 passed; 0 failed; 0 ignored"),
        "{output}"
    );
    cargo("doc --no-deps --config profile.dev.debug=false");
}
