//! The `compat` command: what it compares with, its flags and its exit codes.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Run, run, write};

pub(crate) fn git(folder: &Path, arguments: &str) {
    let settings = "-c user.name=test -c user.email=test@localhost -c commit.gpgsign=false";
    let arguments = settings.split(' ').chain(arguments.split(' '));
    Run::of(Command::new("git").args(arguments).current_dir(folder)).exits(0);
}

/// Commits all that is in the folder, which becomes a repository if it is none.
pub(crate) fn commit(folder: &Path) {
    for arguments in ["init -q", "add .", "commit -qm step --allow-empty"] {
        git(folder, arguments);
    }
}

#[test]
fn the_command_compares_with_a_revision_or_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    let at = folder.path();
    write(at, "v1/size.schema.json", r#"{"title": "Size", "enum": ["small", "large"]}"#);
    commit(at);
    assert_eq!(run(at, "compat --schemas v1 --base HEAD").exits(0).stdout, "overall: none\n");
    assert!(
        run(at, "compat --schemas v1 --base nowhere")
            .exits(1)
            .stderr
            .contains("`nowhere` is not a commit")
    );

    write(at, "v1/size.schema.json", r#"{"title": "Size", "enum": ["small", "huge"]}"#);
    insta::assert_snapshot!(run(at, "compat --schemas v1 --base HEAD").exits(1).stdout);

    write(at, "old/a.schema.json", r#"{"type": "string", "pattern": "^(?=a)a$"}"#);
    write(at, "new/a.schema.json", r#"{"type": "string", "pattern": "^a$"}"#);
    let undecided = run(at, "compat --schemas new --base-dir old").exits(1).stdout;
    assert!(
        undecided.contains("undecided") && undecided.contains("changed: a.schema.json#/pattern"),
        "{undecided}"
    );
}

#[test]
fn the_typify_style_has_the_same_verdicts_and_its_own_api() {
    let folder = tempfile::tempdir().unwrap();
    let at = folder.path();
    for (side, most) in [("old", 9), ("new", 5)] {
        let required = &["berth"][..usize::from(side == "new")];
        let berth = json!({ "type": "array", "items": { "type": "string" }, "maxItems": most });
        let schema = json!({ "title": "Boat", "type": "object", "required": required, "properties": { "berth": berth } });
        write(at, &format!("{side}/boat.json"), schema.to_string());
    }
    let [own, typify] = ["", " --style typify"]
        .map(|flag| run(at, &format!("compat --base-dir old --schemas new{flag}")).exits(1).stdout);
    let breaks = |report: &str| {
        report.split("Rust API:").next().unwrap().split("overall").next().unwrap().to_owned()
    };
    assert_eq!(breaks(&own), breaks(&typify));
    assert!(typify.contains("/maxItems") && own != typify, "{typify}");
}

#[test]
fn a_format_counts_where_it_is_asserted() {
    let folder = tempfile::tempdir().unwrap();
    let at = folder.path();
    let class = |formats: [&str; 2], flag: &str| {
        for (file, format) in ["old.json", "new.json"].into_iter().zip(formats) {
            let when = if format.is_empty() {
                json!({ "type": "string" })
            } else {
                json!({ "type": "string", "format": format })
            };
            let id = json!({ "type": "string", "format": "uuid" });
            let schema = json!({ "type": "object", "required": ["id"], "properties": { "id": id, "when": when } });
            write(at, file, schema.to_string());
        }
        let output =
            run(at, &format!("compat --base-dir old.json --schemas new.json{flag}")).stdout;
        output.rsplit_once("overall: ").unwrap().1.trim().to_owned()
    };
    assert_eq!(class(["date", "date-time"], ""), "none");
    for (formats, expected) in [
        (["date", "date-time"], "breaking"),
        (["", "email"], "breaking"),
        (["ipv4", "ipv6"], "breaking"),
        (["iri", "uri"], "breaking"),
        (["uri-reference", "uri"], "breaking"),
        (["time", ""], "additive"),
        (["colour", "shade"], "none"),
    ] {
        assert_eq!(class(formats, " --assert-formats"), expected, "{formats:?}");
    }
    let named = "date date-time duration email hostname idn-email idn-hostname ipv4 ipv6 iri iri-reference \
        json-pointer regex relative-json-pointer time uri uri-reference uri-template uuid";
    for format in named.split(' ') {
        let other = if format == "uuid" { "date" } else { "uuid" };
        assert_eq!(class([format, other], " --assert-formats"), "breaking", "{format}");
    }
}

#[test]
fn breaks_can_be_accepted_one_by_one_and_read_as_json() {
    const COMPAT: &str =
        "compat --base-dir order-1.json --schemas order-2.json --accept accepted.toml";
    let folder = tempfile::tempdir().unwrap();
    let at = folder.path();
    write(at, "order-1.json", r#"{"type": "object"}"#);
    write(at, "order-2.json", r#"{"type": "object", "required": ["a", "b"]}"#);
    write(at, "accepted.toml", "accept = ['order-2.json#/required a', 'stale']");
    let partly = run(at, &format!("{COMPAT} --format json")).exits(1);
    assert!(partly.stderr.contains("`stale` is accepted, but"), "{}", partly.stderr);
    insta::assert_snapshot!(partly.stdout);
    write(at, "accepted.toml", "accept = ['order-2.json#/required a', 'order-2.json#/required b']");
    assert!(run(at, COMPAT).exits(0).stdout.ends_with("overall: additive\n"));
}

#[test]
fn a_constant_that_widens_changes_the_constructor_unless_it_gets_a_default() {
    const COMPAT: &str = "compat --base-dir old --schemas new";
    let folder = tempfile::tempdir().unwrap();
    let at = folder.path();
    let version = |side, schema: Value| {
        write(
            at,
            side,
            json!({ "type": "object", "required": ["v"], "properties": { "v": schema } })
                .to_string(),
        )
    };
    version("old/a.json", json!({ "const": "1" }));
    version("new/a.json", json!({ "enum": ["1", "2"] }));
    let lenient = run(at, COMPAT).exits(0);
    assert!(
        lenient.stdout.contains("is now `fn new(v: AV) -> Self`")
            && lenient.stderr.contains("may not compile"),
        "{}",
        lenient.stdout
    );
    run(at, &format!("{COMPAT} --deny-api-changes")).exits(1);
    version("new/a.json", json!({ "enum": ["1", "2"], "default": "1" }));
    write(at, "new/a-v2.json", r#"{"type": "string"}"#);
    run(at, &format!("{COMPAT} --deny-api-changes")).exits(0);
}
