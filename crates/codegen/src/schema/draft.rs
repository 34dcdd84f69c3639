//! The drafts of JSON Schema, and which keywords each has.

use std::fmt;
use std::str::FromStr;

use serde_json::Value;

use super::keyword::Form;
use super::{Keyword, Role};

/// A version of JSON Schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
#[serde(try_from = "String")]
#[non_exhaustive]
pub enum Draft {
    /// Draft 4.
    V4,
    /// Draft 6.
    V6,
    /// Draft 7.
    V7,
    /// Draft 2019-09.
    V2019,
    /// Draft 2020-12.
    V2020,
}

impl Draft {
    /// The draft that a `$schema` names. People write it with either scheme, and with or without the `#`.
    pub(super) fn named(uri: &str) -> Option<Self> {
        let (_, address) = uri.trim_end_matches('#').split_once("://")?;
        Some(match address.replace("hyper-schema", "schema").as_str() {
            "json-schema.org/draft-04/schema" => Self::V4,
            "json-schema.org/draft-06/schema" => Self::V6,
            "json-schema.org/draft-07/schema" => Self::V7,
            "json-schema.org/draft/2019-09/schema" => Self::V2019,
            "json-schema.org/draft/2020-12/schema" | "spec.openapis.org/oas/3.1/dialect/base" => {
                Self::V2020
            }
            _ => return None,
        })
    }

    /// The draft in which a schema's keywords make sense: 2020-12, unless one belongs to another.
    pub(super) fn guess(schema: &Value) -> Self {
        let mut evidence = Vec::new();
        gather_evidence(schema, &mut evidence);
        let newest_old = evidence.iter().filter(|it| it.is_latest).map(|it| it.draft).min();
        let oldest_new = evidence.iter().filter(|it| !it.is_latest).map(|it| it.draft).max();
        // A keyword must never be ignored on a guess. Where the evidence conflicts, the newer draft is
        // taken, and the older keyword is then refused or warned of.
        newest_old.unwrap_or(Self::V2020).max(oldest_new.unwrap_or(Self::V4))
    }

    /// The first draft that has the keyword. Annotations and `$defs` mean the same in all.
    fn introducing(keyword: Keyword) -> Self {
        use Keyword::*;
        const SINCE: [(Draft, &[Keyword]); 4] = [
            (Draft::V6, &[Const, Contains, PropertyNames, Id]),
            (Draft::V7, &[If, Then, Else]),
            (
                Draft::V2019,
                &[
                    Anchor,
                    DependentRequired,
                    DependentSchemas,
                    MinContains,
                    MaxContains,
                    UnevaluatedItems,
                    UnevaluatedProperties,
                ],
            ),
            (Draft::V2020, &[PrefixItems, DynamicRef, DynamicAnchor]),
        ];
        SINCE
            .iter()
            .find(|(_, keywords)| keywords.contains(&keyword))
            .map_or(Self::V4, |(draft, _)| *draft)
    }
}

impl FromStr for Draft {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(match text {
            "4" => Self::V4,
            "6" => Self::V6,
            "7" => Self::V7,
            "2019-09" => Self::V2019,
            "2020-12" => Self::V2020,
            _ => return Err("expected 4, 6, 7, 2019-09 or 2020-12"),
        })
    }
}

impl TryFrom<String> for Draft {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for Draft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::V4 => "draft 4",
            Self::V6 => "draft 6",
            Self::V7 => "draft 7",
            Self::V2019 => "2019-09",
            Self::V2020 => "2020-12",
        })
    }
}

/// A version of OpenAPI, as far as its schemas differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum OpenApi {
    Swagger,
    V3_0,
    /// And later ones.
    V3_1,
}

