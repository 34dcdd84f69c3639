//! The nesting of a schema's fields, from which come the columns of a table and the fields of a score.

use nearside_contracts::JsonObject;
use serde_json::Value;

/// Beyond this many subschemas or levels, which references can multiply, the rest is taken as whole values.
const MAX_SUBSCHEMAS: usize = 20_000;
const MAX_DEPTH: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Shape {
    /// A scalar, or anything else whose members the schema does not name: a map, a mixed union, or a
    /// type within itself.
    Whole,
    /// With the members of all alternatives, in the schema's order.
    Object(Vec<(String, Shape)>),
    List(Box<Shape>),
}

impl Shape {
    pub(super) fn of(schema: &JsonObject) -> Self {
        let root = Value::Object(schema.clone());
        Reader { root: &root, within: Vec::new(), allowance: MAX_SUBSCHEMAS }.shape(&[&root])
    }

    pub(super) fn member(&self, name: &str) -> Option<&Self> {
        let Self::Object(members) = self else { return None };
        members.iter().find(|(own, _)| own == name).map(|(_, shape)| shape)
    }
}

/// The pointer to a member of what `pointer` points to.
pub(super) fn child(pointer: &str, name: &str) -> String {
    format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1"))
}

struct Reader<'a> {
    root: &'a Value,
    /// The subschemas that apply to the values around this one.
    within: Vec<&'a Value>,
    allowance: usize,
}

impl<'a> Reader<'a> {
    fn shape(&mut self, schemas: &[&'a Value]) -> Shape {
        let branches = self.branches(schemas);
        let is_around = |branch: &&Value| self.within.iter().any(|it| std::ptr::eq(*it, *branch));
        if self.allowance == 0 || self.within.len() > MAX_DEPTH || branches.iter().any(is_around) {
            return Shape::Whole;
        }
        let keyword = |name: &'static str| branches.iter().filter_map(move |it| it.get(name));
        let types = keyword("type")
            .flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
        let types: Vec<_> = types.filter(|it| *it != "null").collect();
        let is_only =
            |name: &str| types.iter().all(|it| *it == name) && keyword("enum").next().is_none();
        let properties: Vec<_> =
            keyword("properties").filter_map(Value::as_object).flatten().collect();
        let is_map = keyword("additionalProperties")
            .chain(keyword("patternProperties"))
            .any(Value::is_object);
        let items: Vec<_> = keyword("items").collect();

        let depth = self.within.len();
        self.within.extend(
            branches.iter().filter(|it| it.get("properties").or(it.get("items")).is_some()),
        );
        let shape = if is_only("object") && !is_map && !properties.is_empty() {
            let mut members: Vec<(String, Shape)> = Vec::new();
            for (name, _) in &properties {
                if members.iter().all(|(own, _)| own != *name) {
                    let schemas = properties.iter().filter(|it| it.0 == *name).map(|it| it.1);
                    members.push(((*name).clone(), self.shape(&schemas.collect::<Vec<_>>())));
                }
            }
            Shape::Object(members)
        } else if is_only("array") && !items.is_empty() {
            Shape::List(Box::new(self.shape(&items)))
        } else {
            Shape::Whole
        };
        self.within.truncate(depth);
        shape
    }

    /// The schemas, with all that they refer to or combine.
    fn branches(&mut self, schemas: &[&'a Value]) -> Vec<&'a Value> {
        let (mut found, mut pending) =
            (Vec::<&Value>::new(), Vec::from_iter(schemas.iter().copied().rev()));
        while let Some(schema) = pending.pop().filter(|_| self.allowance > 0) {
            self.allowance -= 1;
            if found.iter().any(|it| std::ptr::eq(*it, schema)) {
                continue;
            }
            found.push(schema);
            let reference = schema.get("$ref").and_then(|it| it.as_str()?.strip_prefix('#'));
            let combined =
                ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|it| schema.get(it)?.as_array());
            let conditional = ["then", "else"].into_iter().filter_map(|it| schema.get(it));
            let referred = reference.and_then(|pointer| self.root.pointer(pointer));
            pending.extend(referred.into_iter().chain(combined.flatten()).chain(conditional).rev());
        }
        found
    }
}
