//! From text to nodes, refusing whatever is not JSON Schema 2020-12.

use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde_json::Value;

use super::json::Json;
use super::keyword::Form;
use super::{Argument, Keyword, Model, Node, NodeId, Source, resolve};
use crate::refusal::{Place, Refusal};

const DIALECT: &str = "https://json-schema.org/draft/2020-12/schema";

impl Model {
    /// Parses the files and resolves the references among them. Nothing is fetched.
    pub(crate) fn load(sources: Vec<Source>) -> Result<Self> {
        let mut model = Self { nodes: Vec::new(), files: Vec::new() };
        for source in sources {
            let json: Json = serde_json::from_str(&source.text)
                .with_context(|| format!("{} is not valid JSON", source.file))?;
            let root = model.add(&json, Place::root(&source.file), None, None)?;
            model.check_arguments(&json.to_value(), root)?;
            model.files.push((source, root));
        }
        resolve::link(&mut model)?;
        Ok(model)
    }

    fn add(
        &mut self,
        json: &Json,
        place: Place,
        parent: Option<NodeId>,
        label: Option<&str>,
    ) -> Result<NodeId, Refusal> {
        let id = NodeId(self.nodes.len());
        self.nodes.push(Node {
            place: place.clone(),
            parent,
            label: label.map(str::to_owned),
            refuses_all: matches!(json, Json::Scalar(Value::Bool(false))),
            keywords: IndexMap::new(),
        });
        // What is neither a boolean nor an object is left for the meta-schema to report.
        let Json::Object(members) = json else { return Ok(id) };
        for (name, json) in members {
            let keyword = Keyword::parse(name).ok_or_else(|| place.refuse(name, unknown(name)))?;
            let argument = self.argument(id, keyword, json)?;
            check_argument(keyword, &argument).map_err(|reason| place.refuse(keyword, reason))?;
            self.nodes[id.0].keywords.insert(keyword, argument);
        }
        Ok(id)
    }

    fn argument(&mut self, id: NodeId, keyword: Keyword, json: &Json) -> Result<Argument, Refusal> {
        let place = self[id].place.join(keyword);
        let labels = matches!(keyword, Keyword::Defs | Keyword::Definitions);
        Ok(match (keyword.form(), json) {
            (Form::Schema, _) => Argument::Schema(self.add(json, place, Some(id), None)?),
            (Form::List, Json::List(items)) => {
                let items = items.iter().enumerate();
                let items = items.map(|(at, item)| self.add(item, place.join(at), Some(id), None));
                Argument::List(items.collect::<Result<_, _>>()?)
            }
            (Form::Map, Json::Object(members)) => {
                let members = members.iter().map(|(key, member)| {
                    let label = labels.then_some(key.as_str());
                    Ok((key.clone(), self.add(member, place.join(key), Some(id), label)?))
                });
                Argument::Map(members.collect::<Result<_, _>>()?)
            }
            _ => Argument::Data(json.to_value()),
        })
    }

    /// Holds a file against the meta-schema, so that later stages can trust each argument's form.
    fn check_arguments(&self, document: &Value, root: NodeId) -> Result<(), Refusal> {
        let Err(error) = jsonschema::draft202012::meta::validate(document) else { return Ok(()) };
        let pointer = error.instance_path().to_string();
        let holders = self.nodes[root.0..].iter().rev().filter_map(|node| {
            let below = pointer.strip_prefix(&node.place.pointer)?.strip_prefix('/')?;
            Some((node, below.split('/').next()?))
        });
        let (node, keyword) = holders.into_iter().next().unwrap_or((&self[root], "$schema"));
        Err(node.place.refuse(keyword, format!("is not valid JSON Schema 2020-12: {error}")))
    }
}

fn unknown(name: &str) -> &'static str {
    match name {
        "$vocabulary" => "belongs in a meta-schema, and those are not supported",
        "nullable" => "is not a keyword of JSON Schema 2020-12; add \"null\" to `type`",
        "dependencies" => "is from an older draft; use `dependentRequired` or `dependentSchemas`",
        "additionalItems" => "is from an older draft; use `prefixItems` and `items`",
        _ => {
            "is not a keyword of JSON Schema 2020-12; fix its spelling, or move it into `$comment`"
        }
    }
}

fn check_argument(keyword: Keyword, argument: &Argument) -> Result<(), String> {
    match (keyword, argument) {
        (Keyword::Schema, Argument::Data(Value::String(uri)))
            if uri.trim_end_matches('#') != DIALECT =>
        {
            Err(format!("must be {DIALECT}, the only dialect that is supported"))
        }
        (Keyword::Pattern, Argument::Data(Value::String(pattern))) => check_pattern(pattern),
        (Keyword::PatternProperties, Argument::Map(members)) => {
            members.keys().try_for_each(|pattern| check_pattern(pattern))
        }
        _ => Ok(()),
    }
}

fn check_pattern(pattern: &str) -> Result<(), String> {
    let flags = pattern_flags(pattern);
    let compiled = regress::Regex::with_flags(pattern, flags);
    compiled.map(drop).map_err(|error| format!("is not an ECMA-262 regular expression: {error}"))
}

/// Patterns are read in Unicode mode, unless they use escapes such as `\_` that it forbids.
pub(crate) fn pattern_flags(pattern: &str) -> &'static str {
    if regress::Regex::with_flags(pattern, "u").is_ok() { "u" } else { "" }
}
