//! Tuple structs: arrays with a type for each position.

use serde::Serialize;

use super::{Buffered, DecodeError, Items, Result, Wire, distinct};

/// An array that is being read position by position.
pub(crate) struct Positions<'a, I> {
    items: &'a mut I,
    /// How many items have been read.
    count: usize,
    ended: bool,
}

impl<'a, 'de, I: Items<'de>> Positions<'a, I> {
    pub(crate) fn new(items: &'a mut I) -> Self {
        Self { items, count: 0, ended: false }
    }

    pub(crate) fn optional<T: Wire<'de>>(&mut self) -> Result<Option<T>> {
        if self.ended {
            return Ok(None);
        }
        let item = self.items.next().map_err(|error| error.within(self.count))?;
        (self.count, self.ended) = (self.count + 1, item.is_none());
        Ok(item)
    }

    pub(crate) fn required<T: Wire<'de>>(&mut self) -> Result<T> {
        let at = self.count;
        self.optional()?.ok_or_else(|| missing_item(at))
    }

    pub(crate) fn rest<T: Wire<'de>>(&mut self) -> Result<Vec<T>> {
        std::iter::from_fn(|| self.optional().transpose()).collect()
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        let at = self.count;
        match self.optional::<Buffered<'de>>()? {
            Some(_) => Err(DecodeError::new("is not allowed here").within(at)),
            None => Ok(()),
        }
    }
}

#[cold]
fn missing_item(at: usize) -> DecodeError {
    DecodeError::new(format!("the item at index {at} is required"))
}

/// An array has no holes. `present` says of each field whether it holds something.
pub(crate) fn without_holes(present: &[bool]) -> Result<()> {
    match present.windows(2).position(|pair| !pair[0] && pair[1]) {
        Some(at) => Err(missing_item(at)),
        None => Ok(()),
    }
}

/// The items that a tuple encodes to.
pub(crate) fn tuple_items(tuple: &impl Serialize) -> Vec<Buffered<'static>> {
    match Buffered::of(tuple) {
        Some(Buffered::List(items)) => items,
        Some(_) => unreachable!("a tuple encodes to an array"),
        // It can't be written either.
        None => Vec::new(),
    }
}

/// Whether no two items of a tuple are equal as JSON.
pub(crate) fn distinct_items(tuple: &impl Serialize) -> bool {
    distinct(&tuple_items(tuple).into_iter().map(Buffered::sorted).collect::<Vec<_>>())
}

/// After the struct come the numbers of its fields: plain ones, `Option`s, and the `Vec` of further items.
macro_rules! tuple {
    (
        $name:ty $(, checked($rules:ident))?;
        required($($required:tt)*) optional($($optional:tt)*) $(rest($rest:tt))?
    ) => {
        impl $name {
            /// Checks, at every depth, the rules that the types can't enforce. A decoded value passes.
            #[inline]
            pub fn validate(&self) -> ::std::result::Result<(), rt::DecodeError> {
                rt::Validate::check(self)
            }

            #[inline]
            fn without_holes(&self) -> rt::Result<()> {
                rt::without_holes(&[
                    $({ let _ = &self.$required; true },)*
                    $(self.$optional.is_some(),)*
                    $(!self.$rest.is_empty(),)?
                ])
            }
        }

        impl<'de> rt::Wire<'de> for $name {
            const EXPECTED: &'static str = "an array";
            const STRICT_INTEGERS: bool = rt::STRICT_INTEGERS;

            #[allow(clippy::init_numbered_fields)]
            fn list(items: &mut impl rt::Items<'de>) -> rt::Result<Self> {
                let mut items = rt::Positions::new(items);
                let value = Self {
                    $($required: items.required()?,)*
                    $($optional: items.optional()?,)*
                    $($rest: items.rest()?,)?
                };
                items.finish()?;
                $(value.$rules()?;)?
                Ok(value)
            }
        }

        impl ::serde::Serialize for $name {
            fn serialize<S: ::serde::Serializer>(&self, serializer: S) -> ::std::result::Result<S::Ok, S::Error> {
                use ::serde::ser::SerializeSeq as _;

                self.without_holes().map_err(::serde::ser::Error::custom)?;
                let mut items = serializer.serialize_seq(None)?;
                $(items.serialize_element(&self.$required)?;)*
                $(self.$optional.iter().try_for_each(|item| items.serialize_element(item))?;)*
                $(self.$rest.iter().try_for_each(|item| items.serialize_element(item))?;)?
                items.end()
            }
        }

        impl rt::Validate for $name {
            #[inline]
            fn check(&self) -> rt::Result<()> {
                self.without_holes()?;
                $(rt::Validate::check(&self.$required).map_err(|error| error.within($required))?;)*
                $(rt::Validate::check(&self.$optional).map_err(|error| error.within($optional))?;)*
                $(for (at, item) in self.$rest.iter().enumerate() {
                    rt::Validate::check(item).map_err(|error| error.within($rest + at))?;
                })?
                $(self.$rules()?;)?
                Ok(())
            }

            #[inline]
            fn parts<'a>(&'a self, visit: rt::Visit<'a, '_>) {
                $(visit(rt::Part::Item($required), &self.$required);)*
                $(visit(rt::Part::Item($optional), &self.$optional);)*
                $(for (at, item) in self.$rest.iter().enumerate() {
                    visit(rt::Part::Item($rest + at), item);
                })?
            }
        }

        rt::serde_entry!($name);
    };
}

pub(crate) use tuple;
