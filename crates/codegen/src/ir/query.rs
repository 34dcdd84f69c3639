//! Questions that several stages ask of the types.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};

use serde_json::Value;

use super::{
    Case, Check, Choice, Comparison, Content, DefId, Definition, Member, Patterned, Program, Range,
    Record, Root, Rule, Shape, Tagged, Tuple, Type, Union, Variant,
};
use crate::formula::Formula;

impl Index<DefId> for Program {
    type Output = Definition;

    fn index(&self, id: DefId) -> &Definition {
        &self.definitions[&id]
    }
}

impl IndexMut<DefId> for Program {
    fn index_mut(&mut self, id: DefId) -> &mut Definition {
        self.definitions.get_mut(&id).expect("the program has each type that it refers to")
    }
}

impl Program {
    pub(crate) fn shape(&self, ty: &Type) -> Option<&Shape> {
        let Type::Named(id) = ty else { return None };
        Some(&self[*id].shape)
    }

    pub(crate) fn record(&self, ty: &Type) -> Option<&Record> {
        let Shape::Record(record) = self.shape(ty)? else { return None };
        Some(record)
    }

    /// Whether every value is a string, which `as_str` returns.
    pub(crate) fn is_text(&self, ty: &Type) -> bool {
        match self.shape(ty) {
            None => matches!(ty, Type::String | Type::NonEmptyString),
            Some(Shape::Enum(constants)) => constants.iter().all(|it| it.value.is_string()),
            Some(Shape::Newtype(newtype)) => newtype.inner == Type::String,
            Some(Shape::Record(_) | Shape::Tuple(_) | Shape::Tagged(_) | Shape::Union(_)) => false,
        }
    }

    /// Every test of every rule, with the type that it belongs to.
    pub(crate) fn checks(&self) -> impl Iterator<Item = (&Definition, &Check)> {
        self.definitions.values().flat_map(|it| it.shape.checks().map(move |check| (it, check)))
    }

    /// For each file, the types that come from it: its root type, then the others by name.
    pub(crate) fn by_file(&self) -> Vec<(&Root, Vec<(DefId, &Definition)>)> {
        let mut files = HashMap::<_, Vec<_>>::new();
        for (id, definition) in &self.definitions {
            files.entry(&definition.location.file).or_default().push((*id, definition));
        }
        let files = self.roots.iter().map(|root| {
            let mut found = files.remove(&root.source.file).expect("each file has a root type");
            found.sort_by_key(|(id, definition)| (*id != root.id, &definition.name));
            (root, found)
        });
        files.collect()
    }

    /// The members that are loose JSON, although a rule holds them to a schema.
    #[cfg(feature = "cli")]
    pub(crate) fn loose_members(&self) -> usize {
        let is_loose = |shape: &Shape, member: &Member| {
            let is_ruled = |check: &Check| matches!(check, Check::MemberIs(key, _) | Check::MemberFits(key, _) if *key == member.key);
            let has_shape = |check: &Check| matches!(check, Check::Library(_));
            match member.ty().map(|ty| (ty, self.shape(ty))) {
                Some((Type::Any, _)) => shape.checks().any(is_ruled),
                Some((_, Some(own @ Shape::Newtype(it)))) => {
                    it.inner.element() == Some(&Type::Any) && own.checks().any(has_shape)
                }
                Some(_) | None => false,
            }
        };
        let public = self.definitions.iter().filter(|(_, it)| !it.hidden);
        let records =
            public.filter_map(|(id, it)| Some((&it.shape, self.record(&Type::Named(*id))?)));
        records
            .map(|(shape, record)| record.members.iter().filter(|it| is_loose(shape, it)).count())
            .sum()
    }
}

impl Type {
    /// The generated type at its core, inside any lists and maps.
    pub(crate) fn definition(&self) -> Option<DefId> {
        if let Self::Named(id) = self { Some(*id) } else { self.element()?.definition() }
    }

    /// What a container holds.
    pub(crate) fn element(&self) -> Option<&Self> {
        let (Self::List(inner)
        | Self::NonEmptyList(inner)
        | Self::Map(inner)
        | Self::Nullable(inner)) = self
        else {
            return None;
        };
        Some(inner)
    }

    /// Itself, or what it holds at its core.
    pub(crate) fn core(&self) -> &Self {
        self.element().map_or(self, Self::core)
    }

    pub(crate) fn is_number(&self) -> bool {
        matches!(self, Self::Integer(_) | Self::Number)
    }
}

impl Shape {
    /// The types that it stores: its fields, its maps and then `extra`, its items and then the rest, its
    /// variants, or what it wraps.
    pub(crate) fn parts(&self) -> Vec<&Type> {
        match self {
            Self::Record(record) => {
                let maps = record.patterned.iter().map(|it| &it.ty);
                record.fields().map(|(_, ty)| ty).chain(maps).chain(&record.extra).collect()
            }
            Self::Tuple(tuple) => tuple.items.iter().chain(&tuple.rest).collect(),
            Self::Enum(_) => Vec::new(),
            Self::Tagged(tagged) => tagged.variants.iter().map(|variant| &variant.ty).collect(),
            Self::Union(union) => union.variants.iter().map(|variant| &variant.ty).collect(),
            Self::Newtype(newtype) => vec![&newtype.inner],
        }
    }

