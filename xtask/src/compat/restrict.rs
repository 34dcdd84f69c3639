//! The old documents that a new version must still accept.
//!
//! An open object accepted anything under the name of a field that is added later, and a
//! catch-all variant anything under a tag that is added later. Documents that did so are left
//! out. That is decided per variant: a name can be new in one and old in another.

use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use crate::ir::{
    Case, Choice, Content, DefId, Definitions, Program, Record, Shape, Step, Tagged, Type,
};

pub(super) struct Restricted {
    pub(super) schema: Value,
    /// What was left out, in words.
    pub(super) additions: IndexSet<String>,
}

pub(super) fn restrict(
    old: &Program,
    old_root: DefId,
    new: &Program,
    new_root: DefId,
) -> Restricted {
    let mut walk =
        Walk { old, new, definitions: Definitions::default(), additions: IndexSet::new() };
    let schema = walk.of(&Type::Named(old_root), &[&Type::Named(new_root)]);
    Restricted { schema: walk.definitions.finish(schema), additions: walk.additions }
}

/// Walks an old type together with its partners: the new types that its values may come to be.
struct Walk<'a> {
    old: &'a Program,
    new: &'a Program,
    definitions: Definitions<(DefId, Vec<Type>)>,
    additions: IndexSet<String>,
}

impl<'a> Walk<'a> {
    fn of(&mut self, ty: &Type, partners: &[&Type]) -> Value {
        let Type::Named(id) = ty else {
            if *ty == Type::Map(Type::Any.into()) {
                return both(ty.schema(|_| json!({})), self.without_new_fields(None, partners));
            }
            let leaves = leaves(self.new, partners);
            let elements: Vec<_> = leaves.iter().filter_map(|leaf| leaf.element()).collect();
            let partners = if matches!(ty, Type::Nullable(_)) { partners } else { &elements };
            return ty.schema(|element| self.of(element, partners));
        };
        let distinct: IndexSet<_> = partners.iter().copied().cloned().collect();
        let (reference, vacant) = self.definitions.refer((*id, distinct.into_iter().collect()));
        if let Some(position) = vacant {
            let schema = self.shape(&self.old[*id].shape, partners);
            self.definitions.fill(position, schema);
        }
        reference
    }

    fn shape(&mut self, shape: &'a Shape, partners: &[&Type]) -> Value {
        let mut schema = shape.schema(&mut |part, step| self.part(shape, part, step, partners));
        if let Shape::Record(record) = shape
            && record.extra == Some(Type::Any)
        {
            return both(schema, self.without_new_fields(Some(record), partners));
        }
        // A narrower branch must not turn a value that matched two into one that matches one.
        if matches!(shape, Shape::Union(union) if union.choice == Choice::OneOf) {
            let narrowed = schema["oneOf"].take();
            schema = shape.schema(&mut |part, _| self.of(part, &[]));
            schema["anyOf"] = narrowed;
        }
        schema
    }

    fn part(&mut self, whole: &Shape, part: &Type, step: Step<'_>, partners: &[&Type]) -> Value {
        let new = self.new;
        let partners: Vec<&Type> = match (step, whole) {
            (Step::Variant(at), Shape::Tagged(tagged)) => {
                return self.variant(tagged, at, partners);
            }
            (Step::Variant(at), Shape::Union(union)) => (partners.iter())
                .map(|partner| {
                    let partner = unwrapped(new, partner);
                    let Some(Shape::Union(theirs)) = new.shape(partner) else { return partner };
                    let namesake =
                        theirs.variants.iter().find(|it| it.name == union.variants[at].name);
                    namesake.map_or(partner, |variant| &variant.ty)
                })
                .collect(),
            (Step::Member(key), _) => {
                records(new, partners).filter_map(|(_, it)| it.member(key)?.ty()).collect()
            }
            (Step::Extra, _) => {
                records(new, partners).filter_map(|(_, it)| it.extra.as_ref()).collect()
            }
            (Step::Inner | Step::Variant(_), _) => partners.to_vec(),
            (Step::Target, _) => Vec::new(),
        };
        self.of(part, &partners)
    }

