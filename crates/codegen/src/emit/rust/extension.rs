//! typify's keyword `x-rust-type`, with which a schema names the Rust type that it was made from.
//!
//! A schema must not be able to bring code into a build. So its crate has to be one that the options list,
//! or one that the generator knows, and its path is no more than names.

use semver::{Version, VersionReq};
use serde::Deserialize;
use serde_json::Value;
use syn::parse::Parser;

use super::foreign::{Foreign, Parameter, is_built_in, known_crate};
use crate::Options;
use crate::ir::{Program, Range, Type};
use crate::refusal::Refusal;
use crate::schema::{Keyword, Model, NodeId};

#[derive(Deserialize)]
struct Extension {
    #[serde(rename = "crate")]
    package: String,
    version: String,
    path: String,
    #[serde(default)]
    parameters: Vec<Value>,
}

pub(super) struct Extensions<'a> {
    pub(super) model: &'a Model,
    pub(super) neutral: &'a Program,
    pub(super) options: &'a Options,
}

impl Extensions<'_> {
    /// The type that each schema names, or a warning that says why one is generated in its place.
    pub(super) fn all(&self) -> impl Iterator<Item = Result<(NodeId, Foreign), Refusal>> {
        let found =
            self.model.ids().filter_map(|id| Some((id, self.model[id].data(Keyword::RustType)?)));
        // Such a type is what the schema comes to anyway, and then it is checked as well.
        let found = found.filter(|(_, json)| !json["path"].as_str().is_some_and(is_built_in));
        found.map(|(id, json)| {
            let location = &self.model[id].location;
            let foreign = self.foreign(json, &location.file);
            foreign.map(|it| (id, it)).map_err(|reason| {
                location.refuse(Keyword::RustType, format_args!("is not used, since {reason}"))
            })
        })
    }

    fn foreign(&self, json: &Value, file: &str) -> Result<Foreign, String> {
        let Extension { package, version, path, parameters } =
            Extension::deserialize(json).map_err(|error| format!("it is malformed: {error}"))?;
        let wanted = VersionReq::parse(&version)
            .map_err(|error| format!("its `version` is malformed: {error}"))?;
        let within =
            path.strip_prefix(&package.replace('-', "_")).filter(|it| it.starts_with("::"));
        let within = within.filter(|_| syn::Path::parse_mod_style.parse_str(&path).is_ok());
        let within = within.ok_or("its `path` is not that of a type in its `crate`")?;
        let parameters = parameters.iter().map(|it| self.parameter(it, file));
        Ok(Foreign {
            path: self.dependency(&package, &wanted)?.replace('-', "_") + within,
            parameters: parameters.collect::<Result<_, _>>()?,
        })
    }

    /// The name under which generated code has `package`.
    fn dependency<'n>(&'n self, package: &'n str, wanted: &VersionReq) -> Result<&'n str, String> {
        let text = |value: &'n toml::Value, key| value.get(key).and_then(toml::Value::as_str);
        let mut listed = self.options.dependencies.iter();
        let listed = listed.find(|(name, value)| text(value, "package").unwrap_or(name) == package);
        let listed =
            listed.map(|(name, value)| (&**name, value.as_str().or(text(value, "version"))));
        let (name, version) = match (listed, known_crate(package)) {
            (Some(listed), _) => listed,
            (None, Some((name, version))) => (name, Some(version)),
            (None, None) if matches!(package, "std" | "core") => (package, None),
            (None, None) => {
                return Err(format!("`[dependencies]` in the options does not have {package:?}"));
            }
        };
        match version.and_then(|it| VersionReq::parse(it).ok()) {
            Some(own) if !has_least_of(&own, wanted) && !has_least_of(wanted, &own) => {
                Err(format!("it is for {package} {wanted}, and the dependency is {own}"))
            }
            Some(_) | None => Ok(name),
        }
    }

    fn parameter(&self, schema: &Value, file: &str) -> Result<Parameter, String> {
        const REASON: &str =
            "a parameter is neither a plain type nor a `$ref` to a definition of its file";
        if let Some(json) = schema.get(Keyword::RustType.name()) {
            return self.foreign(json, file).map(Parameter::Foreign);
        }
        let plain = match schema["type"].as_str() {
            Some("boolean") => Some(Type::Bool),
            Some("integer") => Some(Type::Integer(Range::ALL)),
            Some("number") => Some(Type::Number),
            Some("string") => Some(Type::String),
            _ => None,
        };
        let referent = || {
            let pointer = schema["$ref"].as_str()?.strip_prefix('#')?;
            let pointer = percent_encoding::percent_decode_str(pointer).decode_utf8().ok()?;
            let mut named = self.neutral.named.iter().map(|(node, _)| *node);
            named.find(|it| {
                self.model[*it].location.file == file && self.model[*it].location.pointer == pointer
            })
        };
        match (referent(), plain) {
            (Some(node), _) if self.is_generic(node) => {
                Err("a parameter has parameters of its own".to_owned())
            }
            (Some(node), _) => Ok(Parameter::Definition(node)),
            (None, plain) => plain.map(Parameter::Plain).ok_or_else(|| REASON.to_owned()),
        }
    }

    /// Whether its type may be spelled with parameters, which could lead back to it without end.
    fn is_generic(&self, node: NodeId) -> bool {
        let parts = self.model.reach(&[node], |it| it.validates() && it != Keyword::Properties);
        let mut extensions =
            parts.into_iter().filter_map(|it| self.model[it].data(Keyword::RustType));
        extensions.any(|it| {
            it["parameters"].get(0).is_some() && !it["path"].as_str().is_some_and(is_built_in)
        })
    }
}

/// Whether `one` takes the version at which `other` starts. Two ranges overlap if either does.
fn has_least_of(one: &VersionReq, other: &VersionReq) -> bool {
    let mut starts = other
        .comparators
        .iter()
        .map(|it| Version::new(it.major, it.minor.unwrap_or(0), it.patch.unwrap_or(0)));
    starts.any(|it| other.matches(&it) && one.matches(&it))
}
