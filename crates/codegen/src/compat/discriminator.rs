//! What OpenAPI's `discriminator` means for the documents that are sent.
//!
//! It changes no verdict, but readers pick a schema by it. So a document of `Cat` is taken to have one of
//! the tags that lead to `Cat`: its keys in `mapping`, or else its name.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::outcome::{Loss, Place};
use super::sentence::Sentence;
use super::version::Version;
use crate::Location;
use crate::schema::{Argument, Discriminator, Interpreter, Keyword, Model, Node, NodeId};

/// A schema that a discriminator can pick.
struct Choice {
    /// The branch of the union, or the definition that extends the one with the discriminator.
    schema: NodeId,
    tags: Vec<Value>,
    /// Whether the schema would also take a document with another tag.
    is_loose: bool,
}

/// Says the discriminators of `written` in the keywords of `model`, which is a copy of it.
pub(super) fn apply(written: &Model, model: &mut Model) {
    for id in written.ids() {
        let Some(discriminator) = &written[id].discriminator else { continue };
        let location = written[id].location.join("discriminator");
        let choices = choices(written, id, discriminator);
        if !branches(written, id).is_empty() {
            for choice in choices.iter().filter(|it| it.is_loose) {
                require_tag(model, choice.schema, &location, discriminator, &choice.tags);
            }
        } else if choices.iter().any(|it| it.schema != id) {
            // Whoever refers to a parent means any of its heirs, except for the heirs themselves.
            let variants = choices.iter().enumerate().map(|(at, choice)| {
                let name = written[choice.schema].label.clone().unwrap_or_else(|| at.to_string());
                let variant = model.push(Node::new(location.join("anyOf").join(name)));
                model[variant].keywords.insert(Keyword::Ref, Argument::Schema(choice.schema));
                if choice.is_loose {
                    require_tag(model, variant, &location, discriminator, &choice.tags);
                }
                variant
            });
            let mut union = Node::new(location.clone());
            union.keywords.insert(Keyword::AnyOf, Argument::List(variants.collect()));
            union.label.clone_from(&written[id].label);
            let union = model.push(union);
            let heirs: Vec<_> = choices.iter().map(|it| it.schema).collect();
            let within: HashSet<_> =
                written.reach(&heirs, Keyword::applies_in_place).into_iter().collect();
            for user in written.ids().filter(|it| !within.contains(it)) {
                if written[user].schema(Keyword::Ref) == Some(id) {
                    model[user].keywords.insert(Keyword::Ref, Argument::Schema(union));
                }
                // A union may list some of the heirs, and count on their tags to tell them apart.
                for branch in branches(written, user)
                    .into_iter()
                    .filter(|_| written[user].discriminator.is_none())
                {
                    let target = written[branch].schema(Keyword::Ref).filter(|it| *it != id);
                    if let Some(heir) =
                        choices.iter().find(|it| it.is_loose && Some(it.schema) == target)
                    {
                        require_tag(model, branch, &location, discriminator, &heir.tags);
                    }
                }
            }
        }
    }
}

/// Those of its `oneOf` or `anyOf`. With `nullable` they are one level down.
fn branches(model: &Model, id: NodeId) -> Vec<NodeId> {
    let own = [Keyword::OneOf, Keyword::AnyOf].map(|it| model[id].schemas(it)).concat();
    match own.first().filter(|it| model[**it].location.pointer.ends_with("/nullable/0")) {
        Some(inner) => branches(model, *inner),
        None => own,
    }
}

