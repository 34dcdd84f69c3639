//! The generator on this repository's own schemas, and the workspace's release profile.

#![cfg(test)]

mod compat;
mod files;
mod profile;
