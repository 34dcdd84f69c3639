//! What a client needs to reach an operation at all: its credentials, and the server's address.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::Value;

use super::outcome::{Outcome, Place};
use super::sentence::Sentence;
use super::version::around;
use crate::Location;
use crate::schema::{Model, Operation};

/// The members of a document, a path item or an operation that the model of operations leaves out.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Access {
    /// Any one of these will do. Each has the scopes for some schemes.
    security: Option<Vec<BTreeMap<String, BTreeSet<String>>>>,
    servers: Vec<Server>,
    /// Swagger's way to give the path of its server.
    base_path: Option<String>,
    deprecated: bool,
}

#[derive(Deserialize)]
struct Server {
    url: String,
    #[serde(default)]
    variables: BTreeMap<String, Variable>,
}

#[derive(Deserialize)]
struct Variable {
    default: Value,
}

/// What a security scheme makes a client send. Its key, and the way to get a token, play no part.
#[derive(Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(default)]
struct Scheme {
    r#type: String,
    r#in: String,
    name: String,
    scheme: String,
}

/// The JSON of the files that have operations, old and new.
pub(super) struct Documents<'a>([HashMap<&'a str, Value>; 2]);

impl<'a> Documents<'a> {
    pub(super) fn new(models: [&'a Model; 2]) -> Self {
        Self(models.map(|model| {
            let sources =
                model.files.iter().map(|(it, _)| it).filter(|it| model.is_openapi(&it.file));
            sources.map(|it| (it.file.as_str(), it.json().expect("it has been loaded"))).collect()
        }))
    }

    fn json(&self, side: usize, location: &Location) -> Option<&Value> {
        self.0[side].get(location.file.as_str())?.pointer(&location.pointer)
    }

    /// What is wrong with it is an obstacle for `outcome`.
    fn access(&self, side: usize, location: &Location, outcome: &mut Outcome) -> Access {
        let parsed = self.json(side, location).filter(|it| it.is_object()).map(Access::deserialize);
        parsed.unwrap_or_else(|| Ok(Access::default())).unwrap_or_else(|error| {
            let template = "the `security` and `servers` of {} were not compared: {}";
            outcome.obstacles.push(Sentence::new(template, &[location, &error]));
            Access::default()
        })
    }

    /// The servers of two whole documents.
    pub(super) fn compare(&self, files: [&str; 2]) -> Outcome {
        let roots = files.map(Location::root);
        let mut outcome = Outcome::new(&roots[1]);
        let access = [0, 1].map(|side| self.access(side, &roots[side], &mut outcome));
        let key = if access[1].base_path.is_some() { "basePath" } else { "servers" };
        servers(access.map(|it| it.addresses()), &roots[1].join(key), &mut outcome);
        outcome
    }

    pub(super) fn compare_operation(&self, operations: [&Operation; 2], outcome: &mut Outcome) {
        // The operation, its path item and its document, of which the first that says something counts.
        let [old, new] = [0, 1].map(|side| {
            let (own, root) =
                (&operations[side].location, Location::root(&operations[side].document));
            let mut levels: Vec<_> =
                around(own).take(2).map(|it| self.access(side, &it, outcome)).collect();
            // The document's own outcome has its obstacles.
            levels.push(self.access(side, &root, &mut Outcome::new(&root)));
            levels
        });
        let location = &operations[1].location;
        if new[0].deprecated && !old[0].deprecated {
            let remark = Sentence::new(
                "the operation `{}` is now deprecated",
                &[&format!("{} {}", operations[1].method, operations[1].path)],
            );
            outcome.remarks.push((remark, Place::at(&location.join("deprecated"))));
        }
        if operations[1].is_callback {
            return;
        }
        if [&old, &new]
            .iter()
            .any(|levels| levels.iter().rev().skip(1).any(|it| !it.servers.is_empty()))
        {
            let addresses =
                |levels: &[Access]| levels.iter().map(Access::addresses).find(|it| !it.is_empty());
            servers(
                [&old, &new].map(|it| addresses(it).unwrap_or_default()),
                &location.join("servers"),
                outcome,
            );
        }
        let [held, needed] = [(0, &old), (1, &new)].map(|(side, levels)| {
            let ways = levels.iter().find_map(|it| it.security.clone()).filter(|it| !it.is_empty());
            let ways = ways.unwrap_or_else(|| vec![BTreeMap::new()]);
            let resolve = |way: BTreeMap<String, _>| {
                let schemes = way.into_iter().map(|(key, scopes)| {
                    (self.scheme(side, &operations[side].document, &key), (key, scopes))
                });
                schemes.collect::<BTreeMap<_, (String, BTreeSet<String>)>>()
            };
            ways.into_iter().map(resolve).collect::<Vec<_>>()
        });
        let refused = held.iter().find(|held| {
            !needed.iter().any(|way| {
                way.iter().all(|(scheme, (_, scopes))| {
                    held.get(scheme).is_some_and(|(_, own)| scopes.is_subset(own))
                })
            })
        });
        if let Some(way) = refused {
            let keys: Vec<_> = way.values().map(|(key, _)| key.as_str()).collect();
            let message = if keys.is_empty() {
                Sentence::new("the operation now needs credentials", &[])
            } else {
                Sentence::new(
                    "the credentials or scopes that were enough for `{}` no longer are",
                    &[&keys.join(", ")],
                )
            };
            outcome.lose("security", message, Place::at(&location.join("security")));
        }
    }

    fn scheme(&self, side: usize, document: &str, key: &str) -> Scheme {
        let root = Location::root(document);
        let stores =
            [root.join("components").join("securitySchemes"), root.join("securityDefinitions")];
        let json = stores.iter().find_map(|store| self.json(side, &store.join(key)));
        match json.and_then(|it| Scheme::deserialize(it).ok()).filter(|it| !it.r#type.is_empty()) {
            Some(scheme) if scheme.r#type == "basic" => Scheme {
                r#type: "http".to_owned(),
                scheme: "basic".to_owned(),
                ..Scheme::default()
            },
            Some(scheme) => Scheme {
                name: if scheme.r#in == "header" {
                    scheme.name.to_lowercase()
                } else {
                    scheme.name
                },
                scheme: scheme.scheme.to_lowercase(),
                ..scheme
            },
            None => Scheme { name: key.to_owned(), ..Scheme::default() },
        }
    }
}

