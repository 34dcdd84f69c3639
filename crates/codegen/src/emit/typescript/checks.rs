//! The function that holds a JSON value against a type. It returns the first fault, or nothing.

use serde_json::Value;

use super::dialect::{INDENT, TypeScript, member};
use crate::emit::script::{
    Action, Body, Dialect, Entry, Module, Step, WIDTH, bracketed, in_checking_order, indent,
    kind_names, length_rules, listed_tags, own_rules, quoted,
};
use crate::ir::{
    Case, Choice, Constant, Content, Record, Rule, Shape, Tagged, Tuple, Type, Union, Variant,
};
use crate::schema::Kinds;

const OBJECT: &str = "if (!rt.isObject(value)) return rt.expected(\"an object\", value);\n";
const ARRAY: &str = "if (!rt.isArray(value)) return rt.expected(\"an array\", value);\n";

impl Module<'_, TypeScript> {
    /// The check of a definition. Also the name and the declaration of the list that it needs, if any.
    pub(super) fn check_of(
        &mut self,
        entry: &Entry<'_>,
    ) -> (Option<String>, Option<(String, String)>) {
        let Body::Definition(_, shape) = entry.body else { return (None, None) };
        let (name, mut list) = (&*entry.name, None);
        let body = match shape {
            Shape::Record(record) => {
                let keys = self.constant("Keys", name);
                let items: Vec<_> = record.members.iter().map(|it| quoted(&it.key)).collect();
                let checks = self.record(record, name, &keys);
                list = checks.is_some().then(|| declared(&keys, "string", &items));
                OBJECT.to_owned() + checks.as_deref().unwrap_or("return undefined;\n")
            }
            Shape::Enum(constants) => {
                let values = self.constant("Values", name);
                let items = Self::literals(constants.iter().map(|it| &it.value));
                list =
                    Some(declared(&values, if entry.is_public { name } else { "unknown" }, &items));
                enumeration(constants, &values)
            }
            Shape::Tuple(tuple) => self.positions(tuple, name),
            Shape::Tagged(tagged) => self.tagged(tagged),
            Shape::Union(union) => self.union(union),
            Shape::Newtype(newtype) => self.plain(&newtype.inner, &newtype.rules, name),
        };
        (Some(function(&self.checker(&entry.ty()), &body)), list)
    }

    pub(super) fn check_of_plain(&mut self, ty: &Type) -> String {
        let name = self.checker(ty);
        function(&name, &self.plain(ty, &[], &name))
    }

    /// What follows the test for an object, unless any object will do.
    ///
    /// A member's check is called where it is named, and not through a helper, so that the engine can inline it.
    fn record(&mut self, record: &Record, name: &str, keys: &str) -> Option<String> {
        let mut statements = Vec::new();
        for it in in_checking_order(self.program, record) {
            let value = member(&it.key);
            let call = match &it.content {
                Content::Optional(Type::Any) => continue,
                Content::Required(ty) | Content::Optional(ty) => {
                    format!("{}({value})", self.checker(ty))
                }
                Content::Constant(only) if TypeScript::holds(only) => {
                    format!("rt.constant({value}, {})", TypeScript::literal(only))
                }
                Content::Constant(_) => format!("rt.among({value}, [])"),
                Content::Forbidden => format!("rt.never({value})"),
            };
            let statement = format!("fault ??= {call}?.at({});\n", quoted(&it.key));
            let guard = format!("if ({})", TypeScript::has(&it.key, true));
            statements.push(if !matches!(it.content, Content::Optional(_) | Content::Forbidden) {
                statement
            } else if guard.len() + statement.len() < WIDTH {
                format!("{guard} {statement}")
            } else {
                format!("{guard} {{\n{INDENT}{statement}}}\n")
            });
        }
        let mut terms = Vec::new();
        let extra = record.extra.as_ref().unwrap_or(&Type::Never);
        if *extra != Type::Any || record.patterned.iter().any(|it| it.ty != Type::Any) {
            let mut arguments = vec!["value".to_owned(), keys.to_owned(), self.checker(extra)];
            let patterns = (record.patterned.iter()).map(|it| {
                format!("[{}, {}]", self.pattern(&it.pattern, name), self.checker(&it.ty))
            });
            let patterns: Vec<_> = patterns.collect();
            arguments.extend((!patterns.is_empty()).then(|| TypeScript::list(&patterns)));
            terms.push(format!("rt.others({})", arguments.join(", ")));
        }
        terms.extend(self.steps(&record.rules, name, Some((record, keys))).iter().map(term));
        statements.extend(terms.iter().map(|term| format!("fault ??= {term};\n")));
        let body = in_parts(&statements);
        (!body.is_empty())
            .then(|| format!("let fault: rt.Verdict;\n{body}return fault?.of(value, {keys});\n"))
    }

    fn positions(&mut self, tuple: &Tuple, name: &str) -> String {
        let mut terms: Vec<_> =
            self.steps(&length_rules(tuple), name, None).iter().map(term).collect();
        for (at, ty) in tuple.items.iter().enumerate().filter(|(_, ty)| **ty != Type::Any) {
            let check = self.checker(ty);
            terms.push(if at < tuple.required {
                format!("{check}(value[{at}])?.at({at})")
            } else {
                format!("rt.optional(value[{at}], {check})?.at({at})")
            });
        }
        if let Some(rest) = tuple.rest.as_ref().filter(|it| **it != Type::Any) {
            terms.push(format!("rt.items(value, {}, {})", self.checker(rest), tuple.items.len()));
        }
        terms.extend(self.steps(&tuple.rules, name, None).iter().map(term));
        ARRAY.to_owned() + &first_fault(&terms)
    }

    /// A type that needs no name, with further rules.
    fn plain(&mut self, ty: &Type, rules: &[Rule], name: &str) -> String {
        let steps = self.steps(&own_rules(ty, rules), name, None);
        let mut each = |function: &str, item: &Type| {
            (*item != Type::Any).then(|| format!("rt.{function}(value, {})", self.checker(item)))
        };
        // A guard tells the compiler what the rules after it are about.
        let (guard, first) = match ty {
            Type::List(item) | Type::NonEmptyList(item) => (ARRAY, each("items", item)),
            Type::Map(item) => (OBJECT, each("members", item)),
            Type::Integer(_) => ("if (!rt.isInteger(value)) return rt.notInteger(value);\n", None),
            Type::Number => {
                ("if (!rt.isNumber(value)) return rt.expected(\"a number\", value);\n", None)
            }
            Type::String => (
                "if (typeof value !== \"string\") return rt.expected(\"a string\", value);\n",
                None,
            ),
            Type::Nullable(inner) => {
                ("", Some(format!("(value === null ? undefined : {}(value))", self.checker(inner))))
            }
            Type::Never
            | Type::Any
            | Type::Null
            | Type::Bool
            | Type::NonEmptyString
            | Type::Named(_)
            | Type::Foreign(_) => ("", Some(format!("{}(value)", self.checker(ty)))),
        };
        let terms: Vec<_> = first.into_iter().chain(steps.iter().map(term)).collect();
        guard.to_owned() + &first_fault(&terms)
    }

    fn tagged(&mut self, tagged: &Tagged) -> String {
        let (first, rest) = tagged.path.split_first().expect("a tag has a key");
        let tag =
            rest.iter().fold(member(first), |it, key| format!("rt.member({it}, {})", quoted(key)));
        let tags = listed_tags(tagged);
        let tag =
            if tags.clone().any(Value::is_number) { format!("rt.scalar({tag})") } else { tag };
        let path: Vec<_> = tagged.path.iter().map(|it| quoted(it)).collect();
        let open = format!("return rt.unknownTag(value, {}, [", TypeScript::list(&path));
        let unknown = bracketed(&open, &Self::literals(tags), "]);", INDENT);

        let (mut cases, mut absent, mut other) = (String::new(), None, None);
        let case = |label: &str, action: &str| format!("{label}:\n{}", indent(action, INDENT));
        for Variant { selector, ty, .. } in &tagged.variants {
            let action = format!("return {}(value);", self.checker(ty));
            match selector {
                Case::Is(tag) => {
                    cases += &case(&format!("case {}", TypeScript::literal(tag)), &action)
                }
                Case::NoneOf(_) => other = Some(action),
                Case::Absent => absent = Some(action),
            }
        }
        if absent.is_some() || other.is_some() {
            cases += &case("case undefined", absent.as_ref().unwrap_or(&unknown));
        }
        cases += &case("default", other.as_ref().unwrap_or(&unknown));
        format!("{OBJECT}switch ({tag}) {{\n{}}}\n", indent(&cases, INDENT))
    }

    fn union(&mut self, union: &Union) -> String {
        let checks: Vec<_> = union.variants.iter().map(|it| self.checker(&it.ty)).collect();
        match &union.choice {
            Choice::AnyOf => bracketed("return rt.anyOf(value, [", &checks, "]);", INDENT),
            Choice::OneOf => bracketed("return rt.oneOf(value, [", &checks, "]);", INDENT),
            Choice::If(premise) => format!(
                "if (rt.fits(value, {})) return {}(value);\nreturn {}(value);\n",
                self.checker(premise),
                checks[0],
                checks[1]
            ),
            Choice::ByKind => {
                let branches = union.variants.iter().zip(&checks).map(|(variant, check)| {
                    format!("if ({}) return {check}(value);\n", is_of(variant.selector))
                });
                let kinds = kind_names(union.variants.iter().map(|it| it.selector).collect());
                format!("{}return rt.expected(\"{kinds}\", value);\n", branches.collect::<String>())
            }
        }
    }
}

