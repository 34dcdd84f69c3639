//! Declarations of types, with their doc comments.

use std::collections::HashSet;

use indexmap::IndexSet;
use serde_json::Value;

use super::dialect::{INDENT, TypeScript, property};
use crate::emit::script::{
    Body, Dialect, Entry, Module, WIDTH, default_note, indent, lines, of_member,
};
use crate::ir::{Case, Content, DefId, Member, Program, Record, Shape, Tuple, Type};

/// The alternatives of a union type. None at all is `never`.
type Alternatives = IndexSet<String>;

/// The members, by their record, that hold the tag of a variant for all the tags that are not listed.
pub(super) type OtherTags<'a> = HashSet<(DefId, &'a str)>;

pub(super) fn other_tags(program: &Program) -> OtherTags<'_> {
    let mut found = HashSet::new();
    for definition in program.definitions.values() {
        let Shape::Tagged(tagged) = &definition.shape else { continue };
        for variant in &tagged.variants {
            if matches!(&variant.selector, Case::NoneOf(tags) if tags.iter().all(Value::is_string))
            {
                find_tag(program, &variant.ty, &tagged.path, &mut found);
            }
        }
    }
    found
}

fn find_tag<'a>(program: &'a Program, ty: &Type, path: &'a [String], found: &mut OtherTags<'a>) {
    let (Type::Named(id), [key, rest @ ..]) = (ty, path) else { return };
    let Shape::Record(record) = &program[*id].shape else {
        return program[*id]
            .shape
            .parts()
            .into_iter()
            .for_each(|it| find_tag(program, it, path, found));
    };
    let Some(tag) = record.member(key).and_then(Member::ty) else { return };
    if !rest.is_empty() {
        find_tag(program, tag, rest, found);
    } else if !matches!(program.shape(tag), Some(Shape::Enum(_))) {
        found.insert((*id, key));
    }
}

impl Module<'_, TypeScript> {
    pub(super) fn declaration(&self, entry: &Entry<'_>, other_tags: &OtherTags<'_>) -> String {
        let (name, docs) = (&entry.name, comment(&entry.docs, None, entry.is_deprecated));
        let alternatives = match entry.body {
            Body::Definition(id, Shape::Record(record)) => {
                let members = indent(&self.members(id, record, other_tags), INDENT);
                return format!("{docs}export interface {name} {{\n{members}}}\n");
            }
            Body::Definition(_, Shape::Tuple(tuple)) => [self.tuple(tuple)].into(),
            Body::Definition(_, Shape::Enum(constants)) => {
                constants.iter().flat_map(|it| constant(&it.value)).collect()
            }
            Body::Definition(
                _,
                shape @ (Shape::Tagged(_) | Shape::Union(_) | Shape::Newtype(_)),
            ) => shape.parts().into_iter().flat_map(|it| self.alternatives(it)).collect(),
            Body::Alias(ty) => self.alternatives(ty),
        };
        let line = format!("export type {name} = {};\n", joined(&alternatives));
        if line.len() <= WIDTH || alternatives.len() < 2 {
            return docs + &line;
        }
        let lines: String = alternatives.iter().map(|it| format!("\n{INDENT}| {it}")).collect();
        format!("{docs}export type {name} ={lines};\n")
    }

    fn members(&self, id: DefId, record: &Record, other_tags: &OtherTags<'_>) -> String {
        let (mut text, mut all) = (String::new(), Alternatives::new());
        for member in &record.members {
            let (is_required, alternatives) = match &member.content {
                Content::Required(_) if other_tags.contains(&(id, &*member.key)) => {
                    (true, ["rt.OtherTag".to_owned()].into())
                }
                Content::Required(ty) => (true, self.alternatives(ty)),
                Content::Optional(ty) => (false, self.alternatives(ty)),
                Content::Constant(value) => (true, constant(value)),
                Content::Forbidden => (false, Alternatives::new()),
            };
            let (key, mark) = (property(&member.key), if is_required { "" } else { "?" });
            text += &comment(&of_member(member), default_note(member), member.deprecated);
            text += &format!("{key}{mark}: {};\n", joined(&alternatives));
            all.extend(alternatives.into_iter().chain((!is_required).then(|| "undefined".into())));
        }
        text + &self.index_signature(record, all).unwrap_or_default()
    }

    /// An object that takes any further member gets none, since that would let a misspelt key compile.
    /// A signature for all keys has to take in the types of the named members, `named`.
    fn index_signature(&self, record: &Record, named: Alternatives) -> Option<String> {
        let is_typed = record.extra.as_ref().is_some_and(|it| *it != Type::Any);
        match record.patterned.as_slice() {
            [] if !is_typed && !record.members.is_empty() => return None,
            [only]
                if !is_typed
                    && let Some(prefix) = prefix(&only.pattern)
                    && record.members.iter().all(|it| !it.key.starts_with(prefix)) =>
            {
                let ty = joined(&self.alternatives(&only.ty));
                return Some(format!("[key: `{prefix}${{string}}`]: {ty};\n"));
            }
            _ => {}
        }
        let further = record.patterned.iter().map(|it| &it.ty).chain(&record.extra);
        let all = further.flat_map(|it| self.alternatives(it)).chain(named).collect();
        Some(format!("[key: string]: {};\n", joined(&all)))
    }

    fn tuple(&self, tuple: &Tuple) -> String {
        let items = tuple.items.iter().enumerate().map(|(at, ty)| {
            if at < tuple.required { joined(&self.alternatives(ty)) } else { self.tight(ty) + "?" }
        });
        let rest = tuple.rest.iter().map(|ty| format!("...{}[]", self.tight(ty)));
        TypeScript::list(&items.chain(rest).collect::<Vec<_>>())
    }

    /// A type that a suffix can follow.
    fn tight(&self, ty: &Type) -> String {
        let alternatives = self.alternatives(ty);
        let text = joined(&alternatives);
        if alternatives.len() > 1 { format!("({text})") } else { text }
    }

    fn alternatives(&self, ty: &Type) -> Alternatives {
        let only = match ty {
            Type::Never => return Alternatives::new(),
            Type::Nullable(inner) => {
                return self.alternatives(inner).into_iter().chain(["null".to_owned()]).collect();
            }
            Type::Any => "unknown".to_owned(),
            Type::Null => "null".to_owned(),
            Type::Bool => "boolean".to_owned(),
            Type::String | Type::NonEmptyString => "string".to_owned(),
            Type::Integer(_) | Type::Number => "number".to_owned(),
            Type::List(item) | Type::NonEmptyList(item) => self.tight(item) + "[]",
            Type::Map(item) => format!("{{ [key: string]: {} }}", joined(&self.alternatives(item))),
            Type::Named(id) => self.name(*id).to_owned(),
            Type::Foreign(_) => unreachable!("only Rust has types of the user's"),
        };
        [only].into()
    }
}

