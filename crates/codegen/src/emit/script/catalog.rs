//! The named types of all files, with names that are unique in one module.

use serde_json::Value;

use super::dialect::Dialect;
use super::prose;
use crate::ir::{Case, Content, DefId, Member, Program, Record, Shape, Tagged, Type, series};
use crate::names::{self, Scope};
use crate::schema::Kinds;

/// A type that has a name.
pub(crate) struct Entry<'a> {
    pub(crate) name: String,
    /// Paragraphs of Markdown.
    pub(crate) docs: Vec<String>,
    pub(crate) is_deprecated: bool,
    /// Otherwise only rules refer to it.
    pub(crate) is_public: bool,
    pub(crate) body: Body<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Body<'a> {
    Definition(DefId, &'a Shape),
    Alias(&'a Type),
}

impl Entry<'_> {
    pub(crate) fn ty(&self) -> Type {
        match self.body {
            Body::Definition(id, _) => Type::Named(id),
            Body::Alias(ty) => ty.clone(),
        }
    }
}

/// File by file. Of several types with one name the first keeps it, and the others get that of their file
/// in front.
pub(super) fn entries<'a, D: Dialect>(program: &'a Program, scope: &mut Scope) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    for (root, definitions) in program.by_file() {
        let definitions = definitions.into_iter().map(|(id, it)| Entry {
            name: if it.hidden { D::hidden(&it.name) } else { it.name.clone() },
            docs: prose::of_definition(program, it),
            is_deprecated: it.deprecated,
            is_public: !it.hidden,
            body: Body::Definition(id, &it.shape),
        });
        let aliases = program.aliases.iter().filter(|it| it.location.file == root.source.file);
        let aliases = aliases.map(|it| Entry {
            name: it.name.clone(),
            docs: prose::of_alias(it.description.as_deref(), &it.location, &it.ty),
            is_deprecated: false,
            is_public: true,
            body: Body::Alias(&it.ty),
        });
        entries.extend(definitions.chain(aliases).map(|it| (root.source.name(), it)));
    }

    let mut displaced = Vec::new();
    for (at, (_, entry)) in entries.iter_mut().enumerate() {
        entry.name = D::normalised(&entry.name);
        if D::RESERVED.contains(&&*entry.name) {
            entry.name.push('_');
        }
        if !entry.is_public || !scope.try_claim(&entry.name) {
            displaced.push(at);
        }
    }
    displaced.sort_by_key(|at| !entries[*at].1.is_public);
    for at in displaced {
        let (file, entry) = &mut entries[at];
        let file = D::normalised(&names::pascal(file));
        let has_prefix = entry.is_public && !entry.name.starts_with(&file);
        entry.name = scope.claim(format!("{}{}", if has_prefix { &file } else { "" }, entry.name));
    }
    entries.into_iter().map(|(_, entry)| entry).collect()
}

/// The members that have one value come first. They say whether an alternative was meant at all.
pub(crate) fn in_checking_order<'a>(program: &Program, record: &'a Record) -> Vec<&'a Member> {
    let is_fixed = |member: &Member| {
        let shape = member.ty().and_then(|ty| program.shape(ty));
        matches!(member.content, Content::Constant(_))
            || matches!(shape, Some(Shape::Enum(constants)) if constants.len() == 1)
    };
    let mut members: Vec<_> = record.members.iter().collect();
    members.sort_by_key(|member| !is_fixed(member));
    members
}

/// The tags that have a variant of their own.
pub(crate) fn listed_tags(tagged: &Tagged) -> impl Iterator<Item = &Value> + Clone {
    tagged.variants.iter().filter_map(|variant| {
        let Case::Is(tag) = &variant.selector else { return None };
        Some(tag)
    })
}

/// Such as "a string or an array".
pub(crate) fn kind_names(kinds: Kinds) -> String {
    let article = |name: &str| match name {
        "null" => "",
        "array" | "integer" | "object" => "an ",
        _ => "a ",
    };
    series(kinds.each().into_iter().map(|(name, _)| format!("{}{name}", article(name))), "or")
}
