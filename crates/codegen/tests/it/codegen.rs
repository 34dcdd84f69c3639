//! Writing files, and noticing when they have drifted.

use std::path::Path;

use tempfile::TempDir;

use crate::support::{run, write};

const SCHEMA: &str = r#"{
  "title": "Café",
  "type": "object",
  "properties": { "größe": { "type": "string" } }
}"#;
const WRITE: &str = "codegen --schemas in --out cafe";
const CHECK: &str = "codegen --schemas in --out cafe --check";
const MODULE: &str = "cafe/src/generated/cafe.rs";

fn generated() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "in/cafe.schema.json", SCHEMA);
    run(folder.path(), WRITE).exits(0);
    folder
}

#[test]
fn check_shows_each_kind_of_drift_and_codegen_mends_it() {
    type Edit = fn(&Path);
    let cases: [(Edit, &str); 5] = [
        (
            |at| write(at, "in/cafe.schema.json", SCHEMA.replace("string", "boolean")),
            "+    pub größe: Option<bool>,",
        ),
        (
            |at| write(at, MODULE, fs_err::read_to_string(at.join(MODULE)).unwrap() + "// mine\n"),
            "-// mine",
        ),
        (|at| fs_err::remove_file(at.join(MODULE)).unwrap(), "missing: src/generated/cafe.rs"),
        (
            |at| _ = fs_err::copy(at.join(MODULE), at.join("cafe/src/generated/old.rs")).unwrap(),
            "orphaned: src/generated/old.rs",
        ),
        (|at| write(at, "in/tea.schema.json", "true"), "missing: src/generated/tea.rs"),
    ];
    for (drift, expected) in cases {
        let folder = generated();
        run(folder.path(), CHECK).exits(0);
        drift(folder.path());
        let check = run(folder.path(), CHECK).exits(1);
        assert!(check.stdout.contains(expected), "{}", check.stdout);
        assert!(
            check.stderr.contains(&format!("hint: run `nearside-codegen {WRITE}`")),
            "{}",
            check.stderr
        );

        // The first check wrote nothing.
        run(folder.path(), CHECK).exits(1);
        run(folder.path(), WRITE).exits(0);
        run(folder.path(), CHECK).exits(0);
    }
}

