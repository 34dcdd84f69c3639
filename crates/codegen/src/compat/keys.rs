//! Gives a schema the same key in both versions, even if it has been renamed or moved.
//!
//! A wrong match can only make a report longer: whatever is matched is compared like any other pair.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::{Value, json};

use crate::Location;
use crate::schema::{Argument, Keyword, Model, NodeId, Role, Source};

/// Turns the locations of one version into keys. No two locations get the same.
#[derive(Default)]
pub(super) struct Keys {
    /// The files that go by another name.
    files: HashMap<String, String>,
    /// By file, where it keeps its definitions, if that is not `$defs`.
    stores: HashMap<String, &'static str>,
    /// The schemas that go by another key, with all that is in them.
    moved: HashMap<Location, Location>,
}

impl Keys {
    /// Matches the files. With `is_sole`, the first of each version are one, whatever they are called.
    pub(super) fn of_files(models: [&Model; 2], is_sole: bool) -> [Self; 2] {
        let mut keys = models.map(|model| {
            let stores = model.files.iter().filter_map(|(source, root)| {
                let has = |keyword| model[*root].has(keyword);
                let first = [Keyword::Defs, Keyword::Definitions]
                    .into_iter()
                    .find_map(|it| model[*root].schema(it))?;
                let store = ["/definitions/", "/components/schemas/"]
                    .into_iter()
                    .find(|it| model[first].location.pointer.starts_with(it))?;
                (has(Keyword::Defs) != has(Keyword::Definitions))
                    .then(|| (source.file.clone(), store))
            });
            let main = model.files.first().filter(|_| is_sole);
            Self {
                files: main.map(|(it, _)| (it.file.clone(), String::new())).into_iter().collect(),
                stores: stores.collect(),
                moved: HashMap::new(),
            }
        });
        type Likeness = fn(&Model, &Source, NodeId) -> Option<String>;
        let likenesses: [Likeness; 4] = [
            |_, source, _| Some(source.name().to_owned()),
            |model, _, root| model[root].text(Keyword::Id).map(str::to_owned),
            |_, source, _| source.name().rsplit('/').next().map(str::to_owned),
            |model, _, root| Some(outline(model, root).to_string()),
        ];
        for likeness in likenesses {
            let [gone, fresh] = [0, 1].map(|side| {
                let others: HashSet<_> = models[1 - side]
                    .files
                    .iter()
                    .map(|(it, _)| keys[1 - side].file(&it.file))
                    .collect();
                let mut groups = BTreeMap::<_, Vec<_>>::new();
                for (source, root) in &models[side].files {
                    if !others.contains(keys[side].file(&source.file))
                        && let Some(like) = likeness(models[side], source, *root)
                    {
                        groups.entry(like).or_default().push(source.file.clone());
                    }
                }
                groups
            });
            for (like, old) in gone {
                if let ([old], Some([new])) = (&old[..], fresh.get(&like).map(Vec::as_slice)) {
                    keys[0].files.insert(old.clone(), new.clone());
                }
            }
        }
        keys
    }

    pub(super) fn file<'a>(&'a self, file: &'a str) -> &'a str {
        self.files.get(file).map_or(file, String::as_str)
    }

    pub(super) fn of(&self, location: &Location) -> Location {
        let key = self.unmoved(location);
        if self.moved.is_empty() {
            return key;
        }
        let mut outer = key.clone();
        loop {
            if let Some(Location { file, pointer }) = self.moved.get(&outer) {
                let pointer = format!("{pointer}{}", &key.pointer[outer.pointer.len()..]);
                return Location { file: file.clone(), pointer };
            }
            let Some(end) = outer.pointer.rfind('/') else { return key };
            outer.pointer.truncate(end);
        }
    }

    /// A location, less what another file format or draft changes.
    fn unmoved(&self, Location { file, pointer }: &Location) -> Location {
        let rest = self.stores.get(file).and_then(|store| pointer.strip_prefix(store));
        let pointer = rest.map_or_else(|| pointer.clone(), |rest| format!("/$defs/{rest}"));
        Location { file: self.file(file).to_owned(), pointer }
    }
}

/// Matches the schemas that operations have in the same role, old and new. Their locations differ once a
/// parameter has another position or a path another name for its variable.
pub(super) fn match_roles(
    [old, new]: &mut [Keys; 2],
    models: [&Model; 2],
    pairs: impl Iterator<Item = [NodeId; 2]>,
) {
    let mut taken = HashSet::new();
    for [before, after] in pairs {
        let (from, to) =
            (old.unmoved(&models[0][before].location), new.of(&models[1][after].location));
        let are_own = models[0].is_of_operation(before) && models[1].is_of_operation(after);
        if are_own && !old.moved.contains_key(&from) && taken.insert(to.clone()) {
            old.moved.insert(from, to);
        }
    }
    for id in models[0].ids() {
        let key = old.unmoved(&models[0][id].location);
        if taken.contains(&key) {
            let aside = Location { pointer: format!("{}~gone", key.pointer), ..key.clone() };
            old.moved.entry(key).or_insert(aside);
        }
    }
    old.moved.retain(|from, to| from != to);
}

