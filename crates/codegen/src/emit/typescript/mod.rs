//! From types to TypeScript.
//!
//! A value is the JSON that `JSON.parse` gives, so a type is only a declaration. Beside it stand a function
//! that checks a value, and a constant of the type's name that offers `parse` and `is`. Loading the
//! module has no side effect, so a bundler drops whatever a program does not use.

mod checks;
mod dialect;
mod types;

use anyhow::Result;

use self::dialect::TypeScript;
use super::script::{Body, Entry, Module, Unit, WIDTH};
use crate::codegen::Generated;
use crate::files::Package;
use crate::ir::Shape;
use crate::options::ImportExtension;

macro_rules! files {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../runtime/typescript/", $name, ".ts")))),*]
    };
}

const RUNTIME: [(&str, &str); 8] =
    files!["checks", "choice", "codec", "fault", "index", "interpreter", "text", "values"];

/// `index.ts`, and the runtime in a folder beside it.
pub(crate) fn package(generated: &Generated, notice: &str) -> Result<Package> {
    let index = ("index.ts".to_owned(), format!("// {notice}\n\n{}", unit(generated)?.code));
    let files = runtime(notice).chain([index]);
    let files =
        files.map(|(path, text)| (path, with_extension(&text, generated.options.import_extension)));
    Ok(Package { files: files.collect(), dependencies: Vec::new() })
}

/// The runtime is written with `.js`, so that it can be checked where it lies. Each import is on one line.
fn with_extension(text: &str, extension: ImportExtension) -> String {
    let extension = match extension {
        ImportExtension::Js => ".js",
        ImportExtension::Ts => ".ts",
        ImportExtension::None => "",
    };
    let lines = text.lines().map(|line| {
        let is_import = ["import ", "export {", "export *"].iter().any(|it| line.starts_with(it));
        let start = line.strip_suffix(".js\";").filter(|_| is_import);
        start.map_or_else(|| format!("{line}\n"), |start| format!("{start}{extension}\";\n"))
    });
    lines.collect()
}

pub(crate) fn runtime(notice: &str) -> impl Iterator<Item = (String, String)> {
    RUNTIME.into_iter().map(move |(name, text)| {
        (format!("runtime/{name}.ts"), format!("// {notice}\n\n{}", text.replace("\r\n", "\n")))
    })
}

pub(crate) fn unit(generated: &Generated) -> Result<Unit> {
    let (mut module, entries) = Module::<TypeScript>::new(generated)?;
    let other_tags = types::other_tags(module.program);
    let mut blocks = vec![head(&entries), makers(&entries, module.program.strict_integers)];
    for entry in &entries {
        if entry.is_public {
            blocks.push(module.declaration(entry, &other_tags));
        }
        let (check, values) = module.check_of(entry);
        blocks.extend(values.iter().map(|(_, declaration)| declaration.clone()));
        if entry.is_public {
            blocks.push(module.codec(entry, values.as_ref().map(|(name, _)| &**name)));
        }
        blocks.extend(check);
    }
    while let Some(ty) = module.next_pending() {
        blocks.push(module.check_of_plain(&ty));
    }
    let shared =
        module.shared().map(|(name, it)| format!("const {name} = /* @__PURE__ */ {it};\n"));
    blocks.extend(Some(shared.collect::<String>()).filter(|it| !it.is_empty()));
    let root = module.name(module.program.roots[0].id).to_owned();
    Ok(Unit { code: blocks.join("\n"), ..module.unit(root) })
}

/// A schema's own names come first. What the runtime calls the same is then had from its folder.
fn head(entries: &[Entry<'_>]) -> String {
    const RUNTIME: &str = "\"./runtime/index.js\"";
    let exports = ["type Codec", "DecodeError", "type Enumeration", "type OtherTag"].into_iter();
    let exports =
        exports.filter(|it| entries.iter().all(|own| own.name != it.replace("type ", "")));
    let exports = exports.collect::<Vec<_>>().join(", ");
    format!("import * as rt from {RUNTIME};\n\nexport {{ {exports} }} from {RUNTIME};\n")
}

/// The functions that make codecs. For a call through `rt`, tsc would look back over every constant before
/// it, which takes most of its time in a module of ten thousand types.
fn makers(entries: &[Entry<'_>], strict_integers: bool) -> String {
    let draft = if strict_integers { ", rt.draft4" } else { "" };
    let codec = format!(
        "function codec<T>(check: rt.Check): rt.Codec<T> {{\n  return rt.codec(check{draft});\n}}\n"
    );
    let is_enum =
        |it: &Entry<'_>| it.is_public && matches!(it.body, Body::Definition(_, Shape::Enum(_)));
    let enumeration = "\nfunction enumeration<T>(check: rt.Check, values: readonly T[]): rt.Enumeration<T> {\n  \
        return { ...codec<T>(check), values };\n}\n";
    codec + if entries.iter().any(is_enum) { enumeration } else { "" }
}

impl Module<'_, TypeScript> {
    /// `values` names the list of them, if the type is an enum.
    fn codec(&mut self, entry: &Entry<'_>, values: Option<&str>) -> String {
        let (name, check) = (&entry.name, self.checker(&entry.ty()));
        let codec = match (entry.body, values) {
            (Body::Definition(_, Shape::Enum(_)), Some(values)) => {
                format!("enumeration<{name}>({check}, {values})")
            }
            _ => format!("codec<{name}>({check})"),
        };
        let codec = format!("/* @__PURE__ */ {codec}");
        let gap = if name.len() + codec.len() + 17 > WIDTH { "\n  " } else { " " };
        let deprecated = if entry.is_deprecated { " @deprecated" } else { "" };
        format!(
            "/** Reads, tests and writes a {{@link {name}}}.{deprecated} */\nexport const {name} ={gap}{codec};\n"
        )
    }
}
