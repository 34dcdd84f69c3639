//! `nearside._native`: the engine for Python. Requests and results cross as the contract's JSON.

mod engine;
mod events;
mod failure;
mod job;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::engine::Engine;
    #[pymodule_export]
    use crate::events::Events;
    #[pymodule_export]
    use crate::job::{Job, next_finished};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command, and returns its exit status.
    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| nearside_cli::main(arguments))
    }

    /// The language of a text, or `fallback` if it does not tell.
    #[pyfunction]
    fn detect_locale(text: &str, fallback: &str) -> String {
        nearside::detect_locale(text, fallback).to_owned()
    }

    /// Subtitles in SubRip or WebVTT, from the JSON of a list of segments.
    #[pyfunction]
    fn subtitles(segments: &str, is_srt: bool) -> Result<String, crate::failure::Failure> {
        use nearside::tasks::transcribe::{TranscriptFormat, TranscriptWriter};
        let segments: Vec<_> = nearside::contracts::decode(segments)?;
        let format = if is_srt { TranscriptFormat::Srt } else { TranscriptFormat::Vtt };
        Ok(TranscriptWriter::whole(format, &segments))
    }
}
