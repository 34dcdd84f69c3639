//! The command, run as a user would run it.
#![cfg(test)]

mod asking;
mod auditing;
mod chatting;
mod documents;
mod extracting;
#[cfg(target_os = "linux")]
mod floor;
mod hearing;
mod keychain;
mod models;
mod requests;
mod searching;
mod serving;
mod support;
mod terminal;
mod usage;
