//! The members of a request that its schema allows and does not name.

use std::fmt::Display;

use serde_json::Value;

use crate::TaskRequest;
use crate::runtime::{Part, Validate};

/// A member that has no meaning in this version of the contract.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnknownMember<'a> {
    /// The JSON pointer of the object that has it.
    pub parent: String,
    /// Its key.
    pub name: &'a str,
    /// Its value.
    pub value: &'a Value,
}

impl UnknownMember<'_> {
    /// Its own JSON pointer.
    pub fn pointer(&self) -> String {
        self.parent.clone() + &pointer_to(self.name)
    }
}

impl TaskRequest {
    /// Every member that the schema does not name, wherever it is. A chat's messages, tools and
    /// schemas are content, and have none.
    pub fn unknown_members(&self) -> impl Iterator<Item = UnknownMember<'_>> {
        let mut found = Vec::new();
        self.parts(&mut |part, value| {
            if !matches!(part, Part::Field("chat")) {
                gather(&part, value, &mut found);
            }
        });
        found.into_iter()
    }
}

/// Pointers are completed on the way back up, so a request without unknown members allocates nothing.
fn gather<'a>(part: &Part<'a>, value: &'a dyn Validate, found: &mut Vec<UnknownMember<'a>>) {
    value.parts(&mut |inner, value| {
        let segment: &dyn Display = match (part, &inner) {
            (Part::Extra(name), Part::Json(value)) => {
                return found.push(UnknownMember { parent: String::new(), name, value });
            }
            (Part::Json(_), _) | (_, Part::Json(_)) => return,
            (Part::Field(key) | Part::Entry(key) | Part::Extra(key), _) => key,
            (Part::Item(index), _) => index,
        };
        let start = found.len();
        gather(&inner, value, found);
        found[start..].iter_mut().for_each(|it| it.parent.insert_str(0, &pointer_to(segment)));
    });
}

fn pointer_to(segment: impl Display) -> String {
    format!("/{}", segment.to_string().replace('~', "~0").replace('/', "~1"))
}
