//! The threads that a model works on.

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Error;

/// Says whether the caller has stopped waiting. Work then ends soon, with an error.
pub type IsCancelled<'a> = &'a (dyn Fn() -> bool + Sync);

/// How many threads a model gets: one for each physical core, or `RAYON_NUM_THREADS`, within what
/// the process is allowed. They share work by stealing it, and wait at no barrier, so one that loses
/// its core to another program holds up only the piece that it has taken.
pub fn threads() -> usize {
    let allowed = std::thread::available_parallelism().map_or(1, usize::from);
    let set = std::env::var("RAYON_NUM_THREADS").ok().and_then(|it| it.parse().ok());
    set.filter(|&threads| threads > 0).unwrap_or_else(num_cpus::get_physical).min(allowed)
}

pub(crate) fn pool() -> Result<ThreadPool, Error> {
    ThreadPoolBuilder::new().num_threads(threads()).build().map_err(Error::failed)
}

pub(crate) fn go_on(is_cancelled: IsCancelled<'_>) -> Result<(), Error> {
    if is_cancelled() { Err(Error::failed("the work was cancelled")) } else { Ok(()) }
}
