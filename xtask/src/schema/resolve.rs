//! Turns each reference into the node that it names.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use url::Url;

use super::keyword::Form;
use super::{Argument, Keyword, Model, NodeId};
use crate::refusal::{Place, Refusal};

pub(super) fn link(model: &mut Model) -> Result<(), Refusal> {
    let index = Index::new(model)?;
    let mut links = Vec::new();
    for id in model.ids() {
        for keyword in model[id].keywords.keys().filter(|it| matches!(it.form(), Form::Reference)) {
            let target = index.target(model, id, *keyword);
            links.push((id, *keyword, target.map_err(|why| model[id].place.refuse(keyword, why))?));
        }
    }
    for (id, keyword, target) in links {
        model.nodes[id.0].keywords.insert(keyword, Argument::Schema(target));
    }
    let mut visits = vec![Visit::Due; model.nodes.len()];
    model.ids().try_for_each(|id| count_in_place(model, id, &mut visits).map(drop))
}

/// The base URIs of a node.
#[derive(Clone)]
struct Scope {
    /// The nearest enclosing schema with an `$id`, or the file's root.
    resource: NodeId,
    id: Url,
    path: Url,
}

#[derive(Default)]
struct Index {
    scopes: Vec<Scope>,
    resources: HashMap<Url, NodeId>,
    anchors: HashMap<(NodeId, String), NodeId>,
    places: HashMap<Place, NodeId>,
}

impl Index {
    fn new(model: &Model) -> Result<Self, Refusal> {
        let mut index = Self::default();
        for id in model.ids() {
            let node = &model[id];
            let bad_id = |reason: String| node.place.refuse(Keyword::Id, reason);
            let mut scope = match node.parent {
                Some(parent) => index.scopes[parent.0].clone(),
                None => {
                    let path = file_url(&node.place.file).map_err(|it| bad_id(it.to_string()))?;
                    index.resources.insert(path.clone(), id);
                    Scope { resource: id, id: path.clone(), path }
                }
            };
            if let Some(uri) = node.text(Keyword::Id) {
                let uri = scope.id.join(uri.trim_end_matches('#'));
                scope.id = uri.map_err(|error| bad_id(format!("is not a usable URI: {error}")))?;
                scope.resource = id;
                if let Some(other) =
                    index.resources.insert(scope.id.clone(), id).filter(|it| *it != id)
                {
                    return Err(bad_id(format!("is also the name of {}", model[other].place)));
                }
            }
            for keyword in [Keyword::Anchor, Keyword::DynamicAnchor] {
                let Some(name) = node.text(keyword) else { continue };
                let earlier = index.anchors.insert((scope.resource, name.to_owned()), id);
                if let Some(other) = earlier.filter(|it| *it != id) {
                    let reason = format!("is also the name of {}", model[other].place);
                    return Err(node.place.refuse(keyword, reason));
                }
            }
            index.places.insert(node.place.clone(), id);
            index.scopes.push(scope);
        }
        Ok(index)
    }

    fn target(&self, model: &Model, from: NodeId, keyword: Keyword) -> Result<NodeId, String> {
        let reference = model[from].text(keyword).unwrap_or_default();
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        let scope = &self.scopes[from.0];
        // A neighbouring file is found by its `$id` or by its path.
        let find = |base: &Url| self.resources.get(&base.join(address).ok()?).copied();
        let resource = match address {
            "" => scope.resource,
            _ => find(&scope.id).or_else(|| find(&scope.path)).ok_or_else(|| {
                format!(
                    "names {address}, which is no *.schema.json in this folder; nothing is fetched"
                )
            })?,
        };
        let target = if fragment.is_empty() || fragment.starts_with('/') {
            let Place { file, pointer } = model[resource].place.clone();
            self.places.get(&Place { file, pointer: pointer + &fragment })
        } else {
            self.anchors.get(&(resource, fragment.to_string()))
        };
        let target =
            *target.ok_or_else(|| format!("names {reference}, where there is no schema"))?;

        let is_anchor = |id: &NodeId| model[*id].text(Keyword::DynamicAnchor) == Some(&fragment);
        let rivals = || model.ids().filter(is_anchor).count() > 1;
        if keyword == Keyword::DynamicRef && is_anchor(&target) && rivals() {
            return Err(
                "has a target that depends on the way to it, so no one type fits".to_owned()
            );
        }
        Ok(target)
    }
}

fn file_url(file: &str) -> Result<Url, url::ParseError> {
    let mut url = Url::parse("file:///")?;
    url.set_path(&file.replace('%', "%25"));
    Ok(url)
}

/// References can double this at every step, and the later stages visit each.
const MAX_IN_PLACE: usize = 10_000;

#[derive(Clone, Copy)]
enum Visit {
    Due,
    Begun,
    Counted(usize),
}

/// How many schemas apply to a value through `id`. Refuses a loop, which no validator could finish.
fn count_in_place(model: &Model, id: NodeId, visits: &mut [Visit]) -> Result<usize, Refusal> {
    if let Visit::Counted(count) = visits[id.0] {
        return Ok(count);
    }
    visits[id.0] = Visit::Begun;
    let (node, mut count) = (&model[id], 1);
    for keyword in node.keywords.keys().filter(|keyword| keyword.applies_in_place()) {
        for next in node.schemas(*keyword) {
            if matches!(visits[next.0], Visit::Begun) {
                let reason =
                    format!("leads back to {} without entering the value", model[next].place);
                return Err(node.place.refuse(keyword, reason));
            }
            count += count_in_place(model, next, visits)?;
        }
        if count > MAX_IN_PLACE {
            let reason =
                format!("applies more than the limit of {MAX_IN_PLACE} schemas to one value");
            return Err(node.place.refuse(keyword, reason));
        }
    }
    visits[id.0] = Visit::Counted(count);
    Ok(count)
}
