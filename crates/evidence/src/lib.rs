//! Finds where a text states a value, with no model and no I/O.
//!
//! [`numbers`] and [`temporals`] list what a text states, in whatever spelling. [`passages`] finds a
//! string. Every span is a range of bytes, and all work is linear in the text's length. A [`Tracer`] does
//! that for each value of a model's answer, as its schema demands.
//!
//! ```
//! use nearside_evidence::{Temporal, numbers, temporals};
//!
//! let text = "Die Rechnung vom 3. Mai 2024 beträgt 1.284,50 Euro.";
//! let total = numbers(text).pop().unwrap();
//! assert_eq!((&text[total.span], total.value.as_f64()), ("1.284,50", Some(1284.5)));
//! assert_eq!(temporals(text, Temporal::Date)[0].value, "2024-05-03");
//! ```

mod boundary;
mod cursor;
mod language;
mod mention;
mod merge;
mod number;
mod parts;
mod passage;
mod slot;
mod subschema;
mod temporal;
mod token;
mod trace;
mod traced;

pub use self::boundary::boundaries;
pub use self::mention::Mention;
pub use self::number::numbers;
pub use self::parts::parts;
pub use self::passage::{as_value, passages};
pub use self::slot::{FREE, Slot};
pub use self::subschema::{Conjunction, Resolver, allows_all};
pub use self::temporal::{Temporal, same_temporal, temporals};
pub use self::trace::{Answer, Belief, Tracer, is_placeholder, key_words};
pub use self::traced::{Basis, Leaf, Traced, child_pointer};
