//! Finds where a text states a value, with no model and no I/O.
//!
//! [`numbers`] and [`temporals`] list what a text states, in whatever spelling. [`passages`] finds a
//! string. Every span is a range of bytes, and all work is linear in the text's length.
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
mod number;
mod parts;
mod passage;
mod temporal;
mod token;

pub use self::boundary::boundaries;
pub use self::mention::Mention;
pub use self::number::numbers;
pub use self::parts::parts;
pub use self::passage::{as_value, passages};
pub use self::temporal::{Temporal, same_temporal, temporals};
