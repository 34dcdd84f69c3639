//! Compares each file and definition in both directions, and lists each finding under one of them.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::cause::Explainer;
use super::inclusion::{Prover, Side, Typed};
use super::report::{Example, name};
use super::search::Search;
use super::version::Version;
use crate::Location;
use crate::ir::Program;
use crate::sample::Depth;
use crate::schema::{Bundle, Keyword, Kinds, NodeId, Role, validator};

/// Moving a branch changes the location of everything after it, and nobody reads all of those.
const MAX_LOCATIONS: usize = 12;

/// The documents that one version takes and the other refuses.
#[derive(Default)]
pub(super) struct Difference {
    pub(super) examples: Vec<Example>,
    pub(super) undecided: Vec<String>,
    /// The other outcomes, by position, whose differences count for this one too.
    pub(super) depends_on: BTreeSet<usize>,
}

/// What was found for one file or definition, before a policy says how much it matters.
pub(super) struct Outcome {
    pub(super) location: Location,
    /// Whether it is a file whose text differs.
    pub(super) is_edited: bool,
    /// It is gone, and programs could have used it directly.
    pub(super) is_removed: bool,
    /// It has a name that the old version lacks.
    pub(super) has_grown: bool,
    pub(super) notes: Vec<String>,
    /// The keywords that differ, for when there is no document to show.
    pub(super) changed: Vec<Location>,
    /// From old to new, and from new to old.
    pub(super) differences: [Difference; 2],
}

