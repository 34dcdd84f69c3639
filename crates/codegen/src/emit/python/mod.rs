//! From types to Python 3.10.
//!
//! A record is a dataclass, and has `from_json` and `to_json`. Any other type is an alias, beside a codec that
//! has them. Each type gets a reader, which checks parsed JSON and makes the value. Writing needs no code of
//! its own, since a value shows what it is.

mod annotations;
mod classes;
mod dialect;
mod readers;

use anyhow::Result;

use self::annotations::Annotations;
use self::dialect::{INDENT, Python};
use super::script::{Body, Module, Unit, bracketed, quoted};
use crate::codegen::Generated;
use crate::files::Package;
use crate::ir::Shape;

macro_rules! files {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../runtime/python/", $name, ".py")))),*]
    };
}

const RUNTIME: [(&str, &str); 9] = files![
    "__init__",
    "choice",
    "codec",
    "errors",
    "interpreter",
    "patterns",
    "readers",
    "text",
    "values"
];

/// A package with the types in its `__init__.py`, and the runtime inside it.
pub(crate) fn package(generated: &Generated, notice: &str) -> Result<Package> {
    let unit = unit(generated)?;
    let own =
        [("__init__.py", format!("# {notice}\n\n{}", unit.code)), ("py.typed", String::new())];
    let own = own.map(|(name, text)| (name.to_owned(), text));
    Ok(Package {
        files: runtime(notice, unit.has_patterns, unit.has_interpreter).chain(own).collect(),
        dependencies: unit.has_patterns.then(|| "regress".to_owned()).into_iter().collect(),
    })
}

pub(crate) fn runtime(
    notice: &str,
    has_patterns: bool,
    has_interpreter: bool,
) -> impl Iterator<Item = (String, String)> {
    let is_needed = move |name| {
        (has_patterns || name != "patterns") && (has_interpreter || name != "interpreter")
    };
    RUNTIME.into_iter().filter(move |(name, _)| is_needed(*name)).map(move |(name, text)| {
        (format!("_runtime/{name}.py"), format!("# {notice}\n\n{}", text.replace("\r\n", "\n")))
    })
}

/// Classes come first, since they refer to other types only in annotations and methods. An alias is evaluated
/// where it stands.
pub(crate) fn unit(generated: &Generated) -> Result<Unit> {
    let (mut module, entries) = Module::<Python>::new(generated)?;
    let mut annotations = Annotations::new(module.program, &entries);
    let mut exports: Vec<_> =
        entries.iter().filter(|it| it.is_public).map(|it| it.name.clone()).collect();
    let reexports = ["ABSENT", "Absent", "DecodeError", "Json"].map(str::to_owned).into_iter();
    let reexports: Vec<_> = reexports.filter(|it| module.scope.try_claim(it)).collect();

    let (mut blocks, mut readers, mut codecs) = (Vec::new(), Vec::new(), String::new());
    let (first, mut root) = (module.program.roots[0].id, String::new());
    for entry in &entries {
        let mut offered = entry.name.clone();
        if let Body::Definition(_, Shape::Record(record)) = entry.body {
            blocks.push(module.class(entry, record, &mut annotations));
        } else {
            readers.extend(module.reader_of(entry));
            if entry.is_public {
                offered = module.scope.claim(format!("{}Codec", entry.name.trim_end_matches('_')));
                let open = format!("{offered}: rt.Codec[{}] = rt.Codec(", entry.name);
                codecs += &(bracketed(&open, &[module.checker(&entry.ty())], ")", INDENT) + "\n");
                exports.push(offered.clone());
            }
        }
        if matches!(entry.body, Body::Definition(id, _) if id == first) {
            root = offered;
        }
    }
    blocks.push(annotations.aliases(&entries));
    blocks.extend(readers);
    while let Some(ty) = module.next_pending() {
        blocks.push(module.reader_of_plain(&ty, &mut annotations));
    }
    blocks.push(module.shared().map(|(name, it)| format!("{name} = {it}\n")).collect());
    blocks.push(codecs);
    blocks.retain(|it| !it.is_empty());

    exports.extend(reexports.iter().cloned());
    exports.sort_by_cached_key(|name| export_order(name));
    let unit = module.unit(root);
    let head = head(&unit, &annotations, &reexports, &exports);
    Ok(Unit { code: format!("{head}\n\n\n{}", blocks.join("\n\n")), ..unit })
}

fn head(
    unit: &Unit,
    annotations: &Annotations<'_>,
    reexports: &[String],
    exports: &[String],
) -> String {
    let parts = [("interpreter", unit.has_interpreter), ("patterns", unit.has_patterns)];
    let parts = parts.into_iter().filter(|(_, is_used)| *is_used).map(|(name, _)| name);
    let names: Vec<_> = reexports.iter().map(String::as_str).chain(parts).collect();
    let import =
        (!names.is_empty()).then(|| format!("from ._runtime import {}\n", names.join(", ")));
    let exports: Vec<_> = exports.iter().map(|it| quoted(it)).collect();
    format!(
        "\"\"\"Types that accept exactly the documents that their schemas do.\"\"\"\n\n\
         from __future__ import annotations\n\n{}\nfrom . import _runtime as rt\n{}\n{}",
        annotations.imports(),
        import.unwrap_or_default(),
        bracketed("__all__ = [", &exports, "]", INDENT),
    )
}

/// The order that linters ask of `__all__`: names in capitals first, and numbers by their value.
fn export_order(name: &str) -> (bool, String) {
    let is_capitals = name.chars().count() > 1 && !name.contains(char::is_lowercase);
    let chars: Vec<_> = name.chars().collect();
    let runs = chars.chunk_by(|one, other| one.is_ascii_digit() && other.is_ascii_digit());
    let runs = runs.map(|run| {
        let text = String::from_iter(run);
        if run[0].is_ascii_digit() { format!("{text:0>40}") } else { text }
    });
    (!is_capitals, runs.collect())
}
