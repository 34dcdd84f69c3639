//! Schemas are found and read as people keep them.

use crate::support::{run, write};

#[test]
fn files_folders_and_formats() {
    const PET: &str =
        r#"{"title": "Pet", "type": "object", "properties": {"name": {"type": "string"}}}"#;
    const OPENAPI: &str = "openapi: 3.1.0\ncomponents:\n  schemas:\n    Pet:\n      type: object\n      properties:\n        \
        name: {$ref: '#/components/schemas/Name'}\n    Name: {type: string}\n";
    let remote = r#"{"type": "array", "items": {"$ref": "https://example.com/v1/pet.json"}}"#;
    let cases: [(&[(&str, &str)], &str); 8] = [
        (&[("in/pet.json", PET), ("in/other.json", "{")], "in/pet.json"),
        (
            &[
                ("in/pet.json", PET),
                ("in/package.json", r#"{"type": "module"}"#),
                ("in/list.json", "[]"),
            ],
            "in",
        ),
        (
            &[(
                "in/pet.YML",
                "x-text: &text {type: string}\ntitle: Pet\ntype: object\nproperties:\n  name: {<<: *text}\n",
            )],
            "in",
        ),
        (&[("in/api.yaml", OPENAPI)], "in/api.yaml"),
        (&[("in/all.json", &format!(r#"{{"definitions": {{"pet": {PET}}}}}"#))], "in"),
        (
            &[
                ("in/list.json", r#"{"items": {"$ref": "../parts/pet.json"}}"#),
                ("parts/pet.json", PET),
            ],
            "in/list.json",
        ),
        (
            &[("in/list.json", remote), ("copies/pet.json", PET)],
            "in --map https://example.com/v1/=copies",
        ),
        (
            &[
                ("in/list.json", remote),
                ("c/pet.json", PET),
                ("c/options.toml", "[map]\n'https://example.com/v1/pet.json' = 'pet.json'"),
            ],
            "in --config c/options.toml",
        ),
    ];
    for (files, arguments) in cases {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(path, text)| write(folder.path(), path, text));
        run(folder.path(), &format!("codegen --module out.rs --schemas {arguments}")).exits(0);
        let code = fs_err::read_to_string(folder.path().join("out.rs")).unwrap();
        assert!(
            code.contains(
                "pub struct Pet {\n    /// The member `name`.\n    pub name: Option<String>,"
            ),
            "{arguments}"
        );
    }
}

#[test]
fn the_draft_is_named_given_or_told_from_the_keywords() {
    let beside =
        r##""$ref": "#/definitions/a", "minLength": 2, "definitions": {"a": {"type": "string"}}"##;
    let cases = [
        (format!("{{{beside}}}"), "", true),
        (format!("{{{beside}}}"), " --draft 7", false),
        (format!(r#"{{"dependencies": {{}}, {beside}}}"#), "", false),
        (
            format!(r#"{{"$schema": "https://json-schema.org/draft/2019-09/schema", {beside}}}"#),
            " --draft 7",
            true,
        ),
    ];
    for (schema, flags, counts) in cases {
        let folder = tempfile::tempdir().unwrap();
        write(folder.path(), "a.json", &schema);
        run(folder.path(), &format!("codegen --schemas a.json --module out.rs{flags}")).exits(0);
        assert_eq!(
            fs_err::read_to_string(folder.path().join("out.rs"))
                .unwrap()
                .contains("at least 2 characters"),
            counts,
            "{schema}{flags}"
        );
    }
}

#[test]
fn an_empty_file_is_called_empty_and_is_no_schema_of_a_folder() {
    for (file, text) in
        [("a.yaml", ""), ("a.yaml", "# To do.\n"), ("a.yml", "---\n"), ("a.json", "\n")]
    {
        let folder = tempfile::tempdir().unwrap();
        write(folder.path(), file, text);
        let error =
            run(folder.path(), &format!("codegen --schemas {file} --out out")).exits(1).stderr;
        assert!(error.contains(&format!("{file} is empty")), "{error}");
    }
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "in/empty.yaml", "");
    write(folder.path(), "in/pet.yaml", "type: object");
    run(folder.path(), "codegen --schemas in --out out").exits(0);
}

#[test]
fn a_crate_among_its_schemas_is_not_read_as_more_of_them() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "pet.json", r#"{"type": "object"}"#);
    run(folder.path(), "codegen --schemas . --out pets").exits(0);
    run(folder.path(), "codegen --schemas . --out pets --check").exits(0);
}
