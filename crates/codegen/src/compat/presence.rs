//! What shows without a document: the schemas that have come, gone or been renamed, and annotations.

use std::collections::HashSet;

use serde_json::Value;

use super::comparison::Comparison;
use super::inclusion::Side;
use super::outcome::{Addition, Loss, Place};
use super::report::{Novelty, abridged, name, short_name};
use super::sentence::Sentence;
use super::version::{Version, as_written};
use crate::Location;
use crate::sample::Depth;
use crate::schema::{Keyword, NodeId, Source};

/// They change no verdict, but programs act on them.
const ANNOTATIONS: [Keyword; 8] = [
    Keyword::Format,
    Keyword::Default,
    Keyword::Deprecated,
    Keyword::ReadOnly,
    Keyword::WriteOnly,
    Keyword::ContentEncoding,
    Keyword::ContentMediaType,
    Keyword::Id,
];

impl Comparison<'_> {
    /// `of_operations` has, for each version, the schemas that are judged by the operations that use them.
    pub(super) fn note_presence(&mut self, of_operations: &[HashSet<NodeId>; 2], is_sole: bool) {
        let [old, new] = self.versions;
        let entries =
            [(old, &of_operations[0]), (new, &of_operations[1])].map(|(version, used)| {
                let model = version.model;
                let given = model.files.iter().take(model.given).map(|(_, root)| *root);
                let all = given.chain(model.unused_definitions());
                all.filter(|id| !used.contains(id) && !model.is_of_operation(*id))
                    .collect::<HashSet<_>>()
            });
        for (key, outcome) in self.keys.iter().zip(&mut self.outcomes) {
            let is_file = key.pointer.is_empty();
            // The definitions of a file that comes or goes are not listed one by one.
            let root = Location::root(&key.file);
            let is_listed =
                is_file || old.named.contains_key(&root) && new.named.contains_key(&root);
            match (old.named.get(*key), new.named.get(*key)) {
                (None, Some((id, _))) => {
                    outcome.is_edited = is_file;
                    if is_listed && entries[1].contains(id) {
                        let kind = if is_file { Novelty::Schema } else { Novelty::Definition };
                        outcome.additions.insert(Addition::new(
                            kind,
                            short_name(&outcome.name),
                            "",
                        ));
                    }
                }
                (Some((id, ty)), None) if is_listed && entries[0].contains(id) => {
                    let template = if is_file {
                        "the schema was removed"
                    } else {
                        "the definition was removed"
                    };
                    let mut loss = Loss::new(
                        outcome.name.clone(),
                        Sentence::new(template, &[]),
                        outcome.place.clone(),
                    );
                    let has_documents = !old.model.is_trivial(*id);
                    loss.document = self
                        .prover
                        .sampler(Side::Old)
                        .of(ty, Depth(0))
                        .into_iter()
                        .next()
                        .filter(|_| has_documents);
                    outcome.losses.push(loss);
                }
                (Some((before, _)), Some((after, _))) => {
                    let sources = [source(old, *before), source(new, *after)];
                    outcome.is_edited =
                        is_file && sources[0].map(|it| &it.text) != sources[1].map(|it| &it.text);
                    let [was, is] = [&old.model[*before], &new.model[*after]];
                    let is_renamed = match sources {
                        [Some(one), Some(other)] => {
                            one.file != other.file && !(is_sole && key.file.is_empty())
                        }
                        _ => was.label != is.label && !old.model.is_of_operation(*before),
                    };
                    if is_renamed {
                        let names = [was, is].map(|it| short_name(&name(&it.location)));
                        let remark =
                            Sentence::new("`{}` is now called `{}`", &[&names[0], &names[1]]);
                        outcome.remarks.push((remark, outcome.place.clone()));
                        outcome.former_name = Some(name(&was.location));
                    }
                    if (is_sole || outcome.is_edited)
                        && is_opaque(old, *before)
                        && is_opaque(new, *after)
                    {
                        let template = "the file has no keyword of JSON Schema at its root and is no OpenAPI document, so nothing in it was compared";
                        outcome.obstacles.push(Sentence::new(template, &[]));
                    }
                }
                (Some(_) | None, None) => {}
            }
        }
    }

    pub(super) fn note_annotations(&mut self) {
        let [old, new] = self.versions;
        for id in new.model.ids() {
            let Some(before) = new.counterpart(id, old) else { continue };
            let nodes = [&old.model[before], &new.model[id]];
            for keyword in ANNOTATIONS {
                // `format` moves down a level when its schema becomes nullable.
                let [was, is] = [(old, before), (new, id)].map(|(version, id)| {
                    let model = version.model;
                    let inner = model[id]
                        .schema(Keyword::AnyOf)
                        .filter(|it| model[*it].location.pointer.ends_with("/nullable/0"));
                    let value = model[id].data(keyword).or_else(|| model[inner?].data(keyword));
                    let is_default = |it: &&Value| keyword != Keyword::Default && **it == false;
                    value.filter(|it| !is_default(it)).map_or("none".to_owned(), abridged)
                });
                if was != is && nodes[0].data(keyword) != nodes[1].data(keyword) {
                    let location = as_written(&nodes[1].location);
                    let remark = Sentence::new(
                        "the `{}` of {} was {}, and is now {}",
                        &[&keyword, &location, &was, &is],
                    );
                    let at = self.owner(Side::New, &nodes[1].location);
                    self.outcomes[at].remarks.push((remark, Place::at(&location.join(keyword))));
                }
            }
        }
    }
}

fn source<'a>(version: &Version<'a>, root: NodeId) -> Option<&'a Source> {
    version.model.files.iter().find(|(_, it)| *it == root).map(|(source, _)| source)
}

/// Whether it is a file that takes anything because it is something else than a schema, such as an
/// AsyncAPI document or a Kubernetes manifest.
fn is_opaque(version: &Version<'_>, root: NodeId) -> bool {
    let model = version.model;
    let Some(source) = source(version, root) else { return false };
    let is_alone = || model.ids().all(|id| id == root || model[id].location.file != source.file);
    let has_other_members = || {
        let json = source.json().expect("it has been loaded");
        let mut keys = json.as_object().into_iter().flat_map(|it| it.keys());
        keys.any(|key| Keyword::parse(key).is_none() && key != "id" && !key.starts_with("x-"))
    };
    model.is_trivial(root) && !model.is_openapi(&source.file) && is_alone() && has_other_members()
}
