//! Takes a model's tensors from its GGUF file, and checks each against the description.

use std::collections::BTreeSet;

use nearside_kernels::{Matrix, Processor, Weights};

use super::norm::Norm;
use crate::gguf::Table;
use crate::gguf::write::{ROPE_DIVISORS, ROPE_LONG, ROPE_SHORT};
use crate::linear::Linear;
use crate::{Description, Error, Gguf};

/// Its methods take a tensor's name as Llama would have it, without the layer's prefix.
pub(super) struct Loader<'a> {
    file: &'a Gguf,
    pub(super) model: &'a Description,
    /// The tensors that have not been taken yet.
    left: BTreeSet<&'a str>,
    weights: Weights,
    prefix: String,
}

impl<'a> Loader<'a> {
    pub(super) fn new(
        file: &'a Gguf,
        model: &'a Description,
        processor: Processor,
    ) -> Result<Self, Error> {
        let described = [ROPE_DIVISORS, ROPE_LONG, ROPE_SHORT];
        let left = file.used_names()?.filter(|name| !described.contains(name)).collect();
        let weights = Weights::new(processor, file.memory_bytes(3)?.max(1));
        let weights = weights
            .map_err(|error| file.error(format!("the weights do not fit in memory: {error}")))?;
        Ok(Self { file, model, left, weights, prefix: String::new() })
    }

    /// Makes the names those of a layer, or of none.
    pub(super) fn enter(&mut self, layer: Option<usize>) {
        self.prefix = layer.map(|index| format!("blk.{index}.")).unwrap_or_default();
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.left.contains(self.full(name, ".weight").as_str())
    }

    /// For a tensor that a file may have, and that nothing reads.
    pub(super) fn pass_over(&mut self, name: &str) {
        self.take(name, ".weight");
    }

    /// A matrix with a row for each token.
    pub(super) fn table(&mut self, name: &str) -> Result<Matrix, Error> {
        let shape = [self.model.vocabulary, self.model.hidden];
        let Linear { matrix, bias: None } = self.linear(name, shape)? else {
            return Err(self.unexpected(&format!("{name}.bias")));
        };
        Ok(matrix)
    }

    pub(super) fn table_on_disk(&mut self, name: &str, width: usize) -> Result<Table, Error> {
        self.file.locate(&self.take(name, ".weight"), &[self.model.vocabulary, width])?.table()
    }

    pub(super) fn norm(&mut self, name: &str, size: usize) -> Result<Norm, Error> {
        Ok(Norm { weight: self.weights_of(name, &[size])?, epsilon: self.model.epsilon })
    }

    /// The small tensor `name.weight`.
    pub(super) fn weights_of(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f32>, Error> {
        self.file.numbers(&self.take(name, ".weight"), shape)
    }

    /// The small tensor of just this name.
    pub(super) fn numbers(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f32>, Error> {
        self.file.numbers(&self.take(name, ""), shape)
    }

    pub(super) fn bias(&mut self, name: &str, size: usize) -> Result<Option<Vec<f32>>, Error> {
        let name = self.full(name, ".bias");
        self.left.remove(name.as_str()).then(|| self.file.numbers(&name, &[size])).transpose()
    }

    pub(super) fn linear(
        &mut self,
        name: &str,
        [rows, columns]: [usize; 2],
    ) -> Result<Linear, Error> {
        self.stacked(name, [rows], columns).map(|[linear]| linear)
    }

    /// Matrices of these heights for the residual stream. Whether they are one tensor is up to the
    /// file: llama.cpp takes both forms too.
    pub(super) fn apart_or_stacked<const N: usize>(
        &mut self,
        names: [&str; N],
        together: &str,
        heights: [usize; N],
    ) -> Result<[Linear; N], Error> {
        let hidden = self.model.hidden;
        if self.has(together) && !self.has(names[0]) {
            return self.stacked(together, heights, hidden);
        }
        all(names.into_iter().zip(heights).map(|(name, rows)| self.linear(name, [rows, hidden])))
    }

    /// Cuts one tensor, and its bias if it has one, into matrices of these heights.
    pub(super) fn stacked<const N: usize>(
        &mut self,
        name: &str,
        heights: [usize; N],
        columns: usize,
    ) -> Result<[Linear; N], Error> {
        let rows = heights.iter().sum();
        let stored = self.file.locate(&self.take(name, ".weight"), &[rows, columns])?;
        let (bias, mut end) = (self.bias(name, rows)?, 0);
        all(heights.into_iter().map(|height| {
            let start = end;
            end += height;
            let matrix = stored.load(&mut self.weights, start, height)?;
            Ok(Linear { matrix, bias: bias.as_ref().map(|bias| bias[start..end].to_vec()) })
        }))
    }

    /// The matrices of a tensor of three dimensions.
    pub(super) fn several(&mut self, name: &str, shape: [usize; 3]) -> Result<Vec<Linear>, Error> {
        let (stored, [count, rows, _]) =
            (self.file.locate(&self.take(name, ".weight"), &shape)?, shape);
        let matrices = (0..count).map(|index| stored.load(&mut self.weights, index * rows, rows));
        matrices.map(|matrix| Ok(Linear { matrix: matrix?, bias: None })).collect()
    }

    /// Tensors that are left over belong to arithmetic that would be left out.
    pub(super) fn finish(self) -> Result<Weights, Error> {
        match self.left.first() {
            Some(name) => Err(self.unexpected(name)),
            None => Ok(self.weights),
        }
    }

    fn full(&self, name: &str, suffix: &str) -> String {
        [&self.prefix, self.model.family.name(name), suffix].concat()
    }

    /// Counts a tensor as taken, and returns its name in the file.
    fn take(&mut self, name: &str, suffix: &str) -> String {
        let name = self.full(name, suffix);
        self.left.remove(name.as_str());
        name
    }

    fn unexpected(&self, name: &str) -> Error {
        let architecture = self.model.family.architecture;
        self.file
            .error(format!("{name} is no part of the {architecture} model that the file describes"))
    }
}

fn all<const N: usize>(
    parts: impl Iterator<Item = Result<Linear, Error>>,
) -> Result<[Linear; N], Error> {
    let parts: Vec<_> = parts.collect::<Result<_, _>>()?;
    Ok(parts.try_into().unwrap_or_else(|_| unreachable!("there is a part for each height")))
}
