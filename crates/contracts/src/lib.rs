//! Exact Rust types for the wire documents that Nearside speaks.
