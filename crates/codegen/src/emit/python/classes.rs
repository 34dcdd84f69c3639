//! Records as dataclasses.

use std::collections::HashMap;

use serde_json::Value;

use super::annotations::Annotations;
use super::dialect::{INDENT, Python, docstring};
use super::readers::{OBJECT, statement};
use crate::emit::script::{
    Dialect, Entry, Module, bracketed, default_note, in_checking_order, indent, of_member, quoted,
};
use crate::ir::{Content, Member, Record, Type};
use crate::names::{self, Scope};

/// What a field may not be called: the keywords, what the class's own body refers to, and what it inherits.
const RESERVED: &str = "and as assert async await bool break class classmethod continue def del dict elif \
    else except field finally float for from from_json from_value global if import in int is lambda list mro \
    nonlocal not or pass raise return rt str to_json to_value try tuple while with yield";

/// The names of a class's fields.
struct Fields<'a> {
    /// By the member's key.
    members: HashMap<&'a str, String>,
    /// One for each pattern, and then `extra` if the object is open.
    maps: Vec<String>,
}

impl Module<'_, Python> {
    pub(super) fn class(
        &mut self,
        entry: &Entry<'_>,
        record: &Record,
        annotations: &mut Annotations<'_>,
    ) -> String {
        let (name, fields) = (&entry.name, self.fields(record, annotations));
        let members = record.members.iter().filter(|it| it.content != Content::Forbidden);
        let mut declared: Vec<_> =
            members.clone().map(|it| field(it, &fields.members[&*it.key], annotations)).collect();
        let types = record.patterned.iter().map(|it| (&it.ty, Some(&it.pattern)));
        for (map, (ty, pattern)) in
            fields.maps.iter().zip(types.chain(record.extra.iter().zip([None])))
        {
            let which = pattern.map_or("that no field is for".to_owned(), |it| {
                format!("whose key matches `{it}`")
            });
            let (ty, field) = (annotations.of(ty), annotations.import("dataclasses", "field"));
            let docs = docstring(&[format!("The members {which}.")], false);
            declared
                .push(format!("{map}: dict[str, {ty}] = {field}(default_factory=dict)\n{docs}"));
        }

        let renamed = members.filter(|it| fields.members[&*it.key] != it.key);
        let renamed = renamed
            .map(|it| format!("({}, {})", quoted(&fields.members[&*it.key]), quoted(&it.key)));
        let maps = fields.maps.iter().map(|it| quoted(it)).collect();
        let tables = [("_keys", renamed.collect::<Vec<_>>()), ("_maps", maps)];
        let tables = tables.iter().filter(|(_, items)| !items.is_empty());
        let tables = tables.map(|(name, items)| tuple(&format!("{name} = ("), items) + "\n");

        let keys = self.constant("Keys", name);
        let body = [
            docstring(&entry.docs, entry.is_deprecated),
            declared.concat(),
            tables.collect(),
            self.read_method(name, record, &fields, &keys, annotations),
        ];
        let body: Vec<_> = body.into_iter().filter(|it| !it.is_empty()).collect();
        let known: Vec<_> = record.members.iter().map(|it| quoted(&it.key)).collect();
        format!(
            "{}\n\n\n@{}(kw_only=True, slots=True, repr=False)\nclass {name}(rt.Record):\n{}",
            bracketed(&format!("{keys} = frozenset[str](["), &known, "])", INDENT),
            annotations.import("dataclasses", "dataclass"),
            indent(&body.join("\n"), INDENT)
        )
    }

    /// A key that is a name already keeps it, ahead of one that only comes to it, as `_id` comes to `id`.
    fn fields<'r>(&self, record: &'r Record, annotations: &Annotations<'_>) -> Fields<'r> {
        let mut scope = Scope::reserving(if record.extra.is_some() { &["extra"] } else { &[] });
        let wanted = |key: &str| {
            let name = Python::normalised(&names::snake(key));
            let is_taken = RESERVED.split(' ').any(|it| it == name) || annotations.is_type(&name);
            if is_taken { name + "_" } else { name }
        };
        let mut keys: Vec<_> =
            record.members.iter().map(|it| (&*it.key, wanted(&it.key))).collect();
        keys.sort_by_key(|(key, name)| key != name);
        let members = keys.into_iter().map(|(key, name)| (key, scope.claim(name))).collect();
        let maps = record.patterned.iter().map(|it| scope.claim(it.word().to_owned()));
        Fields {
            members,
            maps: maps.chain(record.extra.iter().map(|_| "extra".to_owned())).collect(),
        }
    }

    /// `key` follows the member that is being read, so that one handler can say where a fault is.
    fn read_method(
        &mut self,
        name: &str,
        record: &Record,
        fields: &Fields<'_>,
        keys: &str,
        annotations: &Annotations<'_>,
    ) -> String {
        let mut reads = String::new();
        for member in in_checking_order(self.program, record) {
            let (field, key) = (&fields.members[&*member.key], quoted(&member.key));
            let required = format!("value[key := {key}]");
            reads += &match &member.content {
                Content::Required(ty) => format!("it.{field} = {}\n", self.read(ty, &required)),
                Content::Constant(only) => {
                    format!("it.{field} = rt.constant({required}, {})\n", Python::literal(only))
                }
                Content::Optional(ty) => {
                    let absent = if annotations.takes_null(ty) { "rt.ABSENT" } else { "None" };
                    let read = self.read(ty, "value[key]");
                    format!("it.{field} = {read} if (key := {key}) in value else {absent}\n")
                }
                Content::Forbidden => {
                    format!("if (key := {key}) in value:\n{INDENT}rt.never(value[key])\n")
                }
            };
        }

        let mut body = format!("{OBJECT}it = rt.new(cls)\n");
        body += &guarded(&reads, "rt.MEMBER_ERRORS", "key", keys);
        body += &self.read_rest(name, record, fields, keys);
        format!(
            "@classmethod\ndef _read(cls, value: rt.Unchecked) -> {name}:\n{}",
            indent(&(body + "return it"), INDENT)
        )
    }

    /// Reads the members that have no field of their own, and checks the rules.
    fn read_rest(
        &mut self,
        name: &str,
        record: &Record,
        fields: &Fields<'_>,
        keys: &str,
    ) -> String {
        let (mut whole, mut earlier) = (String::new(), Vec::new());
        let unless = |earlier: &[String]| {
            if earlier.is_empty() {
                String::new()
            } else {
                format!(", unless={}", Python::list(earlier))
            }
        };
        for (map, it) in fields.maps.iter().zip(&record.patterned) {
            let (read, pattern) = (self.checker(&it.ty), self.pattern(&it.pattern, name));
            whole += &format!(
                "it.{map} = rt.others(value, {keys}, {read}, matching={pattern}{})\n",
                unless(&earlier)
            );
            earlier.push(pattern);
        }
        let (is_complete, unless) = (format!("{keys}.issuperset(value)"), unless(&earlier));
        whole += &match &record.extra {
            Some(ty) => {
                let read = self.checker(ty);
                format!(
                    "it.extra = {{}} if {is_complete} else rt.others(value, {keys}, {read}{unless})\n"
                )
            }
            None => {
                format!("if not {is_complete}:\n{INDENT}rt.ensure_closed(value, {keys}{unless})\n")
            }
        };
        whole.extend(self.steps(&record.rules, name, Some((record, keys))).iter().map(statement));
        // The fault of an unknown key has the known ones already.
        let mut further = record.patterned.iter().map(|it| &it.ty).chain(&record.extra);
        let is_plain = record.rules.is_empty() && further.all(|it| *it == Type::Any);
        if is_plain { whole } else { guarded(&whole, "rt.Fault", "None", keys) }
    }
}

