//! Extracted data as a tree whose leaves know what they rest on.

use std::ops::Range;

use serde_json::Value;

/// A value, or a part of one, that has been traced to its text.
#[derive(Clone, Debug, PartialEq)]
pub struct Traced {
    pub(crate) content: Content,
    pub(crate) absence: Absence,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Content {
    Leaf(Leaf),
    /// Never empty.
    Object(Vec<(String, Traced)>),
    /// Never empty.
    List(Vec<Traced>),
}

/// How the data says that the text lacks something at this place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Absence {
    Null,
    /// The member or item is left out.
    Omitted,
    Impossible,
}

/// A value that holds no others.
#[derive(Clone, Debug, PartialEq)]
pub struct Leaf {
    /// `None` for a member that is left out.
    pub value: Option<Value>,
    /// What it rests on.
    pub basis: Basis,
    /// How likely it is right, from 0 to 1.
    pub confidence: f64,
    /// Which of several answers it is from.
    pub answer: usize,
}

/// What a value rests on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Basis {
    /// These bytes of the text state it.
    Stated(Range<usize>),
    /// They do, but a neighbouring field has them too.
    Shared(Range<usize>),
    /// It is a judgement, or written freely.
    Judged,
    /// It says that the text lacks the field.
    Absent,
    /// The text does not state it.
    NotInText,
    /// The field is required, and the model holds that the text lacks it. The value is its best
    /// guess, which these bytes state, or `null` if there is nothing to guess from.
    Missing(Option<Range<usize>>),
}

impl Basis {
    /// The bytes of the text that state the value.
    pub fn span(&self) -> Option<Range<usize>> {
        match self {
            Self::Stated(span) | Self::Shared(span) => Some(span.clone()),
            Self::Missing(span) => span.clone(),
            Self::Judged | Self::Absent | Self::NotInText => None,
        }
    }

    /// Whether the text fails to bear the value out.
    pub fn is_unsupported(&self) -> bool {
        matches!(self, Self::NotInText | Self::Missing(_))
    }
}

impl Leaf {
    /// Whether a person should check it.
    pub fn is_doubtful(&self, min_confidence: f64) -> bool {
        self.confidence < min_confidence
            || self.basis.is_unsupported()
            || matches!(self.basis, Basis::Shared(_))
    }
}

/// The JSON pointer of a member or an item.
pub fn child_pointer(parent: &str, key: impl ToString) -> String {
    format!("{parent}/{}", key.to_string().replace('~', "~0").replace('/', "~1"))
}

impl Traced {
    /// The data.
    pub fn json(&self) -> Value {
        self.value().expect("only a member is left out")
    }

    fn value(&self) -> Option<Value> {
        match &self.content {
            Content::Leaf(leaf) => leaf.value.clone(),
            Content::Object(members) => {
                Some(members.iter().filter_map(|(key, it)| Some((key, it.value()?))).collect())
            }
            Content::List(items) => Some(items.iter().filter_map(Self::value).collect()),
        }
    }

    /// Each leaf with its JSON pointer, in the data's order.
    pub fn leaves(&self) -> Vec<(String, &Leaf)> {
        let mut leaves = Vec::new();
        self.collect(String::new(), &mut leaves);
        leaves
    }

    fn collect<'a>(&'a self, pointer: String, leaves: &mut Vec<(String, &'a Leaf)>) {
        match &self.content {
            Content::Leaf(leaf) => leaves.push((pointer, leaf)),
            Content::Object(members) => {
                members
                    .iter()
                    .for_each(|(key, it)| it.collect(child_pointer(&pointer, key), leaves));
            }
            Content::List(items) => (items.iter().enumerate())
                .for_each(|(index, it)| it.collect(child_pointer(&pointer, index), leaves)),
        }
    }

    /// Whether any leaf is doubtful.
    pub fn has_doubt(&self, min_confidence: f64) -> bool {
        self.leaves().iter().any(|(_, leaf)| leaf.is_doubtful(min_confidence))
    }

    /// The keys of the members that have a doubtful leaf. `None` if the data is no object.
    pub fn doubtful_keys(&self, min_confidence: f64) -> Option<Vec<String>> {
        let Content::Object(members) = &self.content else { return None };
        let doubtful = members.iter().filter(|(_, member)| member.has_doubt(min_confidence));
        Some(doubtful.map(|(key, _)| key.clone()).collect())
    }

    /// Takes out what the text does not bear out, wherever the schema allows that. An object or a
    /// list goes whole only if the text states nothing of it, so no stated value is lost.
    pub fn drop_unsupported(&mut self) {
        let leaves = self.leaves();
        let unsupported = leaves.iter().find(|(_, leaf)| leaf.basis.is_unsupported());
        let Some(answer) = unsupported.map(|(_, leaf)| leaf.answer) else { return };
        let has_stated = leaves
            .iter()
            .any(|(_, leaf)| matches!(leaf.basis, Basis::Stated(_) | Basis::Shared(_)));
        // Nothing has judged that the field is absent, so it stays doubtful.
        let absent =
            |value| Content::Leaf(Leaf { value, basis: Basis::Absent, confidence: 0.0, answer });
        match (&mut self.content, self.absence) {
            (_, Absence::Null) if !has_stated => self.content = absent(Some(Value::Null)),
            (_, Absence::Omitted) if !has_stated => self.content = absent(None),
            (Content::Leaf(_), _) => {}
            (Content::Object(members), _) => {
                members.iter_mut().for_each(|(_, member)| member.drop_unsupported());
            }
            (Content::List(items), _) => {
                items.iter_mut().for_each(Self::drop_unsupported);
                items.retain(|item| item.value().is_some());
                if items.is_empty() {
                    self.content = absent(Some(Value::Array(Vec::new())));
                }
            }
        }
    }
}
