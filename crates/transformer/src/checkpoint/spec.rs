//! How one tensor of a GGUF file is made from those of a checkpoint.

pub(super) struct TensorSpec {
    /// Several give its rows one after another.
    pub(super) sources: Vec<String>,
    pub(super) source_shape: Vec<usize>,
    pub(super) target: String,
    pub(super) shape: Vec<usize>,
    pub(super) role: Role,
    pub(super) rows: Order,
    pub(super) columns: Order,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    /// Rounding hurts most here, so it keeps more bits when the others get four.
    Sensitive,
    /// It is small, and is never rounded.
    Exact,
    /// It gets the family's offset.
    Norm,
    /// A rate of decay, `−exp(x)`.
    Rate,
}

/// Which of the source's rows, or columns, the target has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    Same,
    /// In each head, `a0 a1 … b0 b1 …` becomes `a0 b0 a1 b1 …`, so that what rotates together is neighbours.
    Pairs {
        size: usize,
    },
    /// From `first` on there are heads of `size`, in groups. `a0 a1 b0 b1` becomes `a0 b0 a1 b1`.
    Tiled {
        first: usize,
        size: usize,
        heads: usize,
        groups: usize,
    },
    /// The first or the second `height` of every two.
    Half {
        half: usize,
        height: usize,
    },
}

impl Order {
    /// The source's index for one of the target's.
    pub(super) fn source(self, index: usize) -> usize {
        match self {
            Self::Same => index,
            Self::Pairs { size } => {
                index - index % size + index % 2 * (size / 2) + index % size / 2
            }
            Self::Tiled { first, .. } if index < first => index,
            Self::Tiled { first, size, heads, groups } => {
                let (head, within) = ((index - first) / size, (index - first) % size);
                first + (head % groups * (heads / groups) + head / groups) * size + within
            }
            Self::Half { half, height } => (index / height * 2 + half) * height + index % height,
        }
    }
}

impl TensorSpec {
    pub(super) fn new(source: String, target: String, shape: &[usize]) -> Self {
        Self {
            sources: vec![source],
            source_shape: shape.to_vec(),
            target,
            shape: shape.to_vec(),
            role: Role::Plain,
            rows: Order::Same,
            columns: Order::Same,
        }
    }

    /// Gives the target another shape for the same numbers.
    pub(super) fn reshape(&mut self, shape: &[usize]) -> &mut Self {
        self.shape = shape.to_vec();
        self
    }

    /// Takes only the upper or the lower half of each matrix.
    pub(super) fn halve(&mut self, half: usize) {
        let at = self.shape.len() - 2;
        self.shape[at] /= 2;
        self.rows = Order::Half { half, height: self.shape[at] };
    }

    /// The bias that goes with a weight.
    pub(super) fn bias(&self) -> Self {
        let [source, target] =
            [&self.sources[0], &self.target].map(|it| it.replace(".weight", ".bias"));
        Self { rows: self.rows, ..Self::new(source, target, &self.shape[..1]) }
    }

    /// The target's rows and columns. A vector is taken as one column.
    pub(super) fn size(&self) -> [usize; 2] {
        match self.shape[..] {
            [rows] => [rows, 1],
            [ref outer @ .., columns] => [outer.iter().product(), columns],
            [] => unreachable!("a tensor has a dimension"),
        }
    }
}
