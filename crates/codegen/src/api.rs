//! The public Rust API of generated code, one line an item.

use std::fmt;

use quote::ToTokens;
use syn::{ImplItem, Item, Visibility};

use crate::emit::spell;

/// A type and its public items.
pub struct TypeApi {
    pub(crate) name: String,
    /// `struct`, `enum` or `type`.
    keyword: &'static str,
    /// Each item's name, and its declaration.
    pub(crate) items: Vec<(String, String)>,
}

impl TypeApi {
    pub(crate) fn heading(&self) -> String {
        format!("{} {}", self.keyword, self.name)
    }
}

impl fmt::Display for TypeApi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.heading())?;
        self.items.iter().try_for_each(|(_, declaration)| writeln!(f, "    {declaration}"))
    }
}

/// The types of one generated module, in which each is followed by its impls.
pub(crate) fn of_module(module: &syn::File) -> Vec<TypeApi> {
    let mut types: Vec<Option<TypeApi>> = Vec::new();
    for item in &module.items {
        if let Item::Struct(item) = item {
            let fields = item.fields.iter().filter(|field| is_public(&field.vis));
            let fields = fields
                .map(|it| (text(&it.ident), format!("{}: {}", text(&it.ident), text(&it.ty))));
            types.push(declared("struct", &item.ident, &item.attrs, fields));
        } else if let Item::Enum(item) = item {
            let variants = item
                .variants
                .iter()
                .map(|it| (text(&it.ident), text(&it.ident) + &text(&it.fields)));
            types.push(declared("enum", &item.ident, &item.attrs, variants));
        } else if let Item::Type(item) = item {
            let target = [("=".to_owned(), format!("= {}", text(&item.ty)))];
            types.push(declared("type", &item.ident, &item.attrs, target.into_iter()));
        } else if let (Item::Impl(item), Some(Some(owner))) = (item, types.last_mut()) {
            owner.items.extend(implemented(item));
        }
    }
    types.into_iter().flatten().collect()
}

fn declared(
    keyword: &'static str,
    name: &syn::Ident,
    attributes: &[syn::Attribute],
    items: impl Iterator<Item = (String, String)>,
) -> Option<TypeApi> {
    let arguments = |name| {
        let lists = attributes.iter().filter(move |it| it.path().is_ident(name));
        lists.filter_map(|it| it.meta.require_list().ok()).map(|list| list.tokens.to_string())
    };
    // That these are derived is the same for all types, and would only bury the rest.
    let derives = arguments("derive")
        .flat_map(|list| list.split(',').map(|it| it.trim().to_owned()).collect::<Vec<_>>());
    let derives = derives.filter(|name| matches!(&**name, "Copy" | "Default" | "Hash"));
    let derives = derives.map(|name| (format!("impl {name}"), format!("impl {name}")));
    let is_hidden = arguments("doc").any(|argument| argument == "hidden");
    (!is_hidden).then(|| TypeApi {
        name: name.to_string(),
        keyword,
        items: items.chain(derives).collect(),
    })
}

fn implemented(block: &syn::ItemImpl) -> Vec<(String, String)> {
    if let Some((_, path, _)) = &block.trait_ {
        let is_universal =
            path.segments.first().is_some_and(|it| it.ident == "rt" || it.ident == "serde");
        let line = format!("impl {}", text(path));
        return Vec::from_iter((!is_universal).then(|| (line.clone(), line)));
    }
    let methods = block.items.iter().filter_map(|item| {
        let ImplItem::Fn(method) = item else { return None };
        is_public(&method.vis).then(|| (format!("{}()", method.sig.ident), text(&method.sig)))
    });
    methods.collect()
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

/// Tokens as one would write them, and as importers name them.
fn text(tokens: &impl ToTokens) -> String {
    let text = spell(tokens).replace("rt::", "").replace("mut self", "self").replace(", >", ">");
    const MODULES: [&str; 10] = [
        "boxed",
        "collections",
        "convert",
        "fmt",
        "ops",
        "option",
        "result",
        "str",
        "string",
        "vec",
    ];
    MODULES.iter().fold(text, |text, module| text.replace(&format!("std::{module}::"), ""))
}
