//! Random schemas and documents, from a vocabulary small enough for them to meet.

use fastrand::Rng;
use serde_json::{Map, Value, json};

const KEYS: [&str; 4] = ["kind", "a", "b", "c"];
const TYPES: [&str; 7] = ["object", "array", "string", "integer", "number", "boolean", "null"];

/// For a longer hunt, set `SEEDS` to a range such as `1000..1400`.
pub(crate) fn seeds() -> std::ops::Range<u64> {
    let seeds = std::env::var("SEEDS").unwrap_or_else(|_| "0..60".to_owned());
    let (first, end) = seeds.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

pub(crate) struct Random(pub(crate) Rng);

impl Random {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())].clone()
    }

    fn some<T>(&mut self, most: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.0.usize(1..=most)).map(|_| make(self)).collect()
    }

    fn keys(&mut self) -> Vec<&'static str> {
        let count = self.0.usize(1..=2);
        self.0.choose_multiple(KEYS, count)
    }

    fn scalar(&mut self) -> Value {
        let scalars =
            json!(["x", "x", "y", "y", "zz", "", 0, 1, 2.0, 3, -1, 1.5, true, false, null]);
        self.pick(scalars.as_array().unwrap())
    }

    pub(crate) fn document(&mut self, depth: u8) -> Value {
        match if depth == 0 { 0 } else { self.0.u8(..6) } {
            0 | 1 => self.scalar(),
            2 => self
                .some(3, |it| it.document(depth - 1))
                .into_iter()
                .skip(self.0.usize(..2))
                .collect(),
            _ => self.some(4, |it| (it.pick(&KEYS), it.document(depth - 1))).into_iter().collect(),
        }
    }

    /// `document` with one member or item changed, added or removed.
    pub(crate) fn mutant(&mut self, mut document: Value) -> Value {
        if let Value::Object(members) = &mut document {
            let key = self.pick(&KEYS);
            match members.remove(key) {
                Some(_) if self.0.u8(..3) == 0 => None,
                Some(value) => members.insert(key.to_owned(), self.mutant(value)),
                None => members.insert(key.to_owned(), self.document(1)),
            };
        } else if let Some(item) = document.get_mut(0) {
            *item = self.mutant(item.take());
        } else {
            return self.document(1);
        }
        document
    }

    pub(crate) fn root_schema(&mut self) -> Value {
        let mut schema = if self.0.bool() { self.object(2) } else { self.schema(2) };
        if schema.is_object() {
            schema["$defs"] = json!({ "part": self.object(1) });
        }
        schema
    }

    /// `schema` with a keyword added or removed, here or further down.
    pub(crate) fn edit(&mut self, schema: &mut Value) {
        let Value::Object(keywords) = schema else { return *schema = self.schema(1) };
        let keyword =
            self.0.choice(keywords.keys().collect::<Vec<_>>()).cloned().unwrap_or_default();
        let below = match (&*keyword, keywords.get_mut(&keyword)) {
            ("properties" | "patternProperties" | "$defs", Some(Value::Object(members))) => {
                self.0.choice(members.values_mut())
            }
            ("allOf" | "anyOf" | "oneOf", Some(Value::Array(branches))) => self.0.choice(branches),
            ("if" | "then" | "else" | "not" | "items", schema) => schema,
            _ => None,
        };
        match below {
            Some(schema) => self.edit(schema),
            None if self.0.bool() => drop(keywords.remove(&keyword)),
            None => keywords.extend(self.keywords(1)),
        }
    }

    fn schema(&mut self, depth: u8) -> Value {
        if self.0.u8(..20) == 0 {
            return self.0.bool().into();
        }
        self.some(3, |it| it.keywords(depth)).into_iter().flatten().collect()
    }

    /// The schema of a member or an item, which may be recursive.
    fn child(&mut self, depth: u8) -> Value {
        match self.0.u8(..12) {
            0 => json!({ "$ref": "#" }),
            1 => json!({ "$ref": "#/$defs/part" }),
            2..=5 => json!({ "type": self.pick(&TYPES) }),
            _ => self.schema(depth.saturating_sub(1)),
        }
    }

    fn properties(&mut self, depth: u8) -> Map<String, Value> {
        self.keys().into_iter().map(|key| (key.to_owned(), self.child(depth))).collect()
    }

    /// An object with a tag, as people write them.
    fn object(&mut self, depth: u8) -> Value {
        let mut schema = json!({ "type": "object", "properties": self.properties(depth) });
        schema["properties"]["kind"] = self.pick(&[
            json!({ "enum": ["x", "y", "zz"] }),
            json!({ "type": "string" }),
            json!({}),
        ]);
        if self.0.bool() {
            schema["required"] = json!(["kind"]);
        }
        let branches = [json!("x"), self.scalar()].map(|tag| {
            let (mut test, mut body) =
                (json!({ "properties": { "kind": { "const": tag } } }), self.schema(1));
            if self.0.bool() {
                test["required"] = json!(["kind"]);
            }
            if self.0.bool() {
                body = json!({ "required": self.keys(), "properties": self.properties(1) });
            }
            (test, body)
        });
        if self.0.u8(..5) == 0 {
            schema["unevaluatedProperties"] = false.into();
        }
        match self.pick(&["allOf", "oneOf", "anyOf", "if"]) {
            "allOf" => {
                schema["allOf"] =
                    json!(branches.map(|(test, body)| json!({ "if": test, "then": body })))
            }
            "if" => {
                let [(test, then), (_, otherwise)] = branches;
                (schema["if"], schema["then"], schema["else"]) = (test, then, otherwise);
            }
            choice => {
                schema[choice] =
                    json!(branches.map(|(test, body)| json!({ "allOf": [test, body] })))
            }
        }
        schema
    }

    fn keywords(&mut self, depth: u8) -> Map<String, Value> {
        let size = self.0.u8(..3);
        let below = depth.saturating_sub(1);
        let keywords = match self.0.u8(..if depth == 0 { 12 } else { 31 }) {
            0..=2 => json!({ "type": self.pick(&TYPES) }),
            3 => json!({ "type": self.0.choose_multiple(TYPES, 2) }),
            4 => json!({ "enum": self.some(3, |it| it.document(size / 2)) }),
            5 => json!({ "const": self.scalar() }),
            6 => {
                let bounds = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
                json!({ self.pick(&bounds): self.pick(&[0.0, 1.0, 1.5]) })
            }
            7 => {
                let sizes = [
                    "minLength",
                    "maxLength",
                    "minItems",
                    "maxItems",
                    "minProperties",
                    "maxProperties",
                ];
                json!({ self.pick(&sizes): size })
            }
            8 => self.pick(&[
                json!({ "pattern": "^[xz]" }),
                json!({ "multipleOf": 2 }),
                json!({ "uniqueItems": true }),
            ]),
            9 | 10 => json!({ "required": self.keys() }),
            11 => json!({ "dependentRequired": { self.pick(&KEYS): self.keys() } }),
            12..=14 => json!({ "properties": self.properties(depth) }),
            15 | 16 => {
                json!({ self.pick(&["items", "additionalProperties", "propertyNames"]): self.child(depth) })
            }
            17 => json!({ self.pick(&["additionalProperties", "unevaluatedProperties"]): false }),
            18..=20 => {
                json!({ self.pick(&["allOf", "anyOf", "oneOf"]): self.some(3, |it| it.schema(below)) })
            }
            21 => json!({ "not": self.schema(below) }),
            22 => {
                json!({ "if": self.schema(below), self.pick(&["then", "else"]): self.schema(below) })
            }
            23 => json!({ "dependentSchemas": { self.pick(&KEYS): self.schema(below) } }),
            24 => json!({ "patternProperties": { "^[ab]": self.child(depth) } }),
            25 | 26 => {
                json!({ "patternProperties": { self.pick(&["^[bc]", "i", ""]): self.child(depth), "^a": self.child(depth) } })
            }
            27 => json!({ "unevaluatedProperties": self.child(depth) }),
            28 => {
                let [then, otherwise] =
                    [(); 2].map(|()| json!({ "properties": self.properties(depth) }));
                json!({ "if": { "required": self.keys() }, "then": then, "else": otherwise })
            }
            29 => {
                json!({ "prefixItems": self.some(2, |it| it.child(depth)), "items": self.child(depth) })
            }
            _ => json!({ "prefixItems": [self.child(depth)] }),
        };
        keywords.as_object().unwrap().clone()
    }
}
