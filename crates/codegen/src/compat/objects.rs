//! One step of a proof of inclusion, for two objects.

use indexmap::IndexSet;
use serde_json::Value;

use super::inclusion::{Mismatch, Obligations, Prover, Segment, Typed};
use super::outcome::Addition;
use super::report::Novelty;
use crate::ir::{Allowed, Content, Record, Type};
use crate::sample::{matching, placeholder_keys};

impl Prover<'_> {
    /// Returns the keys that documents are taken not to use, or none if either type is not an object.
    pub(super) fn objects(
        &mut self,
        narrow: &Typed,
        wide: &Typed,
        ignores_new_names: bool,
        obligations: &mut Obligations,
    ) -> Option<Vec<String>> {
        let maps = [narrow, wide].map(|it| as_record(&it.ty));
        let ours = self.program(narrow.side).record(&narrow.ty).or(maps[0].as_ref())?;
        let theirs = self.program(wide.side).record(&wide.ty).or(maps[1].as_ref())?;
        let missing = theirs.required.iter().filter(|key| !ours.required.contains(key));
        obligations.mismatches.extend(missing.cloned().map(Mismatch::Missing));

        let keys: IndexSet<_> =
            ours.members.iter().chain(&theirs.members).map(|it| &it.key).collect();
        let mut absent = Vec::new();
        for key in keys.iter().copied() {
            let allowed = (
                self.checker(narrow.side).allowed(ours, key),
                self.checker(wide.side).allowed(theirs, key),
            );
            let added =
                theirs.member(key).filter(|_| ignores_new_names && ours.member(key).is_none());
            let is_field = added.is_some_and(|it| it.declared && it.content != Content::Forbidden);
            let is_for_variant = added.is_some_and(|it| it.content == Content::Forbidden)
                && self
                    .exempt
                    .get(&wide.ty)
                    .is_some_and(|it| it.contains(&Value::from(key.as_str())));
            if is_field {
                let owner = &self.program(wide.side)
                    [wide.ty.definition().expect("a map has no fields")]
                .name;
                obligations.additions.push(Addition::new(Novelty::Field, key, owner));
            }
            match allowed {
                (Allowed::Type(Type::Any), _) if is_field || is_for_variant => {
                    absent.push(key.clone())
                }
                (Allowed::Type(ours), Allowed::Type(theirs)) => obligations.parts.push((
                    Segment::Member(key.clone()),
                    narrow.with(ours),
                    wide.with(theirs),
                )),
                (Allowed::Constant(value), theirs)
                    if self.checker(wide.side).allows(theirs, value) => {}
                (Allowed::Type(Type::Never), _) => {}
                (Allowed::Type(ty), Allowed::Constant(value))
                    if self.listed(&narrow.with(ty)).is_some_and(|it| it == [value.clone()]) => {}
                _ => obligations.mismatches.push(Mismatch::Member(key.clone())),
            }
        }

        // Each of our maps, and then the other members, against each of theirs that could get such a key.
        let unnamed =
            |candidates: Vec<String>| candidates.into_iter().find(|key| !keys.contains(key));
        let other =
            unnamed(placeholder_keys(keys.len() + 1)).expect("one more than there are keys");
        let own = ours
            .patterned
            .iter()
            .map(|it| (Some(&it.pattern), &it.ty))
            .chain(ours.extra.iter().map(|ty| (None, ty)));
        for (at, (pattern, ty)) in own.enumerate() {
            let is_taken =
                |pattern: &String| ours.patterned.iter().take(at).any(|it| it.pattern == *pattern);
            let maps = theirs
                .patterned
                .iter()
                .filter(|it| !is_taken(&it.pattern))
                .map(|it| (Some(&it.pattern), &it.ty));
            for (theirs, wider) in
                maps.chain([(None, theirs.extra.as_ref().unwrap_or(&Type::Never))])
            {
                let key = pattern
                    .or(theirs)
                    .and_then(|it| unnamed(matching(it, &[])))
                    .unwrap_or_else(|| other.clone());
                obligations.parts.push((Segment::Member(key), narrow.with(ty), wide.with(wider)));
                if theirs == pattern {
                    break;
                }
            }
        }
        Some(absent)
    }
}

/// A map is an object that names no member.
fn as_record(ty: &Type) -> Option<Record> {
    let Type::Map(value) = ty else { return None };
    Some(Record { extra: Some((**value).clone()), ..Record::default() })
}
