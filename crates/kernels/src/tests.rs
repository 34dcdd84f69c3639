//! Every kernel on every instruction set of this machine, against plain arithmetic in `f64`.
//!
//! That the types are unpacked as GGUF means them is tested in `nearside-transformer`, against
//! candle and llama.cpp.

use fastrand::Rng;
use half::{bf16, f16};

use super::*;

fn numbers(random: &mut Rng, count: usize) -> Vec<f32> {
    (0..count).map(|_| random.f32() * 2.0 - 0.8).collect()
}

/// Any bits, but for the halves, which have to be numbers. `fill` gives the worst case for overflow.
fn stored(random: &mut Rng, format: Format, count: usize, fill: Option<u8>) -> Vec<u8> {
    let block = |_| {
        let number = random.f32() - 0.4;
        let (size, halves) = (format.bytes(format.block_weights()), format.block().halves);
        let mut bytes: Vec<_> = (0..size).map(|_| fill.unwrap_or_else(|| random.u8(..))).collect();
        let at = if [Format::Q2K, Format::Q3K, Format::Q6K].contains(&format) {
            size - 2 * halves
        } else {
            0
        };
        for half in bytes[at..][..2 * halves].chunks_mut(2) {
            half.copy_from_slice(&f16::from_f32(random.f32() - 0.4).to_le_bytes());
        }
        if format == Format::F32 {
            number.to_le_bytes().to_vec()
        } else if format == Format::Bf16 {
            bf16::from_f32(number).to_le_bytes().to_vec()
        } else {
            bytes
        }
    };
    (0..count / format.block_weights()).flat_map(block).collect()
}

fn load(
    processor: Processor,
    format: Format,
    shape: [usize; 2],
    bytes: &[u8],
) -> (Weights, Matrix) {
    let mut weights = Weights::new(processor, Matrix::bytes(format, shape[0], shape[1])).unwrap();
    let read = |at: usize, into: &mut [u8]| {
        into.copy_from_slice(&bytes[at..][..into.len()]);
        Ok(())
    };
    let matrix = weights.add(format, shape, read).unwrap();
    (weights, matrix)
}

#[track_caller]
fn assert_close(actual: &[f32], expected: &[f64], share: f64, label: &str) {
    assert_eq!(actual.len(), expected.len(), "{label}");
    let limit = share * expected.iter().fold(0.0, |largest, it| it.abs().max(largest));
    for (index, (&actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert!(
            (f64::from(actual) - expected).abs() <= limit,
            "{label} [{index}]: {actual} for {expected}"
        );
    }
}

/// Without this, a broken detection would leave the other tests with the scalar kernels alone.
#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn every_instruction_set_that_linux_reports_is_found() {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap();
    let sets = [("AVX-512 with VNNI", "avx512_vnni"), ("AVX2", "avx2"), ("scalar", "fpu")];
    let reported = sets.iter().filter(|(_, flag)| info.split_whitespace().any(|it| it == *flag));
    let found = Vec::from_iter(Processor::all().map(|it| it.to_string()));
    assert_eq!(found, Vec::from_iter(reported.map(|it| it.0)));
}

#[test]
#[cfg(target_arch = "aarch64")]
fn neon_is_found_with_and_without_its_extensions() {
    use std::arch::is_aarch64_feature_detected as has;
    let skipped = if has!("dotprod") { usize::from(!has!("i8mm")) } else { 2 };
    let found = Vec::from_iter(Processor::all().map(|it| it.to_string()));
    assert_eq!(found, ["NEON with i8mm", "NEON with dot products", "NEON", "scalar"][skipped..]);
}

#[test]
fn a_convolution_is_the_plain_one() {
    let mut random = Rng::with_seed(4);
    for (inputs, outputs, taps, dilation) in [(5, 1, 7, 1), (32, 32, 3, 5), (3, 84, 1, 1)] {
        let steps = 2 * Conv1d::TILE;
        let [bias, weights, input] = [outputs, taps * inputs * outputs, (steps + 10) * inputs]
            .map(|count| numbers(&mut random, count));
        let weight = |tap: usize, i: usize, o: usize| weights[(tap * inputs + i) * outputs + o];
        let plain = |at: usize| {
            let (step, o) = (at / outputs, at % outputs);
            let terms = (0..taps).flat_map(|tap| (0..inputs).map(move |i| (tap, i)));
            let term = |(tap, i)| weight(tap, i, o) * input[(step + tap * dilation) * inputs + i];
            terms.map(term).chain([bias[o]]).map(f64::from).sum()
        };
        let expected = Vec::from_iter((0..steps * outputs).map(plain));
        for processor in Processor::all() {
            let mut output = vec![0.0; expected.len()];
            Conv1d::new(inputs, taps, dilation, &bias, weight).apply(
                processor,
                &input,
                &mut output,
            );
            assert_close(&output, &expected, 1e-5, &format!("{outputs} on {processor}"));
        }
    }
}

