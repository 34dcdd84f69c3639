//! TypeScript and Python. The ignored tests need what `.ci/install/languages.sh` installs.

use std::path::{Path, PathBuf};
use std::process::Command;

use nearside_codegen::unstable::{Group, Language, Outcome, read_groups, run_groups_in};
use nearside_codegen::{Drift, Options, Output, generate};
use serde_json::json;
use tempfile::TempDir;

use crate::random::seeds;
use crate::suite::random_group;
use crate::support::{Run, fixture, run, write};

const LANGUAGES: [(&str, &str); 2] = [("typescript", "index.ts"), ("python", "__init__.py")];

/// A folder with the fixtures, and the code for `schemas` among them in `api`.
fn project(language: &str, schemas: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let files = "documents.json package.json use.py use.ts schemas/awkward.schema.json schemas/pipeline.schema.json";
    for file in files.split(' ') {
        write(folder.path(), file, fs_err::read(fixture("languages").join(file)).unwrap());
    }
    run(folder.path(), &format!("codegen --schemas {schemas} --lang {language} --out api"))
        .exits(0);
    folder
}

fn tool(variable: &str) -> PathBuf {
    std::env::var_os(variable)
        .unwrap_or_else(|| panic!("{variable} is not set; see .ci/install"))
        .into()
}

fn node_tool(name: &str) -> PathBuf {
    tool("LANGUAGES_NODE_MODULES").join(".bin").join(name)
}

#[track_caller]
fn succeeds(folder: &Path, program: &Path, arguments: &str) -> String {
    Run::of(Command::new(program).args(arguments.split(' ')).current_dir(folder)).exits(0).stdout
}

#[test]
fn the_code_reads_well() {
    for (language, file) in LANGUAGES {
        let folder = project(language, "schemas/pipeline.schema.json");
        let code = fs_err::read_to_string(folder.path().join("api").join(file)).unwrap();
        insta::assert_snapshot!(language, code);
    }
}

#[test]
fn the_check_finds_drift_and_a_file_of_the_users_stays() {
    for (language, file) in LANGUAGES {
        let folder = project(language, "schemas");
        let (folder, command) =
            (folder.path(), format!("codegen --schemas schemas --lang {language} --out api"));
        let own = format!("api/own.{}", file.rsplit('.').next().unwrap());
        write(folder, &own, "1\n");
        run(folder, &format!("{command} --check")).exits(0);

        fs_err::remove_file(folder.join("schemas/pipeline.schema.json")).unwrap();
        let drift = run(folder, &format!("{command} --check")).exits(1).stdout;
        assert!(drift.contains(&format!("stale: {file}")), "{drift}");
        run(folder, &command).exits(0);
        run(folder, &format!("{command} --check")).exits(0);
        assert!(folder.join(own).exists());
    }
}

#[test]
fn python_needs_regress_only_for_a_pattern() {
    for (schema, needed) in [("awkward", &[][..]), ("pipeline", &["regress"])] {
        let folder = tempfile::tempdir().unwrap();
        let schema = fixture(&format!("languages/schemas/{schema}.schema.json"));
        let code =
            generate(schema, &Output::Python(folder.path().into()), &Options::default()).unwrap();
        assert_eq!(code.dependencies(), needed);
        let written = code.write().unwrap();
        assert!(written.contains(&Drift::Missing("py.typed".to_owned())));
        assert_eq!(folder.path().join("_runtime/patterns.py").exists(), !needed.is_empty());
    }
}

#[test]
fn what_only_rust_has_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "a.json", json!({ "type": "string", "format": "regex" }).to_string());
    for (language, _) in LANGUAGES {
        let command = format!("codegen --schemas a.json --lang {language}");
        let error =
            run(folder.path(), &format!("{command} --out api --assert-formats")).exits(1).stderr;
        assert!(
            error.starts_with("error: a.json#/format: `format` needs a check for `regex`"),
            "{error}"
        );
        let error = run(folder.path(), &format!("{command} --module a.rs")).exits(1).stderr;
        assert!(error.contains("--out"), "{error}");
        assert!(!folder.path().join("api").exists() && !folder.path().join("a.rs").exists());
    }
}

#[test]
#[ignore = "needs tsc and Node"]
fn an_object_may_have_more_members_than_tsc_follows_in_one_function() {
    let members = (0..1_500).map(|number| (format!("m{number}"), json!({ "type": "null" })));
    let schema =
        json!({ "type": "object", "properties": members.collect::<serde_json::Map<_, _>>() });
    let tests = json!([{ "data": { "m1499": null }, "valid": true }, { "data": { "m1499": 1 }, "valid": false }]);
    let group = json!({ "description": "wide", "schema": schema, "tests": tests });
    let groups: [Group; 1] = [serde_json::from_value(group).unwrap()];
    let outcomes = run_groups_in(Language::TypeScript, &groups, None).unwrap();
    assert_eq!(outcomes[0].to_string(), "exact, typed");
}

