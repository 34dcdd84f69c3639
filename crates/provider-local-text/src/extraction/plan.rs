//! A schema as the fields that the model is asked for, one by one.

use fancy_regex::Regex;
use nearside_engine::provider::portable_pattern;
use nearside_evidence::{Conjunction, Resolver, Slot, Temporal, as_value, key_words};
use serde_json::{Number, Value};

use crate::grammar::format_pattern;

/// Deeper than this, a schema is taken to be recursive.
const MAX_DEPTH: usize = 8;
/// For one member of the data.
const MAX_NODES: usize = 256;

/// One place in the data.
pub(super) struct Node {
    /// Its own key.
    pub(super) key: String,
    /// What the model calls it: the keys from its record down.
    pub(super) name: String,
    pub(super) description: Option<String>,
    /// The descriptions of the objects around it.
    pub(super) context: Option<String>,
    pub(super) is_nullable: bool,
    pub(super) is_required: bool,
    /// Whether the text may lack it, or an object around it.
    pub(super) is_optional: bool,
    pub(super) shape: Shape,
}

pub(super) enum Shape {
    Leaf(Target),
    Object(Vec<Node>),
    /// Its item has no list in it.
    List {
        item: Box<Node>,
        min: usize,
        max: Option<usize>,
        is_unique: bool,
    },
}

/// What a leaf's value is chosen from.
pub(super) enum Target {
    Passage(StringRules),
    Number(NumberRules),
    Temporal(Temporal, StringRules),
    /// The values of an enum or a boolean, each with its description.
    Judgement(Vec<(Value, Option<String>)>),
}

#[derive(Default)]
pub(super) struct StringRules {
    lengths: (usize, Option<usize>),
    patterns: Vec<Regex>,
}

pub(super) struct NumberRules {
    is_integer: bool,
    /// Each with its keyword.
    bounds: Vec<(&'static str, f64)>,
}

/// The members of the data that can be read field by field, and the keys of the others.
pub(super) struct Plan {
    /// An object.
    pub(super) root: Node,
    /// Whether the data is no object, and so is the root's only member.
    pub(super) is_wrapped: bool,
    /// Those that are written freely, or are maps, tuples, unions, or lists within lists.
    pub(super) other_keys: Vec<String>,
}

impl Plan {
    /// `None` if nothing of the schema can be read field by field.
    pub(super) fn new(schema: &Value) -> Option<Self> {
        let mut planner = Planner { resolver: Resolver::new(schema), nodes_left: MAX_NODES };
        let slot = Slot::new(&mut planner.resolver, &[schema]).filter(|it| !it.is_free())?;
        let (mut members, mut other_keys) = (Vec::new(), Vec::new());
        let top =
            Parent { name: "", description: None, is_optional: false, is_in_list: false, depth: 0 };
        let is_wrapped = match slot.alternatives.as_slice() {
            [object] if is_record(object) => {
                for key in object.keys() {
                    planner.nodes_left = MAX_NODES;
                    match planner.node(key, &object.member(key), object.requires(key), top) {
                        Some(member) => members.push(member),
                        None => other_keys.push(key.to_owned()),
                    }
                }
                false
            }
            _ => {
                let title = schema.get("title").and_then(Value::as_str);
                let key = title.map_or("value".to_owned(), |title| key_words(title).join("_"));
                members.push(planner.node(&key, &[schema], true, top)?);
                true
            }
        };
        let root = Node {
            key: String::new(),
            name: String::new(),
            description: None,
            context: None,
            is_nullable: false,
            is_required: true,
            is_optional: false,
            shape: Shape::Object(Some(members).filter(|all| !all.is_empty())?),
        };
        Some(Self { root, is_wrapped, other_keys })
    }

    /// Each field with its value in some data.
    pub(super) fn values<'v>(&self, data: &'v Value) -> Vec<(&Node, &'v Value)> {
        match &self.root.shape {
            Shape::Object(only) if self.is_wrapped => only[0].values(data),
            Shape::Object(_) | Shape::Leaf(_) | Shape::List { .. } => self.root.values(data),
        }
    }
}

