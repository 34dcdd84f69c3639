//! Decodes GGUF's narrow block types into levels and factors, 32 weights at a time.
//!
//! `d` and `m` are half-precision numbers. A block of the K types has 256 weights, in eight groups.

use std::array;

use super::BLOCK;
use super::narrow::Group;

pub(super) fn half(block: &[u8], at: usize) -> f32 {
    half::f16::from_le_bytes([block[at], block[at + 1]]).to_f32()
}

/// `d nibbles[16]`: a weight is `d·(q − 8)`.
pub(super) fn q4_0(block: &[u8], _: usize) -> Group {
    let scale = half(block, 0);
    Group { factors: [scale, -8.0 * scale], levels: levels(&block[2..], &[0; 4]) }
}

/// `d m nibbles[16]`: a weight is `d·q + m`.
pub(super) fn q4_1(block: &[u8], _: usize) -> Group {
    Group { factors: [half(block, 0), half(block, 2)], levels: levels(&block[4..], &[0; 4]) }
}

/// `d fifth_bits[4] nibbles[16]`: a weight is `d·(q − 16)`.
pub(super) fn q5_0(block: &[u8], _: usize) -> Group {
    let scale = half(block, 0);
    Group { factors: [scale, -16.0 * scale], levels: levels(&block[6..], &block[2..]) }
}

/// `d m fifth_bits[4] nibbles[16]`: a weight is `d·q + m`.
pub(super) fn q5_1(block: &[u8], _: usize) -> Group {
    Group { factors: [half(block, 0), half(block, 2)], levels: levels(&block[8..], &block[4..]) }
}

/// The first 16 weights are in the low halves of the bytes, and the others in the high halves.
fn levels(nibbles: &[u8], fifth_bits: &[u8]) -> [u8; BLOCK] {
    let (nibbles, fifth_bits) = (&nibbles[..16], &fifth_bits[..4]);
    array::from_fn(|at| {
        nibbles[at % 16] >> (at / 16 * 4) & 0x0f | (fifth_bits[at / 8] >> (at % 8) & 1) << 4
    })
}

/// `d m scales[12] nibbles[128]`. Each 32 bytes hold two groups, the first in their low halves.
pub(super) fn q4_k(block: &[u8], group: usize) -> Group {
    let nibbles = &block[16 + group / 2 * BLOCK..][..BLOCK];
    let levels = array::from_fn(|at| nibbles[at] >> (group % 2 * 4) & 0x0f);
    Group { factors: k_factors(block, group), levels }
}

/// `d m scales[12] fifth_bits[32] nibbles[128]`. Bit `g` of the fifth bits belongs to group `g`.
pub(super) fn q5_k(block: &[u8], group: usize) -> Group {
    let (fifth_bits, nibbles) = (&block[16..][..BLOCK], &block[48 + group / 2 * BLOCK..][..BLOCK]);
    let levels = array::from_fn(|at| {
        nibbles[at] >> (group % 2 * 4) & 0x0f | (fifth_bits[at] >> group & 1) << 4
    });
    Group { factors: k_factors(block, group), levels }
}

/// A weight is `d·scale·q − m·minimum`, where a group's scale and minimum have six bits each. Those
/// of the first four groups fill the low bits of eight bytes. The last four groups have their low
/// bits in four more bytes, and their high bits in what the first eight left free.
fn k_factors(block: &[u8], group: usize) -> [f32; 2] {
    let packed = &block[4..16];
    let (scale, minimum) = if group < 4 {
        (packed[group] & 63, packed[group + 4] & 63)
    } else {
        let low = packed[group + 4];
        (low & 0x0f | packed[group - 4] >> 6 << 4, low >> 4 | packed[group] >> 6 << 4)
    };
    [half(block, 0) * f32::from(scale), -half(block, 2) * f32::from(minimum)]
}

/// `nibbles[128] high_bits[64] scales[16] d`: a weight is `d·scale·(q − 32)`, with a signed scale for
/// each 16. Four groups share 64 bytes of nibbles and 32 bytes of high bits.
pub(super) fn q6_k(block: &[u8], group: usize) -> Group {
    let (four, place) = (group / 4, group % 4);
    let nibbles = &block[four * 64 + place % 2 * BLOCK..][..BLOCK];
    let high_bits = &block[128 + four * BLOCK..][..BLOCK];
    let levels = array::from_fn(|at| {
        nibbles[at] >> (place / 2 * 4) & 0x0f | (high_bits[at] >> (2 * place) & 3) << 4
    });
    let factor =
        |part: usize| half(block, 208) * f32::from(block[192 + 2 * group + part].cast_signed());
    Group { factors: [factor(0), factor(1)], levels }
}
