//! What a schema is called, going by its own location in its file and nothing else.

use std::collections::HashMap;

use serde_json::Value;

use crate::names::{self, pascal};
use crate::schema::{Argument, Keyword, Kinds, Model, NodeId, Source};

pub(super) struct Outline<'a> {
    model: &'a Model,
    /// The schema that each is written in, and the keyword.
    parents: HashMap<NodeId, (NodeId, Keyword)>,
    /// The key of each that is in `properties` or the like.
    keys: HashMap<NodeId, &'a str>,
    roots: HashMap<NodeId, &'a Source>,
    prefer_titles: bool,
}

impl<'a> Outline<'a> {
    pub(super) fn new(model: &'a Model, prefer_titles: bool) -> Self {
        let (mut parents, mut keys) = (HashMap::new(), HashMap::new());
        for id in model.ids() {
            for (keyword, argument) in model[id]
                .keywords
                .iter()
                .filter(|(it, _)| !matches!(it, Keyword::Ref | Keyword::DynamicRef))
            {
                parents.extend(
                    model[id].schemas(*keyword).into_iter().map(|child| (child, (id, *keyword))),
                );
                if let Argument::Map(members) = argument {
                    keys.extend(members.iter().map(|(key, child)| (*child, key.as_str())));
                }
            }
        }
        Self {
            model,
            parents,
            keys,
            prefer_titles,
            roots: model.files.iter().map(|(source, root)| (*root, source)).collect(),
        }
    }

    /// Whether its author gave it a name that is meant for a type.
    pub(super) fn is_named(&self, id: NodeId) -> bool {
        self.model[id].label.is_some()
            || self.roots.contains_key(&id)
            || self.type_name(id).is_some()
    }

    /// Whether it is written within another schema than the root of its file.
    pub(super) fn is_nested(&self, id: NodeId) -> bool {
        self.parents.get(&id).is_some_and(|(parent, _)| !self.roots.contains_key(parent))
    }

    /// Whether it describes the same value as the schema that it is written in.
    pub(super) fn is_branch(&self, id: NodeId) -> bool {
        self.parents.get(&id).is_some_and(|(_, keyword)| keyword.applies_in_place())
    }

    /// A title such as `OrderLine`. One such as `Type` is too likely to be somebody else's too,
    /// unless the options prefer titles.
    pub(super) fn type_name(&self, id: NodeId) -> Option<String> {
        let title = self.model[id].text(Keyword::Title)?;
        let is_camel_case = title
            .chars()
            .zip(title.chars().skip(1))
            .any(|(a, b)| a.is_lowercase() && b.is_uppercase());
        (self.prefer_titles || is_camel_case && pascal(title) == title).then(|| pascal(title))
    }

    /// Its title, unless that is a sentence.
    fn short_title(&self, id: NodeId) -> Option<String> {
        const MAX_WORDS: usize = 3;
        let title = self.model[id].text(Keyword::Title)?.trim();
        let is_short =
            title.split_whitespace().count() <= MAX_WORDS && !title.ends_with(['.', '?', '!']);
        (is_short && title.contains(char::is_alphabetic)).then(|| pascal(title))
    }

    #[expect(clippy::wildcard_enum_match_arm, reason = "the other keywords only test a value")]
    pub(super) fn name(&self, id: NodeId) -> String {
        if let Some(title) = self.type_name(id).filter(|_| self.prefer_titles) {
            return title;
        }
        if let Some(source) = self.roots.get(&id) {
            return self.short_title(id).unwrap_or_else(|| pascal(without_version(source.name())));
        }
        if let Some(name) =
            self.model[id].label.as_deref().map(pascal).or_else(|| self.type_name(id))
        {
            return name;
        }
        let Some((parent, keyword)) = self.parents.get(&id).copied() else {
            return "Root".to_owned();
        };
        let siblings = || self.model[parent].schemas(keyword);
        let word = match keyword {
            Keyword::Properties | Keyword::DependentSchemas => pascal(self.keys[&id]),
            Keyword::Items | Keyword::Contains | Keyword::UnevaluatedItems => "Item".to_owned(),
            Keyword::PrefixItems => {
                format!("Item{}", siblings().iter().take_while(|it| **it != id).count())
            }
            Keyword::PatternProperties
            | Keyword::AdditionalProperties
            | Keyword::UnevaluatedProperties => "Value".to_owned(),
            Keyword::PropertyNames => "Key".to_owned(),
            Keyword::AllOf => String::new(),
            Keyword::AnyOf | Keyword::OneOf => {
                let is_other = |it: &NodeId| *it != id && self.kinds(*it) != Kinds::NULL;
                if siblings().iter().any(is_other) && !self.is_group(id) {
                    self.branch(id)
                } else {
                    String::new()
                }
            }
            Keyword::Then | Keyword::Else => self.branch(id),
            _ => "Rule".to_owned(),
        };
        pascal(&format!("{}{word}", self.name(parent)))
    }

