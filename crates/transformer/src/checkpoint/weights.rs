//! Reads safetensors files a tensor at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use half::{bf16, f16};
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use super::files::CONFIG;
use super::layout::{HEAD, TensorSpec};
use crate::Error;

/// The format's own limit.
const MAX_HEADER_BYTES: u64 = 100_000_000;

/// The tensors of the text model.
pub(super) struct Weights<'a> {
    folder: &'a Path,
    tensors: BTreeMap<String, Stored<'a>>,
}

struct Stored<'a> {
    file: &'a Path,
    data_start: u64,
    info: TensorInfo,
}

/// A tensor as the file has it.
pub(super) struct RawTensor {
    dtype: Dtype,
    bytes: Vec<u8>,
}

impl RawTensor {
    /// Fills `numbers` with the tensor's own, from the one at `start`.
    pub(super) fn widen(&self, start: usize, numbers: &mut [f32]) {
        fn fill<const N: usize>(into: &mut [f32], from: &[u8], widen: impl Fn([u8; N]) -> f32) {
            into.iter_mut().zip(from.as_chunks().0).for_each(|(it, bytes)| *it = widen(*bytes));
        }
        let bytes = &self.bytes[start * self.dtype.bitsize() / 8..];
        if self.dtype == Dtype::BF16 {
            fill(numbers, bytes, |it| bf16::from_le_bytes(it).to_f32());
        } else if self.dtype == Dtype::F16 {
            fill(numbers, bytes, |it| f16::from_le_bytes(it).to_f32());
        } else {
            fill(numbers, bytes, f32::from_le_bytes);
        }
    }
}

impl<'a> Weights<'a> {
    pub(super) fn open(folder: &'a Path, shards: &'a [PathBuf]) -> Result<Self, Error> {
        let mut tensors = BTreeMap::new();
        for file in shards {
            let (data_start, header) = read_header(file)?;
            let stored = |(name, info): (String, &TensorInfo)| {
                Some((text_model_name(&name)?, Stored { file, data_start, info: info.clone() }))
            };
            tensors.extend(header.tensors().into_iter().filter_map(stored));
        }
        Ok(Self { folder, tensors })
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.tensors.contains_key(name)
    }

    pub(super) fn are_equal(&self, one: &str, other: &str) -> Result<bool, Error> {
        Ok(self.get(one)?.bytes()? == self.get(other)?.bytes()?)
    }

    /// Checks that these are the tensors, before any is read.
    pub(super) fn check(&self, specs: &[TensorSpec]) -> Result<(), Error> {
        for TensorSpec { source: name, shape, .. } in specs {
            let Stored { file, info, .. } = self.get(name)?;
            if info.shape != *shape {
                let found = &info.shape;
                let cause =
                    format!("{name} has the shape {found:?}, but {CONFIG} calls for {shape:?}");
                return Err(Error::in_file(file, cause));
            }
        }
        // Weights that are left over belong to arithmetic that would be left out.
        let known: BTreeSet<_> = specs.iter().map(|spec| &*spec.source).chain([HEAD]).collect();
        match self.tensors.iter().find(|(name, _)| !known.contains(name.as_str())) {
            Some((name, stored)) => Err(Error::in_file(
                stored.file,
                format!("{name} is no part of the model that {CONFIG} describes"),
            )),
            None => Ok(()),
        }
    }

    pub(super) fn read(&self, name: &str) -> Result<RawTensor, Error> {
        let stored = self.get(name)?;
        let Stored { file, info: TensorInfo { dtype, .. }, .. } = stored;
        if ![Dtype::BF16, Dtype::F16, Dtype::F32].contains(dtype) {
            let cause = format!("{name} is {dtype:?}, and must be BF16, F16 or F32");
            return Err(Error::in_file(file, cause));
        }
        Ok(RawTensor { dtype: *dtype, bytes: stored.bytes()? })
    }

    fn get(&self, name: &str) -> Result<&Stored<'a>, Error> {
        self.tensors.get(name).ok_or_else(|| {
            Error::in_file(
                self.folder,
                format!("the weights lack {name}, which {CONFIG} calls for"),
            )
        })
    }
}

impl Stored<'_> {
    fn bytes(&self) -> Result<Vec<u8>, Error> {
        let (start, end) = self.info.data_offsets;
        let mut bytes = vec![0; end - start];
        let mut reader = fs_err::File::open(self.file)?;
        reader.seek(SeekFrom::Start(self.data_start + start as u64))?;
        reader.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

/// A tensor's name as it would be in a model for text alone. `None` if text has no use for it.
fn text_model_name(name: &str) -> Option<String> {
    let unused = ["vision_tower.", "multi_modal_projector.", "rotary_emb.inv_freq"];
    (!unused.iter().any(|part| name.contains(part)))
        .then(|| name.replacen("language_model.", "", 1))
}

/// Where the data starts, and what it holds.
fn read_header(path: &Path) -> Result<(u64, Metadata), Error> {
    let mut file = fs_err::File::open(path)?;
    let size = file.metadata()?.len();
    let mut prefix = [0; 8];
    let length = file.read_exact(&mut prefix).ok().map(|()| u64::from_le_bytes(prefix));
    let Some(length) =
        length.filter(|&length| length <= MAX_HEADER_BYTES.min(size.saturating_sub(8)))
    else {
        return Err(Error::in_file(
            path,
            "the file is not in the safetensors format (a git clone needs `git lfs pull`)",
        ));
    };
    let mut header = vec![0; length as usize];
    file.read_exact(&mut header)?;
    let header: Metadata = serde_json::from_slice(&header)
        .map_err(|error| Error::in_file(path, format!("the header is malformed: {error}")))?;
    let expected = (8 + length).saturating_add(header.data_len() as u64);
    if size < expected {
        return Err(Error::in_file(
            path,
            format!("the file is truncated, with {size} of {expected} bytes"),
        ));
    }
    Ok((8 + length, header))
}
