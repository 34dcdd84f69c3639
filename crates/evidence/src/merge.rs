//! A second opinion on the doubtful fields of an answer.

use crate::traced::{Basis, Content, Leaf, Traced};

impl Traced {
    /// Takes from `second` what it knows better about the doubtful leaves, and keeps all others.
    /// `second` may lack members. Two lists need not line up, so one of them is taken whole.
    pub fn merge(&mut self, second: Self, min_confidence: f64) {
        if !self.has_doubt(min_confidence) {
            return;
        }
        let prefers_second = second.strength() > 0.0 && second.strength() >= self.strength();
        match (&mut self.content, second.content) {
            (Content::Object(members), Content::Object(others))
                if others.iter().all(|(key, _)| members.iter().any(|(own, _)| own == key)) =>
            {
                for (key, other) in others {
                    let member = members.iter_mut().find(|(own, _)| *own == key);
                    member.expect("the guard has found it").1.merge(other, min_confidence);
                }
                Self::mark_shared(members);
            }
            (Content::Leaf(first), Content::Leaf(second)) => first.merge(second),
            (own, other) if prefers_second => *own = other,
            _ => {}
        }
    }

    /// The mean confidence of its leaves.
    fn strength(&self) -> f64 {
        let leaves = self.leaves();
        leaves.iter().map(|(_, leaf)| leaf.confidence).sum::<f64>() / leaves.len() as f64
    }

    /// Marks the members of one object that rest on the very same passage.
    pub(crate) fn mark_shared(members: &mut [(String, Self)]) {
        let mut uses = std::collections::HashMap::new();
        let mut stated = Vec::new();
        for (_, member) in members {
            if let Content::Leaf(leaf) = &mut member.content
                && let Basis::Stated(span) | Basis::Shared(span) = leaf.basis.clone()
            {
                *uses.entry(span.clone()).or_insert(0) += 1;
                stated.push((leaf, span));
            }
        }
        for (leaf, span) in stated {
            leaf.basis = if uses[&span] > 1 { Basis::Shared(span) } else { Basis::Stated(span) };
        }
    }
}

impl Leaf {
    /// The two count as independent witnesses. The later one was asked because it is expected to
    /// know better, so it wins a dispute unless it doubts itself more than it is doubted.
    fn merge(&mut self, second: Self) {
        if second.basis == Basis::NotInText || second.basis == Basis::Missing(None) {
            return;
        }
        let given = |leaf: &Self| leaf.value.clone().filter(|value| !value.is_null());
        let (a, b) = (self.confidence, second.confidence);
        if given(self) == given(&second) {
            let (both, neither) = (a * b, (1.0 - a) * (1.0 - b));
            let confidence = if a.min(b) > 0.5 { both / (both + neither) } else { a.max(b) };
            *self = Self { confidence, ..second };
        } else if b >= a.min(0.5) || self.basis.is_unsupported() {
            *self = Self { confidence: disputed(b, a), ..second };
        } else {
            self.confidence = disputed(a, b);
        }
    }
}

/// The chance that a value is right, given that it and a rival are not both.
fn disputed(own: f64, rival: f64) -> f64 {
    let possible = 1.0 - own * rival;
    if possible > 0.0 { own * (1.0 - rival) / possible } else { 0.5 }
}
