//! Turns each reference into the node that it names.

use std::rc::Rc;

use anyhow::Result;
use percent_encoding::percent_decode_str;

use super::draft::Dialect;
use super::keyword::Form;
use super::load::{Expect, Loader};
use super::normalise::{RECURSIVE, is_schema};
use super::{Argument, Draft, Input, Keyword, Model, NodeId};
use crate::refusal::{Location, Refusal};

/// A node, or why there is none.
type Found = Result<NodeId, String>;

impl Loader<'_> {
    /// A reference may bring in more nodes, which have references of their own.
    pub(super) fn link(&mut self) -> Result<()> {
        let mut next = 0;
        while let Some(node) = self.model.nodes.get(next) {
            let references = node.keywords.keys().filter(|it| matches!(it.form(), Form::Reference));
            let references: Vec<_> =
                references.filter_map(|it| Some((*it, node.text(*it)?.to_owned()))).collect();
            for (keyword, reference) in references {
                match self.target(NodeId(next), &reference)? {
                    Ok(target) => self.connect(NodeId(next), keyword, &reference, target),
                    Err(why) => {
                        self.refusals.push(self.model.nodes[next].location.refuse(keyword, why))
                    }
                }
            }
            if let Some(json) = self.discriminators.remove(&NodeId(next)) {
                self.link_discriminator(NodeId(next), &json)?;
            }
            next += 1;
        }
        Ok(())
    }

    fn connect(&mut self, from: NodeId, keyword: Keyword, reference: &str, target: NodeId) {
        let is_recursive = self.scopes[from.0].dialect.draft == Draft::V2019;
        let anchor = if is_recursive {
            RECURSIVE
        } else {
            reference.split_once('#').map_or("", |(_, name)| name)
        };
        // Otherwise it is an ordinary reference.
        if keyword == Keyword::DynamicRef
            && self.model[target].text(Keyword::DynamicAnchor) == Some(anchor)
        {
            self.model.nodes[from.0].dynamic_anchor = Some(anchor.to_owned());
        }
        self.model.nodes[from.0].keywords.insert(keyword, Argument::Schema(target));
    }

    /// The outer error is that of a file which can't be read.
    pub(super) fn target(&mut self, from: NodeId, reference: &str) -> Result<Found> {
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        let expect = if fragment.starts_with('/') { Expect::Holder } else { Expect::Schema };
        let resource = match address {
            "" => self.scopes[from.0].resource,
            _ => match self.resource(from, address, expect)? {
                Ok(resource) => resource,
                missing => return Ok(missing),
            },
        };
        let missing = || format!("names {reference}, where there is no schema");
        Ok(if fragment.is_empty() || fragment.starts_with('/') {
            self.at(resource, &fragment).ok_or_else(missing)
        } else {
            let holders = self.anchors.get(&(resource, fragment.to_string()));
            holders.ok_or_else(missing).and_then(|holders| self.sole(holders, reference))
        })
    }

    /// A document is found by its `$id`, else by its path, else by a map or among the meta-schemas.
    pub(super) fn resource(
        &mut self,
        from: NodeId,
        address: &str,
        expect: Expect,
    ) -> Result<Found> {
        let (scope, file) = (self.scopes[from.0].clone(), self.model[from].location.file.clone());
        let url = scope.base.join(address).ok();
        let path = (!address.contains(':'))
            .then(|| beside(&file, &percent_decode_str(address).decode_utf8_lossy()));
        let by_path =
            path.as_ref().and_then(|path| self.locations.get(&Location::root(path)).copied());
        // A path says more than the `file:` address that stands in for a missing `$id`.
        let is_stand_in = url.as_ref().is_some_and(|url| url.scheme() == "file");
        if let Some(root) = by_path.filter(|_| is_stand_in) {
            return Ok(Ok(root));
        }
        if let Some(holders) = url.as_ref().and_then(|url| self.resources.get(url)) {
            let own: Vec<_> = holders
                .iter()
                .copied()
                .filter(|it| self.model[*it].location.file == file || Some(*it) == by_path)
                .collect();
            return Ok(self.sole(if own.is_empty() { holders } else { &own }, address));
        }
        if let Some(root) = by_path {
            return Ok(Ok(root));
        }
        let source = url
            .as_ref()
            .and_then(|url| Input::remote(url, self.options))
            .or_else(|| self.input.neighbour(path.as_ref()?));
        let Some(source) = source.transpose()? else {
            return Ok(Err(format!(
                "names {address}, which is not here; nothing is fetched, but `--map URL=PATH` names a copy"
            )));
        };
        if let Some(root) = self.locations.get(&Location::root(&source.file)) {
            return Ok(Ok(*root));
        }
        let (json, url) = (source.json()?, url.filter(|_| !is_stand_in));
        let inherited = Dialect { openapi: scope.dialect.openapi, ..scope.dialect.draft.into() };
        self.add_file(source, json, url, inherited, expect).map(Ok)
    }

    /// The schema at a pointer. It may be kept under any key, and is then loaded now.
    fn at(&mut self, resource: NodeId, pointer: &str) -> Option<NodeId> {
        let Location { file, pointer: start } = self.model[resource].location.clone();
        let location = Location { file, pointer: start + pointer };
        if let Some(known) = self.locations.get(&location) {
            return Some(*known);
        }
        let document = Rc::clone(&self.documents[&location.file]);
        let json = document.pointer(&location.pointer)?;
        let (mut here, mut holder, mut label) =
            (Location::root(&location.file), resource, String::new());
        for segment in location.pointer.split('/').skip(1) {
            holder = self.locations.get(&here).copied().unwrap_or(holder);
            label = segment.replace("~1", "/").replace("~0", "~");
            here = here.join(&label);
        }
        is_schema(json)
            .then(|| self.add(json, location, self.scopes[holder.0].clone(), Some(&label)))
    }

    fn sole(&self, holders: &[NodeId], name: &str) -> Found {
        match holders {
            [only] => Ok(*only),
            _ => {
                let locations: Vec<_> =
                    holders.iter().take(2).map(|it| self.model[*it].location.to_string()).collect();
                Err(format!("names {name}, which is the name of both {}", locations.join(" and ")))
            }
        }
    }
}

