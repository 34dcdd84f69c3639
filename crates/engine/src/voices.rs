//! The voices of all providers as one catalog, and the report of which one spoke.

use nearside_contracts::{
    LocaleMatch, Locality, PrepareRequest, ProviderVoice, SpeechInput, SpeechOutput,
    SpeechOutputVoice, TaskKind, VoiceListing,
};
use nearside_planner::{Query, locale, locality};

use crate::registry::Registered;
use crate::shared::Shared;
use crate::survey::{Survey, is_unprepared};
use crate::words;

const SPEECH: TaskKind = TaskKind::TextToSpeech;

pub(crate) async fn list(
    shared: &Shared,
    wanted: Option<(&str, LocaleMatch)>,
) -> Vec<VoiceListing> {
    let kind = words::non_empty(SPEECH.as_str());
    let query = Query::for_preparation(&PrepareRequest::default(), &kind);
    let survey = Survey::take(shared, query, None).await;
    let mut listings = Vec::new();
    for entry in &survey.entries {
        let Some(offer) = entry.offer(&kind) else { continue };
        if !offer.available() && !is_unprepared(offer.readiness()) {
            continue;
        }
        let voices = offer.voices().unwrap_or_default().iter();
        let voices = voices
            .filter(|voice| wanted.is_none_or(|(tag, how)| locale::voice_speaks(voice, tag, how)));
        listings.extend(voices.map(|voice| listing(&entry.provider, voice)));
    }
    listings
}

fn listing(provider: &Registered, voice: &ProviderVoice) -> VoiceListing {
    let place = locality(&provider.descriptor, SPEECH.as_str(), Some(voice));
    let mut listing = VoiceListing::new(provider.id().clone(), voice.locale.clone());
    listing.id.clone_from(&voice.id);
    listing.name.clone_from(&voice.name);
    listing.locales.clone_from(&voice.locales);
    listing.gender = voice.gender;
    listing.network_required = Some(place != Locality::OnDevice);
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
