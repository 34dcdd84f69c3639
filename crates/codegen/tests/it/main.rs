//! The generator and its commands, from the outside.
#![cfg(test)]

mod codegen;
mod compat;
mod compat_command;
mod compat_files;
mod compat_openapi;
mod compat_report;
mod input;
mod languages;
mod names;
mod openapi;
mod options;
mod random;
mod refusals;
mod rust;
mod standalone;
mod suite;
mod support;
mod typify;