/// The path of `address`, as seen from `file`. It keeps a `..` that leads out of the folder.
fn beside(file: &str, address: &str) -> String {
    let mut parts: Vec<_> = file.split('/').collect();
    parts.pop();
    if address.starts_with('/') {
        parts.clear();
    }
    for part in address.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() {
            parts.push(part);
        }
    }
    parts.join("/")
}

impl Model {
    pub(super) fn check_loops(&self) -> Result<(), Refusal> {
        let mut visits = vec![Visit::Unvisited; self.nodes.len()];
        self.ids().try_for_each(|id| count_in_place(self, id, &mut visits).map(drop))
    }
}

/// References can double this at every step, and the later stages visit each.
const MAX_IN_PLACE: usize = 10_000;

#[derive(Clone, Copy)]
enum Visit {
    Unvisited,
    InProgress,
    Counted(usize),
}

/// How many schemas apply to a value through `id`. Refuses a loop, which no validator could finish.
fn count_in_place(model: &Model, id: NodeId, visits: &mut [Visit]) -> Result<usize, Refusal> {
    if let Visit::Counted(count) = visits[id.0] {
        return Ok(count);
    }
    visits[id.0] = Visit::InProgress;
    let (node, mut count) = (&model[id], 1);
    for keyword in node.keywords.keys().filter(|keyword| keyword.applies_in_place()) {
        for next in node.schemas(*keyword) {
            if matches!(visits[next.0], Visit::InProgress) {
                let reason =
                    format!("leads back to {} without entering the value", model[next].location);
                return Err(node.location.refuse(keyword, reason));
            }
            count += count_in_place(model, next, visits)?;
        }
        if count > MAX_IN_PLACE {
            let reason =
                format!("applies more than the limit of {MAX_IN_PLACE} schemas to one value");
            return Err(node.location.refuse(keyword, reason));
        }
    }
    visits[id.0] = Visit::Counted(count);
    Ok(count)
}
