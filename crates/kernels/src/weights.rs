//! A model's matrices in one block of memory, and what can be done with them.

use std::io;
use std::marker::PhantomData;

use bytemuck::cast_slice;
use rayon::prelude::*;

use crate::format::Format;
use crate::input::Input;
use crate::memory::Memory;
use crate::panel::{Number, Panels};
use crate::product::{Bands, MAX_STREAMS};
use crate::simd::{Kernel, LANES, Lanes, Processor, Simd};
use crate::unpack::{ByType, GROUP, Quantized, with_type};

/// A thread reads about this much of a file at a time.
const READ_BYTES: usize = 256 << 10;
/// A thread takes at least this many products, or copies this many numbers, which outweighs the
/// cost of scheduling.
const MIN_PRODUCTS: usize = 1 << 15;
const MIN_COPIES: usize = 1 << 14;
/// It takes no more products than this, or than a few jobs have, so that the threads end together.
const MAX_PRODUCTS: usize = 1 << 20;

/// The memory that holds a model's matrices.
#[derive(Debug)]
pub struct Weights {
    processor: Processor,
    memory: Memory,
    used: usize,
}

/// A matrix within some [`Weights`].
#[derive(Clone, Copy, Debug)]
pub struct Matrix {
    format: Format,
    rows: usize,
    columns: usize,
    start: usize,
}

impl Matrix {
    /// The memory that a matrix takes, with its rows padded to a whole band. It saturates, since a
    /// file may claim any shape.
    pub fn bytes(format: Format, rows: usize, columns: usize) -> usize {
        format.bytes(columns).saturating_mul(rows.div_ceil(LANES)).saturating_mul(LANES)
    }

    /// The width of its input.
    pub fn columns(&self) -> usize {
        self.columns
    }

    fn band_bytes(&self) -> usize {
        Self::bytes(self.format, 1, self.columns)
    }
}

impl Weights {
    /// Reserves `bytes`, of which only what is used takes memory.
    pub fn new(processor: Processor, bytes: usize) -> io::Result<Self> {
        Ok(Self { processor, memory: Memory::new(bytes)?, used: 0 })
    }

    /// The instruction set that its products run on.
    pub fn processor(&self) -> Processor {
        self.processor
    }

    /// Adds a matrix. `read` fills a buffer with its bytes as GGUF has them, from an offset, and is
    /// called on several threads. `columns` has to be whole blocks, and the matrix has to fit.
    pub fn add(
        &mut self,
        format: Format,
        [rows, columns]: [usize; 2],
        read: impl Fn(usize, &mut [u8]) -> io::Result<()> + Sync,
    ) -> io::Result<Matrix> {
        let matrix = Matrix { format, rows, columns, start: self.used };
        let (row_bytes, band_bytes) = (format.bytes(columns), matrix.band_bytes());
        let memory = &mut self.memory[self.used..][..Matrix::bytes(format, rows, columns)];
        self.used += memory.len();
        let step = READ_BYTES.next_multiple_of(band_bytes);
        memory.par_chunks_mut(step).enumerate().try_for_each_init(
            Vec::new,
            |buffer, (index, bands)| {
                buffer.resize(step.min(rows * row_bytes - index * step), 0);
                read(index * step, buffer)?;
                for (rows, band) in buffer.chunks(band_bytes).zip(bands.chunks_mut(band_bytes)) {
                    format.pack(rows, row_bytes, band);
                }
                Ok::<_, io::Error>(())
            },
        )?;
        Ok(matrix)
    }

    /// Writes the numbers of one row.
    pub fn row(&self, matrix: &Matrix, row: usize, output: &mut [f32]) {
        let band = &self.bytes(matrix)[row / LANES * matrix.band_bytes()..][..matrix.band_bytes()];
        with_type(
            matrix.format,
            Lookup { processor: self.processor, band, lane: row % LANES, output },
        );
    }

