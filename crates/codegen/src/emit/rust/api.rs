//! The public Rust API of generated code, one line an item.

use std::collections::HashMap;
use std::fmt;

use syn::visit_mut::{self, VisitMut};
use syn::{ImplItem, Item, Visibility};

use super::print::one_line;

/// The derives that only some types have. The others would bury the rest.
const LISTED_DERIVES: [&str; 3] = ["Copy", "Default", "Hash"];

/// The traits that every type implements, or every root.
const UNLISTED_TRAITS: [&str; 6] =
    ["Contract", "Debug", "Deserialize", "Serialize", "Validate", "Wire"];

/// An item's name, and its declaration.
type Line = (String, String);

/// A type and its public items.
pub struct TypeApi {
    pub(crate) name: String,
    /// `struct`, `enum` or `type`.
    keyword: &'static str,
    /// Its fields or variants in their order, then the rest sorted.
    pub(crate) items: Vec<Line>,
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

/// The types of one generated module, as the emitter declares it or as rustc expands it.
pub(crate) fn of_items(items: &[Item]) -> Vec<TypeApi> {
    let mut items = items.to_vec();
    items.iter_mut().for_each(|item| AsImported.visit_item_mut(item));
    let mut impls = HashMap::new();
    gather_impls(items.iter().collect(), &mut impls);
    let types = items.iter().filter_map(|item| {
        let (keyword, name, attributes, mut items): (_, _, _, Vec<_>) =
            if let Item::Struct(it) = item {
                let fields =
                    it.fields.members().zip(&it.fields).filter(|(_, field)| is_public(&field.vis));
                let fields = fields.map(|(name, it)| {
                    (one_line(&name), format!("{}: {}", one_line(&name), one_line(&it.ty)))
                });
                ("struct", &it.ident, &it.attrs, fields.collect())
            } else if let Item::Enum(it) = item {
                let variants = it
                    .variants
                    .iter()
                    .map(|it| (one_line(&it.ident), one_line(&it.ident) + &one_line(&it.fields)));
                ("enum", &it.ident, &it.attrs, variants.collect())
            } else if let Item::Type(it) = item {
                (
                    "type",
                    &it.ident,
                    &it.attrs,
                    vec![("=".to_owned(), format!("= {}", one_line(&it.ty)))],
                )
            } else {
                return None;
            };
        let arguments = |name| {
            let lists = attributes.iter().filter(move |it| it.path().is_ident(name));
            lists.filter_map(|it| it.meta.require_list().ok()).map(|list| list.tokens.to_string())
        };
        let derives = arguments("derive").collect::<Vec<_>>().join(",");
        let derives = derives.split(',').map(str::trim).filter(|it| LISTED_DERIVES.contains(it));
        let mut rest: Vec<_> =
            derives.map(trait_line).chain(impls.remove(name).into_iter().flatten()).collect();
        rest.sort_by(|a, b| a.1.cmp(&b.1));
        items.extend(rest);
        let is_hidden = arguments("doc").any(|argument| argument == "hidden");
        (!is_hidden).then(|| TypeApi { name: name.to_string(), keyword, items })
    });
    types.collect()
}

/// Files the items of each impl under its type. A macro may have put impls into a `const _` block.
fn gather_impls<'a>(items: Vec<&'a Item>, found: &mut HashMap<&'a syn::Ident, Vec<Line>>) {
    for item in items {
        if let Item::Impl(block) = item
            && let syn::Type::Path(owner) = &*block.self_ty
        {
            found.entry(&last(&owner.path).ident).or_default().extend(implemented(block));
        } else if let Item::Const(item) = item
            && let syn::Expr::Block(body) = &*item.expr
        {
            let items = body
                .block
                .stmts
                .iter()
                .filter_map(|it| if let syn::Stmt::Item(it) = it { Some(it) } else { None });
            gather_impls(items.collect(), found);
        }
    }
}

#[expect(clippy::wildcard_enum_match_arm, reason = "no other item is public")]
fn implemented(block: &syn::ItemImpl) -> Vec<Line> {
    let header = block.trait_.as_ref().map(|(_, path, _)| last(path)).filter(|it| {
        let name = &*it.ident.to_string();
        let is_derived = block.attrs.iter().any(|it| it.path().is_ident("automatically_derived"));
        if is_derived { LISTED_DERIVES.contains(&name) } else { !UNLISTED_TRAITS.contains(&name) }
    });
    let items = block.items.iter().filter_map(|item| match item {
        ImplItem::Fn(it) if is_public(&it.vis) => {
            Some((format!("{}()", it.sig.ident), one_line(&it.sig)))
        }
        ImplItem::Const(it) if is_public(&it.vis) => Some((
            format!("const {}", it.ident),
            format!("const {}: {}", it.ident, one_line(&it.ty)),
        )),
        ImplItem::Type(it) if it.ident == "Target" => {
            Some(("type Target".to_owned(), format!("type Target = {}", one_line(&it.ty))))
        }
        _ => None,
    });
    header.map(|it| trait_line(&one_line(it))).into_iter().chain(items).collect()
}

fn trait_line(name: &str) -> Line {
    (format!("impl {name}"), format!("impl {name}"))
}

fn last(path: &syn::Path) -> &syn::PathSegment {
    path.segments.last().expect("a path is not empty")
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

/// Writes paths and signatures as importers see them.
struct AsImported;

impl VisitMut for AsImported {
    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        const MODULES: [&str; 9] =
            ["boxed", "collections", "convert", "iter", "ops", "option", "result", "string", "vec"];
        visit_mut::visit_path_mut(self, path);
        let is = |at: usize, name: &str| path.segments.get(at).is_some_and(|it| it.ident == name);
        let (is_std, is_runtime) = (is(0, "std"), is(0, "rt"));
        let prefix =
            if is_std && MODULES.iter().any(|it| is(1, it)) { 2 } else { is_runtime.into() };
        path.segments = path.segments.iter().skip(prefix).cloned().collect();
        path.leading_colon = path.leading_colon.filter(|_| !is_std);
    }

    fn visit_angle_bracketed_generic_arguments_mut(
        &mut self,
        list: &mut syn::AngleBracketedGenericArguments,
    ) {
        visit_mut::visit_angle_bracketed_generic_arguments_mut(self, list);
        list.args.pop_punct();
    }

    fn visit_type_tuple_mut(&mut self, tuple: &mut syn::TypeTuple) {
        visit_mut::visit_type_tuple_mut(self, tuple);
        if tuple.elems.len() > 1 {
            tuple.elems.pop_punct();
        }
    }

    fn visit_receiver_mut(&mut self, receiver: &mut syn::Receiver) {
        receiver.mutability = receiver.mutability.filter(|_| receiver.reference.is_some());
    }

    /// What is within a function is no part of the API.
    fn visit_impl_item_fn_mut(&mut self, function: &mut syn::ImplItemFn) {
        self.visit_signature_mut(&mut function.sig);
    }
}
