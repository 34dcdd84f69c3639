//! What goes wrong, on its way to one of the classes in `nearside.errors`.

use nearside::contracts::DecodeError;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

pub(crate) enum Failure {
    Run(nearside::Error),
    Config(nearside::ConfigError),
    /// A file can't be read. The message names it.
    Document(String),
    Panic,
}

impl From<nearside::Error> for Failure {
    fn from(error: nearside::Error) -> Self {
        Self::Run(error)
    }
}

impl From<DecodeError> for Failure {
    fn from(error: DecodeError) -> Self {
        Self::Run(error.into())
    }
}

/// Only for a thread of Python's.
impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        let (maker, argument) = match failure {
            Failure::Run(error) => ("from_json", encode(&error.to_wire())),
            Failure::Config(error) => ("ConfigError", error.to_string()),
            Failure::Document(message) => ("DocumentError", message),
            Failure::Panic => {
                let message = "Nearside hit a bug of its own; standard error has the details";
                return PyRuntimeError::new_err(message);
            }
        };
        Python::attach(|py| {
            let made =
                py.import("nearside.errors").and_then(|it| it.call_method1(maker, (argument,)));
            made.map_or_else(|error| error, Self::from_value)
        })
    }
}

pub(crate) fn encode(document: &impl serde::Serialize) -> String {
    serde_json::to_string(document).expect("a document has only strings for keys")
}
