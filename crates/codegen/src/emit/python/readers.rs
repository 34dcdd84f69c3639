//! The function that makes a value of a type from parsed JSON, or raises a fault.

use serde_json::Value;

use super::annotations::Annotations;
use super::dialect::{INDENT, Python};
use crate::emit::script::{
    Action, Body, Dialect, Entry, Module, Step, bracketed, indent, kind_names, length_rules,
    listed_tags, own_rules, quoted,
};
use crate::ir::{Case, Choice, Range, Rule, Shape, Tagged, Tuple, Type, Union};
use crate::schema::Kinds;

pub(super) const OBJECT: &str =
    "if type(value) is not dict:\n    raise rt.expected(\"an object\", value)\n";

impl Module<'_, Python> {
    /// The reader of a definition that is no class.
    pub(super) fn reader_of(&mut self, entry: &Entry<'_>) -> Option<String> {
        let Body::Definition(_, shape) = entry.body else { return None };
        let name = &*entry.name;
        let body = match shape {
            Shape::Record(_) => return None,
            Shape::Enum(constants) => {
                let items = Self::literals(constants.iter().map(|it| &it.value));
                let open = format!("{}: rt.Reader[{name}] = rt.among([", self.checker(&entry.ty()));
                let is_strict = constants.iter().any(|it| it.is_strict_integer);
                let close = if is_strict { "], strict_integers=True)" } else { "])" };
                return Some(bracketed(&open, &items, close, INDENT) + "\n");
            }
            Shape::Tuple(tuple) => self.positions(tuple, name),
            Shape::Tagged(tagged) => self.tagged(tagged),
            Shape::Union(union) => self.union(union, name),
            Shape::Newtype(newtype) => self.plain(&newtype.inner, &newtype.rules, name, name),
        };
        Some(function(&self.checker(&entry.ty()), name, &body))
    }

    pub(super) fn reader_of_plain(
        &mut self,
        ty: &Type,
        annotations: &mut Annotations<'_>,
    ) -> String {
        let (name, annotation) = (self.checker(ty), annotations.of(ty));
        function(&name, &annotation, &self.plain(ty, &[], &name, &annotation))
    }

    /// The expression that reads `source` as a `ty`.
    pub(super) fn read(&mut self, ty: &Type, source: &str) -> String {
        if let Type::List(item) = ty {
            format!("rt.list_of({source}, {})", self.checker(item))
        } else if let Type::Map(item) = ty {
            format!("rt.map_of({source}, {})", self.checker(item))
        } else if *ty == Type::Null {
            // A type checker objects to using what a function returns if that is always `None`.
            format!("rt.constant({source}, None)")
        } else {
            format!("{}({source})", self.checker(ty))
        }
    }

    /// A type that needs no name, with further rules.
    fn plain(&mut self, ty: &Type, rules: &[Rule], name: &str, annotation: &str) -> String {
        if *ty == Type::Never {
            return self.read(ty, "value");
        }
        let read = if let Type::Nullable(inner) = ty {
            format!("None if value is None else {}", self.read(inner, "value"))
        } else if let Type::NonEmptyList(item) = ty {
            self.read(&Type::List(item.clone()), "value")
        } else if let Type::Integer(_) = ty {
            self.read(&Type::Integer(Range::ALL), "value")
        } else {
            self.read(ty, "value")
        };
        self.checked(&read, &own_rules(ty, rules), name, annotation)
    }

    fn checked(&mut self, read: &str, rules: &[Rule], name: &str, annotation: &str) -> String {
        let statements: String = self.steps(rules, name, None).iter().map(statement).collect();
        if statements.is_empty() {
            return format!("return {read}\n");
        }
        format!("result: {annotation} = {read}\n{statements}return result\n")
    }

    fn positions(&mut self, tuple: &Tuple, name: &str) -> String {
        let first: Vec<_> = tuple.items.iter().map(|it| self.checker(it)).collect();
        // The length is among the rules.
        let rest = self.checker(tuple.rest.as_ref().unwrap_or(&Type::Any));
        let read = bracketed("rt.tuple_of(value, [", &first, &format!("], {rest})"), INDENT);
        self.checked(&read, &[length_rules(tuple), tuple.rules.clone()].concat(), name, name)
    }

    fn tagged(&mut self, tagged: &Tagged) -> String {
        let path: Vec<_> = tagged.path.iter().map(|it| quoted(it)).collect();
        let mut body = format!("tag = rt.tag(value, {})\n", path.join(", "));
        let mut other = String::new();
        for variant in &tagged.variants {
            let action = format!("return {}", self.read(&variant.ty, "value"));
            match &variant.selector {
                Case::Is(Value::String(tag)) => {
                    body += &when(&format!("tag == {}", quoted(tag)), &action)
                }
                Case::Is(tag) => {
                    body += &when(&format!("rt.equal(tag, {})", Python::literal(tag)), &action)
                }
                Case::Absent => body += &when("tag is rt.ABSENT", &action),
                Case::NoneOf(_) => other = when("tag is not rt.ABSENT", &action),
            }
        }
        let tags = Self::literals(listed_tags(tagged));
        let open = format!("raise rt.unknown_tag(value, {}, [", Python::list(&path));
        body + &other + &bracketed(&open, &tags, "])", INDENT)
    }

    fn union(&mut self, union: &Union, name: &str) -> String {
        let mut tried = |function: &str| {
            let readers: Vec<_> = union.variants.iter().map(|it| self.checker(&it.ty)).collect();
            let open = format!("branches: list[rt.Reader[{name}]] = [");
            bracketed(&open, &readers, "]\n", INDENT)
                + &format!("return rt.{function}(value, branches)")
        };
        match &union.choice {
            Choice::AnyOf => tried("any_of"),
            Choice::OneOf => tried("one_of"),
            Choice::If(premise) => {
                let [then, otherwise] = [0, 1].map(|at| self.read(&union.variants[at].ty, "value"));
                let fits = format!("rt.fits(value, {})", self.checker(premise));
                when(&fits, &format!("return {then}")) + &format!("return {otherwise}\n")
            }
            Choice::ByKind => {
                let branches = union.variants.iter().map(|variant| {
                    when(
                        is_of(variant.selector),
                        &format!("return {}", self.read(&variant.ty, "value")),
                    )
                });
                let branches: String = branches.collect();
                let kinds = kind_names(union.variants.iter().map(|it| it.selector).collect());
                format!("{branches}raise rt.expected(\"{kinds}\", value)\n")
            }
        }
    }
}

