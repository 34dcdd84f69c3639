//! Sets of JSON types.

use serde_json::Value;

bitflags::bitflags! {
    /// A set of JSON types. Integers are a subset of numbers.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub(crate) struct Kinds: u8 {
        const NONE = 0;
        const NULL = 1;
        const BOOLEAN = 2;
        const INTEGER = 4;
        const NUMBER = 4 | 8;
        const STRING = 16;
        const ARRAY = 32;
        const OBJECT = 64;
        const ALL = 127;
    }
}

impl Kinds {
    const NAMES: [(&str, Self); 7] = [
        ("null", Self::NULL),
        ("boolean", Self::BOOLEAN),
        ("number", Self::NUMBER),
        ("integer", Self::INTEGER),
        ("string", Self::STRING),
        ("array", Self::ARRAY),
        ("object", Self::OBJECT),
    ];

    /// The argument of `type`: a name, or a list of names.
    pub(crate) fn parse(argument: &Value) -> Self {
        let names = argument.as_array().map_or(std::slice::from_ref(argument), Vec::as_slice);
        let named = Self::NAMES.iter().filter(|(name, _)| names.iter().any(|it| it == name));
        named.map(|(_, kind)| *kind).collect()
    }

    pub(crate) fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::NULL,
            Value::Bool(_) => Self::BOOLEAN,
            Value::Number(number) if number.is_f64() => Self::NUMBER,
            Value::Number(_) => Self::INTEGER,
            Value::String(_) => Self::STRING,
            Value::Array(_) => Self::ARRAY,
            Value::Object(_) => Self::OBJECT,
        }
    }

    /// The single types that make up the set, with their names.
    pub(crate) fn each(self) -> Vec<(&'static str, Self)> {
        let redundant = |kind| kind == Self::INTEGER && self.contains(Self::NUMBER);
        Self::NAMES
            .into_iter()
            .filter(|(_, kind)| self.contains(*kind) && !redundant(*kind))
            .collect()
    }
}
