//! One request, run on many documents.

use std::fmt;
use std::num::NonZeroUsize;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::stream::{self, BoxStream, Stream, StreamExt};
use nearside_contracts::{ErrorClass, ExtractRequest, TaskOutput, TaskResult};
use nearside_engine::{Engine, Error};
use tokio::sync::{Semaphore, mpsc};

use super::input::Input;
use super::record::Record;

/// How many times as many documents are held as are run at once. Finished ones wait for a slow one that
/// comes before them, and with no such room the model would idle meanwhile.
const WINDOW: usize = 4;
/// The pauses before a run is tried again, where its provider asks for none.
const BACKOFF: [Duration; 3] =
    [Duration::from_secs(1), Duration::from_secs(4), Duration::from_secs(16)];
const MAX_PAUSE: Duration = Duration::from_secs(120);

/// Runs an `extract` request on each of many documents.
#[derive(Clone, Debug)]
#[must_use]
pub struct Extractor {
    engine: Engine,
    request: Arc<ExtractRequest>,
    jobs: NonZeroUsize,
}

impl Extractor {
    /// How many documents are run at once by default. A model on the device takes them in one batch.
    pub const DEFAULT_JOBS: NonZeroUsize = NonZeroUsize::new(16).expect("16 is not 0");

    /// Each document's text takes the place of the request's.
    pub fn new(engine: Engine, request: ExtractRequest) -> Self {
        Self { engine, request: Arc::new(request), jobs: Self::DEFAULT_JOBS }
    }

    /// Sets how many documents are run at once.
    pub fn jobs(self, jobs: NonZeroUsize) -> Self {
        Self { jobs, ..self }
    }

    /// A record for each input, in the inputs' order. One that fails does not stop the rest, and one
    /// that meets a rate limit is tried again three times. Dropping the stream cancels its runs.
    ///
    /// The inputs are drawn on a thread of their own, so they may block. Only a few times as many as
    /// there are jobs are held at once, however many there are.
    pub fn records<I>(&self, inputs: I) -> Records
    where
        I: IntoIterator<Item = Input, IntoIter: Send + 'static>,
    {
        let jobs = self.jobs.get().min(Semaphore::MAX_PERMITS / WINDOW);
        let (extractor, slots) = (self.clone(), Arc::new(Semaphore::new(jobs)));
        let records = drawn(inputs.into_iter()).map(move |input| {
            let (extractor, slots) = (extractor.clone(), Arc::clone(&slots));
            async move {
                let _slot = slots.acquire().await.expect("the semaphore is never closed");
                extractor.record(input).await
            }
        });
        Records(records.buffered(WINDOW * jobs).boxed())
    }

    /// Extracts from one document.
    pub async fn record(&self, input: Input) -> Record {
        let document = match &input.document {
            Ok(document) => document,
            Err(error) => {
                let outcome = Err(error.clone().into());
                return Record { input, outcome, warnings: Vec::new(), provenance: None };
            }
        };
        let mut request = ExtractRequest::clone(&self.request);
        request.extract.text.clone_from(&document.text);
        if let Some(schema) = &input.schema {
            request.extract.schema.clone_from(schema);
        }
        let mut warnings = document.warnings.clone();
        let (outcome, provenance) = match run_patiently(&self.engine, &request).await {
            Ok(result) => {
                warnings.extend(result.warnings.iter().flatten().map(|it| it.message.to_string()));
                let TaskOutput::Extraction(found) = result.output else {
                    unreachable!("an `extract` request ends with an extraction")
                };
                (Ok(found), result.provenance)
            }
            Err(error) => (Err(error.clone().into()), error.provenance().cloned()),
        };
        Record { input, outcome, warnings, provenance }
    }
}

/// Runs one of many requests that are made at once. That is what meets a rate limit, so it is tried
/// again three times after one.
pub async fn run_patiently(engine: &Engine, request: &ExtractRequest) -> Result<TaskResult, Error> {
    let mut pauses = BACKOFF.into_iter();
    loop {
        let result = engine.run(request.clone()).await;
        let refusal = result.as_ref().err().filter(|error| {
            error.is_retryable()
                && (error.class() == ErrorClass::RateLimited || error.retry_after().is_some())
        });
        let pause = refusal.zip(pauses.next()).map(|(it, pause)| it.retry_after().unwrap_or(pause));
        match pause.filter(|pause| *pause <= MAX_PAUSE) {
            Some(pause) => tokio::time::sleep(pause).await,
            None => return result,
        }
    }
}

/// The items of an iterator that may block. Its panic is passed on, or it would look like its end.
fn drawn(mut inputs: impl Iterator<Item = Input> + Send + 'static) -> impl Stream<Item = Input> {
    let (sender, receiver) = mpsc::channel(1);
    let reader = std::thread::spawn(move || {
        let _ = inputs.try_for_each(|input| sender.blocking_send(input).map_err(drop));
    });
    stream::unfold((receiver, reader), async |(mut receiver, reader)| match receiver.recv().await {
        Some(input) => Some((input, (receiver, reader))),
        None => reader.join().map_or_else(|panic| std::panic::resume_unwind(panic), |()| None),
    })
}

/// The records of [`Extractor::records`]. It is also a [`Stream`].
#[must_use = "nothing is extracted unless the records are read"]
pub struct Records(BoxStream<'static, Record>);

impl Records {
    /// The next record, or `None` after the last. If this call is dropped, no record is lost.
    pub async fn next(&mut self) -> Option<Record> {
        self.0.next().await
    }
}

impl Stream for Records {
    type Item = Record;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Record>> {
        self.0.poll_next_unpin(context)
    }
}

impl fmt::Debug for Records {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Records").finish_non_exhaustive()
    }
}
