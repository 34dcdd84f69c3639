//! Options that can't be followed are errors that say why.

use crate::support::{fixture, run, write};

#[test]
fn a_wrong_option_is_named() {
    let cases = [
        ("derive = []", "unknown field `derive`"),
        ("draft = '5'", "expected 4, 6, 7"),
        ("[rename]\nLimts = 'Caps'", "no type is called that; the nearest is `Limits`"),
        ("[rename]\nLimits = 'Step'", "two types that are called `Step`"),
        ("[rename]\nLimits = 'A; fn b'", "is not a name for Rust code"),
        ("[rename]\n'Limits.gpus' = 'cores'", "has no such field or variant"),
        ("[rename]\n'Limits.cpus' = 'policy'", "a second `policy`"),
        ("[replace]\nLimits = 'u8; fn b() {}'", "is not the path of a Rust type"),
        ("[replace]\nService = 'crate::Mine'", "which is a whole file"),
        ("derives = ['Eq)] fn b() {} #[x(']", "is not the path of a derive"),
    ];
    let folder = tempfile::tempdir().unwrap();
    write(
        folder.path(),
        "service.json",
        fs_err::read(fixture("service/schemas/service.json")).unwrap(),
    );
    for (options, cause) in cases {
        write(folder.path(), "options.toml", options);
        let error =
            run(folder.path(), "codegen --schemas service.json --out out --config options.toml")
                .exits(1)
                .stderr;
        assert!(error.contains(cause), "{error}");
        assert!(!folder.path().join("out").exists());
    }
}