pub(super) fn compare(versions: &[Version<'_>; 2], programs: &[Program; 2]) -> Vec<Outcome> {
    let [old, new] = versions;
    let keys: Vec<_> =
        old.named.keys().chain(new.named.keys()).collect::<BTreeSet<_>>().into_iter().collect();
    let mut prover = Prover::new(&programs[0], &programs[1]);
    let mut outcomes: Vec<_> =
        keys.iter().map(|key| presence(key, versions, &mut prover)).collect();
    let number =
        |key: &Location| keys.binary_search(&key).expect("an owner is a file or a definition");

    let changed = [old.changed(new), new.changed(old)];
    for (version, changed) in versions.iter().zip(&changed) {
        for (id, keyword) in changed {
            let location = &version.model[*id].location;
            let locations = &mut outcomes[number(&version.owner(location))].changed;
            let location = keyword.map_or_else(|| location.clone(), |it| location.join(it));
            if locations.len() < MAX_LOCATIONS && !locations.contains(&location) {
                locations.push(location);
            }
        }
    }
    for (key, note) in new.changed_annotations(old) {
        outcomes[number(&key)].notes.push(note);
    }

    // What no change can be reached from is the same, however hard that would be to prove.
    let affected = [0, 1].map(|at| affected(&versions[at], &changed[at]));
    let pairs = keys
        .iter()
        .enumerate()
        .filter_map(|(at, key)| Some((at, [*old.named.get(*key)?, *new.named.get(*key)?])));
    let (affected_pairs, same): (Vec<_>, Vec<_>) =
        pairs.partition(|(_, [a, b])| affected[0].contains(&a.0) || affected[1].contains(&b.0));
    let definitions: HashMap<_, _> = affected_pairs
        .iter()
        .chain(&same)
        .rev()
        .map(|(at, [a, b])| ((a.1.clone(), b.1.clone()), *at))
        .collect();
    for (from, to) in [(Side::Old, Side::New), (Side::New, Side::Old)] {
        let (accepting, refusing) = (&versions[from as usize], &versions[to as usize]);
        let is_unchanged = |id, keyword| refusing.shares(id, keyword, accepting);
        let explainer = Explainer::new(refusing.model, &is_unchanged);
        let mut examples = BTreeMap::<_, Vec<(usize, Example)>>::new();
        for (at, pair) in &affected_pairs {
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
            let mut search =
                Search { prover: &mut prover, definitions: &definitions, confirms: &confirms };
            let findings = search.run(
                Typed { side: from, ty: narrow.1.clone() },
                Typed { side: to, ty: wide.1.clone() },
            );

            let outcome = &mut outcomes[*at];
            outcome.has_grown |= !findings.additions.is_empty();
            outcome.notes.extend(findings.additions);
            let mut undecided = Vec::from_iter(findings.undecided);
            for document in findings.documents {
                let found = explainer.examples(wide.0, &document);
                undecided.extend(
                    found
                        .is_empty()
                        .then(|| format!("no keyword was found that refuses {document}")),
                );
                found.into_iter().for_each(|it| {
                    examples.entry((it.location.clone(), it.id())).or_default().push((*at, it))
                });
            }
            outcome.differences[from as usize] =
                Difference { examples: Vec::new(), undecided, depends_on: findings.depends_on };
        }
        if let Some(first) = outcomes
            .first_mut()
            .filter(|_| refusing.model.strict_integers && !accepting.model.strict_integers)
        {
            let has_integers = accepting.model.ids().any(|id| {
                accepting.model[id].kinds().intersects(Kinds::INTEGER)
                    && accepting.model[id].has(Keyword::Type)
            });
            first.differences[from as usize].undecided.extend(
                has_integers.then(|| "draft 4 does not take `1.0` for an integer".to_owned()),
            );
        }
        // One keyword is one break. It belongs to the definition that has it, if it shows there.
        for ((location, _), mut found) in examples {
            let home = number(&refusing.owner(&location));
            found.sort_by_cached_key(|(at, it)| (*at != home, it.document.to_string().len()));
            let (shown_in, mut example) = found[0].clone();
            // A definition that the other version lacks has no walk of its own.
            let is_only_here = example.via.is_none() && !accepting.named.contains_key(keys[home]);
            let owner = if is_only_here { home } else { shown_in };
            example.document_of = (owner != shown_in).then(|| name(&outcomes[shown_in].location));
            outcomes[owner].differences[from as usize].examples.push(example);
            found.into_iter().for_each(|(at, _)| {
                _ = outcomes[at].differences[from as usize].depends_on.insert(owner)
            });
        }
    }
    outcomes
}

/// The outcome as far as it follows from which versions have the schema.
fn presence(key: &Location, [old, new]: &[Version<'_>; 2], prover: &mut Prover<'_>) -> Outcome {
    let (before, after) = (old.named.get(key), new.named.get(key));
    let (version, (id, _)) =
        after.map(|it| (new, it)).or(before.map(|it| (old, it))).expect("one version has the key");
    let is_file = key.pointer.is_empty();
    let is_entry = is_file || version.unused.contains(id);
    let text = |version: &Version<'_>, named: Option<&(NodeId, _)>| {
        version
            .model
            .files
            .iter()
            .find(|(_, root)| Some(*root) == named.map(|it| it.0))
            .map(|(source, _)| source.text.clone())
    };
    // The definitions of a file that comes or goes are not listed one by one.
    let root = Location::root(&key.file);
    let is_reported = is_file || old.named.contains_key(&root) && new.named.contains_key(&root);
    let (mut notes, noun) = (Vec::new(), if is_file { "schema" } else { "definition" });
    match (before, after) {
        (None, _) if is_entry && is_reported => notes.push(format!("a new {noun}")),
        (Some((_, ty)), None) if is_entry && is_reported => {
            notes.push(format!("the {noun} was removed"));
            notes.extend(
                prover
                    .sampler(Side::Old)
                    .of(ty, Depth(0))
                    .first()
                    .map(|it| format!("document: {it}")),
            );
        }
        _ => {}
    }
    Outcome {
        location: version.model[*id].location.clone(),
        is_edited: is_file && text(old, before) != text(new, after),
        is_removed: after.is_none() && !notes.is_empty(),
        has_grown: before.is_none() && !notes.is_empty(),
        notes,
        changed: Vec::new(),
        differences: Default::default(),
    }
}

/// The schemas that lead to a changed one, those included.
fn affected(version: &Version<'_>, changed: &[(NodeId, Option<Keyword>)]) -> HashSet<NodeId> {
    let (model, mut users) = (version.model, HashMap::<_, Vec<_>>::new());
    for id in model.ids() {
        let keywords =
            model[id].keywords.keys().filter(|it| it.validates() || it.role() == Role::Supports);
        keywords
            .flat_map(|it| model[id].schemas(*it))
            .for_each(|part| users.entry(part).or_default().push(id));
    }
    let (mut found, mut pending) =
        (HashSet::new(), changed.iter().map(|(id, _)| *id).collect::<Vec<_>>());
    while let Some(id) = pending.pop() {
        pending.extend(users.remove(&id).unwrap_or_default());
        found.insert(id);
    }
    found
}