/// tsc gives up on a function with a thousand branches, so a long list is spread over inner functions.
fn in_parts(statements: &[String]) -> String {
    const MOST: usize = 200;
    if statements.len() <= MOST {
        return statements.concat();
    }
    let parts = statements.chunks(MOST).enumerate().map(|(number, part)| {
        let body = indent(&format!("let fault: rt.Verdict;\n{}return fault;", part.concat()), INDENT);
        format!("fault ??= part{number}(value);\nfunction part{number}(value: rt.Members): rt.Verdict {{\n{body}}}\n")
    });
    parts.collect()
}

fn enumeration(constants: &[Constant], values: &str) -> String {
    let is_strict = constants.iter().any(|it| it.is_strict_integer);
    let guard = "if (rt.isWrittenAsFloat(value)) return rt.notInteger(value);\n";
    format!("{}return rt.among(value, {values});\n", if is_strict { guard } else { "" })
}

/// The test for one JSON type.
fn is_of(kind: Kinds) -> &'static str {
    match kind {
        Kinds::NULL => "value === null",
        Kinds::BOOLEAN => "typeof value === \"boolean\"",
        Kinds::INTEGER | Kinds::NUMBER => "rt.isNumber(value)",
        Kinds::STRING => "typeof value === \"string\"",
        Kinds::ARRAY => "rt.isArray(value)",
        Kinds::OBJECT => "rt.isObject(value)",
        _ => unreachable!("each variant is of one JSON type"),
    }
}

