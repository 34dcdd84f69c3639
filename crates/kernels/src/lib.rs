//! The arithmetic of a transformer and of a vocoder on the CPU. It knows nothing of models or files.
//!
//! Each kernel is written once, on vectors of 16 lanes, and compiled for every [`Processor`]. The
//! best one that the machine has is chosen at run time.
//!
//! Two rules hold throughout:
//!
//! - **A lane is an output.** The 16 lanes are 16 rows of a matrix, 16 positions of the KV cache or
//!   16 channels, so sums never cross lanes.
//! - **Each sum has one order.** A token's result is the same to the last bit, whichever tokens are
//!   computed with it and however many threads there are. That is what lets a cached prefix, or a
//!   batch of requests, give the answer that the request would get alone.
//!
//! Work is shared out on the rayon pool that a function is called in.

mod attention;
mod conv;
mod elementwise;
mod format;
mod input;
mod memory;
mod notice;
mod panel;
mod product;
mod recurrence;
mod simd;
#[cfg(test)]
mod tests;
mod unpack;
mod weights;

pub use self::attention::{HeadCache, PAGE_TOKENS, Query, attend};
pub use self::conv::Conv1d;
pub use self::elementwise::{Activation, activate, gate, layer_norm, rms_norm};
pub use self::format::Format;
pub use self::input::Input;
pub use self::memory::Memory;
pub use self::notice::warn_if_unoptimised;
pub use self::recurrence::{STATE_LANES, STATE_ROWS, Step, convolve, scan};
pub use self::simd::Processor;
pub use self::weights::{Matrix, Weights, dequantize};
