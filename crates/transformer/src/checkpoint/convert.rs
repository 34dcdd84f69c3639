//! Quantizes a checkpoint to a GGUF file, laid out as llama.cpp's own converter would.

use std::fmt;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use candle_core::quantized::{GgmlDType, QTensor, gguf_file};
use candle_core::{DType, Device, Tensor};
use rayon::prelude::*;

use super::Checkpoint;
use super::layout::{self, EMBEDDING, HEAD, Part, Role};
use super::weights::Weights;
use crate::gguf::write;
use crate::{Description, Error};

/// How many bits converted weights get.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Quantization {
    /// Q8_0, whose answers are all but those of the original.
    #[default]
    Q8,
    /// Q4_K, with Q6_K where rounding hurts most. It takes about 60% of the memory, and is less
    /// accurate, the more so the smaller the model.
    Q4,
    /// No rounding, at four times the size of `Q8`. It is for telling a fault from rounding.
    F32,
}

impl Quantization {
    /// The first of its types whose blocks divide a row. Vectors keep their precision.
    fn type_for(self, shape: &[usize], role: Role) -> GgmlDType {
        let types: &[GgmlDType] = match self {
            Self::Q8 => &[GgmlDType::Q8_0],
            Self::Q4 if role == Role::Sensitive => &[GgmlDType::Q6K, GgmlDType::Q8_0],
            Self::Q4 => &[GgmlDType::Q4K, GgmlDType::Q4_1],
            Self::F32 => &[],
        };
        let fits =
            |kind: &GgmlDType| matches!(shape, [_, row] if row.is_multiple_of(kind.block_size()));
        types.iter().copied().find(fits).unwrap_or(GgmlDType::F32)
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
        let parts = layout::parts(&self.config, has_head);
        weights.expect(&parts)?;

        let converted = parts.par_iter().map(|part| {
            if is_cancelled() {
                return Err(Error::failed("its conversion was cancelled"));
            }
            let tensor = weights.read(&part.source)?;
            convert(&tensor, part, description, quantization).map_err(Error::failed)
        });
        let converted: Vec<_> = converted.collect::<Result<_, _>>()?;
        let mut tensors: Vec<_> = converted.into_iter().flatten().collect();
        for (name, numbers) in write::rope_tensors(description) {
            let tensor = Tensor::new(numbers, &Device::Cpu)
                .and_then(|tensor| QTensor::quantize(&tensor, GgmlDType::F32));
            tensors.push((name.to_owned(), tensor.map_err(Error::failed)?));
        }

        let metadata =
            write::metadata(description, &self.settings, &tokenizer, quantization.file_type());
        let metadata: Vec<_> = metadata.iter().map(|(key, value)| (key.as_str(), value)).collect();
        let tensors: Vec<_> = tensors.iter().map(|(name, it)| (name.as_str(), it)).collect();
        let mut file = BufWriter::new(fs_err::File::create(target)?);
        gguf_file::write(&mut file, &metadata, &tensors).map_err(Error::failed)?;
        Ok(file.flush()?)
    }
}

fn convert(
    tensor: &Tensor,
    part: &Part,
    description: &Description,
    quantization: Quantization,
) -> candle_core::Result<Vec<(String, QTensor)>> {
    let tensor = match part.role {
        Role::Norm => (tensor.to_dtype(DType::F32)? + f64::from(description.family.norm_offset))?,
        Role::Interleaved => interleave(tensor, description.head_size)?,
        Role::Plain | Role::Sensitive => tensor.clone(),
    };
    let kind = quantization.type_for(&part.shape, part.role);
    let pieces = tensor.chunk(part.targets.len(), 0)?;
    let named = part.targets.iter().cloned().zip(pieces);
    named
        .map(|(name, piece)| Ok((name, QTensor::quantize(&piece.force_contiguous()?, kind)?)))
        .collect()
}

/// Turns each head's rows `a0 a1 … b0 b1 …` into `a0 b0 a1 b1 …`.
fn interleave(tensor: &Tensor, head_size: usize) -> candle_core::Result<Tensor> {
    let heads = tensor.dim(0)? / head_size;
    tensor.reshape((heads, 2, head_size / 2, ()))?.transpose(1, 2)?.reshape(tensor.shape())
}
