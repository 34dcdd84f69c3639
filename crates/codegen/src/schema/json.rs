//! Reads JSON as a schema needs it: a repeated key is refused, and a whole number becomes an integer
//! however it was spelled, so that `==` is JSON's equality.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

pub(super) struct Json(pub(super) Value);

/// `value` with YAML's merge keys applied: `<<` stands for the members of other objects.
pub(super) fn merged(value: Value) -> Value {
    let mut members: Map<_, _> = match value {
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => return value,
        Value::Array(items) => return items.into_iter().map(merged).collect(),
        Value::Object(members) => members.into_iter().map(|(key, it)| (key, merged(it))).collect(),
    };
    let bases = match members.get("<<").cloned() {
        Some(Value::Array(bases)) => bases,
        Some(base @ Value::Object(_)) => vec![base],
        _ => return members.into(),
    };
    members.shift_remove("<<");
    for base in bases {
        let Value::Object(base) = base else { continue };
        base.into_iter().for_each(|(key, value)| _ = members.entry(key).or_insert(value));
    }
    members.into()
}

/// `value` with its whole numbers as integers.
pub(crate) fn normalise(value: &Value) -> Value {
    Json::deserialize(value).expect("a value has no repeated key").0
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_any(JsonVisitor).map(Self)
    }
}

struct JsonVisitor;

impl<'de> Visitor<'de> for JsonVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    /// YAML without a document.
    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    /// An integer past 64 bits is the nearest float in YAML, as it is in JSON.
    fn visit_u128<E: Error>(self, value: u128) -> Result<Value, E> {
        self.visit_f64(value as f64)
    }

    fn visit_i128<E: Error>(self, value: i128) -> Result<Value, E> {
        self.visit_f64(value as f64)
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        let whole = value.fract() == 0.0 && value > i64::MIN as f64;
        let integer = whole.then(|| serde_json::Number::from_i128(value as i128)).flatten();
        Ok(integer.map_or(value.into(), Value::Number))
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let items = std::iter::from_fn(|| access.next_element().transpose());
        items.map(|item| item.map(|Json(value)| value)).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut members = Map::new();
        while let Some(key) = access.next_key::<String>()? {
            if members.contains_key(&key) {
                return Err(A::Error::custom(format_args!("the key `{key}` appears twice")));
            }
            members.insert(key, access.next_value::<Json>()?.0);
        }
        Ok(members.into())
    }
}
