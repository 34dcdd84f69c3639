//! What an API is sent and what it answers, in the same terms for every version of OpenAPI.

use std::fmt;

use indexmap::IndexMap;
use serde_json::Value;

use crate::refusal::Location;
use crate::schema::NodeId;

/// One method of one path. Each location is that of the object itself, after any `$ref` to it.
#[derive(Clone)]
pub(crate) struct Operation {
    /// The file of the OpenAPI document. The operation may be written in another.
    pub(crate) document: String,
    pub(crate) location: Location,
    /// In capitals.
    pub(crate) method: String,
    /// As written, or the key of a webhook. A callback has its operation, its key and its URL here.
    pub(crate) path: String,
    /// Whether the API sends the request and reads the response, as for a webhook.
    pub(crate) is_callback: bool,
    /// Its `operationId`.
    pub(crate) id: Option<String>,
    /// What the names of its types start with.
    pub(super) stem: String,
    /// Those of its path, and its own, which take their place.
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) request: Option<Request>,
    pub(crate) responses: Vec<Response>,
}

/// A parameter of a request, or a header of a response.
#[derive(Clone)]
pub(crate) struct Parameter {
    pub(crate) location: Location,
    pub(crate) name: String,
    pub(crate) place: Place,
    pub(crate) required: bool,
    pub(crate) schema: Option<NodeId>,
    /// How a value is written as text. Swagger's `collectionFormat` is given in these terms too.
    pub(crate) style: String,
    pub(crate) explode: bool,
    /// If the value is written as a document of this type, and not in a style.
    pub(crate) media_type: Option<String>,
}

/// Where a parameter is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Place {
    Path,
    Query,
    Header,
    Cookie,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Path => "path",
            Self::Query => "query",
            Self::Header => "header",
            Self::Cookie => "cookie",
        })
    }
}

/// A request's body. In Swagger 2 that is its `body` parameter, or an object of its `formData` parameters.
#[derive(Clone)]
pub(crate) struct Request {
    pub(crate) location: Location,
    pub(crate) required: bool,
    pub(crate) content: Vec<Content>,
}

#[derive(Clone)]
pub(crate) struct Response {
    pub(crate) location: Location,
    /// Such as `200`, `4XX` or `default`.
    pub(crate) status: String,
    pub(crate) content: Vec<Content>,
    pub(crate) headers: Vec<Parameter>,
}

/// A body in one media type.
#[derive(Clone)]
pub(crate) struct Content {
    pub(crate) location: Location,
    pub(crate) media_type: String,
    /// For a stream with nothing but an `itemSchema`, that of one item.
    pub(crate) schema: Option<NodeId>,
    pub(crate) unread: Vec<Unread>,
}

/// Something that bears on how a body is written, and that is kept only to tell whether it has changed.
#[derive(Clone, PartialEq)]
pub(crate) struct Unread {
    /// Such as `encoding`.
    pub(crate) key: &'static str,
    /// The member of the body that it is about, if it is about one.
    pub(crate) member: Option<String>,
    pub(crate) value: Value,
}

/// What documents keep for their operations to refer to, whether or not one does.
#[derive(Default)]
pub(crate) struct Components {
    pub(super) parameters: Vec<Parameter>,
    pub(super) requests: Vec<Request>,
    pub(super) responses: Vec<Response>,
}

/// The member that tells a reader which schema a value has. It changes no verdict.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Discriminator {
    pub(crate) property: String,
    /// The schemas that its `mapping` names for values of that member.
    pub(crate) mapping: IndexMap<String, NodeId>,
}
