//! The numbers that pass from layer to layer.

use super::batch::Row;

/// Each has a row for each token. They are kept from one pass to the next, for their memory.
#[derive(Default)]
pub(super) struct Activations {
    /// The residual stream.
    pub(super) hidden: Vec<f32>,
    /// The queries, and then what they attend to. Or what a recurrence gives.
    pub(super) mixed: Vec<f32>,
    /// In a family that gates what was attended to.
    pub(super) attention_gates: Vec<f32>,
    /// In a family that has them, those of every layer.
    pub(super) layer_embeddings: Vec<f32>,
    pub(super) keys: Vec<f32>,
    pub(super) values: Vec<f32>,
    /// Within the feed-forward network.
    pub(super) inner: [Vec<f32>; 2],
    pub(super) scratch: Vec<f32>,
}

impl Activations {
    /// Drops the rows that are no outputs, between a layer's two halves.
    pub(super) fn keep_outputs(&mut self, rows: &mut Vec<Row>) {
        let Self { hidden, mixed, attention_gates, layer_embeddings, .. } = self;
        for numbers in [hidden, mixed, attention_gates, layer_embeddings] {
            let (width, mut kept) = (numbers.len() / rows.len(), 0);
            for row in (0..rows.len()).filter(|&row| rows[row].is_output) {
                numbers.copy_within(row * width..(row + 1) * width, kept);
                kept += width;
            }
            numbers.truncate(kept);
        }
        rows.retain(|row| row.is_output);
    }
}