#[test]
#[ignore = "needs tsc, Node, Python and mypy"]
fn everyday_and_random_schemas_are_exact() {
    let mut groups = read_groups(&fixture("cases")).unwrap();
    groups.extend(read_groups(&fixture("languages/cases.json")).unwrap());
    let mut formats = read_groups(&fixture("languages/formats.json")).unwrap();
    formats.iter_mut().for_each(|group| group.options.assert_formats = true);
    groups.extend(formats);
    groups.extend(seeds().map(random_group));
    for language in [Language::TypeScript, Language::Python] {
        let outcomes = groups.iter().zip(run_groups_in(language, &groups, None).unwrap());
        let is_allowed = |outcome: &Outcome| match outcome {
            Outcome::Exact { .. } => true,
            Outcome::Refused(why) => {
                language == Language::TypeScript && why.starts_with("can't hold ")
            }
            Outcome::Wrong(_) => false,
        };
        let inexact = outcomes.filter(|(_, it)| !is_allowed(it));
        let inexact: Vec<_> = inexact
            .map(|(group, it)| format!("{}: {it}\n{}", group.description, group.schema))
            .collect();
        assert!(inexact.is_empty(), "{language:?}: {}", inexact.join("\n\n"));
    }
}

#[test]
#[ignore = "needs tsc, Node and oxlint"]
fn a_typescript_program_compiles_and_runs() {
    let folder = project("typescript", "schemas");
    let types = tool("LANGUAGES_NODE_MODULES").join("@types");
    let options = json!({ "strict": true, "module": "nodenext", "erasableSyntaxOnly": true, "types": ["node"], "typeRoots": [types] });
    write(folder.path(), "tsconfig.json", json!({ "compilerOptions": options }).to_string());
    succeeds(folder.path(), &node_tool("oxlint"), "--deny-warnings api");
    succeeds(folder.path(), &tool("TSC"), "--declaration");
    succeeds(folder.path(), &tool("NODE"), "--disallow-code-generation-from-strings use.js");
}

#[test]
#[ignore = "needs Node"]
fn node_runs_the_typescript_as_it_is_if_imports_name_its_files() {
    let folder = project("typescript", "schemas");
    write(folder.path(), "codegen.toml", "import_extension = 'ts'");
    run(
        folder.path(),
        "codegen --schemas schemas --lang typescript --out api --config codegen.toml",
    )
    .exits(0);
    write(
        folder.path(),
        "main.ts",
        "import { Runner } from './api/index.ts'; console.log(Runner.is('linux'));",
    );
    assert_eq!(succeeds(folder.path(), &tool("NODE"), "main.ts"), "true\n");
}

#[test]
#[ignore = "needs Python, mypy and ruff"]
fn a_python_program_passes_mypy_and_runs() {
    let folder = project("python", "schemas");
    succeeds(folder.path(), &tool("PYTHON"), "-m mypy --strict use.py");
    for python in ["PYTHON", "CLIENTS_PYTHON"] {
        succeeds(folder.path(), &tool(python), "-W error use.py");
    }
    let folder = project("python", "schemas/pipeline.schema.json");
    succeeds(folder.path(), &tool("CLIENTS_PYTHON"), "-m ruff check api");
}

#[test]
#[ignore = "needs esbuild and Node"]
fn a_bundler_drops_what_is_not_used() {
    let folder = project("typescript", "schemas");
    let bundle = |program: &str| {
        write(folder.path(), "main.ts", program);
        succeeds(folder.path(), &node_tool("esbuild"), "main.ts --bundle --format=esm --minify")
    };
    assert_eq!(bundle("import './api/index.js';").trim(), "");

    let one = bundle(
        "import { ReusedJob } from './api/index.js'; console.log(ReusedJob.is({ uses: 'a' }));",
    );
    for unused in ["runs-on", "linux", "minutes", "a-z_", "unevaluatedItems", "alternatives"] {
        assert!(!one.contains(unused), "{unused} is in {one}");
    }
    assert!(one.len() < 8_000, "{} bytes", one.len());
    write(folder.path(), "bundle.js", one);
    assert_eq!(succeeds(folder.path(), &tool("NODE"), "bundle.js"), "true\n");
}
