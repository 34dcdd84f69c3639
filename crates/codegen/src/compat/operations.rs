//! Matches the operations of two versions of an API, part by part.
//!
//! What is gone or newly required is a break here. Two schemas in the same [`Role`] are left to the
//! comparison of schemas.

use std::collections::HashMap;

use super::access::Documents;
use super::keys::Keys;
use super::media;
use super::outcome::{Addition, Outcome, Place};
use super::policy::Usage;
use super::report::{Novelty, short_name};
use super::sentence::Sentence;
use crate::Location;
use crate::schema::{self, Content, Keyword, Kinds, Model, NodeId, Operation, Parameter, Response};

/// A parameter, header or body that an operation has in both versions.
pub(super) struct Role {
    /// The name of the operation's outcome.
    pub(super) operation: String,
    /// Such as `the 200 response`.
    pub(super) part: String,
    pub(super) usage: Usage,
    /// Old and new. Without a schema it takes anything.
    pub(super) schemas: [Option<NodeId>; 2],
    /// The OpenAPI documents, old and new.
    pub(super) documents: [String; 2],
    /// In the new version.
    pub(super) location: Location,
}

pub(super) fn compare(models: [&Model; 2], keys: &[Keys; 2]) -> (Vec<Outcome>, Vec<Role>) {
    let (mut outcomes, mut roles, documents) = (Vec::new(), Vec::new(), Documents::new(models));
    let route = |side: usize, it: &Operation| {
        (
            keys[side].file(&it.document).to_owned(),
            it.is_callback,
            it.method.clone(),
            template(&it.path).0,
        )
    };
    let mut fresh = HashMap::<_, Vec<_>>::new();
    models[1].operations.iter().for_each(|it| fresh.entry(route(1, it)).or_default().push(it));
    // Two paths may differ only in the names of their variables, so the same names go first.
    let mut pairs: Vec<_> = models[0].operations.iter().map(|it| (it, None)).collect();
    for is_exact in [true, false] {
        for (old, new) in pairs.iter_mut().filter(|(_, new)| new.is_none()) {
            let Some(alike) = fresh.get_mut(&route(0, old)) else { continue };
            *new = alike
                .iter()
                .position(|it| !is_exact || it.path == old.path)
                .map(|at| alike.remove(at));
        }
    }
    let now = |file: &str| {
        let mut files = models[1].files.iter().map(|(it, _)| it.file.as_str());
        files.find(|it| keys[1].file(it) == keys[0].file(file))
    };
    for (old, new) in pairs {
        let Some(new) = new else {
            let document = now(&old.document);
            let mut outcome = outcome(document.unwrap_or(&old.document), old);
            let around =
                document.map(|file| Location { file: file.to_owned(), ..old.location.clone() });
            let message = Sentence::new("the operation was removed", &[]);
            outcome.lose("", message, Place::gone(&old.location, around));
            outcomes.push(outcome);
            continue;
        };
        let outcome = outcome(&new.document, new);
        let mut pair = Pair { models, operations: [old, new], outcome, roles: &mut roles };
        pair.compare();
        documents.compare_operation([old, new], &mut pair.outcome);
        outcomes.push(pair.outcome);
    }
    for new in &models[1].operations {
        if fresh[&route(1, new)].iter().any(|it| std::ptr::eq(*it, new)) {
            let mut outcome = outcome(&new.document, new);
            outcome.additions.insert(Addition::new(
                Novelty::Operation,
                short_name(&outcome.name),
                "",
            ));
            outcomes.push(outcome);
        }
    }
    for (source, _) in models[0].files.iter().filter(|(it, _)| models[0].is_openapi(&it.file)) {
        outcomes.extend(now(&source.file).map(|new| documents.compare([&source.file, new])));
    }
    (outcomes, roles)
}