/// Statements whose `errors` become a fault of the object, at its member `key`.
fn guarded(statements: &str, errors: &str, key: &str, keys: &str) -> String {
    if statements.is_empty() {
        return String::new();
    }
    format!(
        "try:\n{}except {errors} as error:\n{INDENT}raise rt.within(error, {key}, value, {keys}) from None\n",
        indent(statements, INDENT)
    )
}

/// The runtime leaves a member out if it is `ABSENT`, or if it is `None` and that is its plain default.
fn field(member: &Member, name: &str, annotations: &mut Annotations<'_>) -> String {
    let rest = match &member.content {
        Content::Required(ty) => annotations.of(ty),
        Content::Optional(ty) if annotations.takes_null(ty) => {
            format!("{} = rt.ABSENT", annotations.or_absent(ty))
        }
        Content::Optional(ty) => {
            format!("{} = None", annotations.of(&Type::Nullable(ty.clone().into())))
        }
        Content::Constant(only) => {
            let (ty, literal) = (annotations.of_values([only].into_iter()), Python::literal(only));
            if matches!(only, Value::Null | Value::Array(_) | Value::Object(_)) {
                format!(
                    "{ty} = {}(default_factory=lambda: {literal})",
                    annotations.import("dataclasses", "field")
                )
            } else {
                format!("{ty} = {literal}")
            }
        }
        Content::Forbidden => unreachable!("a member that is forbidden has no field"),
    };
    let mut docs = of_member(member);
    docs.extend(default_note(member).map(|json| format!("The schema's default is `{json}`.")));
    format!("{name}: {rest}\n{}", docstring(&docs, member.deprecated))
}

fn tuple(open: &str, items: &[String]) -> String {
    if let [only] = items { format!("{open}{only},)") } else { bracketed(open, items, ")", INDENT) }
}
