//! Whisper's decoder, for the texts of several windows at once. Each layer attends to the text so
//! far, and then to the sound.

use nearside_kernels::{Query, Weights};
use rayon::prelude::*;

use super::config::Config;
use super::encoder::{attention, feed_forward};
use super::mel::FRAMES;
use crate::block::{Attention, FeedForward, LayerNorm, Loader, Pages, TILE_ROWS};
use crate::linear::{Linear, add};
use crate::{Error, Token};

pub(super) struct Decoder {
    /// Also the head.
    embedding: Linear,
    positions: Vec<f32>,
    layers: Vec<Layer>,
    norm: LayerNorm,
    width: usize,
    heads: usize,
}

struct Layer {
    text: Attention,
    sound: Attention,
    feed_forward: FeedForward,
    /// The heads whose attention to the sound tells when a token is spoken.
    aligning: Vec<usize>,
}

/// A window as the decoder attends to it.
pub(super) struct Heard {
    /// For each layer and head.
    pages: Vec<Vec<Pages>>,
    /// For each aligning head, its keys of the frames that have sound.
    pub(super) aligning_keys: Vec<Vec<f32>>,
    pub(super) frames: usize,
}

/// A window's text so far.
pub(super) struct Hypothesis<'a> {
    pub(super) heard: &'a Heard,
    pub(super) tokens: Vec<Token>,
    /// For each layer and head. They lack the tokens that were added since the last step.
    pages: Vec<Vec<Pages>>,
}

impl<'a> Hypothesis<'a> {
    pub(super) fn new(decoder: &Decoder, heard: &'a Heard, tokens: Vec<Token>) -> Self {
        let head = |_| Pages::new(decoder.head_size(), decoder.window());
        let pages = decoder.layers.iter().map(|_| (0..decoder.heads).map(head).collect());
        Self { heard, tokens, pages: pages.collect() }
    }

    fn pending(&self) -> std::ops::Range<usize> {
        self.pages[0][0].len()..self.tokens.len()
    }
}

impl Decoder {
    pub(super) fn load(loader: &mut Loader<'_>, config: &Config) -> Result<Self, Error> {
        let (sizes, width, heads) =
            (&config.sizes, config.sizes.d_model, config.sizes.decoder_attention_heads);
        let layers = (0..sizes.decoder_layers).map(|index| {
            let layer = format!("model.decoder.layers.{index}");
            let aligns = |head: &usize| match &config.generation.alignment_heads {
                Some(listed)
                    if listed.iter().any(|it| it.0 < sizes.decoder_layers && it.1 < heads) =>
                {
                    listed.contains(&(index, *head))
                }
                Some(_) | None => index >= sizes.decoder_layers / 2,
            };
            Ok(Layer {
                text: attention(loader, &format!("{layer}.self_attn"), width)?,
                sound: attention(loader, &format!("{layer}.encoder_attn"), width)?,
                feed_forward: feed_forward(loader, config, &layer, sizes.decoder_ffn_dim)?,
                aligning: (0..heads).filter(aligns).collect(),
            })
        });
        Ok(Self {
            layers: layers.collect::<Result<_, Error>>()?,
            embedding: loader.linear("model.decoder.embed_tokens", [sizes.vocab_size, width])?,
            positions: loader.numbers(
                "model.decoder.embed_positions.weight",
                &[sizes.max_target_positions, width],
            )?,
            norm: loader.norm("model.decoder.layer_norm", width)?,
            width,
            heads,
        })
    }

    /// The most tokens in a hypothesis.
    pub(super) fn window(&self) -> usize {
        self.positions.len() / self.width
    }

    pub(super) fn head_size(&self) -> usize {
        self.width / self.heads
    }

    /// Makes each layer's keys and values of the encoder's states, whose first `frames` have sound.
    pub(super) fn hear(&self, weights: &Weights, states: &[f32], frames: usize) -> Heard {
        let size = self.head_size();
        let tiles = states.par_chunks(TILE_ROWS * self.width);
        let inputs: Vec<_> = tiles.map(|rows| self.embedding.input(weights, rows)).collect();
        let of_layer = |layer: &Layer| {
            let mut pages = Vec::from_iter((0..self.heads).map(|_| Pages::new(size, FRAMES)));
            let mut aligning = vec![Vec::new(); layer.aligning.len()];
            let (mut keys, mut values) = (Vec::new(), Vec::new());
            for input in &inputs {
                layer.sound.inputs[1].apply(weights, input, &mut keys);
                layer.sound.inputs[2].apply(weights, input, &mut values);
                for (index, (key, value)) in keys.chunks(size).zip(values.chunks(size)).enumerate()
                {
                    pages[index % self.heads].push(key, value);
                }
                for (kept, &head) in aligning.iter_mut().zip(&layer.aligning) {
                    kept.extend(keys.chunks(size).skip(head).step_by(self.heads).flatten());
                    kept.truncate(frames * size);
                }
            }
            (pages, aligning)
        };
        let (pages, aligning): (_, Vec<_>) =
            self.layers.par_iter().with_max_len(1).map(of_layer).unzip();
        Heard { pages, aligning_keys: aligning.concat(), frames }
    }

