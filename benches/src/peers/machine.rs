//! What the processor has, and how fast its memory is.

use std::hint::black_box;

use anyhow::Result;
use nearside_kernels::{Memory, Processor};

use crate::measure::{model_threads, timed};

const FLAGS: [&str; 9] =
    ["avx2", "fma", "f16c", "avx_vnni", "avx512f", "avx512_vnni", "amx_int8", "asimddp", "i8mm"];

/// The processor's name, the flags that matter here, and Nearside's choice of kernels.
pub(super) fn describe() -> Result<String> {
    let info = fs_err::read_to_string("/proc/cpuinfo")?;
    let name =
        info.lines().find_map(|line| Some(line.strip_prefix("model name")?.split_once(": ")?.1));
    let flags: Vec<_> =
        FLAGS.into_iter().filter(|flag| info.split_whitespace().any(|it| it == *flag)).collect();
    let (name, threads) = (name.unwrap_or("unnamed"), model_threads());
    Ok(format!(
        "{threads} threads of {name} ({}); Nearside's kernels: {}",
        flags.join(" "),
        Processor::best()
    ))
}

/// The most bytes a second that the model's threads read, in a few tries. Each thread follows
/// several streams, since one alone would mostly wait.
pub(super) fn bandwidth() -> Result<f64> {
    const STREAMS: usize = 4;
    let mut memory = Memory::new(1 << 30)?;
    memory.fill(1);
    let read = |share: &[u8]| {
        let lines = share.as_chunks::<64>().0;
        let length = lines.len() / STREAMS;
        let firsts = (0..length)
            .flat_map(|at| (0..STREAMS).map(move |stream| lines[stream * length + at][0]));
        black_box(firsts.fold(0, u8::wrapping_add));
    };
    let pass = || {
        std::thread::scope(|scope| {
            memory
                .chunks(memory.len().div_ceil(model_threads()))
                .for_each(|share| drop(scope.spawn(|| read(share))));
        });
        Ok(())
    };
    (0..5).try_fold(0.0, |best: f64, _| Ok(best.max(memory.len() as f64 / timed(pass)?.0)))
}
