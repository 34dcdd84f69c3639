//! The planner, through its public API.
#![cfg(test)]

mod generate;
mod matching;
mod messages;
mod offer;
mod properties;
mod query;
mod ranking;
mod reasons;
mod support;
mod voices;
