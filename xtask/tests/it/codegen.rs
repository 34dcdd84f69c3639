//! Writing files, and noticing when they have drifted.

use std::path::Path;

use tempfile::TempDir;

use crate::support::{write, xtask};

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
    xtask(folder.path(), WRITE).exits(0);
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
        (|at| write(at, "cafe/src/generated/old.rs", ""), "orphaned: src/generated/old.rs"),
        (|at| write(at, "in/tea.schema.json", "true"), "missing: src/generated/tea.rs"),
    ];
    for (drift, expected) in cases {
        let folder = generated();
        xtask(folder.path(), CHECK).exits(0);
        drift(folder.path());
        let run = xtask(folder.path(), CHECK).exits(1);
        assert!(run.stdout.contains(expected), "{}", run.stdout);
        assert!(run.stderr.contains(&format!("hint: run `cargo xtask {WRITE}`")), "{}", run.stderr);

        // The first check wrote nothing.
        xtask(folder.path(), CHECK).exits(1);
        xtask(folder.path(), WRITE).exits(0);
        xtask(folder.path(), CHECK).exits(0);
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
        xtask(folder.path(), CHECK).exits(0);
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
        let error = xtask(folder.path(), WRITE).exits(1).stderr;
        assert!(error.contains("cafe.schema.json") && error.contains(cause), "{error}");
        assert!(!folder.path().join("cafe").exists());
    }
}

#[test]
fn a_handwritten_crate_is_not_overwritten() {
    let folder = generated();
    write(folder.path(), "cafe/src/lib.rs", "// mine");
    assert!(xtask(folder.path(), WRITE).exits(1).stderr.contains("was not generated"));
    assert_eq!(fs_err::read_to_string(folder.path().join("cafe/src/lib.rs")).unwrap(), "// mine");
}

#[test]
fn what_is_left_to_the_library_is_announced() {
    let folder = generated();
    write(folder.path(), "in/cafe.schema.json", r#"{"items": {"contains": {"const": 1}}}"#);
    let notes = xtask(folder.path(), WRITE).exits(0).stderr;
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
    xtask(folder.path(), WRITE).exits(0);
}