fn choices(model: &Model, id: NodeId, discriminator: &Discriminator) -> Vec<Choice> {
    let mut schemas = branches(model, id);
    let is_union = !schemas.is_empty();
    if !is_union {
        let named =
            model.ids().filter(|it| model[*it].label.is_some() && !model.is_of_operation(*it));
        let heirs = named
            .filter(|it| model[*it].has(Keyword::AllOf) && model.flatten(&[*it]).contains(&id));
        let all = discriminator.mapping.values().copied().chain(heirs).chain([id]);
        schemas = all.collect::<indexmap::IndexSet<_>>().into_iter().collect();
    }
    let interpreter = Interpreter::new(model);
    let choices = schemas.into_iter().filter_map(|schema| {
        let target =
            if is_union { model[schema].schema(Keyword::Ref).unwrap_or(schema) } else { schema };
        let mapped = discriminator.mapping.iter().filter(|(_, it)| **it == target);
        let mut tags: Vec<_> = mapped.map(|(tag, _)| json!(tag)).collect();
        let parts = model.flatten(&[schema, id]);
        let members: Vec<_> =
            parts.iter().filter_map(|it| model[*it].property(&discriminator.property)).collect();
        if tags.is_empty() && !members.is_empty() {
            tags.extend(model[target].label.as_deref().map(Value::from));
        }
        let is_mapped = discriminator.mapping.values().any(|it| *it == target);
        let allows = |tag: &Value| members.iter().all(|it| interpreter.accepts(*it, tag));
        tags.retain(allows);
        let listed = members.iter().find_map(|it| model.possible_values(*it));
        let listed = listed.map(|values| values.into_iter().filter(allows).collect::<Vec<_>>());
        // Published documents often give each branch a constant and leave `mapping` out, or nest unions.
        let is_nested =
            model.flatten(&[schema]).iter().any(|it| *it != id && !branches(model, *it).is_empty());
        if tags.is_empty() || is_nested {
            let is_choice = is_union || schema != id;
            let listed = listed.filter(|_| !is_mapped);
            return is_choice.then(|| Choice {
                schema,
                tags: listed.unwrap_or_default(),
                is_loose: false,
            });
        }
        let is_loose = listed.is_none_or(|values| values.iter().any(|it| !tags.contains(it)));
        Some(Choice { schema, tags, is_loose })
    });
    choices.collect()
}

/// Adds `allOf: [{ required: [tag], properties: { tag: { enum: tags } } }]` to `schema`.
fn require_tag(
    model: &mut Model,
    schema: NodeId,
    location: &Location,
    Discriminator { property, .. }: &Discriminator,
    tags: &[Value],
) {
    let location =
        location.join("mapping").join(tags[0].as_str().expect("a tag is a key or a name"));
    let mut tag = Node::new(location.join(Keyword::Properties).join(property));
    let listing = match tags {
        [only] => (Keyword::Const, Argument::Data(only.clone())),
        _ => (Keyword::Enum, Argument::Data(tags.into())),
    };
    tag.keywords.extend([listing]);
    let mut rule = Node::new(location);
    rule.keywords.extend([
        (Keyword::Properties, Argument::Map(IndexMap::from([(property.clone(), model.push(tag))]))),
        (Keyword::Required, Argument::Data(json!([property]))),
    ]);
    let mut all = model[schema].schemas(Keyword::AllOf);
    all.push(model.push(rule));
    model[schema].keywords.insert(Keyword::AllOf, Argument::List(all));
}

/// How the discriminator of `id` in the old version has changed, for old documents and for old readers.
/// This matters where the schemas have tags of their own, so that no document shows it.
pub(super) fn losses([old, new]: &[Version<'_>; 2], id: NodeId) -> Option<[Vec<Loss>; 2]> {
    let sides = [(old, id), (new, old.counterpart(id, new)?)];
    let [before, after] = sides.map(|(version, id)| version.model[id].discriminator.as_ref());
    let discriminators = [before?, after?];
    let location = new.model[sides[1].1].location.join("discriminator");
    let loss = |at: Location, message| Loss::new(at.to_string(), message, Place::at(&at));
    let [was, is] = discriminators.map(|it| &it.property);
    Some([0, 1].map(|side| {
        if was != is {
            let message = Sentence::new("the discriminator was `{}`, and is now `{}`", &[was, is]);
            return vec![loss(location.join("propertyName"), message)];
        }
        let ((writer, _), (reader, holder)) = (sides[side], sides[1 - side]);
        let known = choices(reader.model, holder, discriminators[1 - side]);
        let lost = discriminators[side].mapping.iter().filter_map(|(tag, target)| {
            let template = match discriminators[1 - side].mapping.get(tag) {
                Some(other)
                    if writer.counterpart(*target, reader).is_some_and(|it| it != *other) =>
                {
                    "the tag `{}` now leads to another schema"
                }
                Some(_) => return None,
                None if known.iter().any(|it| it.tags.contains(&json!(tag))) => return None,
                None => ["the tag `{}` was removed", "old readers don't know the tag `{}`"][side],
            };
            Some(loss(location.join("mapping").join(tag), Sentence::new(template, &[tag])))
        });
        lost.collect()
    }))
}