#[test]
fn a_product_is_the_plain_one_and_the_same_in_any_batch() {
    let mut random = Rng::with_seed(1);
    let cases = [
        (1, 1, 1, None),
        (13, 3, 7, None),
        (278, 2, 13, None),
        (16, 2, 5, Some(0xff)),
        (16, 2, 5, Some(0x7f)),
    ];
    for (format, _) in Format::ALL {
        for (rows, blocks, tokens, fill) in cases {
            let columns = blocks * format.block_weights().max(7);
            let bytes = stored(&mut random, format, rows * columns, fill);
            // Inputs that 8 bits hold exactly, so that their rounding hides nothing.
            let mut inputs: Vec<_> = (0..tokens * columns)
                .map(|at| if at % 32 == 0 || fill.is_some() { 127 } else { random.i8(-127..=127) })
                .map(|byte| f32::from(byte) / 64.0)
                .collect();
            inputs[columns * (tokens / 2)..][..columns.min(32) * tokens.min(2) / 2 / 32 * 32]
                .fill(0.0);

            let (weights, matrix) = load(Processor::SCALAR, format, [rows, columns], &bytes);
            let mut plain = vec![0.0; rows * columns];
            plain
                .chunks_mut(columns)
                .enumerate()
                .for_each(|(row, into)| weights.row(&matrix, row, into));
            let dot = |a: &[f32], b: &[f32]| {
                a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
            };
            let expected = inputs
                .chunks(columns)
                .flat_map(|x| plain.chunks(columns).map(move |row| dot(x, row)));
            let expected: Vec<f64> = expected.collect();

            for processor in Processor::all() {
                let (weights, matrix) = load(processor, format, [rows, columns], &bytes);
                let multiply = |inputs: &[f32]| {
                    let mut output = Vec::new();
                    weights.multiply(&matrix, &Input::new(processor, inputs, columns), &mut output);
                    output
                };
                let (together, label) = (multiply(&inputs), format!("{format:?} on {processor}"));
                assert_close(&together, &expected, 1e-4, &label);
                assert_eq!(
                    inputs.chunks(columns).flat_map(multiply).collect::<Vec<_>>(),
                    together,
                    "{label}"
                );
            }
        }
    }
}

/// candle lacks these two, so they are decoded here as GGUF defines them.
#[test]
fn the_non_linear_types_are_unpacked_as_they_are_defined() {
    let table = [-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113];
    for (format, start) in [(Format::Iq4Nl, 2), (Format::Iq4Xs, 8)] {
        let size = format.block_weights();
        let bytes = stored(&mut Rng::with_seed(5), format, 20 * size, None);
        let (weights, matrix) = load(Processor::best(), format, [20, size], &bytes);
        for (index, block) in bytes.chunks(format.bytes(size)).enumerate() {
            let plain = |at: usize| {
                let group = at / 32;
                let high = block[2 + group / 4] >> (group % 4 * 2) & 3;
                let low = block[4 + group / 2] >> (group % 2 * 4) & 15;
                let scale = if size == 32 { 1 } else { i32::from(high << 4 | low) - 32 };
                let nibble = block[start + group * 16 + at % 16] >> (at % 32 / 16 * 4) & 15;
                f16::from_le_bytes([block[0], block[1]]).to_f64()
                    * f64::from(scale * table[usize::from(nibble)])
            };
            let mut row = vec![0.0; size];
            weights.row(&matrix, index, &mut row);
            assert_close(&row, &Vec::from_iter((0..size).map(plain)), 1e-6, &format!("{format:?}"));
        }
    }
}

