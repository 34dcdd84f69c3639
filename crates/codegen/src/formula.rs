//! Boolean formulas that simplify as they are built.

/// A formula over tests of type `T`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Formula<T> {
    Known(bool),
    Test(T),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
    /// Exactly one.
    One(Vec<Self>),
    Implies(Box<Self>, Box<Self>),
}

impl<T: PartialEq> Formula<T> {
    pub(crate) fn known(&self) -> Option<bool> {
        let Self::Known(value) = self else { return None };
        Some(*value)
    }

    pub(crate) fn negated(self) -> Self {
        match self {
            Self::Known(value) => Self::Known(!value),
            Self::Not(inner) => *inner,
            Self::Any(terms) => Self::all(terms.into_iter().map(Self::negated)),
            Self::Test(_) | Self::All(_) | Self::One(_) | Self::Implies(..) => {
                Self::Not(self.into())
            }
        }
    }

    pub(crate) fn all(terms: impl IntoIterator<Item = Self>) -> Self {
        Self::join(terms.into_iter().flat_map(Self::conjuncts), true, Self::All)
    }

    pub(crate) fn any(terms: impl IntoIterator<Item = Self>) -> Self {
        Self::join(terms.into_iter(), false, Self::Any)
    }

    fn join(terms: impl Iterator<Item = Self>, neutral: bool, wrap: fn(Vec<Self>) -> Self) -> Self {
        let mut kept = Vec::new();
        for term in terms {
            match term.known() {
                Some(value) if value != neutral => return term,
                None if !kept.contains(&term) => kept.push(term),
                Some(_) | None => {}
            }
        }
        if kept.len() > 1 { wrap(kept) } else { kept.pop().unwrap_or(Self::Known(neutral)) }
    }

    pub(crate) fn one(terms: impl IntoIterator<Item = Self>) -> Self {
        let (known, open): (Vec<_>, Vec<_>) =
            terms.into_iter().partition(|it| it.known().is_some());
        match known.iter().filter(|term| term.known() == Some(true)).count() {
            0 if open.len() > 1 => Self::One(open),
            0 => Self::any(open),
            1 => Self::any(open).negated(),
            _ => Self::Known(false),
        }
    }

    pub(crate) fn implies(self, consequence: Self) -> Self {
        if self.known().is_some() || consequence.known().is_some() {
            return Self::any([self.negated(), consequence]);
        }
        Self::Implies(self.into(), consequence.into())
    }

    /// The formulas that must each hold for this one to hold.
    pub(crate) fn conjuncts(self) -> Vec<Self> {
        if let Self::All(terms) = self {
            terms
        } else if self.known() == Some(true) {
            Vec::new()
        } else {
            vec![self]
        }
    }

    /// Replaces each test with a formula.
    pub(crate) fn bind<U: PartialEq>(
        &self,
        replace: &mut impl FnMut(&T) -> Formula<U>,
    ) -> Formula<U> {
        let mut each = |terms: &[Self]| terms.iter().map(|it| it.bind(replace)).collect::<Vec<_>>();
        match self {
            Self::Known(value) => Formula::Known(*value),
            Self::All(terms) => Formula::all(each(terms)),
            Self::Any(terms) => Formula::any(each(terms)),
            Self::One(terms) => Formula::one(each(terms)),
            Self::Test(test) => replace(test),
            Self::Not(inner) => inner.bind(replace).negated(),
            Self::Implies(premise, consequence) => {
                premise.bind(replace).implies(consequence.bind(replace))
            }
        }
    }

    pub(crate) fn tests(&self) -> Vec<&T> {
        match self {
            Self::Known(_) => Vec::new(),
            Self::Test(test) => vec![test],
            Self::Not(inner) => inner.tests(),
            Self::All(terms) | Self::Any(terms) | Self::One(terms) => {
                terms.iter().flat_map(Self::tests).collect()
            }
            Self::Implies(premise, consequence) => [premise.tests(), consequence.tests()].concat(),
        }
    }
}