    /// Reads each hypothesis's new tokens, and returns the logits of the token that follows each.
    pub(super) fn step(&self, weights: &Weights, batch: &mut [&mut Hypothesis<'_>]) -> Vec<f32> {
        let counts = Vec::from_iter(batch.iter().map(|it| it.pending().len()));
        let hidden = self.forward(weights, batch, |_| ());
        let (mut last, mut end) = (Vec::new(), 0);
        for count in counts {
            end += count * self.width;
            last.extend_from_slice(&hidden[end - self.width..end]);
        }
        self.norm.apply(weights, &mut last);
        self.embedding.of(weights, &last)
    }

    /// For each aligning head, the queries with which the hypothesis's tokens attend to the sound.
    pub(super) fn aligning_queries(
        &self,
        weights: &Weights,
        mut hypothesis: Hypothesis<'_>,
    ) -> Vec<Vec<f32>> {
        let (mut all, mut layers) = (Vec::new(), self.layers.iter());
        self.forward(weights, &mut [&mut hypothesis], |queries| {
            for &head in &layers.next().expect("each layer is seen once").aligning {
                let own = queries.chunks(self.head_size()).skip(head).step_by(self.heads);
                all.push(own.flatten().copied().collect());
            }
        });
        all
    }

    /// The hidden states of the new tokens. `watch` sees each layer's queries of the sound.
    fn forward(
        &self,
        weights: &Weights,
        batch: &mut [&mut Hypothesis<'_>],
        mut watch: impl FnMut(&[f32]),
    ) -> Vec<f32> {
        let (size, processor) = (self.head_size(), weights.processor());
        // The hypothesis and the position of each row.
        let rows = batch
            .iter()
            .enumerate()
            .flat_map(|(owner, it)| it.pending().map(move |at| (owner, at)));
        let rows = Vec::from_iter(rows);
        let mut hidden = vec![0.0; rows.len() * self.width];
        for (row, &(owner, position)) in hidden.chunks_exact_mut(self.width).zip(&rows) {
            weights.row(&self.embedding.matrix, batch[owner].tokens[position] as usize, row);
            add(row, &self.positions[position * self.width..][..self.width]);
        }
        let attend = |queries: &mut [f32], pages: Vec<&Pages>, end: fn(usize) -> usize| {
            let mut groups = Vec::from_iter(pages.into_iter().map(|pages| (pages, Vec::new())));
            for (index, numbers) in queries.chunks_exact_mut(size).enumerate() {
                let (owner, position) = rows[index / self.heads];
                let query = Query { numbers, visible: 0..end(position) };
                groups[owner * self.heads + index % self.heads].1.push(query);
            }
            groups.par_iter_mut().for_each(|(pages, queries)| pages.attend(processor, queries));
        };
        let mut projected = Default::default();
        for (index, Layer { text, sound, feed_forward, .. }) in self.layers.iter().enumerate() {
            text.project(weights, &hidden, &mut projected);
            let [queries, keys, values] = &mut projected;
            for (at, (key, value)) in keys.chunks(size).zip(values.chunks(size)).enumerate() {
                batch[rows[at / self.heads].0].pages[index][at % self.heads].push(key, value);
            }
            attend(queries, batch.iter().flat_map(|it| &it.pages[index]).collect(), |at| at + 1);
            text.finish(weights, queries, &mut hidden);

            let mut queries = sound.inputs[0].of(weights, &sound.residual.enter(weights, &hidden));
            watch(&queries);
            attend(
                &mut queries,
                batch.iter().flat_map(|it| &it.heard.pages[index]).collect(),
                |_| FRAMES,
            );
            sound.finish(weights, &queries, &mut hidden);
            feed_forward.apply(weights, &mut hidden);
        }
        hidden
    }
}
