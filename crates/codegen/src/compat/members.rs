//! The members that an open object no longer names.
//!
//! Every old document stays valid, so no document shows this break. But a program with the new schemas
//! does not read the member any more, and what old writers put there is lost.

use super::inclusion::{Path, Prover, Segment, Typed, pointer};
use super::outcome::{Loss, Place};
use super::report::{Example, name};
use super::sentence::Sentence;
use super::version::{Version, around, as_written, is_applied};
use crate::ir::{Allowed, Content, DefId, Member, Shape, Type};
use crate::schema::{Keyword, NodeId};

/// A member of a type of the old version.
pub(super) struct Dropped {
    owner: DefId,
    key: String,
    /// Of the object, in a document.
    pointer: String,
    /// The only new member beside it that has the same type.
    successor: Option<String>,
    /// Whether the new type names no member at all.
    is_loosened: bool,
}

impl Prover<'_> {
    /// For the pair that `path` ends in, whose narrow type is the old one.
    pub(super) fn dropped(&mut self, path: &Path) -> Vec<Dropped> {
        let (_, old, new) = path.last().expect("a path starts at its definition");
        let theirs = self.program(new.side).record(&new.ty);
        let base = self.normal(new).0;
        if theirs.is_none() && base != Type::Any && base != Type::Map(Box::new(Type::Any)) {
            return Vec::new();
        }
        // A proof ends at a type that takes anything, and so does not reach the objects in `old`.
        let owners = if base == Type::Any { self.variants(old) } else { vec![old.clone()] };
        let is_named = |it: &&Member| it.declared && it.content != Content::Forbidden;
        let mut found = Vec::new();
        for owner in owners {
            let (Type::Named(id), Some(ours)) =
                (&owner.ty, self.program(old.side).record(&owner.ty))
            else {
                continue;
            };
            for member in ours.members.iter().filter(is_named) {
                let is_unknown = theirs.is_none_or(|theirs| {
                    theirs.member(&member.key).is_none()
                        && matches!(
                            self.checker(new.side).allowed(theirs, &member.key),
                            Allowed::Type(Type::Any)
                        )
                });
                if !is_unknown || self.is_read_elsewhere(path, &member.key) {
                    continue;
                }
                let fresh = theirs.iter().flat_map(|it| &it.members).filter(is_named);
                let alike = fresh.filter(|it| ours.member(&it.key).is_none()).filter(|it| {
                    match member.ty().zip(it.ty()) {
                        Some((one, other)) => self.are_equal(&old.with(one), &new.with(other)),
                        None => member.content == it.content,
                    }
                });
                let mut alike: Vec<_> = alike.map(|it| it.key.clone()).collect();
                found.push(Dropped {
                    owner: *id,
                    key: member.key.clone(),
                    pointer: pointer(path),
                    successor: alike.pop().filter(|_| alike.is_empty()),
                    is_loosened: theirs.is_none(),
                });
            }
        }
        found
    }

    /// Itself, or the types that it is a choice of.
    fn variants(&self, it: &Typed) -> Vec<Typed> {
        match self.cases(it).filter(|_| it.ty != Type::Any) {
            Some(cases) => cases.iter().flat_map(|case| self.variants(&it.with(case))).collect(),
            None => vec![it.clone()],
        }
    }

    /// A proof picks any variant that takes the documents, which may be a catch-all. Readers pick the one
    /// that has the members.
    fn is_read_elsewhere(&mut self, path: &Path, key: &str) -> bool {
        let (_, old, _) = path.last().expect("a path starts at its definition");
        let start =
            path.iter().rposition(|(segment, ..)| !matches!(segment, Segment::Same)).unwrap_or(0);
        let unions = path[start..].iter().map(|(.., new)| new);
        let unions = unions.filter(|it| matches!(self.shape(it), Some(Shape::Union(_))));
        let variants: Vec<_> = unions.flat_map(|it| self.variants(it)).collect();
        variants.iter().any(|it| {
            let [ours, theirs] = [old, it].map(|it| self.program(it.side).record(&it.ty));
            let Some(theirs) = theirs.filter(|it| it.member(key).is_some()) else { return false };
            let has_all = ours
                .is_some_and(|ours| ours.members.iter().all(|it| theirs.member(&it.key).is_some()));
            let [one, other] =
                [old, it].map(|it| it.ty.definition().map(|id| &self.program(it.side)[id].name));
            has_all || one == other || self.proves(old, it)
        })
    }
}

