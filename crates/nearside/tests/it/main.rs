//! Configuration, files and the ready host services.
#![cfg(test)]

mod config;
mod extraction;
mod files;
mod folders;
mod keys;
mod manual;
mod spans;
