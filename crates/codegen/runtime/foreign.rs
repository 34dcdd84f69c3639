//! Types that the options put in place of generated ones. They are read and written through serde.

use serde::de::DeserializeOwned;

use super::{Buffered, DecodeError, Result};

/// `checks` read the value as the types that were replaced, of which one has to take it.
pub(crate) fn read_foreign<T: DeserializeOwned>(
    json: Buffered<'_>,
    checks: &[fn(&Buffered<'_>) -> Result<()>],
) -> Result<T> {
    checks.iter().map(|check| check(&json)).reduce(Result::or).unwrap_or(Ok(()))?;
    // Its own message may repeat the value.
    let refusal = |_| DecodeError::new(format!("is not a valid `{}`", std::any::type_name::<T>()));
    serde_json::from_value(json.read()?).map_err(refusal)
}

/// The user's type, then those that it replaces.
macro_rules! foreign {
    ($name:ty; $($replaced:ty,)*) => {
        rt::read_via!($name, rt::Buffered<'de>, |json| {
            rt::read_foreign(json, &[$(|json| json.attempt::<$replaced>().map(drop)),*])
        });

        impl rt::Validate for $name {}
    };
}

pub(crate) use foreign;