impl OpenApi {
    /// The key under which a document names its version, and that version. YAML reads a bare `2.0` as a number.
    pub(super) fn named_in(document: &Value) -> Option<(&'static str, Option<Self>)> {
        let (key, version) =
            ["openapi", "swagger"].into_iter().find_map(|key| Some((key, document.get(key)?)))?;
        let version =
            version.as_str().map(str::to_owned).or(version.as_number().map(ToString::to_string))?;
        let mut numbers = version.split('.');
        let version = match (numbers.next(), numbers.next()) {
            (Some("2"), _) => Some(Self::Swagger),
            (Some("3"), None | Some("0")) => Some(Self::V3_0),
            (Some("3"), Some(_)) => Some(Self::V3_1),
            _ => None,
        };
        Some((key, version))
    }

    pub(super) fn is_named_in(document: &Value) -> bool {
        Self::named_in(document).is_some()
    }
}

/// A draft, less the vocabularies that a meta-schema of its own leaves out.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dialect {
    pub(super) draft: Draft,
    pub(super) has_validation: bool,
    pub(super) has_applicators: bool,
    /// The API that the schema is written for. Its documents mix the keywords of several drafts, and each
    /// has its effect.
    pub(super) openapi: Option<OpenApi>,
}

impl From<Draft> for Dialect {
    fn from(draft: Draft) -> Self {
        Self { draft, has_validation: true, has_applicators: true, openapi: None }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.openapi {
            Some(OpenApi::Swagger) => f.write_str("Swagger 2"),
            Some(OpenApi::V3_0) => f.write_str("OpenAPI 3.0"),
            Some(OpenApi::V3_1) | None => write!(f, "JSON Schema {}", self.draft),
        }
    }
}

impl Dialect {
    /// Whether it is that of an OpenAPI before 3.1, whose schemas are a language of their own.
    pub(super) fn is_older_openapi(self) -> bool {
        self.openapi.is_some_and(|it| it < OpenApi::V3_1)
    }

    /// Whether nothing counts beside a `$ref`.
    pub(super) fn has_lone_references(self) -> bool {
        self.draft <= Draft::V7 || self.is_older_openapi()
    }

    pub(super) fn has(self, keyword: Keyword) -> bool {
        let is_in_vocabulary = match (keyword.role(), keyword.form()) {
            (Role::Annotates | Role::Organises, _) | (_, Form::Reference) => true,
            (_, Form::Data) => self.has_validation,
            (_, Form::Schema | Form::List | Form::Map) => self.has_applicators,
        };
        is_in_vocabulary && Draft::introducing(keyword) <= self.draft
    }
}

/// A keyword that only some drafts have.
struct Evidence {
    draft: Draft,
    /// Whether `draft` is the latest that has it, or the earliest.
    is_latest: bool,
}

fn gather_evidence(schema: &Value, evidence: &mut Vec<Evidence>) {
    let Value::Object(members) = schema else { return };
    for (name, json) in members {
        let keyword = Keyword::parse(name);
        let latest = match (name.as_str(), json) {
            ("exclusiveMinimum" | "exclusiveMaximum", Value::Bool(_))
            | ("id", Value::String(_)) => Some(Draft::V4),
            ("dependencies", Value::Object(_)) | ("items", Value::Array(_)) => Some(Draft::V7),
            ("$recursiveRef", _) => Some(Draft::V2019),
            _ => None,
        };
        let earliest = match (name.as_str(), json) {
            ("exclusiveMinimum" | "exclusiveMaximum", Value::Number(_)) => Some(Draft::V6),
            ("$recursiveRef", _) => Some(Draft::V2019),
            _ => keyword.map(Draft::introducing),
        };
        evidence.extend(latest.map(|draft| Evidence { draft, is_latest: true }));
        evidence.extend(earliest.map(|draft| Evidence { draft, is_latest: false }));
        match (keyword.map(Keyword::form), json) {
            (Some(Form::Schema | Form::List), Value::Array(items)) => {
                items.iter().for_each(|it| gather_evidence(it, evidence))
            }
            (Some(Form::Schema), _) => gather_evidence(json, evidence),
            (Some(Form::Map), Value::Object(members)) => {
                members.values().for_each(|it| gather_evidence(it, evidence))
            }
            _ => {}
        }
    }
}