#[test]
fn inputs_are_rounded_to_the_nearest_level() {
    let inputs = numbers(&mut Rng::with_seed(2), 3 * 64);
    for processor in Processor::all() {
        let input = Input::new(processor, &inputs, 64);
        for (index, rounded) in input.rounded.iter().enumerate() {
            let bytes = rounded.runs.iter().flat_map(|run| run.to_le_bytes());
            let values: Vec<_> =
                bytes.map(|byte| f32::from(byte.cast_signed()) * rounded.scale).collect();
            let exact =
                inputs[index % 3 * 64 + index / 3 * 32..][..32].iter().map(|&it| f64::from(it));
            assert_close(
                &values,
                &exact.collect::<Vec<_>>(),
                0.501 / 127.0,
                &processor.to_string(),
            );
            assert!((rounded.sum - values.iter().sum::<f32>()).abs() < 1e-4);
        }
    }
}

#[test]
fn attention_is_the_plain_one_and_the_same_in_any_batch() {
    let mut random = Rng::with_seed(3);
    // The head size, the length, how many of the last tokens ask, and their window.
    for (size, length, count, window) in
        [(64_usize, 200_usize, 23, 999), (8, 65, 65, 5), (80, 130, 9, 70), (128, 1, 1, 1)]
    {
        let mut rounded = || -> Vec<f32> {
            numbers(&mut random, length * size)
                .into_iter()
                .map(|it| f16::from_f32(it).to_f32())
                .collect()
        };
        let (keys, values, queries) = (rounded(), rounded(), rounded());
        let cache = HeadCache::new(size);
        // What lies beyond the sequence is left over from another, and may be anything.
        let mut pages = vec![vec![0xff; cache.bytes()]; length.div_ceil(PAGE_TOKENS)];
        for (at, (key, value)) in keys.chunks(size).zip(values.chunks(size)).enumerate() {
            cache.store(&mut pages[at / PAGE_TOKENS], at % PAGE_TOKENS, key, value);
        }
        let pages: Vec<_> = pages.iter().map(Vec::as_slice).collect();
        let visible = |index: usize| {
            let end = length - count + index + 1;
            end.saturating_sub(window)..end
        };
        let plain = |(index, query): (usize, &[f32])| {
            let score = |at: usize| {
                query.iter().zip(&keys[at * size..]).map(|(q, k)| f64::from(q * k)).sum::<f64>()
            };
            let weights: Vec<_> = visible(index).map(|at| (at, (0.7 * score(at)).exp())).collect();
            let (total, values) = (weights.iter().map(|it| it.1).sum::<f64>(), &values);
            (0..size).map(move |dimension| {
                weights
                    .iter()
                    .map(|(at, weight)| weight * f64::from(values[at * size + dimension]))
                    .sum::<f64>()
                    / total
            })
        };
        let expected: Vec<_> =
            queries.chunks(size).take(count).enumerate().flat_map(plain).collect();

        for processor in Processor::all() {
            let in_batches = |batch: usize| {
                let mut numbers = queries[..count * size].to_vec();
                let all = numbers.chunks_mut(size).enumerate();
                let mut all: Vec<_> =
                    all.map(|(at, numbers)| Query { numbers, visible: visible(at) }).collect();
                all.chunks_mut(batch)
                    .for_each(|queries| attend(processor, cache, &pages, 0.7, queries));
                numbers
            };
            assert_close(&in_batches(count), &expected, 2e-5, &format!("{size} on {processor}"));
            assert_eq!(
                [in_batches(1), in_batches(5)],
                [in_batches(count), in_batches(count)],
                "{processor}"
            );
        }
    }
}

#[test]
fn activations_are_the_plain_ones_over_their_whole_range() {
    let inputs: Vec<_> = (-400..=400).map(|it| it as f32 / 3.0).chain([1e9, -1e9]).collect();
    let silu: fn(f64) -> f64 = |x| x / (1.0 + (-x).exp());
    let gelu = |x: f64| {
        x / 2.0 * (1.0 + ((2.0 / std::f64::consts::PI).sqrt() * (x + 0.044_715 * x.powi(3))).tanh())
    };
    for processor in Processor::all() {
        for (activation, plain) in [(Activation::Silu, silu), (Activation::Gelu, gelu)] {
            let mut gates = inputs.clone();
            gate(processor, activation, &mut gates, &vec![2.0; inputs.len()]);
            let mut alone = inputs.clone();
            activate(processor, activation, &mut alone);
            assert!(alone.iter().zip(&gates).all(|(alone, gated)| 2.0 * alone == *gated));
            for (&x, actual) in inputs.iter().zip(gates) {
                let expected = 2.0 * plain(x.into());
                let is_close =
                    (f64::from(actual) - expected).abs() <= 1e-6 * expected.abs().max(1.0);
                assert!(is_close, "{activation:?}({x}) on {processor}: {actual} for {expected}");
            }
        }
    }
}

