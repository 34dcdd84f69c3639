//! From an OpenAPI document to definitions and operations.

use anyhow::Result;
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::operation::{Content, Operation, Parameter, Place, Request, Response, Unread};
use super::part::Part;
use crate::refusal::Location;
use crate::schema::draft::OpenApi;
use crate::schema::load::Loader;
use crate::schema::normalise::is_schema;
use crate::schema::{Argument, Keyword, NodeId};

const METHODS: [&str; 9] =
    ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];

/// Callbacks may have callbacks, and through a reference even themselves.
const MAX_CALLBACK_DEPTH: usize = 2;

/// What an item of `parameters` is. The last two are Swagger's ways to describe a body.
enum Listed {
    Parameter(Parameter),
    Body(Part),
    FormField(Parameter),
}

/// Where a path item is served.
struct Route {
    path: String,
    /// What the names of an operation without an `operationId` are made of.
    words: String,
    /// Zero for a path that the API serves.
    callback_depth: usize,
}

/// Reads the operations of one document.
struct Reader<'a, 'b> {
    loader: &'a mut Loader<'b>,
    document: Part,
    is_swagger: bool,
}

impl Loader<'_> {
    /// Gives the root of a document its named schemas as `$defs`.
    pub(in crate::schema) fn read_definitions(&mut self, root: NodeId) -> Result<()> {
        let document = self.part(&self.model[root].location.file);
        let mut schemas = self.members(&document, "definitions")?;
        if let Some(components) = self.components_of(&document)? {
            schemas.extend(self.members(&components, "schemas")?);
        }
        let mut definitions = IndexMap::new();
        for (key, part) in schemas.into_iter().filter(|(_, it)| is_schema(it.json())) {
            let id = self.add_part(&part, part.json());
            self.model.nodes[id.0].label = Some(key.clone());
            definitions.insert(key, id);
        }
        self.model.nodes[root.0].keywords.insert(Keyword::Defs, Argument::Map(definitions));
        Ok(())
    }

    pub(in crate::schema) fn read_operations(
        &mut self,
        file: &str,
        version: OpenApi,
    ) -> Result<()> {
        let document = self.part(file);
        let mut reader = Reader { loader: self, document, is_swagger: version == OpenApi::Swagger };
        reader.components()?;
        for (key, callback_depth) in [("paths", 0), ("webhooks", 1)] {
            for (path, item) in without_extensions(reader.loader.members(&reader.document, key)?) {
                reader
                    .path_item(item, &Route { words: path_words(&path), path, callback_depth })?;
            }
        }
        Ok(())
    }

    fn components_of(&mut self, document: &Part) -> Result<Option<Part>> {
        document.get("components").map_or(Ok(None), |it| self.follow(it))
    }

    /// The node for the schema `json` at the location of `part`, which many operations may lead to.
    fn add_part(&mut self, part: &Part, json: &Value) -> NodeId {
        let root = self.locations[&Location::root(&part.location.file)];
        let known = self.locations.get(&part.location).copied();
        known.filter(|id| !self.stand_ins.contains(id)).unwrap_or_else(|| {
            self.add(json, part.location.clone(), self.scopes[root.0].clone(), None)
        })
    }
}

impl Reader<'_, '_> {
    fn components(&mut self) -> Result<()> {
        let document = self.document.clone();
        let holder =
            if self.is_swagger { Some(document) } else { self.loader.components_of(&document)? };
        let Some(holder) = holder else { return Ok(()) };
        for (_, part) in self.loader.members(&holder, "parameters")? {
            match self.listed(part)? {
                Some(Listed::Parameter(it)) => self.loader.components.parameters.push(it),
                Some(Listed::Body(body)) => {
                    let request = self.swagger_body(&body, &holder);
                    self.loader.components.requests.push(request);
                }
                Some(Listed::FormField(_)) | None => {}
            }
        }
        for (name, part) in self.loader.members(&holder, "headers")? {
            let header = self.header(name, part)?;
            self.loader.components.parameters.extend(header);
        }
        for (_, part) in self.loader.members(&holder, "requestBodies")? {
            let request = self.request(part)?;
            self.loader.components.requests.extend(request);
        }
        for (key, part) in self.loader.members(&holder, "responses")? {
            let response = self.response(key, part, &holder)?;
            self.loader.components.responses.extend(response);
        }
        Ok(())
    }

    fn path_item(&mut self, item: Part, route: &Route) -> Result<()> {
        // Unlike other objects, a path item may have members beside its `$ref`.
        let referent = self.loader.follow(item.clone())?.filter(|it| it.location != item.location);
        let holders: Vec<_> = referent.into_iter().chain([item]).collect();
        let (mut shared, mut operations) = (Vec::new(), IndexMap::new());
        for holder in &holders {
            shared.extend(self.loader.items(holder, "parameters"));
            let keys = holder.json().as_object().into_iter().flat_map(|members| members.keys());
            let methods = keys.filter(|key| METHODS.contains(&key.as_str()));
            operations.extend(methods.filter_map(|key| Some((key.clone(), holder.get(key)?))));
            operations.extend(self.loader.members(holder, "additionalOperations")?);
        }
        for (method, operation) in operations {
            if let Some(operation) = self.loader.follow(operation)? {
                self.operation(&method, &operation, &shared, route)?;
            }
        }
        Ok(())
    }