/// The schemas of its parameters, bodies and headers.
pub(super) fn schemas(operation: &Operation) -> Vec<NodeId> {
    let headers = operation.responses.iter().flat_map(|it| &it.headers);
    let parameters = operation.parameters.iter().chain(headers).filter_map(|it| it.schema);
    let responses = operation.responses.iter().flat_map(|it| &it.content);
    let content = operation.request.iter().flat_map(|it| &it.content).chain(responses);
    parameters.chain(content.filter_map(|it| it.schema)).collect()
}

pub(super) fn name(document: &str, operation: &Operation) -> String {
    format!("{document} {} {}", operation.method, operation.path)
}

/// It counts for the document, even if the operation is written in another file.
fn outcome(document: &str, operation: &Operation) -> Outcome {
    let Operation { method, path, location, .. } = operation;
    Outcome {
        name: name(document, operation),
        place: Place::at(location),
        ..Outcome::new(
            &Location::root(document).join("paths").join(path).join(method.to_lowercase()),
        )
    }
}

/// A path without the names of its variables, which no client sends, and those names.
fn template(path: &str) -> (String, Vec<&str>) {
    let mut pieces = path.split('{');
    let (mut shape, mut names) = (pieces.next().unwrap_or_default().to_owned(), Vec::new());
    for piece in pieces {
        let (name, rest) = piece.split_once('}').unwrap_or(("", piece));
        shape.extend(["{}", rest]);
        names.push(name);
    }
    (shape, names)
}