/// The test for one JSON type. `isinstance` would take a boolean for an integer.
fn is_of(kind: Kinds) -> &'static str {
    match kind {
        Kinds::NULL => "value is None",
        Kinds::BOOLEAN => "type(value) is bool",
        Kinds::INTEGER | Kinds::NUMBER => "type(value) in (int, float)",
        Kinds::STRING => "type(value) is str",
        Kinds::ARRAY => "type(value) is list",
        Kinds::OBJECT => "type(value) is dict",
        _ => unreachable!("each variant is of one JSON type"),
    }
}

pub(super) fn statement(step: &Step) -> String {
    let action = match &step.action {
        Action::Ensure { fails, words, .. } => {
            when(fails, &bracketed("raise rt.Fault(", std::slice::from_ref(words), ")", INDENT))
        }
        Action::EnsureKeys { holds, words } => {
            let arguments = ["value".to_owned(), format!("lambda key: {holds}"), words.clone()];
            bracketed("rt.ensure_keys(", &arguments, ")\n", INDENT)
        }
        Action::Call(call) => format!("{call}\n"),
    };
    step.when.as_ref().map_or(action.clone(), |condition| when(condition, &action))
}

fn when(condition: &str, action: &str) -> String {
    format!("if {condition}:\n{}", indent(action, INDENT))
}

fn function(name: &str, annotation: &str, body: &str) -> String {
    format!("def {name}(value: rt.Unchecked) -> {annotation}:\n{}", indent(body, INDENT))
}
