//! The objects of an OpenAPI document that are not schemas, and the references between them.

use std::collections::HashSet;
use std::rc::Rc;

use anyhow::Result;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::refusal::Location;
use crate::schema::load::{Expect, Loader};

/// A value of a file, which knows where it is.
#[derive(Clone)]
pub(super) struct Part {
    file: Rc<Value>,
    pub(super) location: Location,
}

impl Part {
    pub(super) fn json(&self) -> &Value {
        self.file.pointer(&self.location.pointer).expect("a part is made only where there is one")
    }

    fn child(&self, segment: impl std::fmt::Display) -> Self {
        Self { file: Rc::clone(&self.file), location: self.location.join(segment) }
    }

    /// A key that YAML leaves without a value counts as absent.
    pub(super) fn get(&self, key: &str) -> Option<Self> {
        self.json().get(key).filter(|it| !it.is_null()).map(|_| self.child(key))
    }

    pub(super) fn text(&self, key: &str) -> Option<&str> {
        self.json().get(key)?.as_str()
    }

    pub(super) fn flag(&self, key: &str) -> Option<bool> {
        self.json().get(key)?.as_bool()
    }
}

impl Loader<'_> {
    /// The root of a file that has been added.
    pub(super) fn part(&self, file: &str) -> Part {
        Part { file: Rc::clone(&self.documents[file]), location: Location::root(file) }
    }

    /// The members of the object under `key`.
    pub(super) fn members(&mut self, holder: &Part, key: &str) -> Result<Vec<(String, Part)>> {
        let Some(part) = holder.get(key) else { return Ok(Vec::new()) };
        self.members_of(part)
    }

    /// Tools that split a document put a `$ref` in place of any object, so that is followed here too.
    pub(super) fn members_of(&mut self, part: Part) -> Result<Vec<(String, Part)>> {
        let Some(part) = self.follow(part)? else { return Ok(Vec::new()) };
        let keys = part.json().as_object().into_iter().flat_map(|members| members.keys());
        Ok(keys.filter_map(|key| Some((key.clone(), part.get(key)?))).collect())
    }

    /// The items of the list under `key`.
    pub(super) fn items(&mut self, holder: &Part, key: &str) -> Vec<Part> {
        let Some(list) = holder.get(key) else { return Vec::new() };
        let Some(items) = list.json().as_array() else {
            self.refusals.push(holder.location.refuse(key, "must be a list"));
            return Vec::new();
        };
        (0..items.len()).map(|at| list.child(at)).collect()
    }

    /// The object that `part` is or refers to. If there is none, that has been refused.
    pub(super) fn follow(&mut self, mut part: Part) -> Result<Option<Part>> {
        let mut seen = HashSet::new();
        while let Some(reference) = part.text("$ref") {
            let target = if seen.insert(part.location.clone()) {
                self.referent(&part.location.file, reference)?
            } else {
                Err("leads back to itself".to_owned())
            };
            match target {
                Ok(target) => part = target,
                Err(why) => {
                    self.refusals.push(part.location.refuse("$ref", why));
                    return Ok(None);
                }
            }
        }
        if !part.json().is_object() {
            self.refusals.push(part.location.refuse_itself("must be an object"));
            return Ok(None);
        }
        Ok(Some(part))
    }

    /// The outer error is that of a file which can't be read.
    fn referent(&mut self, file: &str, reference: &str) -> Result<Result<Part, String>> {
        let (address, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let mut part = self.part(file);
        if !address.is_empty() {
            match self.resource(self.locations[&part.location], address, Expect::Parts)? {
                Ok(root) => part = self.part(&self.model[root].location.file),
                Err(why) => return Ok(Err(why)),
            }
        }
        part.location.pointer = percent_decode_str(pointer).decode_utf8_lossy().into_owned();
        if part.file.pointer(&part.location.pointer).is_none_or(|it| !it.is_object()) {
            return Ok(Err(format!("names {reference}, where there is no object")));
        }
        Ok(Ok(part))
    }
}
