//! From types to TypeScript.
//!
//! A value is the JSON that `JSON.parse` gives, so a type is only a declaration. Beside it stand a function
//! that checks a value, and a constant of the type's name that offers `parse` and `is`. Nothing runs when the
//! module is loaded, so a bundler drops whatever a program does not use.

mod checks;
mod dialect;
mod types;

use anyhow::Result;

use self::dialect::TypeScript;
use super::script::{Body, Entry, Module, Unit, WIDTH};
use crate::codegen::Generated;
use crate::files::Package;
use crate::ir::Shape;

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
    Ok(Package { files: runtime(notice).chain([index]).collect(), dependencies: Vec::new() })
}

pub(crate) fn runtime(notice: &str) -> impl Iterator<Item = (String, String)> {
    RUNTIME.into_iter().map(move |(name, text)| {
        (format!("runtime/{name}.ts"), format!("// {notice}\n\n{}", text.replace("\r\n", "\n")))
    })
}

pub(crate) fn unit(generated: &Generated) -> Result<Unit> {
    let (mut module, entries) = Module::<TypeScript>::new(generated)?;
    let other_tags = types::other_tags(module.program);
    let mut blocks = vec![head(&entries)];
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

impl Module<'_, TypeScript> {
    /// `values` names the list of them, if the type is an enum.
    fn codec(&mut self, entry: &Entry<'_>, values: Option<&str>) -> String {
        let (name, check) = (&entry.name, self.checker(&entry.ty()));
        let draft = if self.program.strict_integers { ", rt.draft4" } else { "" };
        let codec = format!("/* @__PURE__ */ rt.codec<{name}>({check}{draft})");
        let codec = match (entry.body, values) {
            (Body::Definition(_, Shape::Enum(_)), Some(values)) => {
                format!("/* @__PURE__ */ rt.enumeration({codec}, {values})")
            }
            _ => codec,
        };
        let gap = if name.len() + codec.len() + 17 > WIDTH { "\n  " } else { " " };
        let deprecated = if entry.is_deprecated { " @deprecated" } else { "" };
        format!(
            "/** Reads, tests and writes a {{@link {name}}}.{deprecated} */\nexport const {name} ={gap}{codec};\n"
        )
    }
}
