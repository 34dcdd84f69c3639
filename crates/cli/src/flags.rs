//! Flags and values that several commands share.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use nearside::contracts::{
    CloudPolicy, Constraints, NonEmptyString, OptimizeFor, Preferences, Privacy, non_empty,
};
use nearside::planner;

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    /// The configuration [default: $NEARSIDE_CONFIG, else nearside/config.toml in the user's config folder]
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
    /// Use no cloud provider and download nothing
    #[arg(long, global = true)]
    pub(crate) offline: bool,
}

/// The flags that steer routing.
#[derive(clap::Args)]
#[command(next_help_heading = "Routing")]
pub(crate) struct Routing {
    /// Where the data may go [default: as configured, else cloud_allowed]
    #[arg(long, value_name = "LEVEL", value_parser = one_of(Privacy::ALL, Privacy::as_str))]
    pub(crate) privacy: Option<Privacy>,
    /// Whether a cloud provider may, or must, do the work [default: as configured, else allowed]
    #[arg(long, value_name = "POLICY", value_parser = one_of(CloudPolicy::ALL, CloudPolicy::as_str))]
    cloud: Option<CloudPolicy>,
    /// Keep to the providers of this profile, in its order
    #[arg(long, value_name = "NAME")]
    pub(crate) profile: Option<NonEmptyString>,
    /// What to rank providers by [default: balanced]
    #[arg(long, value_name = "GOAL", value_parser = one_of(OptimizeFor::ALL, OptimizeFor::as_str))]
    optimize_for: Option<OptimizeFor>,
    /// Give up if no output has begun after this long; downloading does not count
    #[arg(long, value_name = "MS")]
    timeout_ms: Option<NonZeroU64>,
}

impl Routing {
    pub(crate) fn constraints(&self) -> Constraints {
        let mut constraints = Constraints::default();
        constraints.privacy = self.privacy;
        constraints.cloud = self.cloud;
        constraints.timeout_ms = self.timeout_ms;
        constraints
    }

    pub(crate) fn preferences(&self) -> Preferences {
        let mut preferences = Preferences::default();
        preferences.optimize_for = self.optimize_for;
        preferences
    }
}

/// A voice as `nearside voices` lists it.
#[derive(Clone)]
pub(crate) struct VoiceName {
    pub(crate) provider_id: NonEmptyString,
    pub(crate) id: NonEmptyString,
}

impl FromStr for VoiceName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('/').and_then(|(provider_id, id)| {
            Some(Self { provider_id: provider_id.parse().ok()?, id: id.parse().ok()? })
        });
        parts.ok_or("expected PROVIDER/ID, as `nearside voices` lists it")
    }
}

/// Parses one of a contract's enums, and lets help and completions list its values.
pub(crate) fn one_of<T>(all: &[T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T>
where
    T: Copy + FromStr<Err: std::error::Error + Send + Sync + 'static> + Send + Sync + 'static,
{
    PossibleValuesParser::new(all.iter().copied().map(name)).try_map(|text| text.parse::<T>())
}

/// Parses one of these names.
pub(crate) fn named<T>(all: &'static [(&'static str, T)]) -> impl TypedValueParser<Value = T>
where
    T: Copy + Send + Sync + 'static,
{
    PossibleValuesParser::new(all.iter().map(|(name, _)| *name)).map(|text| {
        all.iter().find(|(name, _)| *name == text).expect("the parser takes only these names").1
    })
}

/// Parses one of a contract's bounded numbers.
pub(crate) fn number<T, E: ToString>(
    text: &str,
    bounded: fn(f64) -> Result<T, E>,
) -> Result<T, String> {
    bounded(text.parse().map_err(|_| "expected a number")?).map_err(|error| error.to_string())
}

/// Parses a BCP 47 language tag.
pub(crate) fn locale(text: &str) -> Result<NonEmptyString, &'static str> {
    let tag = text.parse().ok().filter(|_| planner::locale::is_well_formed(text));
    tag.ok_or("expected a language tag, such as `en` or `de-AT`")
}

/// The user's language, or else American English.
pub(crate) fn system_locale() -> NonEmptyString {
    let system = sys_locale::get_locale().filter(|tag| tag != "POSIX");
    system.and_then(|tag| locale(&tag).ok()).unwrap_or(non_empty!("en-US"))
}

pub(crate) fn example(lines: &[&str]) -> String {
    let heading = anstyle::Style::new().bold().underline();
    format!("{heading}Example:{heading:#}\n  {}", lines.join("\n  "))
}