    fn variant(&mut self, tagged: &Tagged, at: usize, partners: &[&Type]) -> Value {
        let (old, new, variant) = (self.old, self.new, &tagged.variants[at]);
        let (mut narrowed, mut limits) = (Vec::new(), Vec::new());
        for partner in partners.iter().map(|partner| unwrapped(new, partner)) {
            let theirs = if let Some(Shape::Tagged(theirs)) = new.shape(partner) {
                Some(theirs)
            } else {
                None
            };
            let Some(theirs) = theirs.filter(|theirs| theirs.path == tagged.path) else {
                narrowed.push(partner);
                continue;
            };
            let same = theirs.variants.iter().find(|it| it.selector == variant.selector);
            let catch_all =
                theirs.variants.iter().find(|it| matches!(it.selector, Case::NoneOf(_)));
            narrowed.extend(same.or(catch_all).map(|it| &it.ty));
            for added in theirs.variants.iter().filter(|it| matches!(it.selector, Case::Is(_))) {
                if tagged.variants.iter().all(|known| known.selector != added.selector) {
                    self.additions
                        .insert(format!("a new variant where {}", theirs.words(&added.selector)));
                    let was_caught = matches!(variant.selector, Case::NoneOf(_));
                    limits.extend(
                        was_caught.then(|| json!({ "not": added.selector.schema(&tagged.path) })),
                    );
                }
            }
        }

        // A field that comes with a new variant may be forbidden in the old ones.
        let siblings: Vec<_> = tagged.variants.iter().map(|it| &it.ty).collect();
        let is_known = |key: &str| records(old, &siblings).any(|(_, it)| it.member(key).is_some());
        let is_field = |key: &str| {
            records(new, partners).any(|(_, it)| it.member(key).is_some_and(|it| it.ty().is_some()))
        };
        for member in records(new, &narrowed).flat_map(|(_, record)| &record.members) {
            if member.content == Content::Forbidden
                && is_field(&member.key)
                && !is_known(&member.key)
            {
                limits.push(json!({ "properties": { &member.key: false } }));
            }
        }
        let schema = self.of(&variant.ty, &narrowed);
        limits.into_iter().fold(schema, |schema, limit| both(schema, Some(limit)))
    }

    fn without_new_fields(&mut self, known: Option<&Record>, partners: &[&Type]) -> Option<Value> {
        let mut absent = Map::new();
        for (name, record) in records(self.new, partners) {
            for member in record.members.iter().filter(|it| it.content != Content::Forbidden) {
                if known.is_none_or(|known| known.member(&member.key).is_none()) {
                    self.additions.insert(format!("a new field `{}` in {name}", member.key));
                    absent.insert(member.key.clone(), false.into());
                }
            }
        }
        (!absent.is_empty()).then(|| json!({ "properties": absent }))
    }
}

fn both(schema: Value, limit: Option<Value>) -> Value {
    match limit {
        Some(limit) => json!({ "allOf": [schema, limit] }),
        None => schema,
    }
}

/// `ty` without the wrappers that only check it or let it be null.
fn unwrapped<'t>(program: &'t Program, ty: &'t Type) -> &'t Type {
    if let Type::Nullable(inner) = ty {
        unwrapped(program, inner)
    } else if let Some(Shape::Newtype(newtype)) = program.shape(ty) {
        unwrapped(program, &newtype.inner)
    } else {
        ty
    }
}

/// The types that a value of one of `types` can be, with every enum opened.
fn leaves<'t>(program: &'t Program, types: &[&'t Type]) -> Vec<&'t Type> {
    let opened =
        types.iter().map(|ty| unwrapped(program, ty)).flat_map(|ty| match program.shape(ty) {
            Some(shape @ (Shape::Tagged(_) | Shape::Union(_))) => leaves(program, &shape.parts()),
            Some(Shape::Record(_) | Shape::Enum(_) | Shape::Newtype(_)) | None => vec![ty],
        });
    opened.collect()
}

fn records<'t>(
    program: &'t Program,
    types: &[&'t Type],
) -> impl Iterator<Item = (&'t str, &'t Record)> + use<'t> {
    leaves(program, types)
        .into_iter()
        .filter_map(|ty| Some((&*program[ty.definition()?].name, program.record(ty)?)))
}
