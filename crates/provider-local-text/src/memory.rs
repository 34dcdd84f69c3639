//! Refuses a model that this machine could not hold, before it is downloaded.

use nearside_transformer::{Checkpoint, Quantization};
use sysinfo::System;

/// What a process needs beside the weights: the tokenizer, activations and a short KV cache.
const OVERHEAD: u64 = 500_000_000;
/// What a weight takes at 4 bits, with the scales and the matrices that keep more.
const BYTES_AT_4_BITS: f64 = 0.62;

/// The bytes of memory that this process may have, if the system says.
pub(crate) fn of_machine() -> Option<u64> {
    let mut system = System::new();
    system.refresh_memory();
    let total = system.cgroup_limits().map_or(system.total_memory(), |it| it.total_memory);
    Some(total).filter(|&bytes| bytes > 0)
}

pub(crate) fn check_checkpoint(
    checkpoint: &Checkpoint,
    quantization: Quantization,
    memory: u64,
) -> Result<(), String> {
    check(checkpoint.weight_bytes(quantization), memory).map_err(|refusal| {
        let smaller = checkpoint.weight_bytes(Quantization::Q4);
        match check(smaller, memory) {
            Ok(()) => format!(
                "{refusal}. This one would fit at 4 bits, in {}: set `bits` to 4",
                gigabytes(smaller + OVERHEAD)
            ),
            Err(_) => refusal,
        }
    })
}

pub(crate) fn check(weights: u64, memory: u64) -> Result<(), String> {
    let (needed, room) = (weights.saturating_add(OVERHEAD), memory.saturating_sub(OVERHEAD));
    if needed <= memory {
        return Ok(());
    }
    Err(format!(
        "the model needs {} of memory, and this machine has {}. Weights of up to {} would fit, which is about \
         {:.1} billion parameters at 4 bits",
        gigabytes(needed),
        gigabytes(memory),
        gigabytes(room),
        room as f64 / BYTES_AT_4_BITS / 1e9
    ))
}

fn gigabytes(bytes: u64) -> String {
    format!("{:.1} GB", bytes as f64 / 1e9)
}
