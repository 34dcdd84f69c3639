//! JSON in the order in which it was written, which `serde_json::Value` forgets.

use std::fmt;

use indexmap::IndexMap;
use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

/// Whole numbers are held as integers however they were spelled, so `==` is JSON's equality.
#[derive(Clone, serde::Serialize)]
#[serde(untagged)]
pub(super) enum Json {
    Scalar(Value),
    List(Vec<Self>),
    Object(IndexMap<String, Self>),
}

impl Json {
    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        match self {
            Self::Object(members) => members.get(key),
            Self::List(items) => items.get(key.parse::<usize>().ok()?),
            Self::Scalar(_) => None,
        }
    }

    pub(super) fn as_str(&self) -> Option<&str> {
        if let Self::Scalar(value) = self { value.as_str() } else { None }
    }

    /// With YAML's merge keys applied: `<<` stands for the members of other objects.
    pub(super) fn merged(self) -> Self {
        let members = match self {
            Self::Scalar(_) => return self,
            Self::List(items) => return Self::List(items.into_iter().map(Self::merged).collect()),
            Self::Object(members) => members.into_iter().map(|(key, value)| (key, value.merged())),
        };
        let mut members: IndexMap<_, _> = members.collect();
        let bases = match members.get("<<").cloned() {
            Some(Self::List(bases)) => bases,
            Some(base @ Self::Object(_)) => vec![base],
            Some(Self::Scalar(_)) | None => return Self::Object(members),
        };
        members.shift_remove("<<");
        for base in bases {
            let Self::Object(base) = base else { continue };
            base.into_iter().for_each(|(key, value)| _ = members.entry(key).or_insert(value));
        }
        Self::Object(members)
    }

    pub(super) fn to_value(&self) -> Value {
        match self {
            Self::Scalar(value) => value.clone(),
            Self::List(items) => items.iter().map(Self::to_value).collect(),
            Self::Object(members) => {
                members.iter().map(|(key, value)| (key.clone(), value.to_value())).collect()
            }
        }
    }
}

/// `value` with its whole numbers as integers, so that `==` is JSON's equality.
pub(crate) fn normalise(value: &Value) -> Value {
    Json::deserialize(value).expect("a value has no repeated key").to_value()
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_any(JsonVisitor)
    }
}

struct JsonVisitor;

impl<'de> Visitor<'de> for JsonVisitor {
    type Value = Json;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Scalar(Value::Null))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json, E> {
        Ok(Json::Scalar(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Json, E> {
        Ok(Json::Scalar(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Json, E> {
        Ok(Json::Scalar(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Json, E> {
        let whole = value.fract() == 0.0 && value > i64::MIN as f64;
        let integer = whole.then(|| serde_json::Number::from_i128(value as i128)).flatten();
        Ok(Json::Scalar(integer.map_or(value.into(), Value::Number)))
    }

    fn visit_str<E>(self, value: &str) -> Result<Json, E> {
        Ok(Json::Scalar(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Json, A::Error> {
        let items = std::iter::from_fn(|| access.next_element().transpose());
        items.collect::<Result<_, _>>().map(Json::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Json, A::Error> {
        let mut members = IndexMap::new();
        while let Some(key) = access.next_key::<String>()? {
            if members.contains_key(&key) {
                return Err(A::Error::custom(format_args!("the key `{key}` appears twice")));
            }
            members.insert(key, access.next_value()?);
        }
        Ok(Json::Object(members))
    }
}