/// Matches definitions that only the old version has with those that only the new one has: by a reference
/// that led to one and now leads to the other, or else by saying the same.
pub(super) fn match_definitions(keys: &mut [Keys; 2], models: [&Model; 2]) {
    loop {
        let nodes = [0, 1].map(|side| {
            let key = |id| (keys[side].of(&models[side][id].location), id);
            models[side].ids().map(key).collect::<HashMap<_, _>>()
        });
        let unmatched = [0, 1].map(|side| unmatched(models[side], &keys[side], &nodes[1 - side]));
        let mut pairs = by_use(models, &keys[0], &nodes[1], &unmatched);
        if pairs.is_empty() {
            pairs = by_outline(models, &unmatched);
        }
        if pairs.is_empty() {
            return;
        }
        let mut taken = [HashSet::new(), HashSet::new()];
        for [before, after] in pairs {
            if !taken[0].contains(&before) && taken[1].insert(after) {
                taken[0].insert(before);
                let to = keys[1].of(&models[1][after].location);
                keys[0].moved.insert(keys[0].unmoved(&models[0][before].location), to);
            }
        }
    }
}

/// The definitions whose key the other version lacks, and the files that are no more than one schema.
/// One that lies in another such moves with that.
fn unmatched(model: &Model, keys: &Keys, others: &HashMap<Location, NodeId>) -> Vec<NodeId> {
    let definitions = model.definitions();
    let files = model.files.iter().filter(|(source, root)| {
        !model.is_trivial(*root)
            && definitions.iter().all(|it| model[*it].location.file != source.file)
    });
    let mut found: Vec<_> = files.map(|(_, root)| *root).collect();
    found.extend(definitions.iter().filter(|id| !model.is_of_operation(**id)));
    found.retain(|id| !others.contains_key(&keys.of(&model[*id].location)));
    let all: HashSet<_> =
        found.iter().map(|id| &model[*id].location).map(|it| (&*it.file, &*it.pointer)).collect();
    found.retain(|id| {
        let Location { file, pointer } = &model[*id].location;
        !pointer.match_indices('/').any(|(end, _)| all.contains(&(&**file, &pointer[..end])))
    });
    found
}

fn by_use(
    [old, new]: [&Model; 2],
    keys: &Keys,
    nodes: &HashMap<Location, NodeId>,
    [gone, fresh]: &[Vec<NodeId>; 2],
) -> Vec<[NodeId; 2]> {
    let pairs = old.ids().filter_map(|user| {
        let before = old[user].schema(Keyword::Ref).filter(|it| gone.contains(it))?;
        let user = nodes.get(&keys.of(&old[user].location))?;
        let after = new[*user].schema(Keyword::Ref).filter(|it| fresh.contains(it))?;
        // One branch of a union may have taken the position of another that has nothing to do with it.
        let [ours, theirs] = [(old, before), (new, after)].map(|(model, id)| members(model, id));
        let shared = ours.keys().filter(|key| theirs.contains_key(*key)).count();
        let is_alike = old[before].kinds() == new[after].kinds()
            && 2 * shared >= ours.len().max(theirs.len())
            && ours.iter().all(|(key, tag)| tag.is_none() || theirs.get(key) == Some(tag));
        is_alike.then_some([before, after])
    });
    pairs.collect()
}

/// The key of each member, and its value if it has only one.
fn members(model: &Model, id: NodeId) -> HashMap<&str, Option<Value>> {
    let all =
        model.flatten(&[id]).into_iter().flat_map(|it| model[it].members(Keyword::Properties));
    let only = |member| model.possible_values(member).filter(|it| it.len() == 1)?.pop();
    all.map(|(key, member)| (key, only(member))).collect()
}

/// Of several that say the same, those with the nearest names come first.
fn by_outline(models: [&Model; 2], [gone, fresh]: &[Vec<NodeId>; 2]) -> Vec<[NodeId; 2]> {
    let mut candidates = HashMap::<_, Vec<_>>::new();
    for id in fresh {
        candidates.entry(outline(models[1], *id).to_string()).or_default().push(*id);
    }
    let pairs = gone.iter().flat_map(|before| {
        let alike = candidates.get(&outline(models[0], *before).to_string());
        alike.into_iter().flatten().map(|after| [*before, *after])
    });
    let mut pairs: Vec<_> = pairs.collect();
    pairs.sort_by_cached_key(|pair| {
        let [a, b] = [0, 1].map(|side| &models[side][pair[side]]);
        let describes = a.data(Keyword::Description) == b.data(Keyword::Description);
        (!describes, strsim::levenshtein(&a.location.to_string(), &b.location.to_string()))
    });
    pairs
}

/// What a schema says, in a fixed order, without prose and without the targets of its references.
fn outline(model: &Model, id: NodeId) -> Value {
    let keywords = model[id].keywords.iter().filter(|(keyword, _)| {
        !matches!(keyword.role(), Role::Annotates | Role::Organises)
            || matches!(keyword, Keyword::Format | Keyword::Defs | Keyword::Definitions)
    });
    let keywords = keywords.map(|(keyword, argument)| {
        let value = match argument {
            _ if matches!(keyword, Keyword::Ref | Keyword::DynamicRef) => Value::Null,
            Argument::Data(Value::Array(items)) => {
                json!(items.iter().map(Value::to_string).collect::<std::collections::BTreeSet<_>>())
            }
            Argument::Data(value) => value.clone(),
            Argument::Schema(child) => outline(model, *child),
            Argument::List(children) => children.iter().map(|it| outline(model, *it)).collect(),
            Argument::Map(members) => {
                json!(
                    members
                        .iter()
                        .map(|(key, it)| (key, outline(model, *it)))
                        .collect::<BTreeMap<_, _>>()
                )
            }
        };
        (if *keyword == Keyword::Definitions { Keyword::Defs } else { *keyword }.name(), value)
    });
    json!([model[id].refuses_all, keywords.collect::<BTreeMap<_, _>>()])
}
