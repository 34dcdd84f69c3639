//! Working with an [`Embedding`].

use crate::{Embedding, Float};

impl Embedding {
    /// The vector as databases of vectors take it.
    pub fn to_f32(&self) -> Vec<f32> {
        self.vector.iter().map(|number| number.get() as f32).collect()
    }

    /// The cosine of the angle between two vectors: near 1 for texts that mean the same. Both have
    /// to come from one model.
    ///
    /// # Panics
    ///
    /// If their lengths differ.
    pub fn similarity(&self, other: &Self) -> f64 {
        assert_eq!(self.vector.len(), other.vector.len(), "the vectors come from one model");
        let dot = |a: &Self, b: &Self| {
            a.vector.iter().zip(&b.vector).map(|(a, b)| a.get() * b.get()).sum::<f64>()
        };
        dot(self, other) / (dot(self, self) * dot(other, other)).sqrt().max(f64::MIN_POSITIVE)
    }
}

impl Float {
    /// A model's number, with no more digits than it takes to get that back.
    pub fn of(number: f32) -> Self {
        Self::saturating(number.to_string().parse().expect("a number's text is a number"))
    }
}
