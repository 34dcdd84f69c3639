//! Types as annotations, and the aliases of those that are no class.

use std::collections::{BTreeSet, HashMap, HashSet};

use indexmap::IndexSet;
use serde_json::Value;

use super::dialect::{INDENT, Python, docstring};
use crate::emit::script::{Body, Dialect, Entry, WIDTH, bracketed, indent, quoted};
use crate::ir::{Checker, DefId, Program, Shape, Tuple, Type};

/// The alternatives of a union. None at all is `NoReturn`.
type Alternatives = IndexSet<String>;

pub(super) struct Annotations<'a> {
    program: &'a Program,
    checker: Checker<'a>,
    names: HashMap<DefId, String>,
    taken: HashSet<String>,
    /// What the module has to import: each name, after its module.
    imports: BTreeSet<(&'static str, &'static str)>,
    /// While the aliases are written, those that are still to come. A container has to quote them.
    undefined: HashSet<DefId>,
}

impl<'a> Annotations<'a> {
    pub(super) fn new(program: &'a Program, entries: &[Entry<'_>]) -> Self {
        let names = entries.iter().filter_map(|entry| {
            let Body::Definition(id, _) = entry.body else { return None };
            Some((id, entry.name.clone()))
        });
        let (imports, undefined) = Default::default();
        Self {
            program,
            checker: Checker::new(program),
            names: names.collect(),
            taken: entries.iter().map(|it| it.name.clone()).collect(),
            imports,
            undefined,
        }
    }

    pub(super) fn import(&mut self, module: &'static str, name: &'static str) -> &'static str {
        self.imports.insert((module, name));
        name
    }

    pub(super) fn imports(&self) -> String {
        let line = |module: &str| {
            let names = self.imports.iter().filter(|it| it.0 == module).map(|it| it.1);
            let names = names.collect::<Vec<_>>().join(", ");
            (!names.is_empty()).then(|| format!("from {module} import {names}\n"))
        };
        ["dataclasses", "typing"].into_iter().filter_map(line).collect()
    }

    pub(super) fn takes_null(&self, ty: &Type) -> bool {
        self.checker.accepts(ty, &Value::Null)
    }

    /// Whether a type has this name. A field that had it too would hide the type from the fields after it.
    pub(super) fn is_type(&self, name: &str) -> bool {
        self.taken.contains(name)
    }

    pub(super) fn or_absent(&mut self, ty: &Type) -> String {
        let mut alternatives = self.alternatives(ty);
        alternatives.insert("rt.Absent".to_owned());
        self.joined(&alternatives)
    }

    pub(super) fn of(&mut self, ty: &Type) -> String {
        let alternatives = self.alternatives(ty);
        self.joined(&alternatives)
    }

    /// The type that has these values, and as few others as Python can say.
    pub(super) fn of_values<'v>(&mut self, values: impl Iterator<Item = &'v Value>) -> String {
        let (mut literals, mut wider) = (Vec::new(), Alternatives::new());
        for value in values {
            match value {
                Value::Null => drop(wider.insert("None".to_owned())),
                Value::Number(number) if number.is_f64() => drop(wider.insert("float".to_owned())),
                Value::Array(_) => drop(wider.insert("list[rt.Json]".to_owned())),
                Value::Object(_) => drop(wider.insert("dict[str, rt.Json]".to_owned())),
                Value::Bool(_) | Value::Number(_) | Value::String(_) => {
                    literals.push(Python::literal(value));
                }
            }
        }
        if !literals.is_empty() {
            let open = format!("{}[", self.import("typing", "Literal"));
            wider.shift_insert(0, bracketed(&open, &literals, "]", INDENT));
        }
        self.joined(&wider)
    }

    fn joined(&mut self, alternatives: &Alternatives) -> String {
        if alternatives.is_empty() {
            return self.import("typing", "NoReturn").to_owned();
        }
        let mut names: Vec<_> = alternatives.iter().map(String::as_str).collect();
        names.sort_by_key(|name| *name == "None");
        names.join(" | ")
    }

    fn alternatives(&mut self, ty: &Type) -> Alternatives {
        let only = match ty {
            Type::Never => return Alternatives::new(),
            Type::Nullable(inner) => {
                return self.alternatives(inner).into_iter().chain(["None".to_owned()]).collect();
            }
            Type::Any => "rt.Json".to_owned(),
            Type::Null => "None".to_owned(),
            Type::Bool => "bool".to_owned(),
            Type::String | Type::NonEmptyString => "str".to_owned(),
            Type::Integer(_) => "int".to_owned(),
            Type::Number => "float".to_owned(),
            Type::List(item) | Type::NonEmptyList(item) => {
                format!("list[{}]", self.inside(&[item]))
            }
            Type::Map(item) => format!("dict[str, {}]", self.inside(&[item])),
            Type::Named(id) => self.names[id].clone(),
            Type::Foreign(_) => unreachable!("only Rust has types of the user's"),
        };
        [only].into()
    }

    /// The union of `types`, as what a container holds.
    fn inside(&mut self, types: &[&Type]) -> String {
        let undefined = std::mem::take(&mut self.undefined);
        let alternatives = types.iter().flat_map(|it| self.alternatives(it)).collect();
        let is_early =
            types.iter().filter_map(|it| it.definition()).any(|it| undefined.contains(&it));
        self.undefined = undefined;
        let text = self.joined(&alternatives);
        if is_early { quoted(&text) } else { text }
    }

    /// One alternative for each length. Python 3.10 can't say that other items follow the first few.
    fn tuple(&mut self, tuple: &Tuple) -> Alternatives {
        if let Some(rest) = &tuple.rest {
            let types: Vec<_> = tuple.items.iter().chain([rest]).collect();
            return [format!("tuple[{}, ...]", self.inside(&types))].into();
        }
        let items: Vec<_> = tuple.items.iter().map(|it| self.inside(&[it])).collect();
        let of_length =
            |length| if length == 0 { "()".to_owned() } else { items[..length].join(", ") };
        (tuple.required..=items.len())
            .map(|length| format!("tuple[{}]", of_length(length)))
            .collect()
    }

    /// Every alias, each after those that it is a union of. Recursion always leads through a container.
    pub(super) fn aliases(&mut self, entries: &[Entry<'_>]) -> String {
        let by_id = entries.iter().filter_map(|entry| match entry.body {
            Body::Definition(_, Shape::Record(_)) | Body::Alias(_) => None,
            Body::Definition(id, _) => Some((id, entry)),
        });
        let by_id: HashMap<_, _> = by_id.collect();
        self.undefined = by_id.keys().copied().collect();
        let mut blocks = Vec::new();
        for entry in entries {
            self.define(&entry.ty(), &by_id, &mut blocks);
            if let Body::Alias(_) = entry.body {
                blocks.push(self.alias(entry));
            }
        }
        blocks.join("\n")
    }

    /// Writes the alias that `ty` is, or is a union of.
    fn define(&mut self, ty: &Type, by_id: &HashMap<DefId, &Entry<'_>>, blocks: &mut Vec<String>) {
        if let Type::Nullable(inner) = ty {
            self.define(inner, by_id, blocks);
        } else if let Type::Named(id) = ty
            && self.undefined.contains(id)
        {
            let shape = &self.program[*id].shape;
            if !matches!(shape, Shape::Tuple(_)) {
                shape.parts().into_iter().for_each(|part| self.define(part, by_id, blocks));
            }
            blocks.push(self.alias(by_id[id]));
            self.undefined.remove(id);
        }
    }

    fn alias(&mut self, entry: &Entry<'_>) -> String {
        let alternatives = match entry.body {
            Body::Definition(_, Shape::Enum(constants)) => {
                [self.of_values(constants.iter().map(|it| &it.value))].into()
            }
            Body::Definition(_, Shape::Tuple(tuple)) => self.tuple(tuple),
            Body::Definition(_, shape) => {
                shape.parts().into_iter().flat_map(|it| self.alternatives(it)).collect()
            }
            Body::Alias(ty) => self.alternatives(ty),
        };
        let start = format!("{}: {} = ", entry.name, self.import("typing", "TypeAlias"));
        let mut text = self.joined(&alternatives);
        if start.len() + text.len() > WIDTH && alternatives.len() > 1 {
            let mut names: Vec<_> = alternatives.into_iter().collect();
            names.sort_by_key(|name| name == "None");
            text = format!("(\n{})", indent(&names.join("\n| "), INDENT));
        }
        format!("{start}{text}\n{}", docstring(&entry.docs, entry.is_deprecated))
    }
}
