//! The `--out` flag.

use std::path::Path;

use nearside::contracts::{ArtifactReadRequest, TaskOutput};
use nearside::{Engine, files};

use crate::failure::{Failure, Outcome};
use crate::{input, output};

/// Refuses a path that can't be written before any work is spent on its content.
pub(super) fn check(path: &Path) -> Outcome {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    if path.is_dir() {
        return Err(Failure::usage(format!(
            "--out needs a file, and {} is a folder",
            path.display()
        )));
    }
    match folder.filter(|folder| !folder.is_dir()) {
        Some(folder) => {
            Err(Failure::usage(format!("--out: the folder {} does not exist", folder.display())))
        }
        None if is_standard_output(path) => Ok(()),
        None => {
            files::check_writable(path).map_err(|error| Failure::usage(format!("--out: {error}")))
        }
    }
}

pub(super) fn is_standard_output(path: &Path) -> bool {
    path == input::STDIO || path == "/dev/stdout"
}

pub(super) fn artifact(engine: &Engine, output: &TaskOutput, path: &Path) -> Outcome {
    let TaskOutput::Artifact(output) = output else {
        unreachable!("`--out` is taken only with the delivery `artifact`");
    };
    let bytes = engine.read_artifact(&ArtifactReadRequest::new(output.artifact.id.clone()))?;
    if is_standard_output(path) {
        return output::bytes(&bytes);
    }
    files::write_whole(path, &bytes).map_err(Failure::failed)?;
    output::status(format_args!("Wrote {}", path.display()));
    Ok(())
}