    /// What sets a branch apart from the others of its choice.
    pub(super) fn branch(&self, id: NodeId) -> String {
        let mut outermost = id;
        while let Some((parent, _)) =
            self.parents.get(&outermost).filter(|(it, _)| self.is_group(*it))
        {
            outermost = *parent;
        }
        let siblings = self.siblings(outermost);
        let siblings = if outermost == id { siblings } else { self.ungrouped(siblings) };
        let position = siblings.iter().take_while(|it| **it != id).count();
        (self.word(id, siblings))
            .or_else(|| self.either(id))
            .unwrap_or_else(|| format!("Variant{}", position + 1))
    }

    /// Whether it is an `anyOf` within an `anyOf` and nothing else, and nothing names it. Its branches then
    /// count as those of the outer one.
    pub(super) fn is_group(&self, id: NodeId) -> bool {
        let keywords = self.model[id].keywords.keys().filter(|it| it.validates());
        matches!(self.parents.get(&id), Some((_, Keyword::AnyOf)))
            && keywords.eq([&Keyword::AnyOf])
            && self.word(id, self.siblings(id)).is_none()
    }

    /// With the branches of each group in its place.
    fn ungrouped(&self, branches: Vec<NodeId>) -> Vec<NodeId> {
        let within = |id| {
            if self.is_group(id) {
                self.ungrouped(self.model[id].schemas(Keyword::AnyOf))
            } else {
                vec![id]
            }
        };
        branches.into_iter().flat_map(within).collect()
    }

    /// For a branch that is a choice itself, its first two alternatives.
    fn either(&self, id: NodeId) -> Option<String> {
        let branches =
            [Keyword::AnyOf, Keyword::OneOf].map(|it| self.model[id].schemas(it)).concat();
        let words = branches.iter().filter_map(|it| self.word(*it, branches.clone()));
        Some(words.take(2).collect::<Vec<_>>().join("Or")).filter(|it| !it.is_empty())
    }

    /// The branches of the choice that it is one of.
    fn siblings(&self, id: NodeId) -> Vec<NodeId> {
        match self.parents.get(&id) {
            Some((parent, Keyword::Then | Keyword::Else)) => {
                [Keyword::Then, Keyword::Else].map(|it| self.model[*parent].schemas(it)).concat()
            }
            Some((parent, keyword)) => self.model[*parent].schemas(*keyword),
            None => Vec::new(),
        }
    }

    /// What the branch itself says that sets it apart from `siblings`.
    fn word(&self, id: NodeId, siblings: Vec<NodeId>) -> Option<String> {
        let node = &self.model[id];
        let kinds = self.kinds(id);
        let competitors: Vec<_> = siblings
            .into_iter()
            .filter(|it| *it != id && self.kinds(*it).intersects(kinds))
            .collect();
        let kind = || match kinds.difference(Kinds::NULL).each().as_slice() {
            [(name, _)] => Some(pascal(name)),
            _ => None,
        };
        // One of several that are all objects says little by that, and a choice has better words within it.
        let is_choice =
            || (node.has(Keyword::AnyOf) || node.has(Keyword::OneOf)) && self.either(id).is_some();
        (self.referent(id))
            .or_else(|| self.short_title(id))
            .or_else(|| kind().filter(|_| competitors.is_empty()))
            .or_else(|| self.own_member(id, &competitors))
            .or_else(|| self.leaf_word(id))
            .or_else(|| node.schemas(Keyword::AllOf).into_iter().find_map(|it| self.referent(it)))
            .or_else(|| {
                kind().filter(|_| !(kinds.intersects(Kinds::OBJECT | Kinds::ARRAY) && is_choice()))
            })
    }

