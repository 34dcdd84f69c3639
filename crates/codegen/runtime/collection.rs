//! Changing a list or a map that has rules. A change that would break one is refused, and undone.

/// After the struct and its `inner` come `list` or `map` with the type of an element; `checked` if it has
/// rules; and `mutable` if no change within an element could break one.
macro_rules! collection {
    (@checked list $name:ty, $inner:ty, $item:ty) => {
        impl $name {
            /// Checks these items against the rules.
            #[inline]
            pub fn try_from_iter(
                items: impl ::std::iter::IntoIterator<Item = impl ::std::convert::Into<$item>>,
            ) -> ::std::result::Result<Self, rt::DecodeError> {
                Self::new(items.into_iter().map(::std::convert::Into::into).collect())
            }

            /// Appends an item, unless that would break a rule.
            #[inline]
            pub fn try_push(&mut self, item: impl ::std::convert::Into<$item>) -> ::std::result::Result<(), rt::DecodeError> {
                self.inner.push(item.into());
                self.rules().inspect_err(|_| self.inner.truncate(self.inner.len() - 1))
            }

            /// Takes out the item at `index` if there is one, unless that would break a rule.
            #[inline]
            pub fn try_remove(&mut self, index: usize) -> ::std::result::Result<::std::option::Option<$item>, rt::DecodeError> {
                self.try_update(|items| (index < items.len()).then(|| items.remove(index)))
            }
        }

        rt::collection!(@update $name, $inner);
    };
    (@checked map $name:ty, $inner:ty, $item:ty) => {
        impl $name {
            /// Checks these members against the rules.
            #[inline]
            pub fn try_from_iter(
                members: impl ::std::iter::IntoIterator<Item = (impl ::std::convert::Into<::std::string::String>, impl ::std::convert::Into<$item>)>,
            ) -> ::std::result::Result<Self, rt::DecodeError> {
                Self::new(members.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
            }

            /// Sets a member, unless that would break a rule. It returns the value that it replaces.
            #[inline]
            pub fn try_insert(
                &mut self,
                key: impl ::std::convert::Into<::std::string::String>,
                value: impl ::std::convert::Into<$item>,
            ) -> ::std::result::Result<::std::option::Option<$item>, rt::DecodeError> {
                let key = key.into();
                let earlier = self.inner.insert(key.clone(), value.into());
                let Err(error) = self.rules() else { return Ok(earlier) };
                match earlier {
                    Some(earlier) => self.inner.insert(key, earlier),
                    None => self.inner.remove(&key),
                };
                Err(error)
            }

            /// Takes out the member `key` if there is one, unless that would break a rule.
            #[inline]
            pub fn try_remove(&mut self, key: &str) -> ::std::result::Result<::std::option::Option<$item>, rt::DecodeError> {
                let removed = self.inner.get(key).cloned();
                self.try_update(|members| members.retain(|other, _| other != key))?;
                Ok(removed)
            }
        }

        rt::collection!(@update $name, $inner);
    };
    (@update $name:ty, $inner:ty) => {
        impl $name {
            /// Makes any change to a copy, and keeps that unless it breaks a rule.
            #[inline]
            pub fn try_update<R>(&mut self, change: impl ::std::ops::FnOnce(&mut $inner) -> R) -> ::std::result::Result<R, rt::DecodeError> {
                let mut inner = self.inner.clone();
                let outcome = change(&mut inner);
                *self = Self::new(inner)?;
                Ok(outcome)
            }
        }
    };
    (@plain $kind:ident $name:ty, $inner:ty, $item:ty) => {
        impl $name {
            /// The value, to change at will.
            #[inline]
            pub fn inner_mut(&mut self) -> &mut $inner {
                &mut self.inner
            }
        }
    };
    (@mutable list $name:ty, $inner:ty, $item:ty) => {
        impl $name {
            /// The items, to change in place.
            #[inline]
            pub fn as_mut_slice(&mut self) -> &mut [$item] {
                &mut self.inner
            }
        }
    };
    (@mutable map $name:ty, $inner:ty, $item:ty) => {
        impl $name {
            /// The value under `key`, to change in place.
            #[inline]
            pub fn get_mut(&mut self, key: &str) -> ::std::option::Option<&mut $item> {
                self.inner.get_mut(key)
            }

            /// The values, to change in place.
            #[inline]
            pub fn values_mut(&mut self) -> impl ::std::iter::Iterator<Item = &mut $item> {
                self.inner.values_mut()
            }
        }
    };
    ($name:ty, $inner:ty; $kind:ident($item:ty) $($ability:ident)*) => {
        $(rt::collection!(@$ability $kind $name, $inner, $item);)*

        impl ::std::iter::IntoIterator for $name {
            type Item = <$inner as ::std::iter::IntoIterator>::Item;
            type IntoIter = <$inner as ::std::iter::IntoIterator>::IntoIter;

            #[inline]
            fn into_iter(self) -> Self::IntoIter {
                self.inner.into_iter()
            }
        }

        impl<'a> ::std::iter::IntoIterator for &'a $name {
            type Item = <&'a $inner as ::std::iter::IntoIterator>::Item;
            type IntoIter = <&'a $inner as ::std::iter::IntoIterator>::IntoIter;

            #[inline]
            fn into_iter(self) -> Self::IntoIter {
                self.inner.iter()
            }
        }
    };
}

pub(crate) use collection;
