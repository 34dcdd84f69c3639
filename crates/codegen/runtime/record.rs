//! Reading, writing, checking and building a struct, from a table of its members.

use super::{DecodeError, Result, Validate, check_member};

/// Refuses a key that already had a value.
pub(crate) fn ensure_new<T>(key: &str, earlier: Option<T>) -> Result<()> {
    earlier.map_or(Ok(()), |_| Err(DecodeError::repeated(key)))
}

/// Checks members that are not fields. `belongs` says whether a key would be read into the same place.
pub(crate) fn check_others<'a, T: Validate + 'a>(
    mut members: impl Iterator<Item = (impl AsRef<str>, &'a T)>,
    known: &[&str],
    belongs: impl Fn(&str) -> bool,
) -> Result<()> {
    members.try_for_each(|(key, value)| {
        let key = key.as_ref();
        if known.contains(&key) {
            Err(DecodeError::new("is a known key, so it can't be in `extra`").within(key))
        } else if !belongs(key) {
            Err(DecodeError::new("is not in the map that its key belongs to").within(key))
        } else {
            check_member(key, value)
        }
    })
}

/// The first line names the struct, and then whichever it has of: a field for unknown members, a field
/// that remembers the order, and a method that checks rules. A line for each member follows, and one
/// for each pattern of keys:
///
/// ```text
/// Order, open(extra) ordered(_order) checked(rules);
/// [extensions: pattern!("^x-", "u")]
/// "version" version: constant(Literal::Text("1.0"));
/// "id" id: required(String);
/// "parent" parent: optional(Box<Order>, with_parent(Order) in Box::new);
/// "legacy" legacy: forbidden(Never);
/// ```
macro_rules! record {
    (
        $name:ty, $(open($extra:ident))? $(ordered($order:ident))? $(checked($rules:ident))?;
        $([$map:ident: $pattern:expr])*
        $($key:literal $field:ident:
            $(constant($value:expr))?
            $(required($required:ty))?
            $(optional($optional:ty, $(#[$attribute:meta])* $with:ident($input:ty) $(in $wrap:path)?))?
            $(forbidden($never:ty))?;
        )*
    ) => {
        #[allow(dead_code, unused, clippy::all, clippy::pedantic, clippy::unreachable)]
        const _: () = {
            const __KNOWN: &[&str] = &[$($key),*];
            const __KEYS: &rt::Keys = &rt::Keys {
                known: __KNOWN,
                forbidden: &[$($(($key, stringify!($never)).0,)?)*],
                constants: &[$($(($key, $value),)?)*],
            };

            /// Numbers each place that a member can go to, starting with those of `__KNOWN`.
            #[allow(non_camel_case_types)]
            #[derive(PartialEq)]
            enum __Slot { $($field,)* $($map,)* extra }

            /// Where a member goes that is not a field.
            #[inline]
            fn __slot(key: &str) -> __Slot {
                $(if $pattern.is_match(key) { return __Slot::$map; })*
                __Slot::extra
            }

            impl $name {
                $($(
                    #[doc = concat!("Sets `", stringify!($field), "`.")]
                    $(#[$attribute])*
                    #[inline]
                    #[must_use]
                    pub fn $with(mut self, $field: $input) -> Self {
                        self.$field = Some($($wrap)?($field.into()));
                        self
                    }
                )?)*

                /// Checks, at every depth, the rules that the types can't enforce. A decoded value passes.
                #[inline]
                pub fn validate(&self) -> ::std::result::Result<(), rt::DecodeError> {
                    rt::Validate::check(self)
                }

                /// Reads on from where an enum found this to be the variant.
                #[inline]
                pub(super) fn resume<'de>(
                    entries: &mut impl rt::Entries<'de>,
                    so_far: ($(::std::option::Option<($($required)? $($optional)?)>,)*),
                ) -> rt::Result<Self> {
                    let ($(mut $field,)*) = so_far;
                    $(let mut $map = rt::Members::new();)*
                    $(let mut $extra = rt::Extra::new();)?
                    $(let mut $order = rt::Order::new();)?
                    while let Some(key) = entries.key()? {
                        let __found: __Slot = match &*key {
                            $($key => {
                                $(entries.constant($key, &mut $field, $value)?;)?
                                $(entries.fill::<$required>($key, &mut $field)?;)?
                                $(entries.fill::<$optional>($key, &mut $field)?;)?
                                $(Err::<$never, _>(rt::DecodeError::forbidden($key))?;)?
                                __Slot::$field
                            })*
                            key => match __slot(key) {
                                $(__Slot::$map => { rt::ensure_new(key, $map.insert(key.to_owned(), entries.member(key)?))?; __Slot::$map })*
                                $(__Slot::extra => { $extra.read(key, entries)?; __Slot::extra })?
                                _ => return Err(rt::DecodeError::unknown(key, __KEYS)),
                            },
                        };
                        $($order.note(__found as usize);)?
                    }
                    $($(rt::required($key, $field.map(|()| $value))?;)?)*
                    let value = Self {
                        $(
                            $($field: rt::required::<$required>($key, $field)?,)?
                            $($field: $field as ::std::option::Option<$optional>,)?
                        )*
                        $($map,)* $($extra,)? $($order,)?
                    };
                    $(value.$rules()?;)?
                    Ok(value)
                }
            }

            impl<'de> rt::Wire<'de> for $name {
                const EXPECTED: &'static str = "an object";
                const STRICT_INTEGERS: bool = rt::STRICT_INTEGERS;
                const OUTLINE: rt::Outline = rt::Outline::Struct(__KEYS);

                fn object(entries: &mut impl rt::Entries<'de>) -> rt::Result<Self> {
                    Self::resume(entries, ($(None::<($($required)? $($optional)?)>,)*))
                }
            }

            impl ::serde::Serialize for $name {
                fn serialize<S: ::serde::Serializer>(&self, serializer: S) -> ::std::result::Result<S::Ok, S::Error> {
                    let mut object = rt::Writer::open(serializer)?;
                    $(let mut $map = self.$map.iter();)*
                    $(let mut $extra = self.$extra.iter();)?
                    rt::record!(@write [$(self.$order)?] object [$($map)* $($extra)?] $($field {
                        $(object.member($key, &$value)?;)?
                        $(object.member($key, &self.$field as &$required)?;)?
                        $(object.optional::<$optional>($key, &self.$field)?;)?
                    })*);
                    $(object.others($map, __KNOWN)?;)*
                    $(object.others($extra, __KNOWN)?;)?
                    object.close()
                }
            }

            impl rt::Validate for $name {
                #[inline]
                fn check(&self) -> rt::Result<()> {
                    $(
                        $(rt::check_member($key, &self.$field as &$required)?;)?
                        $(rt::check_member($key, &self.$field as &::std::option::Option<$optional>)?;)?
                    )*
                    $(rt::check_others(self.$map.iter(), __KNOWN, |key| __slot(key) == __Slot::$map)?;)*
                    $(rt::check_others(self.$extra.iter(), __KNOWN, |key| __slot(key) == __Slot::extra)?;)?
                    $(self.$rules()?;)?
                    Ok(())
                }

                #[inline]
                fn parts<'a>(&'a self, visit: rt::Visit<'a, '_>) {
                    $(self.$extra.iter().for_each(|(key, value)| visit(rt::Part::Extra(key), value));)?
                    $(
                        $(visit(rt::Part::Field($key), &self.$field as &$required);)?
                        $(visit(rt::Part::Field($key), &self.$field as &::std::option::Option<$optional>);)?
                    )*
                    $(rt::Validate::parts(&self.$map, visit);)*
                }
            }

            rt::serde_entry!($name);
        };
    };
    (@write [] $object:ident [$($others:ident)*] $($field:ident $write:block)*) => {
        $($write)*
    };
    (@write [$order:expr] $object:ident [$($others:ident)*] $($field:ident $write:block)*) => {
        for slot in $order.slots(__KNOWN.len()) {
            match slot {
                $(_ if slot == __Slot::$field as usize => $write)*
                $(_ if slot == __Slot::$others as usize => $object.other($others.next(), __KNOWN)?,)*
                _ => unreachable!("only the slots of this struct are noted"),
            }
        }
    };
}

pub(crate) use record;
