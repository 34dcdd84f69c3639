//! The engine of one invocation, and Ctrl-C.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use nearside::contracts::{StreamEvent, StreamTerminalOutcome};
use nearside::{Cancellation, Config, Engine, EventStream};

use crate::failure::{CANCELLED, Failure, Outcome};
use crate::flags::Global;
use crate::output;

const INTERRUPTED: &str = "interrupted by Ctrl-C";

pub(crate) struct Session {
    pub(crate) engine: Engine,
    /// Cancelled by Ctrl-C.
    interrupt: Arc<Mutex<Cancellation>>,
}

pub(crate) fn config(global: &Global) -> Outcome<Config> {
    let config = global.config.as_ref().map_or_else(Config::discover, Config::load);
    Ok(config.map_err(Failure::usage)?.auto_download(true).offline(global.offline))
}

/// Says which files are in force, and which floor.
pub(crate) fn describe(config: &Config) -> Outcome {
    let files: Vec<_> = config.files().iter().map(|path| path.display().to_string()).collect();
    output::status(match &files[..] {
        [] => "Configuration: no file".to_owned(),
        [only] => format!("Configuration: {only}"),
        [first, rest @ ..] => {
            format!("Configuration: {first}, with the floor of {}", rest.join(" and "))
        }
    });
    let floor = config.floor().map_err(Failure::usage)?;
    let settings = [
        floor.privacy.map(|level| format!("privacy = {level}")),
        floor.cloud.map(|policy| format!("cloud = {policy}")),
        config.is_offline().then(|| "offline".to_owned()),
    ];
    let settings = Vec::from_iter(settings.into_iter().flatten()).join(", ");
    output::status(format_args!("Floor: {}", if settings.is_empty() { "none" } else { &settings }));
    if let Some(file) = config.transfer_file() {
        output::status(format_args!("Transfers are recorded in {}", file.path().display()));
    }
    Ok(())
}

/// Builds the configured engine, does `work` with it, and closes it.
pub(crate) fn with_engine(global: &Global, work: impl AsyncFnOnce(&Session) -> Outcome) -> Outcome {
    with(config(global)?.build().map_err(Failure::usage)?, work)
}

/// Does `work` with the engine, and closes it.
pub(crate) fn with(engine: Engine, work: impl AsyncFnOnce(&Session) -> Outcome) -> Outcome {
    let session = Session { engine, interrupt: Arc::new(Mutex::new(Cancellation::new())) };
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let runtime = runtime.map_err(Failure::failed)?;
    runtime.spawn(listen(Arc::clone(&session.interrupt)));
    let outcome = runtime.block_on(async {
        let outcome = work(&session).await;
        session.engine.close().await;
        outcome
    });
    // A name look-up or a model's conversion that was cancelled may still hold a thread.
    runtime.shutdown_background();
    outcome
}

/// The first Ctrl-C cancels. A second one ends the process, whatever it is stuck in.
async fn listen(interrupt: Arc<Mutex<Cancellation>>) {
    while tokio::signal::ctrl_c().await.is_ok() {
        let interrupt = lock(&interrupt);
        if interrupt.is_cancelled() {
            std::process::exit(CANCELLED.into());
        }
        interrupt.cancel(INTERRUPTED);
    }
}

fn lock(interrupt: &Mutex<Cancellation>) -> MutexGuard<'_, Cancellation> {
    interrupt.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Session {
    pub(crate) fn interrupt(&self) -> Cancellation {
        lock(&self.interrupt).clone()
    }

    /// Makes the next Ctrl-C a first one again.
    pub(crate) fn reset_interrupt(&self) {
        *lock(&self.interrupt) = Cancellation::new();
    }

    /// Waits for a call that has no terminal event to report a cancel with.
    pub(crate) async fn unless_interrupted<T>(&self, call: impl Future<Output = T>) -> Outcome<T> {
        let interrupt = self.interrupt();
        tokio::select! {
            biased;
            _ = interrupt.cancelled() => Err(Failure::cancelled()),
            result = call => Ok(result),
        }
    }

    /// Shows each event to `on_event`, the terminal included, and returns how the stream ended.
    pub(crate) async fn follow(
        &self,
        mut events: EventStream,
        mut on_event: impl FnMut(&StreamEvent) -> Outcome,
    ) -> Outcome<StreamTerminalOutcome> {
        let (interrupt, mut is_cancelled) = (self.interrupt(), false);
        loop {
            let event = tokio::select! {
                biased;
                reason = interrupt.cancelled(), if !is_cancelled => {
                    is_cancelled = true;
                    events.cancel(reason);
                    continue;
                }
                event = events.next() => event,
            };
            let event = event.expect("a stream ends with its terminal event");
            on_event(&event)?;
            if let StreamEvent::Terminal(terminal) = event {
                return Ok(terminal.payload);
            }
        }
    }
}

/// Turns any ending but `completed` into a failure.
pub(crate) fn completed(
    outcome: StreamTerminalOutcome,
) -> Outcome<nearside::contracts::CompletedOutcome> {
    match outcome {
        StreamTerminalOutcome::Completed(completed) => Ok(completed),
        StreamTerminalOutcome::Error(failed) => Err(nearside::Error::from(failed.error).into()),
        StreamTerminalOutcome::Cancelled(_) => Err(Failure::cancelled()),
        _ => unreachable!("the contract has no other outcome"),
    }
}