fn joined(alternatives: &Alternatives) -> String {
    if alternatives.contains("unknown") {
        "unknown".to_owned()
    } else if alternatives.is_empty() {
        "never".to_owned()
    } else {
        alternatives.iter().map(String::as_str).collect::<Vec<_>>().join(" | ")
    }
}

/// The type that has just this value.
fn constant(value: &Value) -> Alternatives {
    fn spelled(value: &Value) -> String {
        match value {
            Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => {
                TypeScript::literal(value)
            }
            Value::Array(items) => TypeScript::list(&items.iter().map(spelled).collect::<Vec<_>>()),
            Value::Object(members) if members.is_empty() => "{ [key: string]: never }".to_owned(),
            Value::Object(members) => {
                let members =
                    members.iter().map(|(key, it)| format!("{}: {}", property(key), spelled(it)));
                format!("{{ {} }}", members.collect::<Vec<_>>().join("; "))
            }
        }
    }
    TypeScript::holds(value).then(|| spelled(value)).into_iter().collect()
}

/// The text that a pattern such as `^x-` asks keys to start with, if that is all that it asks.
fn prefix(pattern: &str) -> Option<&str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_/".contains(c);
    pattern.strip_prefix('^').filter(|rest| !rest.is_empty() && rest.chars().all(is_plain))
}

/// A doc comment. Nothing from a schema can end it, or be taken for a tag such as `@internal`.
fn comment(paragraphs: &[String], default: Option<String>, is_deprecated: bool) -> String {
    let escape = |line: &String| {
        let mut escaped = String::new();
        for c in line.chars() {
            let last = escaped.chars().next_back().unwrap_or(' ');
            let is_pragma = c == '_' && last == '#';
            if (c == '/' && last == '*') || (c == '@' && !last.is_alphanumeric()) || is_pragma {
                escaped.push('\\');
            }
            escaped.push(c);
        }
        escaped
    };
    let mut text: Vec<_> = lines(paragraphs).iter().map(escape).collect();
    text.extend(default.map(|it| format!("@default {}", escape(&lines(&[it]).join(" ")))));
    text.extend(is_deprecated.then(|| "@deprecated".to_owned()));
    match text.as_slice() {
        [] => String::new(),
        [line] => format!("/** {line} */\n"),
        _ => {
            let body = text.iter().map(|line| format!(" * {line}").trim_end().to_owned() + "\n");
            format!("/**\n{} */\n", body.collect::<String>())
        }
    }
}
