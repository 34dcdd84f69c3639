//! Compares files and definitions in both directions, and lists each finding under one of them.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::cause::Explainer;
use super::discriminator;
use super::inclusion::{Prover, Side, Typed};
use super::members::Dropped;
use super::outcome::{Outcome, Place, Witness};
use super::report::Example;
use super::search::Search;
use super::version::{Version, as_written, is_applied};
use crate::Location;
use crate::ir::Type;
use crate::schema::{Bundle, Keyword, Kinds, NodeId, validator};

/// Moving a branch changes the location of everything after it, and nobody reads all of those.
const MAX_LOCATIONS: usize = 12;

pub(super) struct Comparison<'a> {
    pub(super) versions: &'a [Version<'a>; 2],
    pub(super) prover: Prover<'a>,
    /// Those of the files and definitions of either version, sorted.
    pub(super) keys: Vec<&'a Location>,
    /// For each key.
    pub(super) outcomes: Vec<Outcome>,
    /// The outcomes that only stand for another schema, with that schema in each version.
    pub(super) entries: HashMap<usize, [Option<NodeId>; 2]>,
}

/// What the walks in one direction found, each thing with the number of its walk.
#[derive(Default)]
struct Found {
    /// By the keyword that refuses it, and its id.
    witnesses: BTreeMap<(Location, String), Vec<(usize, Witness)>>,
    dropped: Vec<(usize, Dropped)>,
}

