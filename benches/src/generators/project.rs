//! Compiles one generator's modules into programs, and asks those about documents.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::tool::{ROOT, Tool, folder};

/// The cases whose numbers agree but for the remainder share a program, in a debug build.
const BATCH: usize = 50;

/// What any of the generators' output may need.
const MANIFEST: &str = r#"
[dependencies]
chrono = { version = "0.4", features = ["serde"] }
indexmap = "2"
jsonschema = { version = "0.65", default-features = false }
regress = "0.12"
serde = { version = "1", features = ["derive"] }
serde_json = { version = "1", features = ["float_roundtrip", "preserve_order"] }
uuid = { version = "1", features = ["serde"] }

[profile.dev]
debug = false
incremental = false

[workspace]
"#;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Profile {
    Debug,
    Release,
}

pub(super) struct Project {
    tool: Tool,
    root: PathBuf,
}

impl Project {
    pub(super) fn new(tool: Tool) -> Self {
        Self { tool, root: folder().join(format!("project{}", tool as u8)) }
    }

    fn program(&self, case: usize, profile: Profile) -> String {
        format!(
            "tool{}_{}",
            self.tool as u8,
            if profile == Profile::Debug { case / BATCH } else { 0 }
        )
    }

    /// Returns the cases that compile. The others are left out, and the rest is built again.
    pub(super) fn build(
        &self,
        mut modules: BTreeMap<usize, String>,
        profile: Profile,
    ) -> Result<Vec<usize>> {
        fs_err::remove_dir_all(self.root.join("src")).ok();
        loop {
            self.write(&modules, profile)?;
            let mut cargo = Command::new(env!("CARGO"));
            cargo.args([
                "build",
                "--quiet",
                "--keep-going",
                "--message-format",
                "short",
                "--target-dir",
                "../target",
            ]);
            let output = cargo
                .args((profile == Profile::Release).then_some("--release"))
                .current_dir(&self.root)
                .output()?;
            if output.status.success() {
                return Ok(modules.into_keys().collect());
            }
            let (report, before) = (String::from_utf8_lossy(&output.stderr), modules.len());
            let errors: Vec<_> = report.lines().filter(|line| line.contains(": error")).collect();
            modules.retain(|case, _| {
                !errors.iter().any(|line| line.contains(&format!("case{case}.rs")))
            });
            ensure!(modules.len() < before, "the runner does not build:\n{report}");
        }
    }

    fn write(&self, modules: &BTreeMap<usize, String>, profile: Profile) -> Result<()> {
        let mut programs = BTreeMap::from([(self.program(0, profile), Vec::new())]);
        modules
            .keys()
            .for_each(|case| programs.entry(self.program(*case, profile)).or_default().push(*case));
        let mut files = vec![(
            "Cargo.toml".to_owned(),
            format!(
                "[package]\nname = \"project{}\"\nedition = \"2021\"\n{MANIFEST}",
                self.tool as u8
            ),
        )];
        for (program, cases) in programs {
            // The entry is in the module's own file, so that an error in it names the case.
            let decode =
                if self.tool == Tool::Nearside { "decode" } else { "::serde_json::from_str" };
            let entry = format!(
                "\npub const CASE: crate::Case = |json, encode| crate::answer({decode}::<{ROOT}>(json).ok(), encode);\n"
            );
            files.extend(cases.iter().map(|case| {
                (format!("src/bin/{program}/case{case}.rs"), modules[case].clone() + &entry)
            }));
            let mut declarations: String =
                cases.iter().map(|case| format!("mod case{case};\n")).collect();
            if self.tool == Tool::Nearside && !cases.is_empty() {
                // The modules share it, as those of one program would. It is the same for every schema.
                let runtime = fs_err::read_to_string(folder().join("runtime.rs"))?;
                files.push((format!("src/bin/{program}/runtime.rs"), runtime));
                declarations += "mod runtime;\n";
            }
            let table: String =
                cases.iter().map(|case| format!("({case}, case{case}::CASE), ")).collect();
            let main = format!(
                "#![allow(warnings)]\n{declarations}const CASES: &[(usize, Case)] = &[{table}];\n{}",
                include_str!("runner.rs.in")
            );
            files.push((format!("src/bin/{program}/main.rs"), main));
        }
        for (path, text) in files.into_iter().map(|(path, text)| (self.root.join(path), text)) {
            if fs_err::read_to_string(&path).ok().as_ref() != Some(&text) {
                fs_err::create_dir_all(path.with_file_name(""))?;
                fs_err::write(path, text)?;
            }
        }
        Ok(())
    }

    fn run(&self, documents: &[(usize, &Value)], profile: Profile, mode: &str) -> Result<String> {
        let input = self.root.join("documents.txt");
        fs_err::write(
            &input,
            documents.iter().map(|(case, json)| format!("{case} {json}\n")).collect::<String>(),
        )?;
        let program = self.program(documents.first().map_or(0, |it| it.0), profile);
        let program = folder()
            .join(if profile == Profile::Debug { "target/debug" } else { "target/release" })
            .join(program);
        let output = Command::new(program).arg(input).arg(mode).output()?;
        ensure!(output.status.success(), "the runner ended with {}", output.status);
        Ok(String::from_utf8(output.stdout)?)
    }

    /// Each document as it is encoded again, if it is accepted.
    pub(super) fn reencode<'a>(
        &self,
        case: usize,
        documents: impl Iterator<Item = &'a Value>,
    ) -> Result<Vec<Option<Value>>> {
        let documents: Vec<_> = documents.map(|it| (case, it)).collect();
        Ok(self
            .run(&documents, Profile::Debug, "answer")?
            .lines()
            .map(|line| line.parse().ok())
            .collect())
    }

    pub(super) fn bytes_per_second(&self, documents: &[(usize, &Value)]) -> Result<f64> {
        Ok(self.run(documents, Profile::Release, "time")?.trim().parse()?)
    }
}
