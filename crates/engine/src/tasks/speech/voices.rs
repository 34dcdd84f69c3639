//! The voices of all providers as one catalog, and the report of which one spoke.

use nearside_contracts::{
    InteractionMode, LocaleMatch, Locality, ProviderVoice, RouteTask, SpeechInput, SpeechOutput,
    SpeechOutputVoice, TaskKind, VoiceListing,
};
use nearside_planner::{Query, locale, locality};

use crate::registry::Registered;
use crate::routing::{Routing, is_unprepared};
use crate::shared::Shared;
use crate::strings;

const SPEECH: TaskKind = TaskKind::TextToSpeech;

pub(crate) async fn list(
    shared: &Shared,
    wanted: Option<(&str, LocaleMatch)>,
) -> Vec<VoiceListing> {
    let kind = strings::non_empty(SPEECH.as_str());
    let query = Query::new(RouteTask::new(kind.clone()), InteractionMode::Prepare);
    let routing = Routing::check(shared, query, None).await;
    let mut listings = Vec::new();
    for state in &routing.providers {
        let Some(offer) = state.offer(&kind) else { continue };
        if !offer.available() && !is_unprepared(offer.readiness()) {
            continue;
        }
        let voices = offer.voices().unwrap_or_default().iter();
        let voices = voices
            .filter(|voice| wanted.is_none_or(|(tag, how)| locale::voice_speaks(voice, tag, how)));
        listings.extend(voices.map(|voice| listing(&state.provider, voice)));
    }
    listings
}

fn listing(provider: &Registered, voice: &ProviderVoice) -> VoiceListing {
    let locality = locality(&provider.descriptor, SPEECH.as_str(), Some(voice));
    let mut listing = VoiceListing::new(provider.id().clone(), voice.locale.clone());
    listing.id.clone_from(&voice.id);
    listing.name.clone_from(&voice.name);
    listing.locales.clone_from(&voice.locales);
    listing.gender = voice.gender;
    listing.network_required = Some(locality != Locality::OnDevice);
    listing.readiness = voice.readiness;
    listing
}

/// What spoke, for a provider that does not say: the bound voice, in the tag of its own that is
/// closest to the request's.
pub(crate) fn spoken(speech: &SpeechInput, voice: Option<&ProviderVoice>) -> SpeechOutput {
    let Some(voice) = voice else { return SpeechOutput::new(speech.locale.clone()) };
    let closest = [LocaleMatch::Exact, LocaleMatch::Language].into_iter().find_map(|how| {
        std::iter::once(&voice.locale)
            .chain(voice.locales.iter().flatten())
            .find(|tag| locale::matches(tag, &speech.locale, how))
    });
    let mut reported = SpeechOutputVoice::default();
    reported.id.clone_from(&voice.id);
    reported.name.clone_from(&voice.name);
    reported.gender = voice.gender;
    SpeechOutput::new(closest.unwrap_or(&voice.locale).clone()).with_voice(reported)
}