    fn operation(
        &mut self,
        method: &str,
        part: &Part,
        shared: &[Part],
        route: &Route,
    ) -> Result<()> {
        let (mut parameters, mut fields, mut request) = (IndexMap::new(), IndexMap::new(), None);
        for item in shared.iter().cloned().chain(self.loader.items(part, "parameters")) {
            match self.listed(item)? {
                Some(Listed::Parameter(it)) => {
                    _ = parameters.insert((it.place, it.name.clone()), it)
                }
                Some(Listed::FormField(it)) => _ = fields.insert(it.name.clone(), it),
                Some(Listed::Body(body)) => request = Some(self.swagger_body(&body, part)),
                None => {}
            }
        }
        if let Some(body) = part.get("requestBody") {
            request = self.request(body)?;
        } else if !fields.is_empty() {
            request = Some(self.swagger_form(&fields, part));
        }
        let mut responses = Vec::new();
        for (status, response) in without_extensions(self.loader.members(part, "responses")?) {
            responses.extend(self.response(status, response, part)?);
        }
        let id = part.text("operationId").filter(|it| !it.is_empty()).map(str::to_owned);
        let stem = id.clone().unwrap_or_else(|| format!("{method} {}", route.words));
        let method = method.to_uppercase();
        self.loader.model.operations.push(Operation {
            document: self.document.location.file.clone(),
            location: part.location.clone(),
            method: method.clone(),
            path: route.path.clone(),
            is_callback: route.callback_depth % 2 == 1,
            id,
            stem: stem.clone(),
            parameters: parameters.into_values().collect(),
            request,
            responses,
        });
        if route.callback_depth >= MAX_CALLBACK_DEPTH {
            return Ok(());
        }
        for (key, callback) in self.loader.members(part, "callbacks")? {
            for (url, item) in without_extensions(self.loader.members_of(callback)?) {
                let callback = Route {
                    path: format!("{method} {} {key} {url}", route.path),
                    words: format!("{stem} {key}"),
                    callback_depth: route.callback_depth + 1,
                };
                self.path_item(item, &callback)?;
            }
        }
        Ok(())
    }

    fn listed(&mut self, part: Part) -> Result<Option<Listed>> {
        let Some(part) = self.loader.follow(part)? else { return Ok(None) };
        let place = match part.text("in") {
            Some("body") if self.is_swagger => return Ok(Some(Listed::Body(part))),
            Some("formData") if self.is_swagger => None,
            Some("path") => Some(Place::Path),
            Some("query" | "querystring") => Some(Place::Query),
            Some("header") => Some(Place::Header),
            Some("cookie") => Some(Place::Cookie),
            Some(_) | None => {
                let others = if self.is_swagger { "body or formData" } else { "or cookie" };
                let reason = format!("must be path, query, header, {others}");
                self.loader.refusals.push(part.location.refuse("in", reason));
                return Ok(None);
            }
        };
        let Some(name) = part.text("name") else {
            self.loader.refusals.push(part.location.refuse("name", "must be a string"));
            return Ok(None);
        };
        let parameter = self.parameter(name.to_owned(), place.unwrap_or(Place::Query), &part)?;
        Ok(Some(if place.is_some() {
            Listed::Parameter(parameter)
        } else {
            Listed::FormField(parameter)
        }))
    }

    fn header(&mut self, name: String, part: Part) -> Result<Option<Parameter>> {
        self.loader.follow(part)?.map(|part| self.parameter(name, Place::Header, &part)).transpose()
    }

    fn parameter(&mut self, name: String, place: Place, part: &Part) -> Result<Parameter> {
        let content = self.content(part)?.into_iter().next();
        let schema = if self.is_swagger && part.get("schema").is_none() {
            // Swagger writes the schema's keywords among the parameter's own.
            let mut keywords = part.json().as_object().cloned().expect("`follow` gives an object");
            keywords
                .retain(|key, _| !["name", "in", "required", "allowEmptyValue"].contains(&&**key));
            Some(self.loader.add_part(part, &keywords.into()))
        } else {
            self.schema(part, "schema").or(content.as_ref().and_then(|it| it.schema))
        };
        let usual = if matches!(place, Place::Query | Place::Cookie) { "form" } else { "simple" };
        let style = match part.text("collectionFormat") {
            Some("ssv") => "spaceDelimited",
            Some("tsv") => "tabDelimited",
            Some("pipes") => "pipeDelimited",
            Some(_) | None => part.text("style").unwrap_or(usual),
        };
        let is_joined = self.is_swagger
            && part.text("type") == Some("array")
            && part.text("collectionFormat") != Some("multi");
        Ok(Parameter {
            location: part.location.clone(),
            name,
            place,
            required: place == Place::Path || part.flag("required") == Some(true),
            schema,
            style: style.to_owned(),
            explode: part.flag("explode").unwrap_or(style == "form" && !is_joined),
            media_type: content.map(|it| it.media_type),
        })
    }

