//! Adds whole files, and finds out what each is and which dialect it has.

use std::rc::Rc;

use anyhow::{Result, bail};
use serde_json::Value;
use url::Url;

use super::draft::{Dialect, OpenApi};
use super::input::holds_schema;
use super::load::{Expect, Loader, Scope};
use super::normalise::{Severity, is_schema};
use super::{Draft, Input, Keyword, NodeId, Source};
use crate::refusal::Location;

impl Loader<'_> {
    /// Schemas that lie beside an OpenAPI document are written for it, unless they name a draft.
    pub(super) fn add_roots(&mut self) -> Result<()> {
        let roots = &self.input.roots;
        let documents = roots.iter().map(Source::json).collect::<Result<Vec<_>>>()?;
        let versions: Vec<_> = documents.iter().map(|it| OpenApi::named_in(it)?.1).collect();
        let openapi = versions.iter().flatten().max().copied();
        for (source, json) in roots.iter().zip(documents) {
            // One that is called a schema is JSON Schema, as those of OpenAPI 3.1 are.
            let openapi = openapi
                .map(|it| if Source::is_called_schema(&source.file) { OpenApi::V3_1 } else { it });
            let draft = match openapi {
                Some(OpenApi::Swagger | OpenApi::V3_0) => Draft::V2020,
                Some(OpenApi::V3_1) | None => {
                    self.options.draft.unwrap_or_else(|| Draft::guess(&json))
                }
            };
            if !self.documents.contains_key(&source.file) {
                self.add_file(
                    source.clone(),
                    json,
                    None,
                    Dialect { openapi, ..draft.into() },
                    Expect::Schema,
                )?;
            }
        }
        // A document may have brought in a file of its definitions already.
        self.model.files.sort_by_key(|(own, _)| {
            roots.iter().position(|it| it.file == own.file).unwrap_or(usize::MAX)
        });
        self.model.given = roots.len();
        for (source, version) in roots.iter().zip(versions) {
            version.map_or(Ok(()), |version| self.read_operations(&source.file, version))?;
        }
        Ok(())
    }

    /// `url` is the address that it was asked for by, and `inherited` its dialect if it does not say.
    pub(super) fn add_file(
        &mut self,
        source: Source,
        json: Value,
        url: Option<Url>,
        inherited: Dialect,
        expect: Expect,
    ) -> Result<NodeId> {
        let (json, location) = (Rc::new(json), Location::root(&source.file));
        if json.is_null() {
            bail!("{} is empty, or holds only `null`", source.file);
        }
        let is_parts = expect == Expect::Parts
            || expect == Expect::Holder && inherited.openapi.is_some() && !holds_schema(&json);
        if !is_parts && !is_schema(&json) {
            bail!("{} is not a schema, which is an object or a boolean", source.file);
        }
        let base = url.map_or_else(|| file_url(&source.file), Ok)?;
        let root = NodeId(self.model.nodes.len());
        self.resources.entry(base.clone()).or_default().push(root);
        self.documents.insert(source.file.clone(), Rc::clone(&json));
        self.model.files.push((source, root));
        let own = self.openapi_dialect(&json, &location);
        let dialect = match own {
            Some(dialect) => dialect,
            None => self.dialect(&json, &location)?.unwrap_or(inherited),
        };
        if dialect.is_older_openapi() {
            self.model.directional.insert(location.file.clone());
        }
        let scope = Scope { resource: root, base: Rc::new(base), dialect, recursive: None };
        if own.is_none() && !is_parts {
            return Ok(self.add(&json, location, scope, None));
        }
        self.model.documents.insert(location.file.clone());
        self.stand_ins.insert(root);
        self.add(&Value::Bool(true), location, scope, None);
        if own.is_some() {
            self.read_definitions(root)?;
        }
        Ok(root)
    }

    /// The dialect of its schemas, if the file is an OpenAPI document.
    fn openapi_dialect(&mut self, json: &Value, location: &Location) -> Option<Dialect> {
        let (key, version) = OpenApi::named_in(json)?;
        if version.is_none() {
            self.refusals
                .push(location.refuse(key, "must name Swagger 2.0, or a version of OpenAPI 3"));
        }
        let draft = json.get("jsonSchemaDialect").and_then(|uri| Draft::named(uri.as_str()?));
        let openapi = version.or(Some(OpenApi::V3_1));
        Some(Dialect { openapi, ..draft.unwrap_or(Draft::V2020).into() })
    }

    /// The dialect that a file's `$schema` names, if that is known.
    fn dialect(&mut self, json: &Value, location: &Location) -> Result<Option<Dialect>> {
        let Some(uri) = json.get("$schema").and_then(Value::as_str) else { return Ok(None) };
        if let Some(draft) = Draft::named(uri) {
            return Ok(Some(draft.into()));
        }
        let url = Url::parse(uri.trim_end_matches('#')).ok();
        let Some(meta) = url.and_then(|url| Input::remote(&url, self.options)).transpose()? else {
            let is_older =
                ["00", "01", "02", "03"].iter().any(|it| uri.contains(&format!("/draft-{it}/")));
            let (severity, reason) = if is_older {
                (Severity::Error, "names a draft before 4, and those are not supported")
            } else {
                (
                    Severity::Warning,
                    "names no draft, so the keywords decide; `--draft` or `--map` can settle it",
                )
            };
            self.note(severity, location.refuse(Keyword::Schema, reason));
            return Ok(None);
        };
        let meta = meta.json()?;
        let Some(draft) = meta.get("$schema").and_then(|uri| Draft::named(uri.as_str()?)) else {
            return Ok(None);
        };
        let Some(Value::Object(vocabularies)) = meta.get("$vocabulary") else {
            return Ok(Some(draft.into()));
        };
        for (uri, is_required) in vocabularies {
            let is_known = uri.starts_with("https://json-schema.org/draft/")
                && !uri.ends_with("format-assertion");
            if !is_known && matches!(is_required, Value::Bool(true)) {
                self.note(
                    Severity::Error,
                    location.refuse(
                        Keyword::Schema,
                        format!("requires the vocabulary {uri}, which is not supported"),
                    ),
                );
            }
        }
        let has = |name: &str| vocabularies.keys().any(|uri| uri.ends_with(name));
        Ok(Some(Dialect {
            draft,
            has_validation: has("/vocab/validation"),
            has_applicators: has("/vocab/applicator"),
            openapi: None,
        }))
    }
}

fn file_url(file: &str) -> Result<Url, url::ParseError> {
    let mut url = Url::parse("file:///")?;
    url.set_path(&file.replace('%', "%25"));
    Ok(url)
}