#[test]
fn a_schema_reads_the_same_however_it_was_saved() {
    let windows = format!("\u{feff}{}", SCHEMA.replace('\n', "\r\n"));
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let folder = generated();
    for bytes in [windows.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        write(folder.path(), "in/cafe.schema.json", bytes);
        run(folder.path(), CHECK).exits(0);
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named_with_the_cause() {
    let unmarked: Vec<_> = "{}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(&[u8], &str); 4] = [
        (b"{\"title\": \"Caf\xe9\"}", "not valid UTF-8"),
        (&unmarked, "UTF-16 without a byte-order mark"),
        (b"{\n  \"type\": \"object\",\n}", "trailing comma at line 3 column 1"),
        (b"{\"type\": \"object\", \"type\": \"array\"}", "`type` appears twice"),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (bytes, cause) in cases {
        write(folder.path(), "in/cafe.schema.json", bytes);
        let error = run(folder.path(), WRITE).exits(1).stderr;
        assert!(error.contains("cafe.schema.json") && error.contains(cause), "{error}");
        assert!(!folder.path().join("cafe").exists());
    }
}

#[test]
fn a_handwritten_crate_is_not_overwritten() {
    let folder = generated();
    write(folder.path(), "cafe/src/lib.rs", "// mine");
    assert!(run(folder.path(), WRITE).exits(1).stderr.contains("was not generated"));
    assert_eq!(fs_err::read_to_string(folder.path().join("cafe/src/lib.rs")).unwrap(), "// mine");
}

fn read(folder: &TempDir, path: &str) -> String {
    fs_err::read_to_string(folder.path().join(path)).unwrap()
}

fn edit(folder: &TempDir, path: &str, edits: &[(&str, &str)]) {
    let text = edits.iter().fold(read(folder, path), |text, (old, new)| {
        assert!(text.contains(old), "{text}");
        text.replace(old, new)
    });
    write(folder.path(), path, text);
}

#[test]
fn regenerating_keeps_the_users_work() {
    let folder = generated();
    let manifest = [
        ("0.1.0\"", "2.3.0\"\nlicense = \"MIT\" # ours"),
        ("serde = { version = \"1\"", "log = \"0.4\"\nserde = { version = \"1.0.200\""),
        ("[dependencies]", "[lints.rust]\nunsafe_code = \"forbid\"\n\n[dependencies]"),
    ];
    let root =
        [("mod runtime;\n", "mod runtime;\npub mod helpers;\n"), ("//! Types", "//! Our types")];
    let own = [
        "helpers.rs",
        "generated/mine.rs",
        "generated/notes.md",
        "generated/schemas/mine.json",
        "runtime/mine.rs",
    ];
    edit(&folder, "cafe/Cargo.toml", &manifest);
    edit(&folder, "cafe/src/lib.rs", &root);
    own.iter().for_each(|it| write(folder.path(), &format!("cafe/src/{it}"), "// Uses indexmap."));
    run(folder.path(), CHECK).exits(0);

    fs_err::remove_file(folder.path().join("in/cafe.schema.json")).unwrap();
    write(folder.path(), "in/tea.schema.json", r#"{"type": "string", "pattern": "^a"}"#);
    for style in ["exact", "typify", "exact"] {
        run(folder.path(), &format!("{WRITE} --style {style}")).exits(0);
        run(folder.path(), &format!("{CHECK} --style {style}")).exits(0);
        let (now, lib) = (read(&folder, "cafe/Cargo.toml"), read(&folder, "cafe/src/lib.rs"));
        assert!(manifest.iter().all(|(_, it)| now.contains(it)), "{now}");
        assert!(now.contains("regress = ") && now.contains("indexmap = "), "{now}");
        assert!(
            lib.contains("pub mod helpers;") && lib.contains("Our types") && !lib.contains("Extra"),
            "{lib}"
        );
        assert_eq!(lib.matches("runtime").count(), if style == "exact" { 2 } else { 0 }, "{lib}");
        let has = |it: &str| folder.path().join("cafe/src").join(it).exists();
        assert!(own.into_iter().all(has));
        assert!(!has("generated/cafe.rs") && !has("generated/schemas/cafe.json"));
        assert_eq!(
            ["runtime/mod.rs", "generated/schemas/tea.json"].map(has),
            [style == "exact"; 2]
        );
    }
}

#[test]
fn a_dependency_follows_the_options_until_the_user_changes_it() {
    let folder = generated();
    let with = |options: &str| {
        write(folder.path(), "options.toml", options);
        run(folder.path(), &format!("{WRITE} --config options.toml")).exits(0);
        read(&folder, "cafe/Cargo.toml")
    };
    assert!(with("dependencies.mine.path = 'a'").contains(r#"mine = { path = "a" }"#));
    assert!(with("dependencies.mine.path = 'b'").contains(r#"mine = { path = "b" }"#));
    assert!(!with("sorted_maps = true").contains("mine"));
    edit(
        &folder,
        "cafe/Cargo.toml",
        &[(r#"{ version = "1", features = ["float_roundtrip"] }"#, r#""1.0.140" # Pinned."#)],
    );
    assert!(with("sorted_maps = true").contains(r#"serde_json = "1.0.140" # Pinned."#));
    let manifest = with("");
    assert!(
        manifest.contains(r#"{ version = "1.0.140", features = ["preserve_order"] } # Pinned."#),
        "{manifest}"
    );
}

#[test]
fn a_crate_whose_every_file_has_a_notice_is_taken_over_with_its_edits() {
    const NOTICE: &str =
        "Generated by `nearside-codegen codegen`. Edit the schemas, not this file.";
    let folder = generated();
    write(
        folder.path(),
        "cafe/Cargo.toml",
        format!("# {NOTICE}\n\n[package]\nname = 'cafe'\nversion = '3.0.0'\n"),
    );
    let root =
        "mod generated;\nmod mine;\nmod runtime;\n\npub use self::runtime::{\n    Gone,\n};\n";
    write(folder.path(), "cafe/src/lib.rs", format!("// {NOTICE}\n\n{root}"));
    run(folder.path(), WRITE).exits(0);
    let both = read(&folder, "cafe/Cargo.toml") + &read(&folder, "cafe/src/lib.rs");
    assert!(
        ["'3.0.0'", "serde = ", "mod mine;", "DecodeError"].iter().all(|it| both.contains(it)),
        "{both}"
    );
    assert!(!both.contains(NOTICE) && !both.contains("Gone"), "{both}");
}

#[test]
fn a_file_of_the_users_in_the_way_stops_all_writing() {
    for path in
        ["cafe/src/generated/tea.rs", "cafe/src/generated/schemas/tea.json", "cafe/Cargo.toml"]
    {
        let folder = generated();
        write(folder.path(), path, "[mine");
        write(folder.path(), "in/tea.schema.json", "true");
        assert!(run(folder.path(), WRITE).exits(1).stderr.contains(path));
        assert_eq!(read(&folder, path), "[mine");
        assert!(!read(&folder, "cafe/src/generated/mod.rs").contains("tea"));
    }
}

#[test]
fn the_users_files_stay_in_every_language() {
    for (language, extension, index) in
        [("typescript", "ts", "index"), ("python", "py", "__init__")]
    {
        let (folder, command) =
            (generated(), format!("codegen --schemas in --lang {language} --out api"));
        let [index, own, old, nested] =
            [index, "client", "old", "v2/other"].map(|it| format!("api/{it}.{extension}"));
        write(folder.path(), &own, "mine");
        run(folder.path(), &command).exits(0);
        [&old, &nested].into_iter().for_each(|it| write(folder.path(), it, read(&folder, &index)));
        run(folder.path(), &command).exits(0);
        assert_eq!(
            [&own, &old, &nested].map(|it| folder.path().join(it).exists()),
            [true, false, true]
        );
        write(folder.path(), &index, "mine");
        assert!(run(folder.path(), &command).exits(1).stderr.contains("was not generated"));
        assert_eq!(read(&folder, &index), "mine");
    }
}

#[test]
fn what_is_left_to_the_library_is_announced() {
    let folder = generated();
    write(folder.path(), "in/cafe.schema.json", r#"{"items": {"contains": {"const": 1}}}"#);
    let notes = run(folder.path(), WRITE).exits(0).stderr;
    assert!(notes.contains("cafe.schema.json#/items/contains has no Rust shape"), "{notes}");
}

#[test]
fn a_long_chain_of_references_is_followed() {
    let link = |at: usize| {
        (
            at.to_string(),
            serde_json::json!({ "type": "array", "items": { "$ref": format!("#/$defs/{}", (at + 1) % 500) } }),
        )
    };
    let links: serde_json::Map<_, _> = (0..500).map(link).collect();
    let schema = serde_json::json!({ "$ref": "#/$defs/0", "$defs": links });
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "in/cafe.schema.json", schema.to_string());
    run(folder.path(), WRITE).exits(0);
}

#[test]
fn a_module_is_one_file_and_is_checked_like_a_crate() {
    const WRITE: &str = "codegen --schemas in --module src/cafe.rs";
    let folder = generated();
    write(folder.path(), "src/mine.rs", "// mine");
    assert!(run(folder.path(), WRITE).exits(0).stdout.contains("indexmap = "));
    run(folder.path(), &format!("{WRITE} --check")).exits(0);
    write(folder.path(), "in/cafe.schema.json", SCHEMA.replace("string", "boolean"));
    assert!(
        run(folder.path(), &format!("{WRITE} --check")).exits(1).stdout.contains("stale: cafe.rs")
    );
    assert!(
        run(folder.path(), "codegen --schemas in --module src/mine.rs")
            .exits(1)
            .stderr
            .contains("was not generated")
    );
    run(folder.path(), "codegen").exits(2);
}

#[test]
fn a_crate_has_only_the_runtime_and_the_dependencies_that_it_uses() {
    let folder = generated();
    let has = |file: &str| folder.path().join(format!("cafe/src/runtime/{file}.rs")).exists();
    let manifest = || fs_err::read_to_string(folder.path().join("cafe/Cargo.toml")).unwrap();
    assert_eq!(
        ["record", "map", "pattern", "tagged", "library"].map(has),
        [true, true, false, false, false]
    );
    write(folder.path(), "in/cafe.schema.json", r#"{"type": "string", "pattern": "^a"}"#);
    run(folder.path(), WRITE).exits(0);
    assert_eq!(["record", "map", "pattern"].map(has), [false, false, true]);
    assert_eq!(
        ["regress", "indexmap", "jsonschema"].map(|it| manifest().contains(it)),
        [true, false, false]
    );
}