    /// Replaces `output` with the matrix times each token's input, one token after another.
    pub fn multiply(&self, matrix: &Matrix, input: &Input<'_>, output: &mut Vec<f32>) {
        assert_eq!(input.columns, matrix.columns, "the input is as wide as the matrix");
        let (tokens, rows) = (input.tokens(), matrix.rows);
        output.resize(tokens * rows, 0.0);
        if tokens == 0 {
            return;
        }
        // The matrix is cut into a few stretches, and job `j` takes band `j` of each. So a thread that
        // does one job after another reads each stretch straight on.
        let (bytes, band_bytes, bands) =
            (self.bytes(matrix), matrix.band_bytes(), rows.div_ceil(LANES));
        let streams = (bands / (2 * rayon::current_num_threads())).clamp(1, MAX_STREAMS);
        let jobs = bands.div_ceil(streams);
        let mut sums = vec![[0.0; LANES]; jobs * streams * tokens];
        let products = streams * LANES * matrix.columns * tokens;
        let all = sums
            .par_chunks_mut(streams * tokens)
            .enumerate()
            .with_min_len(MIN_PRODUCTS.div_ceil(products))
            .with_max_len((MAX_PRODUCTS / products).max(4));
        all.for_each(|(job, sums)| {
            let (mut own, mut count) = ([&bytes[..0]; MAX_STREAMS], 0);
            for band in (job..bands).step_by(jobs) {
                own[count] = &bytes[band * band_bytes..][..band_bytes];
                count += 1;
            }
            with_type(
                matrix.format,
                Product { processor: self.processor, bands: &own[..count], input, sums },
            );
        });
        let by_token =
            output.par_chunks_mut(rows).enumerate().with_min_len(MIN_COPIES.div_ceil(rows));
        by_token.for_each(|(token, output)| {
            for (stream, stretch) in output.chunks_mut(jobs * LANES).enumerate() {
                let mut sums = sums[stream * tokens + token..].iter().step_by(streams * tokens);
                let (whole, rest) = stretch.as_chunks_mut::<LANES>();
                whole.iter_mut().zip(&mut sums).for_each(|(output, sums)| *output = *sums);
                rest.iter_mut().zip(sums.flatten()).for_each(|(output, sum)| *output = *sum);
            }
        });
    }

    fn bytes(&self, matrix: &Matrix) -> &[u8] {
        &self.memory[matrix.start..][..Matrix::bytes(matrix.format, matrix.rows, matrix.columns)]
    }
}

/// Writes the numbers of one row, from its bytes as GGUF has them.
pub fn dequantize(format: Format, bytes: &[u8], output: &mut [f32]) {
    let mut band = vec![0; bytes.len() * LANES];
    format.pack(bytes, bytes.len(), &mut band);
    with_type(format, Lookup { processor: Processor::SCALAR, band: &band, lane: 0, output });
}

/// A few bands times all tokens.
struct Product<'a> {
    processor: Processor,
    bands: &'a [&'a [u8]],
    input: &'a Input<'a>,
    sums: &'a mut [Lanes],
}

impl ByType for Product<'_> {
    fn quantized<Q: Quantized>(self) {
        let Self { processor, bands, input, sums } = self;
        let (inputs, tokens) = (&input.rounded, input.tokens());
        if tokens == 1 {
            processor.run(Bands::<Q, 1> { bands, inputs, tokens, sums, format: PhantomData });
        } else {
            processor.run(Bands::<Q, 0> { bands, inputs, tokens, sums, format: PhantomData });
        }
    }

    fn plain<N: Number>(self) {
        self.processor.run(Plain::<_, N>(self, PhantomData));
    }
}

/// One row of a band.
struct Lookup<'a> {
    processor: Processor,
    band: &'a [u8],
    lane: usize,
    output: &'a mut [f32],
}

impl ByType for Lookup<'_> {
    /// It is too little work to be worth a kernel for each processor.
    fn quantized<Q: Quantized>(self) {
        Processor::run_scalar(Dequantize::<Q>(self, PhantomData));
    }

    fn plain<N: Number>(self) {
        self.processor.run(Plain::<_, N>(self, PhantomData));
    }
}

struct Plain<T, N>(T, PhantomData<N>);

impl<N: Number> Kernel for Plain<Product<'_>, N> {
    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Product { bands, input, sums, .. } = self.0;
        let (length, ahead) = (input.columns, 2048);
        for (band, sums) in bands.iter().zip(sums.chunks_mut(input.tokens())) {
            let panels =
                Panels::<N> { vectors: cast_slice(band), length, count: 1, used: 0..length, ahead };
            panels.accumulate(simd, input.numbers, sums);
        }
    }
}

impl<N: Number> Kernel for Plain<Lookup<'_>, N> {
    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        for (number, vector) in self.0.output.iter_mut().zip(cast_slice(self.0.band)) {
            *number = simd.lanes(N::load(simd, vector))[self.0.lane];
        }
    }
}

struct Dequantize<'a, Q>(Lookup<'a>, PhantomData<Q>);

impl<Q: Quantized> Kernel for Dequantize<'_, Q> {
    fn run<S: Simd>(self, simd: S) {
        let Lookup { band, lane, output, .. } = self.0;
        let weights = Q::FORMAT.block_weights();
        let tiles = band.chunks_exact(Q::FORMAT.bytes(weights) * LANES);
        for (tile, output) in tiles.zip(output.chunks_exact_mut(weights)) {
            for (index, output) in output.chunks_exact_mut(GROUP).enumerate() {
                let group = Q::unpack(simd, tile, index);
                let levels =
                    group.levels.map(|run| simd.lanes(simd.with_bits(run))[lane].to_bits());
                let factors =
                    group.factors.map(|it| [it.scale, it.offset].map(|it| simd.lanes(it)[lane]));
                let levels = levels.into_iter().flat_map(u32::to_le_bytes);
                for (column, (number, level)) in output.iter_mut().zip(levels).enumerate() {
                    let [scale, offset] = factors[2 * column / GROUP];
                    *number = scale * f32::from(level) + offset;
                }
            }
        }
    }
}
