//! Quantizes a checkpoint to a GGUF file, laid out as llama.cpp's own converter would.

use std::fmt;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Checkpoint;
use super::layout::{self, EMBEDDING, HEAD, Role, TensorSpec};
use super::quantize::Encoding;
use super::weights::{RawTensor, Weights};
use crate::gguf::encode::{self, Tensor};
use crate::gguf::write;
use crate::{Description, Error};

/// How many bits converted weights get.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Quantization {
    /// Q8_0, whose answers are nearly those of the original.
    #[default]
    Q8,
    /// Q4_K, with Q6_K where rounding hurts most. It takes about 60% of the memory, and is less
    /// accurate, the more so the smaller the model.
    Q4,
    /// No rounding, at four times the size of `Q8`. It is for telling a bug from rounding.
    F32,
}

impl Quantization {
    /// The first of its types whose blocks divide a row. Vectors keep their precision.
    fn encoding(self, shape: &[usize], role: Role) -> Encoding {
        let choices: &[Encoding] = match self {
            Self::Q8 => &[Encoding::Q8_0],
            Self::Q4 if role == Role::Sensitive => &[Encoding::Q6K, Encoding::Q8_0],
            Self::Q4 => &[Encoding::Q4K, Encoding::Q4_1],
            Self::F32 => &[],
        };
        let fits = |it: &Encoding| matches!(shape, [_, row] if row.is_multiple_of(it.format().block_weights()));
        choices.iter().copied().find(fits).unwrap_or(Encoding::F32)
    }

    /// The type of a matrix that is no more sensitive to rounding than most.
    pub(crate) fn of_matrix(self, shape: [usize; 2]) -> Encoding {
        self.encoding(&shape, Role::Plain)
    }

    /// `general.file_type`, which names the type of most tensors.
    fn file_type(self) -> u32 {
        match self {
            Self::F32 => 0,
            Self::Q8 => 7,
            Self::Q4 => 15,
        }
    }
}

/// The GGUF type of most tensors, as file names spell it: `q8_0`, `q4_k` or `f32`.
impl fmt::Display for Quantization {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Q8 => "q8_0",
            Self::Q4 => "q4_k",
            Self::F32 => "f32",
        })
    }
}

impl Checkpoint {
    /// Converts these safetensors files into the GGUF file `target`. It gives up, with an error,
    /// once `is_cancelled`.
    pub fn convert(
        &self,
        shards: &[PathBuf],
        quantization: Quantization,
        target: &Path,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Result<(), Error> {
        let (description, tokenizer) = (self.description(), self.tokenizer()?);
        let weights = Weights::open(&self.folder, shards)?;
        // As in `transformers`, a head that differs from the embedding overrides the flag.
        let has_head =
            !self.config.tied || weights.has(HEAD) && !weights.are_equal(HEAD, EMBEDDING)?;
        let specs = layout::specs(&self.config, has_head);
        weights.check(&specs)?;

        let converted = specs.par_iter().map(|spec| {
            if is_cancelled() {
                return Err(Error::failed("the conversion was cancelled"));
            }
            Ok(convert(&weights.read(&spec.source, &spec.shape)?, spec, description, quantization))
        });
        let converted: Vec<_> = converted.collect::<Result<_, _>>()?;
        let mut tensors: Vec<_> = converted.into_iter().flatten().collect();
        tensors.extend(write::rope_tensors(description).into_iter().map(|(name, numbers)| {
            Tensor {
                name: name.to_owned(),
                shape: vec![numbers.len()],
                format: Encoding::F32.format(),
                bytes: numbers.into_iter().flat_map(f32::to_le_bytes).collect(),
            }
        }));

        let metadata =
            write::metadata(description, &self.settings, &tokenizer, quantization.file_type());
        let mut file = BufWriter::new(fs_err::File::create(target)?);
        encode::write(&mut file, &metadata, &tensors)?;
        Ok(file.flush()?)
    }
}

/// A vector is taken as a matrix of one column.
fn convert(
    source: &RawTensor,
    spec: &TensorSpec,
    description: &Description,
    quantization: Quantization,
) -> Vec<Tensor> {
    let encoding = quantization.encoding(&spec.shape, spec.role);
    let (format, mut shape) = (encoding.format(), spec.shape.clone());
    shape[0] /= spec.targets.len();
    let (rows, columns) = (shape[0], shape.get(1).copied().unwrap_or(1));
    let targets = spec.targets.iter().enumerate().map(|(piece, name)| {
        let mut bytes = vec![0; rows * format.bytes(columns)];
        let encoded_rows = bytes.par_chunks_mut(format.bytes(columns)).enumerate();
        encoded_rows.for_each_init(
            || vec![0.0; columns],
            |numbers, (row, encoded)| {
                let mut row = piece * rows + row;
                if spec.role == Role::Interleaved {
                    row = before_interleaving(row, description.head_size);
                }
                source.widen(row * columns, numbers);
                if spec.role == Role::Norm {
                    numbers.iter_mut().for_each(|it| *it += description.family.norm_offset);
                }
                encoding.encode(numbers, encoded);
            },
        );
        Tensor { name: name.clone(), shape: shape.clone(), format, bytes }
    });
    targets.collect()
}

/// Where a row was before each head's rows `a0 a1 … b0 b1 …` became `a0 b0 a1 b1 …`.
fn before_interleaving(row: usize, head_size: usize) -> usize {
    let within = row % head_size;
    row - within + within % 2 * (head_size / 2) + within / 2
}