impl<'a> Comparison<'a> {
    pub(super) fn new(versions: &'a [Version<'a>; 2]) -> Self {
        let [old, new] = versions;
        let keys: BTreeSet<_> = old.named.keys().chain(new.named.keys()).collect();
        let outcomes = keys.iter().map(|key| match new.named.get(*key) {
            Some((id, _)) => Outcome::new(&new.model[*id].location),
            None => {
                let id = old.named[*key].0;
                Outcome {
                    place: old.place_in(new, id, None),
                    ..Outcome::new(&old.model[id].location)
                }
            }
        });
        Self {
            versions,
            prover: Prover::new(old.program, new.program),
            outcomes: outcomes.collect(),
            keys: keys.into_iter().collect(),
            entries: HashMap::new(),
        }
    }

    /// The position of the outcome for the file or definition that a location of one version lies in.
    pub(super) fn owner(&self, side: Side, location: &Location) -> usize {
        let key = self.versions[side as usize].owner(location);
        self.keys.binary_search(&&key).expect("an owner is a file or a definition")
    }

    /// The schema and the type in each version, if both have it.
    fn pair(&self, at: usize) -> Option<[(NodeId, &'a Type); 2]> {
        let [old, new] = self.versions;
        Some([*old.named.get(self.keys[at])?, *new.named.get(self.keys[at])?])
    }

    /// The schema that a report names for an outcome.
    fn shown(&self, at: usize, side: Side) -> NodeId {
        let own = self.versions[side as usize].named[self.keys[at]].0;
        self.entries.get(&at).and_then(|schemas| schemas[side as usize]).unwrap_or(own)
    }

    /// Compares the outcomes at `starts`, and the definitions that they lead to.
    pub(super) fn run(&mut self, starts: &[usize]) {
        let [old, new] = self.versions;
        let changed = [old.changed(new), new.changed(old)];
        for side in [Side::Old, Side::New] {
            for (id, keyword) in &changed[side as usize] {
                // What both versions have is named as the new one has it.
                if side == Side::Old && old.place_in(new, *id, *keyword).before.is_none() {
                    continue;
                }
                let location = &self.versions[side as usize].model[*id].location;
                let at = self.owner(side, location);
                let location =
                    as_written(&keyword.map_or_else(|| location.clone(), |it| location.join(it)));
                let locations = &mut self.outcomes[at].changed;
                if locations.len() < MAX_LOCATIONS
                    && !locations.contains(&location)
                    && !self.entries.contains_key(&at)
                {
                    locations.push(location);
                }
            }
        }
        // What no change can be reached from is the same, however hard that would be to prove.
        let affected = [old.affected(&changed[0]), new.affected(&changed[1])];
        let pairs = (0..self.keys.len()).filter_map(|at| Some((at, self.pair(at)?)));
        let is_affected =
            |[a, b]: &[(NodeId, _); 2]| affected[0].contains(&a.0) || affected[1].contains(&b.0);
        let (mut pairs, mut open): (Vec<_>, HashSet<_>) = (pairs.collect(), HashSet::new());
        open.extend(pairs.iter().filter(|(_, pair)| is_affected(pair)).map(|(at, _)| *at));
        // Of several names for the same types, a definition's is better than an operation's.
        pairs.retain(|(at, _)| !self.entries.contains_key(at));
        pairs.sort_by_key(|(at, [_, b])| (!open.contains(at), new.model.is_of_operation(b.0)));
        let definitions: HashMap<_, _> =
            pairs.iter().rev().map(|(at, [a, b])| ((a.1.clone(), b.1.clone()), *at)).collect();

        let [backward, forward] = [[Side::Old, Side::New], [Side::New, Side::Old]]
            .map(|sides| self.walk(sides, starts, &open, &definitions));
        self.file_losses(&backward.dropped, &forward);
        self.file_witnesses([Side::Old, Side::New], backward);
        self.file_witnesses([Side::New, Side::Old], forward);
        self.compare_discriminators(starts);
    }

    /// Looks for documents that `from` takes and `to` refuses. Only the outcomes in `open` can have any.
    fn walk(
        &mut self,
        [from, to]: [Side; 2],
        starts: &[usize],
        open: &HashSet<usize>,
        definitions: &HashMap<(Type, Type), usize>,
    ) -> Found {
        let (accepting, refusing) = (&self.versions[from as usize], &self.versions[to as usize]);
        let is_unchanged = |id, keyword| refusing.shares(id, keyword, accepting);
        let explainer = Explainer::new(refusing.model, &is_unchanged);
        let (mut found, mut seen) = (Found::default(), HashSet::new());
        let mut pending = BTreeSet::from_iter(starts.iter().copied());
        while let Some(at) = pending.pop_first() {
            let Some(pair) = self.pair(at).filter(|_| open.contains(&at) && seen.insert(at)) else {
                continue;
            };
            let types = pair.map(|(_, ty)| ty.clone());
            let is_named = types.iter().any(|it| matches!(it, Type::Named(_)));
            if let Some(definition) = definitions
                .get(&types.into())
                .filter(|_| is_named && self.entries.contains_key(&at))
            {
                self.outcomes[at].differences[from as usize].depends_on.insert(*definition);
                pending.insert(*definition);
                continue;
            }
            let [narrow, wide] = [from, to].map(|side| pair[side as usize]);
            let compile =
                |version: &Version<'_>, id| validator(&Bundle::standalone(version.model, id)).ok();
            let validators =
                LazyCell::new(|| compile(accepting, narrow.0).zip(compile(refusing, wide.0)));
            let confirms = |it: &Value| {
                validators
                    .as_ref()
                    .is_some_and(|(before, after)| before.is_valid(it) && !after.is_valid(it))
            };
            let findings = Search { prover: &mut self.prover, definitions, confirms: &confirms }
                .run(
                    Typed { side: from, ty: narrow.1.clone() },
                    Typed { side: to, ty: wide.1.clone() },
                );

            let listed = LazyCell::new(|| accepting.listed_values(narrow.0));
            let mut undecided = Vec::from_iter(findings.undecided);
            for document in findings.documents {
                let examples = explainer.examples(self.shown(at, to), &document);
                if examples.is_empty() {
                    undecided.push(format!("no keyword was found that refuses {document}"));
                }
                for (example, (id, keyword)) in examples {
                    let location = &refusing.model[id].location;
                    let place = match to {
                        Side::Old => refusing.place_in(accepting, id, keyword),
                        Side::New => {
                            Place::at(&keyword.map_or(location.clone(), |it| location.join(it)))
                        }
                    };
                    let is_listing = example.location.pointer.ends_with("/enum");
                    // Where the other version takes any string, the value is only a sample.
                    let values = document
                        .pointer(&example.pointer)
                        .filter(|it| is_listing && listed.contains(it));
                    let key = (example.location.clone(), example.id());
                    let witness =
                        Witness { example, place, values: values.into_iter().cloned().collect() };
                    found.witnesses.entry(key).or_default().push((at, witness));
                }
            }
            found.dropped.extend(findings.dropped.into_iter().map(|it| (at, it)));
            pending.extend(&findings.depends_on);
            self.outcomes[at].additions.extend(findings.additions);
            let difference = &mut self.outcomes[at].differences[from as usize];
            (difference.undecided, difference.depends_on) = (undecided, findings.depends_on);
        }
        let has_integers = |id| {
            accepting.model[id].kinds().intersects(Kinds::INTEGER)
                && accepting.model[id].has(Keyword::Type)
        };
        if refusing.model.strict_integers
            && !accepting.model.strict_integers
            && !starts.is_empty()
            && accepting.model.ids().any(has_integers)
        {
            let undecided = &mut self.outcomes[0].differences[from as usize].undecided;
            undecided.push("draft 4 does not take `1.0` for an integer".to_owned());
        }
        found
    }

    /// One keyword is one break. It belongs to the definition that has it, if it shows there.
    fn file_witnesses(&mut self, [from, to]: [Side; 2], found: Found) {
        for ((location, _), mut all) in found.witnesses {
            let home = self.owner(to, &location);
            all.sort_by_cached_key(|(at, it)| (*at != home, it.example.document.to_string().len()));
            let (shown_in, mut witness) = all[0].clone();
            let values: indexmap::IndexSet<_> = all.iter().flat_map(|(_, it)| &it.values).collect();
            witness.values = values.into_iter().cloned().collect();
            // A definition that the other version lacks has no walk of its own.
            let is_only_here = witness.example.via.is_none()
                && !self.versions[from as usize].named.contains_key(self.keys[home]);
            let owner = if is_only_here { home } else { shown_in };
            witness.example.document_of =
                (owner != shown_in).then(|| self.outcomes[shown_in].name.clone());
            self.outcomes[owner].differences[from as usize].witnesses.push(witness);
            for (at, _) in all {
                self.outcomes[at].differences[from as usize].depends_on.insert(owner);
            }
        }
    }

    /// A member that many types have from one `allOf` is one break too.
    fn file_losses(&mut self, dropped: &[(usize, Dropped)], forward: &Found) {
        let mut unreadable = HashMap::<_, Vec<Example>>::new();
        for (at, witness) in forward.witnesses.values().flatten() {
            unreadable.entry(*at).or_default().push(witness.example.clone());
        }
        for (at, member) in dropped {
            let examples = unreadable.get(at).map_or(&[][..], Vec::as_slice);
            let Some((loss, holder)) =
                member.loss(self.versions, self.shown(*at, Side::Old), examples)
            else {
                continue;
            };
            let home = self.owner(Side::Old, &self.versions[0].model[holder].location);
            let is_shared = self
                .pair(home)
                .is_some_and(|[(id, _), _]| !self.versions[0].model.is_of_operation(id));
            let owner = if is_shared && !self.keys[home].pointer.is_empty() { home } else { *at };
            self.outcomes[*at]
                .differences
                .iter_mut()
                .for_each(|it| _ = it.depends_on.insert(owner));
            let losses = &mut self.outcomes[owner].losses;
            match losses.iter_mut().find(|it| it.id == loss.id) {
                Some(known) => known.covers.extend(loss.covers),
                None => losses.push(loss),
            }
        }
    }

    fn compare_discriminators(&mut self, starts: &[usize]) {
        let model = self.versions[0].model;
        if model.ids().all(|id| model[id].discriminator.is_none()) {
            return;
        }
        let roots: Vec<_> = starts.iter().filter_map(|at| Some(self.pair(*at)?[0].0)).collect();
        for id in model.reach(&roots, is_applied) {
            let Some(losses) = discriminator::losses(self.versions, id) else { continue };
            let at = self.owner(Side::Old, &model[id].location);
            let [old, new] = self.versions;
            let now = old.counterpart(id, new).expect("both versions have the discriminator");
            let holders = [&new.model[now].location, &model[id].location];
            for ((difference, losses), holder) in
                self.outcomes[at].differences.iter_mut().zip(losses).zip(holders)
            {
                let is_shown = |it: &Witness| it.example.location.is_within(holder);
                if !difference.witnesses.iter().any(is_shown) {
                    difference.losses.extend(losses);
                }
            }
        }
    }
}
