//! Timing. Contestants take turns, so that whatever else the machine does falls on all of them.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::Result;

/// Does its work once, and says what it measured.
pub(crate) type Contestant<'a, T> = &'a mut dyn FnMut() -> Result<T>;

/// Gives each contestant one turn to warm up and then `rounds` that count. Each round starts with
/// the next contestant.
pub(crate) fn interleave<T, const N: usize>(
    rounds: usize,
    contestants: [Contestant<'_, T>; N],
) -> Result<[Vec<T>; N]> {
    let mut samples = std::array::from_fn(|_| Vec::with_capacity(rounds));
    for round in 0..=rounds {
        for index in (0..N).map(|turn| (round + turn) % N) {
            let sample = contestants[index]()?;
            if round > 0 {
                samples[index].push(sample);
            }
        }
    }
    Ok(samples)
}

/// The median seconds per call of functions that are too quick to time one call at a time.
pub(crate) fn per_call<const N: usize>(functions: [&dyn Fn(); N]) -> Result<[f64; N]> {
    const ROUNDS: usize = 1501;
    /// So short that most turns end before the system interrupts them.
    const TURN: Duration = Duration::from_micros(200);

    let mut turns = functions.map(|function| {
        let started = Instant::now();
        let calls = (1..).take_while(|_| started.elapsed() < TURN).inspect(|_| function()).count();
        let calls = calls.max(1);
        move || {
            let started = Instant::now();
            (0..calls).for_each(|_| function());
            Ok(started.elapsed().as_secs_f64() / calls as f64)
        }
    });
    let contestants = turns.each_mut().map(|turn| turn as Contestant<'_, f64>);
    Ok(interleave(ROUNDS, contestants)?.map(median))
}

/// Calls `function` so that the compiler can neither foresee its input nor skip its work. Dropping
/// the output is part of the call.
pub(crate) fn call<I: ?Sized, O>(input: &I, function: impl Fn(&I) -> O) -> impl Fn() {
    move || drop(black_box(function(black_box(input))))
}

/// The seconds that `work` takes, and its output.
pub(crate) fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let started = Instant::now();
    let output = work()?;
    Ok((started.elapsed().as_secs_f64(), output))
}

pub(crate) fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples: Vec<_> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    samples.get(samples.len() / 2).copied().unwrap_or(f64::NAN)
}

/// What the model runtimes use unless told otherwise: a thread for each physical core.
pub(crate) fn model_threads() -> usize {
    nearside_transformer::threads()
}

/// Lets the last contestant's threads stop spinning, so that they take no time from the next.
pub(crate) fn settle() {
    std::thread::sleep(Duration::from_millis(200));
}
