//! Quantizes a checkpoint to a GGUF file, laid out as llama.cpp's own converter would.

use std::fmt;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Checkpoint;
use super::layout::{self, EMBEDDING, HEAD};
use super::quantize::Encoding;
use super::spec::{Order, Role, TensorSpec};
use super::weights::Weights;
use crate::gguf::encode::{self, Tensor};
use crate::gguf::{LAYER_EMBEDDINGS, write};
use crate::{Description, Error, IsCancelled};

/// About this many numbers are converted at a time, so that memory does not grow with the model.
const SLICE: usize = 1 << 22;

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
            _ if !matches!(role, Role::Plain | Role::Sensitive) => &[],
            Self::Q8 => &[Encoding::Q8_0],
            Self::Q4 if role == Role::Sensitive => &[Encoding::Q6K, Encoding::Q8_0],
            Self::Q4 => &[Encoding::Q4K, Encoding::Q4_1],
            Self::F32 => &[],
        };
        let fits = |it: &Encoding| matches!(shape, [.., _, row] if row.is_multiple_of(it.format().block_weights()));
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
    /// About how much memory the converted weights take. It needs only `config.json`.
    pub fn weight_bytes(&self, quantization: Quantization) -> u64 {
        let specs = layout::specs(&self.config, !self.config.tied);
        let loaded = specs.iter().filter(|spec| spec.target != LAYER_EMBEDDINGS);
        loaded.map(|spec| tensor(spec, quantization).bytes() as u64).fold(0, u64::saturating_add)
    }

    /// Converts these safetensors files into the GGUF file `target`. It gives up, with an error,
    /// once `is_cancelled`.
    pub fn convert(
        &self,
        shards: &[PathBuf],
        quantization: Quantization,
        target: &Path,
        is_cancelled: IsCancelled<'_>,
    ) -> Result<(), Error> {
        let (description, tokenizer) = (self.description(), self.tokenizer()?);
        let weights = Weights::open(&self.folder, shards)?;
        // As in `transformers`, a head that differs from the embedding overrides the flag.
        let has_head =
            !self.config.tied || weights.has(HEAD) && !weights.are_equal(HEAD, EMBEDDING)?;
        let specs = layout::specs(&self.config, has_head);
        weights.check(&specs, layout::unused(&self.config))?;

        let ropes = write::rope_tensors(description);
        let mut tensors = Vec::from_iter(specs.iter().map(|spec| tensor(spec, quantization)));
        tensors.extend(ropes.iter().map(|(name, numbers)| Tensor {
            name: (*name).to_owned(),
            shape: vec![numbers.len()],
            format: Encoding::F32.format(),
        }));
        let metadata =
            write::metadata(description, &self.settings, &tokenizer, quantization.file_type());
        let mut file = BufWriter::new(fs_err::File::create(target)?);
        encode::write_header(&mut file, &metadata, &tensors)?;
        for (spec, tensor) in specs.iter().zip(&tensors) {
            let (encoding, [rows, columns]) =
                (quantization.encoding(&spec.shape, spec.role), spec.size());
            let (rows, step) = (rows / spec.sources.len(), SLICE.div_ceil(columns));
            for source in &spec.sources {
                for first in (0..rows).step_by(step) {
                    if is_cancelled() {
                        return Err(Error::failed("the conversion was cancelled"));
                    }
                    let slice = first..rows.min(first + step);
                    file.write_all(&convert(
                        &weights,
                        source,
                        slice,
                        spec,
                        description,
                        encoding,
                    )?)?;
                }
            }
            encode::pad(&mut file, tensor.bytes())?;
        }
        for (_, numbers) in ropes {
            numbers.iter().try_for_each(|number| file.write_all(&number.to_le_bytes()))?;
            encode::pad(&mut file, size_of_val(&*numbers))?;
        }
        Ok(file.flush()?)
    }
}

fn tensor(spec: &TensorSpec, quantization: Quantization) -> Tensor {
    let format = quantization.encoding(&spec.shape, spec.role).format();
    Tensor { name: spec.target.clone(), shape: spec.shape.clone(), format }
}

/// The bytes of some of the rows that one source gives.
fn convert(
    weights: &Weights<'_>,
    source: &str,
    rows: Range<usize>,
    spec: &TensorSpec,
    description: &Description,
    encoding: Encoding,
) -> Result<Vec<u8>, Error> {
    let ([_, columns], rows) = (spec.size(), Vec::from_iter(rows.map(|row| spec.rows.source(row))));
    let (first, last) = rows.iter().min().zip(rows.iter().max()).expect("a slice has rows");
    let raw = weights.read_part(source, first * columns..(last + 1) * columns)?;
    let row_bytes = encoding.format().bytes(columns);
    let mut bytes = vec![0; rows.len() * row_bytes];
    bytes.par_chunks_mut(row_bytes).zip(&rows).for_each_init(
        || vec![0.0; columns],
        |numbers, (encoded, row)| {
            raw.widen((row - first) * columns, numbers);
            if spec.columns != Order::Same {
                *numbers =
                    (0..columns).map(|column| numbers[spec.columns.source(column)]).collect();
            }
            match spec.role {
                Role::Norm => {
                    numbers.iter_mut().for_each(|it| *it += description.family.norm_offset)
                }
                Role::Rate => numbers.iter_mut().for_each(|it| *it = -it.exp()),
                Role::Plain | Role::Sensitive | Role::Exact => {}
            }
            encoding.encode(numbers, encoded);
        },
    );
    Ok(bytes)
}
