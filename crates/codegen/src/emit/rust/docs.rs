//! Doc comments.

use syn::{Attribute, parse_quote};

use crate::ir::{Alias, Content, Definition, Member, Root, Shape};
use crate::markdown;

/// Doc attributes for `text`, which may come from a schema and is shown as it reads.
pub(super) fn doc(text: &str) -> Vec<Attribute> {
    const WIDTH: usize = 92;
    let paragraphs = markdown::paragraphs(text).into_iter().map(|it| markdown::wrap(&it, WIDTH));
    let lines = paragraphs.collect::<Vec<_>>().join(&String::new());
    let lines =
        lines.iter().map(|line| if line.is_empty() { String::new() } else { format!(" {line}") });
    lines.map(|line| parse_quote!(#[doc = #line])).collect()
}

pub(super) fn of_type(definition: &Definition) -> Vec<Attribute> {
    if definition.hidden {
        return vec![parse_quote!(#[doc(hidden)])];
    }
    let mut paragraphs =
        vec![described(&definition.description, format!("The schema `{}`.", definition.location))];
    if let Shape::Record(record) = &definition.shape {
        for member in &record.members {
            if let Content::Constant(value) = &member.content {
                paragraphs.push(format!("On the wire, `{}` is `{value}`.", member.key));
            }
        }
    }
    paragraphs
        .extend(definition.shape.rules().iter().map(|rule| format!("Rule: {}.", rule.describe())));
    doc(&paragraphs.join("\n\n"))
}

pub(super) fn of_alias(alias: &Alias) -> Vec<Attribute> {
    doc(&described(&alias.description, format!("The schema `{}`.", alias.location)))
}

pub(super) fn of_module(root: &Root) -> Vec<Attribute> {
    let docs = doc(&format!("The types of `{}`.", root.source.file)).into_iter();
    docs.map(|it| Attribute { style: syn::AttrStyle::Inner(Default::default()), ..it }).collect()
}

pub(super) fn of_member(member: &Member) -> String {
    described(&member.description, format!("The member `{}`.", member.key))
}

/// The name and the documentation of each variant.
pub(super) fn of_variants(shape: &Shape) -> Vec<(&str, String)> {
    match shape {
        Shape::Enum(constants) => (constants.iter())
            .map(|it| (&*it.name, described(&it.description, format!("`{}`", it.value))))
            .collect(),
        Shape::Tagged(tagged) => (tagged.variants.iter())
            .map(|it| (&*it.name, format!("When {}.", tagged.describe(&it.selector))))
            .collect(),
        Shape::Union(union) => (union.variants.iter())
            .map(|it| (&*it.name, format!("The alternative `{}`.", it.name)))
            .collect(),
        Shape::Record(_) | Shape::Tuple(_) | Shape::Newtype(_) => Vec::new(),
    }
}

fn described(description: &Option<String>, otherwise: String) -> String {
    description.clone().filter(|it| !markdown::paragraphs(it).is_empty()).unwrap_or(otherwise)
}
