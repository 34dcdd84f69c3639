//! One step of a proof of inclusion, where the wide type is a choice.

use super::inclusion::{Mismatch, Obligations, Prover, Segment, Side, Typed};
use super::outcome::Addition;
use super::report::Novelty;
use super::shapes::{has_room, least_items};
use crate::ir::{Allowed, Case, Choice, Content, Shape, Tagged, Type, Union, Variant};
use crate::schema::Kinds;

impl Prover<'_> {
    pub(super) fn tagged(
        &mut self,
        (narrow, ours): (&Typed, &Tagged),
        (wide, theirs): (&Typed, &Tagged),
        ignores_new_names: bool,
        obligations: &mut Obligations,
    ) {
        let catch_all = theirs.variants.iter().find(|it| matches!(it.selector, Case::NoneOf(_)));
        for variant in &ours.variants {
            let same = theirs.variants.iter().find(|it| it.selector == variant.selector);
            match same.or(catch_all.filter(|_| variant.selector != Case::Absent)) {
                Some(partner) => obligations.parts.push((
                    Segment::Same,
                    narrow.with(&variant.ty),
                    wide.with(&partner.ty),
                )),
                None => {
                    obligations.parts.push((Segment::Same, narrow.with(&variant.ty), wide.clone()))
                }
            }
        }
        if !ignores_new_names {
            return;
        }
        let (old, new) = (self.program(Side::Old), self.program(Side::New));
        for added in theirs
            .variants
            .iter()
            .filter(|it| ours.variants.iter().all(|known| known.selector != it.selector))
        {
            let Case::Is(value) = &added.selector else { continue };
            let owner = &new[wide.ty.definition().expect("a tagged union has a name")].name;
            let condition = theirs.describe(&added.selector);
            obligations.additions.push(Addition::new(Novelty::Variant, condition, owner));
            // The catch-all gives the tag up, and the old variants may forbid the fields that come with it.
            let tag = catch_all.and_then(|it| {
                theirs.path.iter().try_fold(&it.ty, |ty, key| new.record(ty)?.member(key)?.ty())
            });
            for ty in tag.into_iter().flat_map(|ty| {
                new.shape(ty).map(Shape::parts).unwrap_or_default().into_iter().chain([ty])
            }) {
                self.exempt.entry(ty.clone()).or_default().push(value.clone());
            }
            let is_known = |key: &str| {
                ours.variants
                    .iter()
                    .any(|it| old.record(&it.ty).is_none_or(|it| it.member(key).is_some()))
            };
            for (field, _) in new
                .record(&added.ty)
                .into_iter()
                .flat_map(|it| it.fields())
                .filter(|(it, _)| !is_known(&it.key))
            {
                theirs.variants.iter().for_each(|it| {
                    self.exempt.entry(it.ty.clone()).or_default().push(field.key.as_str().into())
                });
            }
        }
    }

    /// The variant that a struct's tag picks, or else any that holds it.
    pub(super) fn variant_for(
        &mut self,
        narrow: &Typed,
        wide: &Typed,
        theirs: &Tagged,
    ) -> Option<Typed> {
        let member =
            self.program(narrow.side).record(&narrow.ty).and_then(|it| it.member(&theirs.path[0]));
        if let Some((key, Content::Constant(value))) = member.map(|it| (&it.key, &it.content)) {
            return theirs
                .variant_for(&serde_json::json!({ key: value }))
                .map(|it| wide.with(&it.ty));
        }
        theirs.variants.iter().map(|it| wide.with(&it.ty)).find(|it| self.proves(narrow, it))
    }

    /// `origin` is the variant that `narrow` is, and its enum.
    pub(super) fn within_union(
        &mut self,
        narrow: &Typed,
        origin: Option<(&Variant<Kinds>, &Union)>,
        (wide, theirs): (&Typed, &Union),
        obligations: &mut Obligations,
    ) {
        let variants: Vec<_> = theirs.variants.iter().map(|it| wide.with(&it.ty)).collect();
        if let Choice::If(_) = theirs.choice {
            return obligations
                .parts
                .extend(variants.into_iter().map(|it| (Segment::Same, narrow.clone(), it)));
        }
        let kinds = self.kinds(narrow);
        let by_kind = || {
            theirs
                .variants
                .iter()
                .position(|it| it.selector.intersects(kinds))
                .filter(|_| theirs.choice == Choice::ByKind)
        };
        let same_name = || {
            origin.and_then(|(own, _)| theirs.variants.iter().position(|it| it.name == own.name))
        };
        let name = |it: &Typed| it.ty.definition().map(|id| &self.program(it.side)[id].name);
        let partner = by_kind().or_else(same_name).or_else(|| {
            variants.iter().position(|it| name(it).is_some() && name(it) == name(narrow))
        });
        let mut candidates = partner
            .into_iter()
            .chain(0..variants.len())
            .filter(|_| theirs.choice != Choice::ByKind);
        let Some(at) = candidates.find(|at| self.proves(narrow, &variants[*at])).or(partner) else {
            // A choice of its own may be spread over several variants.
            let is_smaller = origin.is_some();
            return if is_smaller {
                obligations.parts.push((Segment::Same, narrow.clone(), wide.clone()))
            } else {
                obligations.mismatches.push(Mismatch::Whole)
            };
        };
        obligations.parts.push((Segment::Same, narrow.clone(), variants[at].clone()));

        // No other variant may take the value too. One that was there before can't, unless it has grown.
        let others = theirs
            .variants
            .iter()
            .enumerate()
            .filter(|(other, _)| theirs.choice == Choice::OneOf && *other != at);
        for (other, variant) in others {
            let siblings = origin.filter(|(_, ours)| ours.choice == Choice::OneOf).into_iter();
            let mut siblings = siblings.flat_map(|(own, ours)| {
                ours.variants.iter().filter(|it| it.name != own.name && it.name == variant.name)
            });
            let is_excluded = self.are_disjoint(narrow, &variants[other], 3)
                || siblings.any(|it| self.proves(&variants[other], &narrow.with(&it.ty)));
            if !is_excluded {
                return obligations.mismatches.push(Mismatch::Whole);
            }
        }
    }

    /// The JSON types that it can have.
    #[expect(clippy::wildcard_enum_match_arm, reason = "all types is never too few")]
    fn kinds(&self, it: &Typed) -> Kinds {
        match (self.listed(it), self.cases(it), self.normal(it).0) {
            (Some(values), ..) => values.iter().map(Kinds::of).collect(),
            (_, Some(cases), _) => cases.iter().map(|case| self.kinds(&it.with(case))).collect(),
            (.., base) => match base {
                Type::String => Kinds::STRING,
                Type::Integer(_) => Kinds::INTEGER,
                Type::Number => Kinds::NUMBER,
                Type::List(_) => Kinds::ARRAY,
                Type::Named(_) if matches!(self.shape(&it.with(&base)), Some(Shape::Tuple(_))) => {
                    Kinds::ARRAY
                }
                Type::Map(_) | Type::Named(_) => Kinds::OBJECT,
                _ => Kinds::ALL,
            },
        }
    }

    /// Whether no value is of both, looking `depth` levels down.
    fn are_disjoint(&self, one: &Typed, other: &Typed, depth: u8) -> bool {
        let excludes = |one: &Typed, other: &Typed| {
            if let Some(values) = self.listed(one) {
                return values.iter().all(|it| !self.accepts(other, it));
            } else if let Some(cases) = self.cases(one).filter(|_| one.ty != Type::Any) {
                return cases.iter().all(|it| self.are_disjoint(&one.with(it), other, depth));
            }
            if self.excludes_by_items(one, other, depth) {
                return true;
            }
            let Some((ours, theirs)) = self
                .program(one.side)
                .record(&one.ty)
                .zip(self.program(other.side).record(&other.ty))
            else {
                return false;
            };
            ours.required.iter().any(|key| {
                match (
                    self.checker(one.side).allowed(ours, key),
                    self.checker(other.side).allowed(theirs, key),
                ) {
                    (Allowed::Constant(value), theirs) => {
                        !self.checker(other.side).allows(theirs, value)
                    }
                    (Allowed::Type(ours), Allowed::Constant(value)) => {
                        !self.accepts(&one.with(ours), value)
                    }
                    (Allowed::Type(ours), Allowed::Type(theirs)) => {
                        *theirs == Type::Never
                            || depth > 0
                                && self.are_disjoint(
                                    &one.with(ours),
                                    &other.with(theirs),
                                    depth - 1,
                                )
                    }
                }
            })
        };
        !self.kinds(one).intersects(self.kinds(other))
            || excludes(one, other)
            || self.cases(one).is_none_or(|_| one.ty == Type::Any) && excludes(other, one)
    }

    /// Whether both are arrays, and `one` always has an item that `other` can't have there.
    fn excludes_by_items(&self, one: &Typed, other: &Typed, depth: u8) -> bool {
        let ((ours, known), (theirs, rules)) = (self.normal(one), self.normal(other));
        let Some((ours, theirs)) =
            self.items(&one.with(&ours)).zip(self.items(&other.with(&theirs)))
        else {
            return false;
        };
        let least = usize::try_from(least_items(&known)).unwrap_or(usize::MAX);
        let differs = |at: usize| {
            let [ours, theirs] = [&ours, &theirs].map(|items| &items[at.min(items.len() - 1)]);
            self.are_disjoint(&one.with(ours), &other.with(theirs), depth - 1)
        };
        least > 0 && !has_room(&rules, least - 1)
            || depth > 0 && (0..least.min(ours.len().max(theirs.len()))).any(differs)
    }
}