#[test]
fn a_layer_norm_is_the_plain_one() {
    let mut random = Rng::with_seed(6);
    for width in [5, 64, 70] {
        let [weights, biases, input] = [width, width, 3 * width].map(|it| numbers(&mut random, it));
        let plain = |row: &[f32]| {
            let row = Vec::from_iter(row.iter().map(|&it| f64::from(it)));
            let mean = row.iter().sum::<f64>() / width as f64;
            let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / width as f64;
            let normal = |at: usize| (row[at] - mean) / (variance + 0.01).sqrt();
            Vec::from_iter(
                (0..width).map(|at| normal(at) * f64::from(weights[at]) + f64::from(biases[at])),
            )
        };
        let expected = Vec::from_iter(input.chunks(width).flat_map(plain));
        for processor in Processor::all() {
            let mut output = input.clone();
            layer_norm(processor, &mut output, [&weights, &biases], 0.01);
            assert_close(&output, &expected, 1e-5, &format!("{width} on {processor}"));
        }
    }
}

#[test]
fn a_scan_is_the_plain_recurrence_however_its_tokens_are_cut() {
    let (mut random, tokens, keys, values) =
        (Rng::with_seed(7), 9, 2 * STATE_ROWS, 2 * STATE_LANES);
    let [query, key, value] = [keys, keys, values].map(|it| numbers(&mut random, tokens * it));
    let (decay, strength) = (0.9, 0.3);
    for is_delta_rule in [false, true] {
        let (mut state, mut expected) = (vec![vec![0.0; keys]; values], Vec::new());
        for token in 0..tokens {
            let dot = |with: &[f32], column: &[f64]| -> f64 {
                with[token * keys..].iter().zip(column).map(|(&a, b)| f64::from(a) * b).sum()
            };
            for (column, &value) in state.iter_mut().zip(&value[token * values..]) {
                column.iter_mut().for_each(|it| *it *= f64::from(decay));
                let held = if is_delta_rule { dot(&key, column) } else { 0.0 };
                for (cell, &key) in column.iter_mut().zip(&key[token * keys..]) {
                    *cell += f64::from(key * strength) * (f64::from(value) - held);
                }
                expected.push(dot(&query, column));
            }
        }
        for processor in Processor::all() {
            let [whole, cut] = [tokens, 2].map(|size| {
                let (mut state, mut output) =
                    (vec![0.0; keys * values], vec![0.0; tokens * values]);
                let inputs = query.chunks(keys).zip(key.chunks(keys)).zip(value.chunks(values));
                let mut steps = Vec::from_iter(inputs.zip(output.chunks_mut(values)).map(
                    |(((query, key), value), output)| Step {
                        query,
                        key,
                        value,
                        decay,
                        strength,
                        output,
                    },
                ));
                steps
                    .chunks_mut(size)
                    .for_each(|it| scan(processor, is_delta_rule, &mut state, it));
                output
            });
            assert_close(&whole, &expected, 1e-5, &format!("{is_delta_rule} on {processor}"));
            assert_eq!(whole, cut);
        }
    }
}

#[test]
fn a_short_convolution_goes_on_from_its_history() {
    for processor in Processor::all() {
        let (taps, bias, mut history) = ([100.0, 0.0, 10.0, 0.0, 1.0, -1.0], [0.0, 0.5], [0.0; 4]);
        let mut rows = [1.0, 1.0, 2.0, 2.0, 3.0, 3.0, 4.0, 4.0];
        let (first, rest) = rows.split_at_mut(2);
        convolve(processor, [&taps, &bias], &mut history, first);
        convolve(processor, [&taps, &bias], &mut history, rest);
        assert_eq!(rows, [1.0, -0.5, 12.0, -1.5, 123.0, -2.5, 234.0, -3.5], "{processor}");
    }
}
