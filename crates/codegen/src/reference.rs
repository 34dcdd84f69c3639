//! The contract reference: a page per schema file, a table per type.

use crate::emit::rust::Types;
use crate::ir::{Choice, Content, DefId, Definition, Member, Record, Root, Shape, Tuple, Type};
use crate::markdown;

/// The pages, by file name. `sources` is the path from them to the schemas.
pub(crate) fn pages(rust: &Types, notice: &str, sources: &str) -> Vec<(String, String)> {
    let pages =
        rust.program.by_file().into_iter().map(|(root, types)| {
            (page_name(rust, root), Page { rust, root }.text(&types, sources))
        });
    let pages = pages.chain([("README.md".to_owned(), index(rust))]);
    pages.map(|(name, text)| (name, format!("<!-- {notice} -->\n\n{text}\n"))).collect()
}

fn page_name(rust: &Types, root: &Root) -> String {
    format!("{}.md", rust.module(root).replace('_', "-"))
}

fn document(blocks: impl IntoIterator<Item = String>) -> String {
    let blocks: Vec<_> = blocks.into_iter().filter(|block| !block.is_empty()).collect();
    blocks.join("\n\n")
}

fn table(heading: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let row = |cells: Vec<String>| {
        let cells: Vec<_> = cells.iter().map(|cell| cell.replace('|', "\\|")).collect();
        format!("\n| {} |", cells.join(" | "))
    };
    let rows: String = rows.into_iter().map(row).collect();
    format!("| {} |\n|{}{rows}", heading.join(" | "), "---|".repeat(heading.len()))
}

fn prose(text: &Option<String>) -> Vec<String> {
    text.as_deref().map(markdown::paragraphs).unwrap_or_default()
}

fn index(rust: &Types) -> String {
    let rows = rust.program.roots.iter().map(|root| {
        let definition = &rust.program[root.id];
        let link = format!("[{}]({})", definition.name, page_name(rust, root));
        vec![link, format!("`{}`", root.source.name()), prose(&definition.description).join(" ")]
    });
    document([
        "# Contract reference".to_owned(),
        "Each type has the same name in Rust. An optional field is absent or has a value; \
         it is never `null` unless its type says so."
            .to_owned(),
        table(&["Type", "Schema", "Description"], rows),
    ])
}

struct Page<'a> {
    rust: &'a Types,
    root: &'a Root,
}

