//! `kind = "system-speech"`.

use std::ops::Range;
use std::path::PathBuf;

use nearside_engine::EngineBuilder;
use nearside_provider_system_speech::SystemSpeech;
use serde::Deserialize;

use super::kind::{Context, Kind};
use crate::config::error::SpannedError;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Settings {
    espeak: Option<PathBuf>,
}

impl Kind for Settings {
    fn add_to(
        &self,
        builder: EngineBuilder,
        id: &str,
        _: Range<usize>,
        context: &Context,
    ) -> Result<EngineBuilder, SpannedError> {
        let mut provider = SystemSpeech::builder(id);
        if let Some(program) = &self.espeak {
            provider = provider.program(context.program(program));
        }
        Ok(builder.provider(provider.build()))
    }
}