/// One operation, old and new.
struct Pair<'a> {
    models: [&'a Model; 2],
    operations: [&'a Operation; 2],
    outcome: Outcome,
    roles: &'a mut Vec<Role>,
}

/// The request, or one response.
struct Message {
    /// As ids have it: `request`, or `response 200`.
    id: String,
    /// As sentences have it.
    name: String,
    usage: Usage,
    /// In the new version.
    location: Location,
}

impl Pair<'_> {
    fn compare(&mut self) {
        let [old, new] = self.operations;
        let [asks, answers] = if new.is_callback {
            [Usage::Outgoing, Usage::Incoming]
        } else {
            [Usage::Incoming, Usage::Outgoing]
        };
        let (id, name) = ("request".to_owned(), "the request".to_owned());
        let request = Message { id, name, usage: asks, location: new.location.clone() };
        self.parameters(&request, [&old.parameters, &new.parameters]);
        self.body(&request);
        self.responses(answers);
        if let Some(was) = old.id.as_ref().filter(|it| Some(*it) != new.id.as_ref()) {
            let is = new.id.as_deref().unwrap_or("none");
            let remark = Sentence::new("the `operationId` {} is now {}", &[was, &is]);
            self.outcome.remarks.push((remark, Place::at(&new.location.join("operationId"))));
        }
    }

    fn add(&mut self, kind: Novelty, name: &str) {
        let owner = short_name(&self.outcome.name);
        self.outcome.additions.insert(Addition::new(kind, name, owner));
    }

    fn role(&mut self, part: String, usage: Usage, schemas: [Option<NodeId>; 2], at: &Location) {
        self.roles.extend((schemas != [None, None]).then(|| Role {
            operation: self.outcome.name.clone(),
            part,
            usage,
            schemas,
            documents: self.operations.map(|it| it.document.clone()),
            location: at.clone(),
        }));
    }

    /// Also the headers of a response.
    fn parameters(&mut self, message: &Message, [old, new]: [&[Parameter]; 2]) {
        let variables = self.operations.map(|it| template(&it.path).1);
        let identity = |side: usize, it: &Parameter| {
            let position = variables[side].iter().position(|name| *name == it.name);
            let name = match (it.place, position) {
                (schema::Place::Path, Some(position)) => position.to_string(),
                (schema::Place::Header, _) => it.name.to_lowercase(),
                (schema::Place::Path | schema::Place::Query | schema::Place::Cookie, _) => {
                    it.name.clone()
                }
            };
            (it.place, name)
        };
        let id = |it: &Parameter| format!("{} {} {}", message.id, it.place, it.name);
        let noun = |it: &Parameter| match it.place {
            schema::Place::Path => "path parameter",
            schema::Place::Query => "query parameter",
            schema::Place::Header => "header",
            schema::Place::Cookie => "cookie",
        };
        let say = |template, it: &Parameter| {
            Sentence::new(template, &[&it.name]).about(noun(it), &message.name)
        };
        // The variables of a path are sent whether or not a parameter describes them.
        let is_optional_part = |it: &&Parameter| it.place != schema::Place::Path;
        for before in old.iter().filter(is_optional_part) {
            if new.iter().all(|it| identity(1, it) != identity(0, before)) {
                let place = Place::gone(&before.location, Some(message.location.clone()));
                self.outcome.lose(&id(before), say("`{}` was removed", before), place);
            }
        }
        for after in new {
            let before = old.iter().find(|it| identity(0, it) == identity(1, after));
            let (was_required, place) =
                (before.is_some_and(|it| it.required), Place::at(&after.location));
            if is_optional_part(&after) && was_required != after.required {
                if after.required == (message.usage == Usage::Incoming) {
                    let template = if after.required {
                        "`{}` is now required"
                    } else {
                        "`{}` may now be missing"
                    };
                    self.outcome.lose(
                        &format!("{} required", id(after)),
                        say(template, after),
                        place.clone(),
                    );
                } else if before.is_some() {
                    let template = if after.required {
                        "`{}` is now always sent"
                    } else {
                        "`{}` is now optional"
                    };
                    self.outcome.remarks.push((say(template, after), place.clone()));
                }
            }
            let Some(before) = before else {
                self.add(Novelty::Parameter, &after.name);
                continue;
            };
            if self.is_written_otherwise([before, after]) {
                let message =
                    say("`{}` is written with another `style`, `explode` or media type", after);
                self.outcome.lose(&format!("{} style", id(after)), message, place);
            }
            let part = format!("the {} {} of {}", noun(after), after.name, message.name);
            self.role(part, message.usage, [before.schema, after.schema], &after.location);
        }
    }

    /// Most styles differ only in how they write a list or an object.
    fn is_written_otherwise(&self, [before, after]: [&Parameter; 2]) -> bool {
        let model = self.models[0];
        let parts = model.flatten(before.schema.as_slice());
        let kinds = parts.iter().fold(Kinds::ALL, |kinds, it| kinds & model[*it].kinds());
        let has_parts = kinds.intersects(Kinds::ARRAY | Kinds::OBJECT);
        let [was, is] = [before, after].map(|it| it.media_type.as_deref().map(str::to_lowercase));
        was != is
            || before.style != after.style && (has_parts || after.place == schema::Place::Path)
            || before.explode != after.explode && has_parts
    }

    fn body(&mut self, request: &Message) {
        let [old, new] = self.operations.map(|it| it.request.as_ref());
        let [was_required, is_required] = [old, new].map(|it| it.is_some_and(|it| it.required));
        let Some(new) = new else {
            if let Some(old) = old {
                let place = Place::gone(&old.location, Some(request.location.clone()));
                self.outcome.lose(
                    "request",
                    Sentence::new("the request body was removed", &[]),
                    place,
                );
            }
            return;
        };
        if was_required != is_required && is_required == (request.usage == Usage::Incoming) {
            let template = if is_required {
                "the request body is now required"
            } else {
                "the request body may now be missing"
            };
            let place = Place::at(&new.location.join("required"));
            self.outcome.lose("request required", Sentence::new(template, &[]), place);
        }
        let (id, name, location) = (request.id.clone(), request.name.clone(), new.location.clone());
        let body = Message { id, name, usage: request.usage, location };
        self.content(&body, [old.map_or(&[], |it| &it.content), &new.content], true);
    }

    fn responses(&mut self, usage: Usage) {
        let [old, new] = self.operations.map(|it| &it.responses);
        let find = |all: &'_ [Response], status: &str| {
            all.iter().position(|it| it.status.eq_ignore_ascii_case(status))
        };
        let range = |status: &str| status.chars().take(1).chain("XX".chars()).collect::<String>();
        let message = |status: &str, after: &Response| Message {
            id: format!("response {status}"),
            name: format!("the {status} response"),
            usage,
            location: after.location.clone(),
        };
        for before in old {
            let status = &before.status;
            let Some(at) = find(new, status).or_else(|| find(new, &range(status))) else {
                let around = self.operations[1].location.join("responses");
                let message = Sentence::new("the response `{}` was removed", &[status]);
                self.outcome.lose(
                    &format!("response {status}"),
                    message,
                    Place::gone(&before.location, Some(around)),
                );
                continue;
            };
            let (after, message) = (&new[at], message(status, &new[at]));
            self.parameters(&message, [&before.headers, &after.headers]);
            self.content(&message, [&before.content, &after.content], true);
        }
        for after in new.iter().filter(|it| find(old, &it.status).is_none()) {
            self.add(Novelty::Response, &after.status);
            // Old clients read it as they read its range, or `default`.
            if let Some(at) = find(old, &range(&after.status)).or_else(|| find(old, "default")) {
                self.content(
                    &message(&after.status, after),
                    [&old[at].content, &after.content],
                    false,
                );
            }
        }
    }

    /// With `is_same`, the two describe the same message, so that a media type can be gone or new.
    fn content(&mut self, message: &Message, [old, new]: [&[Content]; 2], is_same: bool) {
        let mut pairs = Vec::new();
        for before in old {
            // A client that was told of `*/*` can read whatever the API now says that it sends.
            let is_narrowed = message.usage == Usage::Outgoing
                && new.iter().any(|it| media::best(&it.media_type, [before]).is_some());
            match media::best(&before.media_type, new) {
                Some(after) => pairs.push([before, after]),
                None if is_same && !is_narrowed => {
                    let text = Sentence::new("`{}` was removed", &[&before.media_type]);
                    let place = Place::gone(&before.location, Some(message.location.clone()));
                    let id = format!("{} {}", message.id, before.media_type);
                    self.outcome.lose(&id, text.about("media type", &message.name), place);
                }
                None => {}
            }
        }
        for after in new {
            match media::best(&after.media_type, old) {
                _ if pairs.iter().any(|[_, it]| std::ptr::eq(*it, after)) => {}
                Some(before) => pairs.push([before, after]),
                None if is_same => self.add(Novelty::MediaType, &after.media_type),
                None => {}
            }
        }
        for [before, after] in pairs {
            if is_same {
                self.unread(message, [before, after]);
            }
            self.role(
                message.name.clone(),
                message.usage,
                [before.schema, after.schema],
                &after.location,
            );
        }
    }

    /// Nothing here judges an `encoding`, so one that has changed is left to a person.
    fn unread(&mut self, message: &Message, [before, after]: [&Content; 2]) {
        let model = self.models[0];
        let parts = model.reach(before.schema.as_slice(), Keyword::applies_in_place);
        let was_sent = |member: &str| {
            parts.iter().any(|it| model[*it].members(Keyword::Properties).any(|it| it.0 == member))
        };
        let gone = before.unread.iter().filter(|it| !after.unread.contains(it));
        let mut added = after.unread.iter().filter(|it| !before.unread.contains(it));
        let added = added.find(|it| it.member.as_deref().is_none_or(was_sent));
        if let Some(changed) = gone.chain(added).next() {
            let template = "`{}` has another `{}`, which was not compared";
            let text = Sentence::new(template, &[&after.media_type, &changed.key]);
            self.outcome.obstacles.push(text.about("media type", &message.name));
        }
    }
}