impl Page<'_> {
    fn text(&self, types: &[(DefId, &Definition)], sources: &str) -> String {
        let file = &self.root.source.file;
        let heading = [
            format!("# `{file}`"),
            format!("[Source]({sources}/{file}) · [All contracts](README.md)"),
        ];
        let definitions = types.iter().filter(|(_, it)| !it.hidden);
        document(heading.into_iter().chain(definitions.flat_map(|(_, it)| self.section(it))))
    }

    fn section(&self, definition: &Definition) -> Vec<String> {
        let body = match &definition.shape {
            Shape::Record(record) => self.record(record),
            Shape::Tuple(tuple) => self.tuple(tuple),
            Shape::Enum(constants) if constants.iter().all(|it| it.description.is_none()) => {
                let rows = constants
                    .iter()
                    .map(|it| vec![format!("`{}`", it.value), format!("`{}`", it.name)]);
                vec![table(&["Value", "In Rust"], rows)]
            }
            Shape::Enum(constants) => {
                let rows = constants.iter().map(|it| {
                    vec![
                        format!("`{}`", it.value),
                        format!("`{}`", it.name),
                        prose(&it.description).join(" "),
                    ]
                });
                vec![table(&["Value", "In Rust", "Description"], rows)]
            }
            Shape::Tagged(tagged) => {
                let rows = tagged.variants.iter().map(|it| {
                    vec![tagged.describe(&it.selector), self.name(&it.ty), format!("`{}`", it.name)]
                });
                vec![table(&["If", "Then it is", "In Rust"], rows)]
            }
            Shape::Union(union) => {
                let heading =
                    if union.choice == Choice::AnyOf { "Any of" } else { "Exactly one of" };
                let rows = union
                    .variants
                    .iter()
                    .map(|it| vec![self.name(&it.ty), format!("`{}`", it.name)]);
                vec![table(&[heading, "In Rust"], rows)]
            }
            Shape::Newtype(newtype) => vec![table(&["Type"], [vec![self.name(&newtype.inner)]])],
        };
        let rules: Vec<_> = definition
            .shape
            .rules()
            .iter()
            .map(|rule| format!("- {}", sentence(&rule.describe())))
            .collect();
        [
            vec![format!("## {}", definition.name)],
            prose(&definition.description),
            body,
            vec![rules.join("\n")],
        ]
        .concat()
    }

    fn record(&self, record: &Record) -> Vec<String> {
        let row = |member: &Member| {
            let (ty, presence) = match &member.content {
                Content::Required(ty) => (self.name(ty), "required"),
                Content::Optional(ty) => (self.name(ty), "optional"),
                Content::Constant(value) => (format!("`{value}`"), "required"),
                Content::Forbidden => {
                    return vec![
                        format!("`{}`", member.key),
                        String::new(),
                        "not allowed".to_owned(),
                        String::new(),
                    ];
                }
            };
            vec![
                format!("`{}`", member.key),
                ty,
                presence.to_owned(),
                prose(&member.description).join(" "),
            ]
        };
        let others = match &record.extra {
            Some(Type::Any) => "Other fields are allowed, and kept.".to_owned(),
            Some(ty) => format!("Other fields are allowed, each of the type {}.", self.name(ty)),
            None => "No other field is allowed.".to_owned(),
        };
        vec![
            table(&["Field", "Type", "Presence", "Description"], record.members.iter().map(row)),
            others,
        ]
    }

    fn tuple(&self, tuple: &Tuple) -> Vec<String> {
        let rows = tuple.items.iter().enumerate().map(|(at, ty)| {
            let presence = if at < tuple.required { "required" } else { "optional" };
            vec![at.to_string(), self.name(ty), presence.to_owned()]
        });
        let others = match &tuple.rest {
            Some(ty) => format!("Further items are allowed, each of the type {}.", self.name(ty)),
            None => "No further item is allowed.".to_owned(),
        };
        vec![table(&["Index", "Type", "Presence"], rows), others]
    }

    fn name(&self, ty: &Type) -> String {
        match ty {
            Type::Never => "nothing".to_owned(),
            Type::Any => "any value".to_owned(),
            Type::Null => "`null`".to_owned(),
            Type::Bool => "boolean".to_owned(),
            Type::String => "string".to_owned(),
            Type::NonEmptyString => "non-empty string".to_owned(),
            Type::Integer(range) => range.describe(),
            Type::Number => "number".to_owned(),
            Type::List(item) => format!("list of {}", self.name(item)),
            Type::NonEmptyList(item) => format!("non-empty list of {}", self.name(item)),
            Type::Map(value) if **value == Type::Any => "any object".to_owned(),
            Type::Map(value) => format!("map of {}", self.name(value)),
            Type::Nullable(value) => format!("{} or `null`", self.name(value)),
            Type::Named(id) => self.link(*id),
            Type::Foreign(id) => format!("`{}`", self.rust.foreign[id.0].path),
        }
    }

    fn link(&self, id: DefId) -> String {
        let Definition { name, location, .. } = &self.rust.program[id];
        let mut others = self.rust.program.roots.iter().filter(|root| root.id != self.root.id);
        let page = others
            .find(|root| root.source.file == location.file)
            .map(|it| page_name(self.rust, it));
        format!("[{name}]({}#{})", page.unwrap_or_default(), name.to_lowercase())
    }
}

/// A rule as a sentence of its own.
fn sentence(words: &str) -> String {
    let mut rest = words.chars();
    let first: String = rest.next().into_iter().flat_map(char::to_uppercase).collect();
    format!("{first}{}.", rest.as_str())
}