    fn request(&mut self, part: Part) -> Result<Option<Request>> {
        let Some(part) = self.loader.follow(part)? else { return Ok(None) };
        let (required, content) = (part.flag("required") == Some(true), self.content(&part)?);
        Ok(Some(Request { location: part.location, required, content }))
    }

    fn response(
        &mut self,
        status: String,
        part: Part,
        operation: &Part,
    ) -> Result<Option<Response>> {
        let Some(part) = self.loader.follow(part)? else { return Ok(None) };
        let content = match self.schema(&part, "schema") {
            Some(schema) => self.swagger_content(schema, operation, "produces", "application/json"),
            None => self.content(&part)?,
        };
        let mut headers = Vec::new();
        for (name, header) in self.loader.members(&part, "headers")? {
            headers.extend(self.header(name, header)?);
        }
        Ok(Some(Response { location: part.location, status, content, headers }))
    }

    fn content(&mut self, holder: &Part) -> Result<Vec<Content>> {
        let mut content = Vec::new();
        for (media_type, part) in self.loader.members(holder, "content")? {
            if let Some(part) = self.loader.follow(part)? {
                let schema =
                    self.schema(&part, "schema").or_else(|| self.schema(&part, "itemSchema"));
                let unread = self.unread(&part)?;
                content.push(Content { location: part.location, media_type, schema, unread });
            }
        }
        Ok(content)
    }

    fn unread(&mut self, content: &Part) -> Result<Vec<Unread>> {
        let members = self.loader.members(content, "encoding")?.into_iter();
        let members = members.map(|(member, part)| ("encoding", Some(member), part));
        let keys = ["prefixEncoding", "itemEncoding"].into_iter();
        let keys = keys.chain(content.get("schema").map(|_| "itemSchema"));
        let all = members.chain(keys.filter_map(|key| Some((key, None, content.get(key)?))));
        Ok(all.map(|(key, member, it)| Unread { key, member, value: it.json().clone() }).collect())
    }

    fn schema(&mut self, holder: &Part, key: &str) -> Option<NodeId> {
        let part = holder.get(key)?;
        if !is_schema(part.json()) {
            self.loader.refusals.push(holder.location.refuse(key, "must be a schema"));
            return None;
        }
        Some(self.loader.add_part(&part, part.json()))
    }

    fn swagger_body(&mut self, body: &Part, operation: &Part) -> Request {
        let content = self
            .schema(body, "schema")
            .map(|schema| self.swagger_content(schema, operation, "consumes", "application/json"));
        Request {
            location: body.location.clone(),
            required: body.flag("required") == Some(true),
            content: content.unwrap_or_default(),
        }
    }

    fn swagger_form(&mut self, fields: &IndexMap<String, Parameter>, operation: &Part) -> Request {
        let required: Vec<_> =
            fields.values().filter(|it| it.required).map(|it| &it.name).collect();
        let location = operation.location.join("parameters");
        let root = self.loader.locations[&Location::root(&location.file)];
        let (object, scope) =
            (json!({ "type": "object", "required": required }), self.loader.scopes[root.0].clone());
        let form = self.loader.add(&object, location.clone(), scope, None);
        let properties = fields.values().filter_map(|it| Some((it.name.clone(), it.schema?)));
        let properties = Argument::Map(properties.collect());
        self.loader.model.nodes[form.0].keywords.insert(Keyword::Properties, properties);
        let content =
            self.swagger_content(form, operation, "consumes", "application/x-www-form-urlencoded");
        Request { location, required: !required.is_empty(), content }
    }

    /// Swagger has one schema for all the media types that the operation, or else the document, lists.
    fn swagger_content(
        &self,
        schema: NodeId,
        operation: &Part,
        key: &str,
        usual: &str,
    ) -> Vec<Content> {
        let listed = operation.json().get(key).or(self.document.json().get(key));
        let mut media_types: Vec<_> = crate::schema::strings(listed).collect();
        media_types.extend(media_types.is_empty().then_some(usual));
        let content = media_types.into_iter().map(|media_type| Content {
            location: self.loader.model[schema].location.clone(),
            media_type: media_type.to_owned(),
            schema: Some(schema),
            unread: Vec::new(),
        });
        content.collect()
    }
}

fn without_extensions(members: Vec<(String, Part)>) -> impl Iterator<Item = (String, Part)> {
    members.into_iter().filter(|(key, _)| !key.starts_with("x-"))
}

/// `pets by id` for `/pets/{id}`.
pub(super) fn path_words(path: &str) -> String {
    path.replace('{', " by ").replace(['/', '}'], " ")
}