    /// The name of what it refers to.
    fn referent(&self, id: NodeId) -> Option<String> {
        let node = &self.model[id];
        Some(self.name(node.schema(Keyword::Ref).or(node.schema(Keyword::DynamicRef))?))
    }

    /// The types that it names itself, or through what it is made of.
    fn kinds(&self, id: NodeId) -> Kinds {
        self.model.flatten(&[id]).into_iter().fold(Kinds::ALL, |kinds, part| {
            let values = [Keyword::Enum, Keyword::Const]
                .into_iter()
                .filter_map(|it| self.model[part].listed(it));
            let kinds = values.fold(kinds & self.model[part].kinds(), |kinds, values| {
                kinds & values.iter().map(Kinds::of).collect()
            });
            let choices =
                [Keyword::AnyOf, Keyword::OneOf].into_iter().filter(|it| self.model[part].has(*it));
            choices.fold(kinds, |kinds, it| {
                kinds & self.model[part].schemas(it).into_iter().map(|it| self.kinds(it)).collect()
            })
        })
    }

    /// The value of a tag, or a key that the branch requires or declares and its competitors don't.
    fn own_member(&self, id: NodeId, competitors: &[NodeId]) -> Option<String> {
        let node = &self.model[id];
        let competitors: Vec<_> =
            self.model.flatten(competitors).into_iter().map(|it| &self.model[it]).collect();
        let sole = |schema: NodeId| {
            self.model
                .possible_values(schema)
                .filter(|values| matches!(&values[..], [Value::String(_)]))
        };
        let tag = node.members(Keyword::Properties).find_map(|(key, schema)| {
            let values = sole(schema)?;
            let is_shared = competitors
                .iter()
                .any(|it| it.property(key).and_then(sole).as_ref() == Some(&values));
            values.first().filter(|_| !is_shared).map(names::variant)
        });
        let required = || {
            node.required()
                .find(|key| competitors.iter().all(|it| it.required().all(|other| other != *key)))
        };
        let declared = || {
            node.members(Keyword::Properties)
                .map(|(key, _)| key)
                .find(|key| competitors.iter().all(|it| it.property(key).is_none()))
        };
        tag.or_else(|| required().or_else(declared).map(pascal))
    }

    fn leaf_word(&self, id: NodeId) -> Option<String> {
        let node = &self.model[id];
        let holding = |part: NodeId, container: &str| {
            let kinds = self.kinds(part).each();
            let kind = || kinds.first().filter(|_| kinds.len() == 1).map(|(name, _)| pascal(name));
            let word = self.referent(part).or_else(|| self.own_member(part, &[])).or_else(kind)?;
            Some(format!("{word}{container}"))
        };
        match node.listed(Keyword::Const).or(node.listed(Keyword::Enum)) {
            Some([value]) => Some(names::variant(value)),
            Some(_) => Some("Known".to_owned()),
            None => (node.text(Keyword::Format).map(pascal))
                .or_else(|| node.has(Keyword::Pattern).then(|| "Pattern".to_owned()))
                .or_else(|| node.has(Keyword::PrefixItems).then(|| "Tuple".to_owned()))
                .or_else(|| holding(node.schema(Keyword::Items)?, "List"))
                .or_else(|| holding(node.schema(Keyword::AdditionalProperties)?, "Map")),
        }
    }
}

/// `bom` of `specs/bom-1.6`, and `order` of `order-v2`. The version is in the name of the module.
fn without_version(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_version = |rest: &str| {
        let number = rest.strip_prefix('v').unwrap_or(rest);
        number.starts_with(|c: char| c.is_ascii_digit()) && !number.contains(char::is_alphabetic)
    };
    let mut separators = name.match_indices(['-', '_', '.']).map(|(at, _)| at);
    separators.find(|at| *at > 0 && is_version(&name[at + 1..])).map_or(name, |at| &name[..at])
}
