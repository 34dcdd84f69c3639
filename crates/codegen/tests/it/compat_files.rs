//! Which files `compat` compares. What it did not compare is never a pass.

use std::path::Path;

use tempfile::TempDir;

use crate::compat_command::{commit, git};
use crate::support::{run, write};

const TEXT: &str = r#"{"type": "string"}"#;
const SHORT: &str = r#"{"type": "string", "maxLength": 3}"#;
const FLAG: &str = r#"{"type": "boolean"}"#;

type Files<'a> = &'a [(&'a str, &'a str)];

fn folder(files: Files<'_>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(path, text)| write(folder.path(), path, text));
    folder
}

/// The overall class, or `error`. The exit status has to agree.
#[track_caller]
fn class(at: &Path, arguments: &str) -> String {
    let run = run(at, &format!("compat {arguments}"));
    let class = run.stdout.rsplit_once("overall: ").map_or("error", |(_, it)| it.trim()).to_owned();
    run.exits(i32::from(class != "none" && class != "additive"));
    class
}

/// A repository whose commit has `old`, and whose working tree has `new` in their place.
fn history(old: Files<'_>, new: Files<'_>) -> TempDir {
    let folder = folder(old);
    commit(folder.path());
    old.iter().for_each(|(path, _)| fs_err::remove_file(folder.path().join(path)).unwrap());
    new.iter().for_each(|(path, text)| write(folder.path(), path, text));
    folder
}

