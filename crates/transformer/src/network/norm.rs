//! Root mean square normalization.

use nearside_kernels::rms_norm;

/// It normalizes each run of as many numbers as it has weights.
pub(super) struct Norm {
    pub(super) weight: Vec<f32>,
    pub(super) epsilon: f32,
}

impl Norm {
    pub(super) fn apply(&self, rows: &mut [f32]) {
        rms_norm(rows, &self.weight, self.epsilon);
    }
}