    /// The types that it only tests values with.
    pub(crate) fn targets(&self) -> Vec<&Type> {
        if let Self::Union(Union { choice: Choice::If(premise), .. }) = self {
            return vec![premise];
        }
        self.checks().filter_map(Check::target).collect()
    }

    pub(crate) fn rules(&self) -> &[Rule] {
        match self {
            Self::Record(record) => &record.rules,
            Self::Tuple(tuple) => &tuple.rules,
            Self::Newtype(newtype) => &newtype.rules,
            Self::Enum(_) | Self::Tagged(_) | Self::Union(_) => &[],
        }
    }

    pub(crate) fn checks(&self) -> impl Iterator<Item = &Check> {
        self.rules().iter().flat_map(Formula::tests)
    }

    /// The name of each variant, with the string that it stands for if it is one.
    pub(crate) fn variant_names_mut(&mut self) -> Vec<(Option<&str>, &mut String)> {
        match self {
            Self::Enum(constants) => {
                constants.iter_mut().map(|it| (it.value.as_str(), &mut it.name)).collect()
            }
            Self::Tagged(it) => it.variants.iter_mut().map(|it| (None, &mut it.name)).collect(),
            Self::Union(it) => it.variants.iter_mut().map(|it| (None, &mut it.name)).collect(),
            Self::Record(_) | Self::Tuple(_) | Self::Newtype(_) => Vec::new(),
        }
    }
}

impl Check {
    /// The type that it decodes a value as.
    pub(crate) fn target(&self) -> Option<&Type> {
        let (Self::MemberFits(_, target)
        | Self::Fits(target)
        | Self::KeysFit(target)
        | Self::PatternedFit { target, .. }) = self
        else {
            return None;
        };
        Some(&target.ty)
    }
}

impl Member {
    /// The type of its field, whether that is optional or not.
    pub(crate) fn ty(&self) -> Option<&Type> {
        let (Content::Required(ty) | Content::Optional(ty)) = &self.content else { return None };
        Some(ty)
    }

    pub(crate) fn is_optional(&self) -> bool {
        matches!(self.content, Content::Optional(_))
    }
}

impl Record {
    pub(crate) fn member(&self, key: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.key == key)
    }

    /// The members that have a field.
    pub(crate) fn fields(&self) -> impl Iterator<Item = (&Member, &Type)> {
        self.members.iter().filter_map(|member| Some((member, member.ty()?)))
    }

    /// Whether the rules hold when, of the optional members, just `present` is set.
    /// `None` if that depends on the values.
    pub(crate) fn holds_with(&self, present: Option<&str>) -> Option<bool> {
        let is_set = |key: &str| present == Some(key) || self.required.iter().any(|it| it == key);
        let rules = Formula::all(self.rules.iter().cloned());
        let verdict = rules.bind(&mut |check| {
            if let Check::Has(key) = check {
                Formula::Known(is_set(key))
            } else if matches!(check, Check::MemberIs(key, _) | Check::MemberFits(key, _) if !is_set(key)) {
                Formula::Known(true)
            } else {
                Formula::Test(check.clone())
            }
        });
        verdict.known()
    }

    /// Whether a value can be made from nothing.
    pub(crate) fn has_default(&self) -> bool {
        self.fields().all(|(member, _)| member.is_optional()) && self.holds_with(None) == Some(true)
    }
}

impl Tagged {
    /// The variant that the tag of `object` picks.
    pub(crate) fn variant_for(&self, object: &Value) -> Option<&Variant<Case>> {
        let tag = self.path.iter().try_fold(object, |value, key| value.get(key));
        self.variants.iter().find(|variant| match &variant.selector {
            Case::Is(value) => tag == Some(value),
            Case::NoneOf(values) => tag.is_some_and(|tag| !values.contains(tag)),
            Case::Absent => tag.is_none(),
        })
    }
}

impl Patterned {
    /// What to call the map of these members. Several maps of a struct may have the same word.
    pub(crate) fn word(&self) -> &'static str {
        let start = self.pattern.trim_start_matches(['^', '(']).to_lowercase();
        if start.starts_with("x-") { "extensions" } else { "matching" }
    }
}

impl Tuple {
    pub(crate) fn item(&self, at: usize) -> &Type {
        self.items.get(at).or(self.rest.as_ref()).unwrap_or(&Type::Never)
    }
}

impl Range {
    /// The same as bounds.
    pub(crate) fn rules(self) -> Vec<Rule> {
        let ends = [Comparison::AtLeast, Comparison::AtMost].into_iter().zip(self.ends());
        ends.filter_map(|(how, end)| Some(Formula::Test(Check::Bound(how, end?)))).collect()
    }
}
