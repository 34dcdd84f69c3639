//! The engine's operations, each as a job.

use std::fs::File;
use std::path::PathBuf;

use nearside::contracts::{
    ArtifactReadRequest, ExtractRequest, TaskKind, TaskOutput, TaskRequest, decode,
};
use nearside::extraction::{Input, run_patiently};
use nearside::local_text::{LocalText, Model};
use nearside::{Config, Media, Submission};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use tokio::task::spawn_blocking;

use crate::events::Events;
use crate::failure::{Failure, encode};
use crate::job::Job;

#[pyclass(frozen, module = "nearside._native")]
pub(crate) struct Engine(nearside::Engine);

/// The arguments of `nearside.Engine`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    config: Option<PathBuf>,
    /// `Constraints`, as JSON.
    floor: String,
    model: Option<PathBuf>,
    offline: bool,
    auto_download: bool,
    cache_dir: Option<PathBuf>,
    transfer_log: Option<PathBuf>,
}

#[derive(FromPyObject)]
enum Recording {
    Bytes(PyBackedBytes),
    File(PathBuf),
}

impl Settings {
    fn build(self) -> Result<nearside::Engine, Failure> {
        let config =
            self.config.map_or_else(Config::discover, Config::load).map_err(Failure::Config)?;
        let mut config = config.constrain(decode(&self.floor)?);
        config = config.offline(self.offline).auto_download(self.auto_download);
        config = self.cache_dir.into_iter().fold(config, Config::cache_dir);
        config = self.transfer_log.into_iter().fold(config, Config::transfer_log);
        if let Some(name) = self.model {
            config =
                config.text_model(LocalText::ID, Model::named(name)).map_err(Failure::Config)?;
        }
        config.build().map_err(Failure::Config)
    }
}

fn submission(request: &str, recording: Option<Recording>) -> Result<Submission, Failure> {
    let submission = Submission::from(decode::<TaskRequest>(request)?);
    Ok(match recording {
        None => submission,
        Some(Recording::Bytes(bytes)) => submission.attach(Media::recording(&*bytes)),
        Some(Recording::File(path)) => {
            let recording = File::open(&path).and_then(Media::recording_file);
            let unreadable = |error| Failure::Document(format!("{}: {error}", path.display()));
            submission.attach(recording.map_err(unreadable)?)
        }
    })
}

#[pymethods]
impl Engine {
    #[new]
    fn new(py: Python<'_>, settings: Settings) -> Result<Self, Failure> {
        py.detach(|| settings.build()).map(Self)
    }

    /// A `TaskResult`, and the bytes of any artifact, which the engine then no longer holds.
    fn run(&self, request: String, recording: Option<Recording>) -> Job {
        let engine = self.0.clone();
        Job::new(async move {
            let result = engine.run(submission(&request, recording)?).await?;
            let mut bytes = None;
            if let TaskOutput::Artifact(output) = &result.output
                && output.artifact.destination_ref.is_none()
            {
                let id = &output.artifact.id;
                bytes = Some(engine.read_artifact(&ArtifactReadRequest::new(id.clone()))?);
                engine.dispose_artifact(id);
            }
            Ok((encode(&result), bytes))
        })
    }

    fn stream(&self, request: String, recording: Option<Recording>) -> Job {
        let engine = self.0.clone();
        Job::new(
            async move { Ok(Events::from(engine.stream(submission(&request, recording)?).await?)) },
        )
    }

    /// A `RoutePlan`.
    fn explain(&self, request: String) -> Job {
        let engine = self.0.clone();
        Job::new(
            async move { Ok(encode(&engine.explain(submission(&request, None)?).await?.plan)) },
        )
    }

    /// The events of the preparing that a run would wait for, or `None`. For speech that is the best
    /// voice's, even if a poorer one is ready.
    fn prepare_for(&self, request: String, recording: Option<Recording>) -> Job {
        let engine = self.0.clone();
        Job::new(async move {
            let request = submission(&request, recording)?;
            let is_speech = request.request().kind() == TaskKind::TextToSpeech;
            if !is_speech && !engine.explain(request.clone()).await?.prepares_first() {
                return Ok(None);
            }
            Ok(Some(Events::from(engine.prepare_for(request).await?)))
        })
    }

    /// Extracts from the request's text, or from that of `file`. Gives a `TaskResult`, the text, and what
    /// the text lacks of the file. One of many requests waits a rate limit out.
    fn extract(&self, request: String, file: Option<PathBuf>, is_one_of_many: bool) -> Job {
        let engine = self.0.clone();
        Job::new(async move {
            let (mut request, mut warnings) = (decode::<ExtractRequest>(&request)?, Vec::new());
            if let Some(path) = file {
                let input =
                    spawn_blocking(|| Input::file(path)).await.map_err(|_| Failure::Panic)?;
                let unreadable = |error| Failure::Document(format!("{}: {error}", input.source));
                let document = input.document.map_err(unreadable)?;
                (request.extract.text, warnings) = (document.text, document.warnings);
            }
            let result = if is_one_of_many {
                run_patiently(&engine, &request).await
            } else {
                engine.run(request.clone()).await
            };
            Ok((encode(&result?), request.extract.text, warnings))
        })
    }

    fn close(&self) -> Job {
        let engine = self.0.clone();
        Job::new(async move {
            engine.close().await;
            Ok(None::<bool>)
        })
    }
}
