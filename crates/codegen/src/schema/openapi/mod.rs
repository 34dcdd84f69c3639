//! OpenAPI documents, from Swagger 2 on: their definitions, their operations and the schemas of those.

mod direction;
mod discriminator;
mod labels;
mod nullable;
mod operation;
mod part;
mod read;

pub(super) use self::operation::Components;
pub(crate) use self::operation::{Content, Discriminator, Operation, Parameter, Place, Response};
