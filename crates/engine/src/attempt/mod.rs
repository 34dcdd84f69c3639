//! A provider at work, and what a task kind's module is given to deliver its output. Nothing here
//! knows a kind.

mod budget;
mod delivery;
mod execution;
mod failure;
mod feed;
mod record;

pub(crate) use self::budget::Budget;
pub(crate) use self::delivery::{Delivery, RunState};
pub(crate) use self::failure::{Effect, Failure};
pub(crate) use self::feed::Feed;
pub(crate) use self::record::Record;