/// An expression that is the step's fault, or `undefined`.
fn term(Step { when, action }: &Step) -> String {
    let call = match action {
        Action::Ensure { holds, words, .. } => {
            bracketed("rt.ensure(", &[holds.clone(), words.clone()], ")", INDENT)
        }
        Action::EnsureKeys { holds, words } => {
            let arguments = ["value".to_owned(), format!("(key) => {holds}"), words.clone()];
            bracketed("rt.ensureKeys(", &arguments, ")", INDENT)
        }
        Action::Call(call) => call.clone(),
    };
    when.as_ref().map_or(call.clone(), |when| format!("({when} ? {call} : undefined)"))
}

fn first_fault(terms: &[String]) -> String {
    let line = format!("return {};\n", terms.join(" ?? "));
    match terms {
        [] => "return undefined;\n".to_owned(),
        [only] => {
            let bare = only.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
            format!("return {};\n", bare.unwrap_or(only))
        }
        _ if line.len() < WIDTH => line,
        _ => format!("return (\n{});\n", indent(&terms.join(" ??\n"), INDENT)),
    }
}

fn function(name: &str, body: &str) -> String {
    format!("function {name}(value: unknown): rt.Verdict {{\n{}}}\n", indent(body, INDENT))
}

/// The name of a list, and its declaration.
fn declared(name: &str, item: &str, items: &[String]) -> (String, String) {
    let open = format!("const {name}: readonly {item}[] = [");
    (name.to_owned(), bracketed(&open, items, "];", INDENT) + "\n")
}
