//! The forward pass of `nearside-transformer`, as a [`Network`].

use nearside_transformer::{Token, Transformer};

use super::Network;
use crate::error::Error;

/// Enough for the matrices to be read from memory seldom, and few enough to cancel soon.
const SLICE: usize = 32;

impl Network for Transformer {
    fn slice(&self) -> usize {
        SLICE
    }

    fn is_slice_invariant(&self) -> bool {
        Self::is_slice_invariant(self)
    }

    fn rewind(&mut self, length: usize) -> usize {
        Self::rewind(self, length);
        length
    }

    fn expect(&mut self, length: usize) -> Result<bool, Error> {
        Ok(Self::expect(self, length))
    }

    fn read(&mut self, tokens: &[Token], _: usize, predict: bool) -> Result<Vec<f32>, Error> {
        Ok(Self::read(self, tokens, predict)?)
    }
}