impl Dropped {
    /// Whether `other` lies within this member, and so goes with it.
    pub(super) fn holds(&self, other: &Self) -> bool {
        format!("{}/", other.pointer).starts_with(&format!("{}/{}/", self.pointer, self.key))
    }

    /// The break, and the schema of the old version that it belongs to. `start` is where the walk began,
    /// and `unreadable` has the documents of that which old readers refuse.
    pub(super) fn loss(
        &self,
        [old, new]: &[Version<'_>; 2],
        start: NodeId,
        unreadable: &[Example],
    ) -> Option<(Loss, NodeId)> {
        let (model, key) = (old.model, self.key.as_str());
        // A variant is merged from its branch and from the schemas that the branch is written in.
        let nodes: Vec<_> =
            around(&old.program[self.owner].location).filter_map(|it| old.node(&it)).collect();
        let own = model.reach(&nodes[..1], Keyword::applies_in_place);
        let mut holders =
            own.into_iter().chain(model.flatten(&nodes)).chain(model.reach(&[start], is_applied));
        let is_gone = |holder: NodeId| {
            old.counterpart(holder, new).is_none_or(|it| new.model[it].property(key).is_none())
        };
        let holder =
            holders.find(|it| model[*it].property(key).is_some()).expect("a schema declares it");
        let member = model[holder].property(key).expect("it was picked for having one");
        let written = as_written(&model[member].location);
        let mut place = old.place_in(new, member, None);
        let marker = old.counterpart(member, new).and_then(|now| {
            [Keyword::ReadOnly, Keyword::WriteOnly]
                .into_iter()
                .find(|it| new.model.annotation(&[now], *it).is_some_and(|it| *it == true))
        });
        let (id, message, home) = if is_gone(holder) {
            let message = match (marker, &self.successor) {
                (Some(marker), _) => Sentence::new(
                    "the member `{}` is now `{}`, so its readers lose it",
                    &[&key, &marker],
                ),
                (None, Some(successor)) => Sentence::new(
                    "the member `{}` was removed, or renamed to `{}`, so its readers lose it",
                    &[&key, successor],
                ),
                (None, None) => {
                    Sentence::new("the member `{}` was removed, so its readers lose it", &[&key])
                }
            };
            (written.to_string(), message, holder)
        } else if self.is_loosened {
            // The definition is as it was, and this spot now takes more than it.
            return None;
        } else {
            let user = name(&model[start].location);
            let at = if self.pointer.is_empty() {
                String::new()
            } else {
                format!(" at {}", self.pointer)
            };
            place =
                Place { now: old.place_in(new, start, None).now, before: Some(written.clone()) };
            let path = format!("{}/{key}", self.pointer);
            let message =
                Sentence::new("there is no member `{}` any more, so its readers lose it", &[&path]);
            (format!("{written} via {user}{at}"), message, start)
        };
        let mut loss = Loss::new(id, message, place);
        let now = old.counterpart(holder, new).map(|it| as_written(&new.model[it].location));
        loss.follows_from = now
            .zip(self.successor.as_ref())
            .map(|(now, key)| format!("{} {key}", now.join(Keyword::Required)));
        // Going forward, a member that is gone may be missing or hold anything, which is the same break.
        let path = format!("{}/{key}/", self.pointer);
        let covered = unreadable.iter().filter(|it| {
            let missing = it.member.iter().map(|key| format!("{key}/")).collect::<String>();
            format!("{}/{missing}", it.pointer).starts_with(&path)
        });
        loss.covers = covered.map(Example::id).collect();
        Some((loss, home))
    }
}