impl Node {
    /// Its leaves and lists in the schema's order, without what is in the lists.
    pub(super) fn fields(&self) -> Vec<&Self> {
        match &self.shape {
            Shape::Object(members) => members.iter().flat_map(Self::fields).collect(),
            Shape::Leaf(_) | Shape::List { .. } => vec![self],
        }
    }

    /// The same, each with its value in some data.
    pub(super) fn values<'v>(&self, data: &'v Value) -> Vec<(&Self, &'v Value)> {
        match &self.shape {
            Shape::Object(members) => {
                members.iter().flat_map(|it| it.values(&data[&it.key])).collect()
            }
            Shape::Leaf(_) | Shape::List { .. } => vec![(self, data)],
        }
    }
}

struct Planner<'a> {
    resolver: Resolver<'a>,
    nodes_left: usize,
}

#[derive(Clone, Copy)]
struct Parent<'p> {
    name: &'p str,
    description: Option<&'p str>,
    is_optional: bool,
    is_in_list: bool,
    depth: usize,
}

impl<'a> Planner<'a> {
    fn node(
        &mut self,
        key: &str,
        schemas: &[&'a Value],
        is_required: bool,
        parent: Parent<'_>,
    ) -> Option<Node> {
        self.nodes_left = self.nodes_left.checked_sub(1).filter(|_| parent.depth < MAX_DEPTH)?;
        let slot = Slot::new(&mut self.resolver, schemas).filter(|slot| !slot.is_free())?;
        let name =
            Vec::from_iter([parent.name, key].into_iter().filter(|it| !it.is_empty())).join(".");
        let descriptions = Vec::from_iter(parent.description.into_iter().chain(slot.description()));
        let inner_context = Some(as_value(&descriptions.join(" "))).filter(|it| !it.is_empty());
        let context = parent.description.map(str::to_owned);
        let description = slot.description().map(as_value).filter(|it| !it.is_empty());
        let is_optional = parent.is_optional || slot.is_nullable || !is_required;
        let own = Parent {
            name: &name,
            description: inner_context.as_deref(),
            is_optional,
            depth: parent.depth + 1,
            ..parent
        };
        let shape = match (judgement(&slot), slot.alternatives.as_slice()) {
            (Some(values), _) => Shape::Leaf(Target::Judgement(values)),
            (None, [object]) if is_record(object) => {
                let member = |key| self.node(key, &object.member(key), object.requires(key), own);
                Shape::Object(object.keys().into_iter().map(member).collect::<Option<_>>()?)
            }
            (None, [list]) if is_list(list) && !parent.is_in_list => {
                let within = Parent {
                    name: "",
                    description: None,
                    is_optional: false,
                    is_in_list: true,
                    ..own
                };
                let item = Box::new(self.node("", &list.item(0), true, within)?);
                let (min, max) = list.counts("minItems", "maxItems");
                Shape::List {
                    item,
                    min,
                    max,
                    is_unique: list.all("uniqueItems").any(|it| *it == true),
                }
            }
            (None, alternatives) => Shape::Leaf(scalar(alternatives)?),
        };
        let is_nullable = slot.is_nullable;
        Some(Node {
            key: key.to_owned(),
            name,
            description,
            context,
            is_nullable,
            is_required,
            is_optional,
            shape,
        })
    }
}

/// Whether it is an object whose members are all named, and do not depend on each other.
fn is_record(schema: &Conjunction<'_>) -> bool {
    const INVOLVED: [&str; 7] = [
        "dependencies",
        "dependentRequired",
        "dependentSchemas",
        "if",
        "minProperties",
        "not",
        "patternProperties",
    ];
    let keys = schema.keys();
    let mut required = schema.all("required").filter_map(Value::as_array).flatten();
    schema.allows_type("object")
        && !keys.is_empty()
        && required.all(|key| keys.iter().any(|named| key == named))
        && !INVOLVED.iter().any(|keyword| schema.has(keyword))
        && !schema
            .all("additionalProperties")
            .any(|it| it.as_object().is_some_and(|it| !it.is_empty()))
}

fn is_list(schema: &Conjunction<'_>) -> bool {
    schema.allows_type("array")
        && schema.all("items").any(Value::is_object)
        && !schema.has("prefixItems")
        && !schema.has("contains")
}

/// All the values, if there are only so many, and none holds others.
fn judgement(slot: &Slot<'_>) -> Option<Vec<(Value, Option<String>)>> {
    let mut values = Vec::new();
    for alternative in &slot.alternatives {
        let is_boolean = types(alternative) == ["boolean"];
        let booleans = is_boolean.then(|| vec![&Value::Bool(true), &Value::Bool(false)]);
        let literals = alternative.literals().or(booleans)?;
        // A branch's own description is the innermost.
        let description = (slot.alternatives.len() > 1 && literals.len() == 1)
            .then(|| alternative.0.last()?.get("description")?.as_str().map(as_value))
            .flatten();
        let literals = literals.into_iter().filter(|literal| !literal.is_null());
        values.extend(literals.map(|literal| (literal.clone(), description.clone())));
    }
    let are_scalars = values.iter().all(|(value, _)| !value.is_array() && !value.is_object());
    Some(values).filter(|values| are_scalars && !values.is_empty())
}

fn types(schema: &Conjunction<'_>) -> Vec<&'static str> {
    let all = ["boolean", "integer", "string", "array", "object"];
    all.into_iter().filter(|name| schema.allows_type(name)).collect()
}

fn scalar(alternatives: &[Conjunction<'_>]) -> Option<Target> {
    let of_type = |name| alternatives.iter().find(|it| types(it) == [name]);
    match (alternatives.len(), of_type("integer"), of_type("string")) {
        // Pydantic writes a decimal as a number or a string.
        (1, Some(number), _) | (2, Some(number), Some(_)) => {
            Some(Target::Number(NumberRules::new(number)))
        }
        (1, _, Some(string)) => {
            let mut rules = StringRules::new(string);
            if let Some(format) = string.temporal() {
                return Some(Target::Temporal(format, rules));
            }
            let formats = string.all("format").filter_map(Value::as_str).filter_map(format_pattern);
            let whole =
                |pattern| Regex::new(&format!("^(?:{pattern})$")).expect("a format's own pattern");
            rules.patterns.extend(formats.map(whole));
            Some(Target::Passage(rules))
        }
        _ => None,
    }
}

impl StringRules {
    /// A pattern that does not compile is left to the engine's check.
    fn new(schema: &Conjunction<'_>) -> Self {
        let patterns = schema.all("pattern").filter_map(Value::as_str);
        let patterns = patterns.filter_map(|pattern| Regex::new(&portable_pattern(pattern)).ok());
        Self { lengths: schema.counts("minLength", "maxLength"), patterns: patterns.collect() }
    }

    pub(super) fn has_pattern(&self) -> bool {
        !self.patterns.is_empty()
    }

    pub(super) fn allow(&self, text: &str) -> bool {
        let (length, (min, max)) = (text.chars().count(), self.lengths);
        (min..=max.unwrap_or(usize::MAX)).contains(&length)
            && self
                .patterns
                .iter()
                .all(|pattern| pattern.is_match(text).is_ok_and(|matches| matches))
    }
}

impl NumberRules {
    pub(super) fn new(schema: &Conjunction<'_>) -> Self {
        let keywords = ["minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf"];
        let bounds = keywords.into_iter().flat_map(|keyword| {
            schema.all(keyword).filter_map(Value::as_f64).map(move |bound| (keyword, bound))
        });
        Self { is_integer: !schema.allows_type("number"), bounds: bounds.collect() }
    }

    pub(super) fn allow(&self, number: &Number) -> bool {
        let value = number.as_f64().expect("a number of JSON is finite");
        (!self.is_integer || !number.is_f64())
            && self.bounds.iter().all(|&(keyword, bound)| match keyword {
                "minimum" => value >= bound,
                "exclusiveMinimum" => value > bound,
                "maximum" => value <= bound,
                "exclusiveMaximum" => value < bound,
                _ => (value / bound - (value / bound).round()).abs() < 1e-6,
            })
    }
}