#[test]
fn a_schema_is_compared_whatever_it_is_called_and_wherever_it_lies() {
    let beside = ("b.schema.json", FLAG);
    let cases: &[(Files<'_>, Files<'_>, &str)] = &[
        (
            &[("a.schema.yml", "type: string"), beside],
            &[("a.schema.yml", "type: integer"), beside],
            "breaking",
        ),
        (&[("a.json", TEXT), beside], &[("a.json", SHORT), beside], "breaking"),
        (&[("a.json", SHORT), beside], &[("a.json", TEXT), beside], "additive"),
        (&[("a.json", TEXT), beside], &[beside], "breaking"),
        (&[("a.json", TEXT)], &[("a.json", SHORT), beside], "breaking"),
        (&[("a.json", "{}"), ("b.json", FLAG)], &[("a.json", TEXT), ("b.json", FLAG)], "breaking"),
        (
            &[(".well-known/a.json", TEXT), beside],
            &[(".well-known/a.json", SHORT), beside],
            "breaking",
        ),
        (&[("target/a.json", TEXT), beside], &[("target/a.json", SHORT), beside], "breaking"),
        (&[("a.jsonschema", TEXT), beside], &[("a.jsonschema", SHORT), beside], "breaking"),
        (
            &[("a.schema.json5", "{type: 'string'}"), beside],
            &[("a.schema.json5", "{type: 'null'}"), beside],
            "undecided",
        ),
        (&[("a.json", TEXT), beside], &[("a.json", "{"), beside], "error"),
        (
            &[("order.json", r#"{"items": [1]}"#), beside],
            &[("order.json", r#"{"items": [2]}"#), beside],
            "none",
        ),
        (&[("a.schema.json", TEXT), beside], &[("a.schema.yaml", "type: string"), beside], "none"),
        (&[("a.json", TEXT)], &[("a.yaml", "{type: string, maxLength: 3}")], "breaking"),
        (&[("a.json", TEXT)], &[("parts/a.json", TEXT)], "none"),
        (&[("a.json", SHORT)], &[("name.json", SHORT)], "none"),
        (&[("a.json", TEXT)], &[("name.json", SHORT)], "breaking"),
        (&[("a.json", TEXT)], &[("notes.txt", "")], "breaking"),
    ];
    for (old, new, expected) in cases {
        let under = |side: &str, files: Files<'_>| -> Vec<_> {
            files
                .iter()
                .map(|(path, text)| (format!("{side}/{path}"), (*text).to_owned()))
                .collect()
        };
        let repository = folder(&[]);
        let at = repository.path();
        under("new", old).iter().for_each(|(path, text)| write(at, path, text));
        commit(at);
        fs_err::rename(at.join("new"), at.join("old")).unwrap();
        under("new", new).iter().for_each(|(path, text)| write(at, path, text));
        for base in ["--base HEAD", "--base-dir old"] {
            assert_eq!(
                class(at, &format!("--schemas new {base}")),
                *expected,
                "{base}: {old:?} to {new:?}"
            );
        }
    }
}

#[test]
fn schemas_are_followed_to_where_they_were() {
    let flag = |path| (path, FLAG);
    let cases: &[(Files<'_>, Files<'_>, &str, &str)] = &[
        (&[("v/a.json", TEXT)], &[("api/s/a.json", SHORT)], "api/s", "breaking"),
        (&[("v/a.json", TEXT)], &[("api/s/a.json", TEXT)], "api/s", "none"),
        (&[("v/a.json", TEXT), flag("v/b.json")], &[("s/a.json", TEXT)], "s", "breaking"),
        (
            &[("a.json", TEXT), flag("other.json")],
            &[("s/a.json", TEXT), flag("other.json")],
            "s",
            "none",
        ),
        (
            &[("v/a.json", TEXT), flag("s/b.json")],
            &[("s/a.json", SHORT), flag("s/b.json")],
            "s",
            "breaking",
        ),
        (&[("v/a.json", TEXT)], &[("s/a.json", SHORT)], "s/a.json", "breaking"),
        (&[("a.json", TEXT)], &[("a.yaml", "type: string")], "a.yaml", "none"),
        (&[("a.json", TEXT)], &[("a.yaml", "type: 'null'")], "a.yaml", "breaking"),
        (&[flag("s/b.json")], &[("s/a.json", TEXT), flag("s/b.json")], "s", "additive"),
        // There is no telling what these were.
        (&[("v/a.json", TEXT), flag("w/a.json")], &[("s/a.json", SHORT)], "s", "undecided"),
        (&[("v/a.json", TEXT)], &[("v/a.json", TEXT), ("s/a.json", SHORT)], "s", "undecided"),
        (&[("a.json", TEXT)], &[("b.json", SHORT)], "b.json", "undecided"),
        (
            &[flag("s/b.json")],
            &[(".gitignore", "a.json"), ("s/a.json", TEXT), flag("s/b.json")],
            "s",
            "undecided",
        ),
        (&[("s/notes.txt", "")], &[("s/notes.txt", "")], "s", "undecided"),
    ];
    for (old, new, path, expected) in cases {
        let repository = history(old, new);
        let arguments = format!("--schemas {path} --base HEAD");
        assert_eq!(class(repository.path(), &arguments), *expected, "{old:?} to {new:?}");
    }
}

#[test]
fn a_former_path_can_be_given_and_a_first_version_accepted() {
    let repository = history(
        &[("a.json", TEXT)],
        &[("b.json", SHORT), ("accepted.toml", "accept = ['b.json']")],
    );
    let at = repository.path();
    assert_eq!(class(at, "--schemas b.json --base HEAD --base-dir a.json"), "breaking");
    assert_eq!(class(at, "--schemas b.json --base HEAD --base-dir c.json"), "undecided");
    assert_eq!(class(at, "--schemas b.json --base HEAD --accept accepted.toml"), "additive");
}

#[test]
fn a_file_that_git_knows_to_be_renamed_is_followed() {
    let schema = |most: u8| {
        format!(
            "type: string\ntitle: A name\ndescription: What a boat is called.\nmaxLength: {most}\n"
        )
    };
    let repository = history(&[("name.yaml", &schema(9))], &[("boat.yaml", &schema(5))]);
    git(repository.path(), "add .");
    assert_eq!(class(repository.path(), "--schemas boat.yaml --base HEAD"), "breaking");
}

#[test]
fn the_base_is_read_with_its_own_options_and_copies() {
    let dated = ("a.json", r#"{"type": "string", "format": "date"}"#);
    let repository = history(
        &[dated, ("options.toml", "")],
        &[dated, ("options.toml", "assert_formats = true")],
    );
    assert_eq!(
        class(repository.path(), "--schemas a.json --config options.toml --base HEAD"),
        "breaking"
    );

    let user = ("s/a.json", r#"{"$ref": "https://example.com/name.json"}"#);
    let repository =
        history(&[user, ("copies/name.json", TEXT)], &[user, ("copies/name.json", SHORT)]);
    assert_eq!(
        class(repository.path(), "--schemas s --map https://example.com/=copies --base HEAD"),
        "breaking"
    );

    let sides = folder(&[
        ("old/a.json", user.1),
        ("old/name.json", TEXT),
        ("new/a.json", user.1),
        ("new/name.json", SHORT),
    ]);
    let arguments = "--schemas new/a.json --map https://example.com/=new --base-dir old/a.json";
    assert_eq!(class(sides.path(), arguments), "breaking");
}

#[test]
fn a_file_that_is_no_schema_is_no_pass() {
    let events = |kind: &str| {
        format!("asyncapi: 3.0.0\ncomponents: {{schemas: {{Ping: {{type: {kind}}}}}}}\n")
    };
    let sides = folder(&[("old.yaml", &events("string")), ("new.yaml", &events("integer"))]);
    assert_eq!(class(sides.path(), "--schemas new.yaml --base-dir old.yaml"), "undecided");
}

#[test]
fn a_file_that_is_only_referred_to_may_be_inlined() {
    let sides = folder(&[
        ("old/a.json", r#"{"$ref": "name.json"}"#),
        ("old/name.json", SHORT),
        ("a.json", SHORT),
    ]);
    assert_eq!(class(sides.path(), "--schemas a.json --base-dir old/a.json"), "none");
    assert_eq!(class(sides.path(), "--schemas a.json --base-dir old"), "none");
}

#[test]
fn a_submodule_is_read_at_the_commit_that_it_had() {
    let repository = folder(&[("s/b.json", FLAG), ("s/vendor/a.json", TEXT)]);
    let at = repository.path();
    commit(&at.join("s/vendor"));
    commit(at);
    assert_eq!(class(at, "--schemas s --base HEAD"), "none");
    write(at, "s/vendor/a.json", SHORT);
    assert_eq!(class(at, "--schemas s --base HEAD"), "breaking");
    fs_err::remove_dir_all(at.join("s/vendor/.git")).unwrap();
    assert_eq!(class(at, "--schemas s --base HEAD"), "undecided");
}

#[cfg(unix)]
#[test]
fn links_are_followed_in_both_versions() {
    let repository = folder(&[
        ("v1/a.json", TEXT),
        ("v2/a.json", SHORT),
        ("s/b.json", FLAG),
        ("t/b.json", FLAG),
    ]);
    let at = repository.path();
    let link = |version: &str| {
        for (path, target) in [
            ("current", version.to_owned()),
            ("s/a.json", format!("../{version}/a.json")),
            ("t/parts", format!("../{version}")),
        ] {
            fs_err::remove_file(at.join(path)).ok();
            fs_err::os::unix::fs::symlink(target, at.join(path)).unwrap();
        }
    };
    link("v1");
    commit(at);
    for (version, expected) in [("v1", "none"), ("v2", "breaking")] {
        link(version);
        for path in ["current", "s", "t"] {
            assert_eq!(class(at, &format!("--schemas {path} --base HEAD")), expected, "{path}");
        }
    }
}
