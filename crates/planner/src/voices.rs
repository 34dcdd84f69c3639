//! One pass over a provider's voices, which chooses one and notes what the checks need to know.

use nearside_contracts::{OptimizeFor, Privacy, ProviderVoice};

use crate::criteria::{Criteria, binds_voice};
use crate::locale::{Tag, TagMatch, tags_of};
use crate::offer::{Offer, is_unprepared};
use crate::privacy::on_device;
use crate::similarity::{Similarity, Subtags};

/// How near a voice comes to being usable. A set of voices is as good as its best member.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum VoiceStatus {
    /// There is no such voice.
    #[default]
    Missing,
    Barred,
    Unprepared,
    Usable,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct ScoredVoice<'a> {
    pub(crate) voice: &'a ProviderVoice,
    pub(crate) score: VoiceScore,
}

/// How well a voice suits the request. Earlier fields weigh more.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct VoiceScore {
    /// On the device, for a request that puts privacy first.
    private_first: bool,
    pub(crate) named: bool,
    has_gender: bool,
    prepared: bool,
    same_tag: bool,
    similarity: Similarity,
    pub(crate) on_device: bool,
}

/// What a provider's voices mean for one request.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct VoiceSearch<'a> {
    /// The voice that the provider would speak with.
    pub(crate) chosen: Option<ScoredVoice<'a>>,
    /// The best of the voices that speak the requested locale.
    pub(crate) speaking: VoiceStatus,
    /// The best of those that also have what a required voice must.
    pub(crate) fitting: VoiceStatus,
    /// Whether the exact locale that was asked for is on offer.
    pub(crate) exact_locale: bool,
}

impl<'a> VoiceSearch<'a> {
    pub(crate) fn new(criteria: &Criteria<'_>, offer: &Offer<'a>) -> Self {
        match offer.voices() {
            _ if !binds_voice(criteria.task) => Self::default(),
            Some(voices) => Self::of_voices(criteria, offer, voices),
            None => Self::of_locales(criteria, offer),
        }
    }

    /// With no voices to go by, a provider speaks what its locales say, or anything if it lists none.
    fn of_locales(criteria: &Criteria<'_>, offer: &Offer<'_>) -> Self {
        let (Some(wanted), Some(listed)) = (&criteria.task.locale, offer.locales()) else {
            return Self { speaking: VoiceStatus::Usable, ..Self::default() };
        };
        let best = Tag::new(&wanted.tag).best_match(listed.iter().map(|tag| &**tag));
        let speaking =
            if best.satisfies(wanted.match_) { VoiceStatus::Usable } else { VoiceStatus::Missing };
        Self { speaking, exact_locale: best == TagMatch::Same, ..Self::default() }
    }

    fn of_voices(criteria: &Criteria<'_>, offer: &Offer<'_>, voices: &'a [ProviderVoice]) -> Self {
        let declared = &offer.declared;
        let locale = criteria.task.locale.as_ref();
        let locale = locale.map(|it| (Tag::new(&it.tag), Subtags::of(&it.tag), it.match_));
        let asked = criteria.task.voice.as_ref();
        let id = asked
            .filter(|asked| asked.provider_id.as_ref() == Some(declared.id()))
            .and_then(|it| it.id.as_ref());
        let gender = asked.and_then(|asked| asked.gender);
        let needs_id = criteria.required_voice().is_some_and(|it| it.id.is_some());
        let needs_gender = criteria.required_voice().is_some_and(|it| it.gender.is_some());
        let privacy_first = criteria.limits.privacy == Privacy::LocalPreferred
            || criteria.goal == OptimizeFor::Privacy;
        let network_barred = criteria.limits.network_voice_violation(declared).is_some();

        let mut search = Self::default();
        for voice in voices {
            let (mut same_tag, mut similarity) = (false, Similarity::default());
            if let Some((tag, subtags, rule)) = locale {
                let best = tag.best_match(tags_of(voice));
                if !best.satisfies(rule) {
                    continue;
                }
                same_tag = best == TagMatch::Same;
                if !same_tag {
                    let related =
                        tags_of(voice).filter(|it| tag.compare(it) != TagMatch::Unrelated);
                    let nearest = related.map(|it| subtags.similarity(Subtags::of(it))).max();
                    similarity = nearest.expect("one of the voice's tags has matched");
                }
            }
            let on_device = on_device(declared, voice);
            let score = VoiceScore {
                private_first: privacy_first && on_device,
                named: id.is_some() && voice.id.as_ref() == id,
                has_gender: gender.is_some() && voice.gender == gender,
                prepared: !is_unprepared(voice.readiness),
                same_tag,
                similarity,
                on_device,
            };
            let status = if network_barred && !on_device {
                VoiceStatus::Barred
            } else if score.prepared || criteria.preparing() {
                VoiceStatus::Usable
            } else {
                VoiceStatus::Unprepared
            };
            let fits = (score.named || !needs_id) && (score.has_gender || !needs_gender);
            search.add(ScoredVoice { voice, score }, status, fits);
        }
        search
    }

    /// Adds a voice that speaks the locale. Of equally good voices the first stays chosen.
    fn add(&mut self, seen: ScoredVoice<'a>, status: VoiceStatus, fits: bool) {
        self.speaking = self.speaking.max(status);
        self.exact_locale |= seen.score.same_tag && status != VoiceStatus::Barred;
        if fits {
            self.fitting = self.fitting.max(status);
            if status == VoiceStatus::Usable
                && self.chosen.is_none_or(|chosen| seen.score > chosen.score)
            {
                self.chosen = Some(seen);
            }
        }
    }
}
