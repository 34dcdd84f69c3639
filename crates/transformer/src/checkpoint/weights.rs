//! Reads safetensors files a tensor at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use half::{bf16, f16};
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use super::files::CONFIG;
use super::spec::TensorSpec;
use crate::Error;

/// The format's own limit.
const MAX_HEADER_BYTES: u64 = 100_000_000;

/// The tensors of the text model.
pub(crate) struct Weights<'a> {
    folder: &'a Path,
    tensors: BTreeMap<String, Stored<'a>>,
}

struct Stored<'a> {
    file: &'a Path,
    data_start: u64,
    info: TensorInfo,
}

/// A tensor as the file has it.
pub(crate) struct RawTensor {
    dtype: Dtype,
    bytes: Vec<u8>,
}

impl RawTensor {
    /// Fills `numbers` with the tensor's own, from the one at `start`.
    pub(crate) fn widen(&self, start: usize, numbers: &mut [f32]) {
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

/// A matrix that stays in its file. An encoder's embedding is most of its weights, and a text needs
/// few of the rows, so they take neither memory nor time to load.
pub(crate) struct Table {
    file: Mutex<fs_err::File>,
    start: u64,
    dtype: Dtype,
    columns: usize,
}

impl Table {
    /// These rows, one after another. They have to exist.
    pub(crate) fn rows(&self, rows: impl Iterator<Item = usize>) -> Result<Vec<f32>, Error> {
        let (size, mut bytes) = (self.columns * self.dtype.bitsize() / 8, Vec::new());
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        for (index, row) in rows.enumerate() {
            bytes.resize((index + 1) * size, 0);
            file.seek(SeekFrom::Start(self.start + (row * size) as u64))?;
            file.read_exact(&mut bytes[index * size..])?;
        }
        drop(file);
        let mut numbers = vec![0.0; bytes.len() / size * self.columns];
        RawTensor { dtype: self.dtype, bytes }.widen(0, &mut numbers);
        Ok(numbers)
    }
}

impl<'a> Weights<'a> {
    pub(crate) fn open(folder: &'a Path, shards: &'a [PathBuf]) -> Result<Self, Error> {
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

    pub(crate) fn has(&self, name: &str) -> bool {
        self.tensors.contains_key(name)
    }

    pub(super) fn are_equal(&self, one: &str, other: &str) -> Result<bool, Error> {
        Ok(self.get(one)?.bytes()? == self.get(other)?.bytes()?)
    }

    /// Checks that these are the tensors, before any is read.
    pub(super) fn check(
        &self,
        specs: &[TensorSpec],
        unused: impl Iterator<Item = String>,
    ) -> Result<(), Error> {
        let mut known = BTreeSet::from_iter(unused);
        for TensorSpec { sources, source_shape, .. } in specs {
            sources.iter().try_for_each(|name| self.shaped(name, source_shape).map(drop))?;
            known.extend(sources.iter().cloned());
        }
        // Weights that are left over belong to arithmetic that would be left out.
        match self.tensors.iter().find(|(name, _)| !known.contains(name.as_str())) {
            Some((name, stored)) => Err(Error::in_file(
                stored.file,
                format!("{name} is no part of the model that {CONFIG} describes"),
            )),
            None => Ok(()),
        }
    }

    pub(crate) fn read(&self, name: &str, shape: &[usize]) -> Result<RawTensor, Error> {
        let stored = self.shaped(name, shape)?;
        Ok(RawTensor { dtype: stored.info.dtype, bytes: stored.bytes()? })
    }

    /// Some of a checked tensor's numbers.
    pub(super) fn read_part(&self, name: &str, numbers: Range<usize>) -> Result<RawTensor, Error> {
        let stored = self.get(name)?;
        let [start, end] =
            [numbers.start, numbers.end].map(|it| it * stored.info.dtype.bitsize() / 8);
        Ok(RawTensor { dtype: stored.info.dtype, bytes: stored.part(start..end)? })
    }

    pub(crate) fn table(&self, name: &str, shape: [usize; 2]) -> Result<Table, Error> {
        let Stored { file, data_start, info } = self.shaped(name, &shape)?;
        Ok(Table {
            file: Mutex::new(fs_err::File::open(file)?),
            start: data_start + info.data_offsets.0 as u64,
            dtype: info.dtype,
            columns: shape[1],
        })
    }

    /// The shapes of all tensors.
    pub(crate) fn shapes(&self) -> impl Iterator<Item = &[usize]> {
        self.tensors.values().map(|stored| stored.info.shape.as_slice())
    }

    /// A tensor that has to be of floating-point numbers, in this shape.
    fn shaped(&self, name: &str, shape: &[usize]) -> Result<&Stored<'a>, Error> {
        let stored = self.get(name)?;
        let Stored { file, info: TensorInfo { dtype, shape: found, .. }, .. } = stored;
        if found != shape {
            let cause = format!("{name} has the shape {found:?}, but {CONFIG} calls for {shape:?}");
            return Err(Error::in_file(file, cause));
        } else if ![Dtype::BF16, Dtype::F16, Dtype::F32].contains(dtype) {
            let cause = format!("{name} is {dtype:?}, and must be BF16, F16 or F32");
            return Err(Error::in_file(file, cause));
        }
        Ok(stored)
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
        self.part(0..end - start)
    }

    fn part(&self, range: Range<usize>) -> Result<Vec<u8>, Error> {
        let (mut bytes, start) = (vec![0; range.len()], self.info.data_offsets.0 + range.start);
        let mut reader = fs_err::File::open(self.file)?;
        reader.seek(SeekFrom::Start(self.data_start + start as u64))?;
        reader.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

/// A tensor's name as it would be in a model for text alone. `None` if text has no use for it.
fn text_model_name(name: &str) -> Option<String> {
    let unused = [
        "vision_tower.",
        "audio_tower.",
        "multi_modal_projector.",
        "model.visual.",
        "embed_vision.",
        "embed_audio.",
        "rotary_emb.inv_freq",
    ];
    // Qwen's `mtp` drafts further tokens.
    (!unused.iter().any(|part| name.contains(part)) && !name.starts_with("mtp."))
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
