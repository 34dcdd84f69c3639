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
    /// Streams that are a power of two apart would all want the same bank of the memory.
    const SKEW: usize = 197;
    let mut memory = Memory::new(1 << 30)?;
    memory.fill(1);
    let read = |share: &[u8]| {
        let mut lines = share.as_chunks::<64>().0.chunks_exact(share.len() / 64 / STREAMS - SKEW);
        let streams = [(); STREAMS].map(|()| lines.next().unwrap_or_default());
        let mut sums = [0_u8; 64];
        for at in 0..streams[0].len() {
            for stream in streams {
                sums.iter_mut().zip(&stream[at]).for_each(|(sum, byte)| *sum ^= byte);
            }
        }
        black_box(sums);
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
