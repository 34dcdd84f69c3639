//! Judges each file and definition in both directions, and files each finding under one of them.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::blame::Judge;
use super::inclusion::{Prover, Side, Typed};
use super::report::{Example, name};
use super::search::Search;
use super::version::Version;
use crate::Place;
use crate::ir::Program;
use crate::sample::Depth;
use crate::schema::{Bundle, Keyword, Kinds, NodeId, Role, validator};

/// Moving a branch changes the place of everything after it, and nobody reads all of those.
const MAX_PLACES: usize = 12;

/// The documents that one version takes and the other refuses.
#[derive(Default)]
pub(super) struct Difference {
    pub(super) examples: Vec<Example>,
    pub(super) undecided: Vec<String>,
    /// The other outcomes, by position, that count for this one too.
    pub(super) leans_on: BTreeSet<usize>,
}

/// What was found for one file or definition, before a policy says how much it matters.
pub(super) struct Outcome {
    pub(super) place: Place,
    /// Whether it is a file whose text differs.
    pub(super) is_edited: bool,
    /// It is gone, and programs could have used it directly.
    pub(super) is_removed: bool,
    /// It has a name that the old version lacks.
    pub(super) has_grown: bool,
    pub(super) notes: Vec<String>,
    /// The keywords that differ, for when there is no document to show.
    pub(super) changed: Vec<Place>,
    /// From old to new, and from new to old.
    pub(super) differences: [Difference; 2],
}

pub(super) fn compare(versions: &[Version<'_>; 2], programs: &[Program; 2]) -> Vec<Outcome> {
    let [old, new] = versions;
    let keys: Vec<_> =
        old.named.keys().chain(new.named.keys()).collect::<BTreeSet<_>>().into_iter().collect();
    let mut prover = Prover::new(&programs[0], &programs[1]);
    let mut outcomes: Vec<_> =
        keys.iter().filter_map(|key| presence(key, versions, &mut prover)).collect();
    let number = |key: &Place| keys.binary_search(&key).ok();

    let changed = [old.changed(new), new.changed(old)];
    for (version, changed) in versions.iter().zip(&changed) {
        for (id, keyword) in changed {
            let place = &version.model[*id].place;
            let places = number(&version.owner(place))
                .map(|at| &mut outcomes[at].changed)
                .filter(|it| it.len() < MAX_PLACES);
            let place = keyword.map_or_else(|| place.clone(), |it| place.join(it));
            places
                .filter(|it| !it.contains(&place))
                .into_iter()
                .for_each(|it| it.push(place.clone()));
        }
    }
    for (key, note) in new.changed_annotations(old) {
        number(&key).into_iter().for_each(|at| outcomes[at].notes.push(note.clone()));
    }

    // What no change can be reached from is the same, however hard that would be to prove.
    let affected = [0, 1].map(|at| affected(&versions[at], &changed[at]));
    let pairs = keys
        .iter()
        .enumerate()
        .filter_map(|(at, key)| Some((at, [*old.named.get(*key)?, *new.named.get(*key)?])));
    let (due, same): (Vec<_>, Vec<_>) =
        pairs.partition(|(_, [a, b])| affected[0].contains(&a.0) || affected[1].contains(&b.0));
    let definitions: HashMap<_, _> = due
        .iter()
        .chain(&same)
        .rev()
        .map(|(at, [a, b])| ((a.1.clone(), b.1.clone()), *at))
        .collect();
    for (from, to) in [(Side::Old, Side::New), (Side::New, Side::Old)] {
        let (accepting, refusing) = (&versions[from as usize], &versions[to as usize]);
        let is_unchanged = |id, keyword| refusing.shares(id, keyword, accepting);
        let judge = Judge::new(refusing.model, &is_unchanged);
        let mut examples = BTreeMap::<_, Vec<(usize, Example)>>::new();
        for (at, pair) in &due {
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
                let found = judge.examples(wide.0, &document);
                undecided.extend(
                    found
                        .is_empty()
                        .then(|| format!("no keyword was found that refuses {document}")),
                );
                found.into_iter().for_each(|it| {
                    examples.entry((it.place.clone(), it.id())).or_default().push((*at, it))
                });
            }
            outcome.differences[from as usize] =
                Difference { examples: Vec::new(), undecided, leans_on: findings.leans_on };
        }
        if let Some(first) = outcomes.first_mut().filter(|_| {
            refusing.model.integers_by_spelling && !accepting.model.integers_by_spelling
        }) {
            let has_integers = accepting.model.ids().any(|id| {
                accepting.model[id].kinds().overlaps(Kinds::INTEGER)
                    && accepting.model[id].has(Keyword::Type)
            });
            first.differences[from as usize].undecided.extend(
                has_integers.then(|| "draft 4 does not take `1.0` for an integer".to_owned()),
            );
        }
        // One keyword is one break. It belongs to the definition that has it, if it shows there.
        for ((place, _), mut found) in examples {
            let home = number(&refusing.owner(&place));
            found.sort_by_cached_key(|(at, it)| (Some(*at) != home, it.document.to_string().len()));
            let Some((shown_in, mut example)) = found.first().cloned() else { continue };
            // A definition that the other version lacks has no walk of its own.
            let owner = home
                .filter(|at| example.via.is_none() && !accepting.named.contains_key(keys[*at]))
                .unwrap_or(shown_in);
            example.document_of = (owner != shown_in).then(|| name(&outcomes[shown_in].place));
            outcomes[owner].differences[from as usize].examples.push(example);
            found.into_iter().for_each(|(at, _)| {
                _ = outcomes[at].differences[from as usize].leans_on.insert(owner)
            });
        }
    }
    outcomes
}

/// The outcome as far as it follows from which versions have the schema.
fn presence(
    key: &Place,
    [old, new]: &[Version<'_>; 2],
    prover: &mut Prover<'_>,
) -> Option<Outcome> {
    let (before, after) = (old.named.get(key), new.named.get(key));
    let (version, (id, _)) = after.map(|it| (new, it)).or(before.map(|it| (old, it)))?;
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
    // The definitions of a file that comes or goes are not news of their own.
    let root = Place::root(&key.file);
    let is_news = is_file || old.named.contains_key(&root) && new.named.contains_key(&root);
    let (mut notes, noun) = (Vec::new(), if is_file { "schema" } else { "definition" });
    match (before, after) {
        (None, _) if is_entry && is_news => notes.push(format!("a new {noun}")),
        (Some((_, ty)), None) if is_entry && is_news => {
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
    Some(Outcome {
        place: version.model[*id].place.clone(),
        is_edited: is_file && text(old, before) != text(new, after),
        is_removed: after.is_none() && !notes.is_empty(),
        has_grown: before.is_none() && !notes.is_empty(),
        notes,
        changed: Vec::new(),
        differences: Default::default(),
    })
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