impl Access {
    fn addresses(&self) -> Vec<String> {
        let urls = self.servers.iter().map(|server| {
            server.variables.iter().fold(server.url.clone(), |url, (name, Variable { default })| {
                let value = default.as_str().map_or_else(|| default.to_string(), str::to_owned);
                url.replace(&format!("{{{name}}}"), &value)
            })
        });
        urls.chain(self.base_path.clone()).map(|it| it.trim_end_matches('/').to_owned()).collect()
    }
}

/// Hosts come and go with deployments, but the path is a part of every operation's.
fn servers([old, new]: [Vec<String>; 2], location: &Location, outcome: &mut Outcome) {
    fn path(address: &str) -> &str {
        let Some((_, rest)) = address.split_once("//") else { return address };
        rest.find('/').map_or("", |at| &rest[at..])
    }
    let is_kept = old.iter().any(|was| new.iter().any(|is| path(was) == path(is)));
    if let (Some(was), Some(is), false) = (old.first(), new.first(), is_kept) {
        let message = Sentence::new("the server was at `{}`, and is now at `{}`", &[was, is]);
        return outcome.lose("servers", message, Place::at(location));
    }
    for gone in old.iter().filter(|it| it.contains("//") && !new.contains(it)) {
        outcome.remarks.push((
            Sentence::new("the server `{}` is no longer listed", &[gone]),
            Place::at(location),
        ));
    }
}
