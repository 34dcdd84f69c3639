//! One pass over a provider's voices, which chooses one and notes what the checks need to know.

use nearside_contracts::{OptimizeFor, Privacy, ProviderVoice};

use crate::kinship::{Kinship, Place};
use crate::locale::{Likeness, Tag, tags_of};
use crate::offer::{Offer, is_unprepared};
use crate::privacy::on_device;
use crate::terms::{Terms, binds_voice};

/// How near a voice comes to being usable. A set of voices is as good as its best member.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Prospect {
    /// There is no such voice.
    #[default]
    Missing,
    Barred,
    Unprepared,
    Usable,
}

/// The voice that a provider would speak with.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Bound<'a> {
    pub(crate) voice: &'a ProviderVoice,
    pub(crate) merit: Merit,
}

/// What speaks for a voice. Earlier fields weigh more.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Merit {
    /// On the device, for a request that puts privacy first.
    favoured: bool,
    pub(crate) named: bool,
    has_gender: bool,
    prepared: bool,
    same_tag: bool,
    kinship: Kinship,
    pub(crate) on_device: bool,
}

/// What a provider's voices mean for one request.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Survey<'a> {
    pub(crate) bound: Option<Bound<'a>>,
    /// The best of the voices that speak the requested locale.
    pub(crate) speaking: Prospect,
    /// The best of those that also have what a required voice must.
    pub(crate) fitting: Prospect,
    /// Whether the very locale that was asked for is on offer.
    pub(crate) exact_locale: bool,
}

impl<'a> Survey<'a> {
    pub(crate) fn new(terms: &Terms<'_>, offer: &Offer<'a>) -> Self {
        match offer.voices() {
            _ if !binds_voice(terms.task) => Self::default(),
            Some(voices) => Self::of_voices(terms, offer, voices),
            None => Self::of_locales(terms, offer),
        }
    }

    /// With no voices to go by, a provider speaks what its locales say, or anything if it lists none.
    fn of_locales(terms: &Terms<'_>, offer: &Offer<'_>) -> Self {
        let (Some(wanted), Some(listed)) = (&terms.task.locale, offer.locales()) else {
            return Self { speaking: Prospect::Usable, ..Self::default() };
        };
        let likeness = Tag::new(&wanted.tag).best_likeness(listed.iter().map(|tag| &**tag));
        let speaking =
            if likeness.satisfies(wanted.match_) { Prospect::Usable } else { Prospect::Missing };
        Self { speaking, exact_locale: likeness == Likeness::Same, ..Self::default() }
    }

    fn of_voices(terms: &Terms<'_>, offer: &Offer<'_>, voices: &'a [ProviderVoice]) -> Self {
        let declared = &offer.declared;
        let locale = terms
            .task
            .locale
            .as_ref()
            .map(|locale| (Tag::new(&locale.tag), Place::of(&locale.tag), locale.match_));
        let asked = terms.task.voice.as_ref();
        let id = asked
            .filter(|asked| asked.provider_id.as_ref() == Some(declared.id()))
            .and_then(|it| it.id.as_ref());
        let gender = asked.and_then(|asked| asked.gender);
        let needs_id = terms.required_voice().is_some_and(|required| required.id.is_some());
        let needs_gender = terms.required_voice().is_some_and(|required| required.gender.is_some());
        let privacy_first =
            terms.limits.privacy == Privacy::LocalPreferred || terms.goal == OptimizeFor::Privacy;
        let network_barred = terms.limits.bar_on_network_voices(declared).is_some();

        let mut survey = Self::default();
        for voice in voices {
            let (mut same_tag, mut kinship) = (false, Kinship::default());
            if let Some((tag, place, rule)) = locale {
                let likeness = tag.best_likeness(tags_of(voice));
                if !likeness.satisfies(rule) {
                    continue;
                }
                same_tag = likeness == Likeness::Same;
                if !same_tag {
                    let kin = tags_of(voice).filter(|it| tag.likeness(it) != Likeness::Unrelated);
                    kinship = kin.map(|it| place.kinship(Place::of(it))).max().unwrap_or_default();
                }
            }
            let on_device = on_device(declared, voice);
            let merit = Merit {
                favoured: privacy_first && on_device,
                named: id.is_some() && voice.id.as_ref() == id,
                has_gender: gender.is_some() && voice.gender == gender,
                prepared: !is_unprepared(voice.readiness),
                same_tag,
                kinship,
                on_device,
            };
            let prospect = if network_barred && !on_device {
                Prospect::Barred
            } else if merit.prepared || terms.preparing() {
                Prospect::Usable
            } else {
                Prospect::Unprepared
            };
            let fits = (merit.named || !needs_id) && (merit.has_gender || !needs_gender);
            survey.note(Bound { voice, merit }, prospect, fits);
        }
        survey
    }

    /// Takes in a voice that speaks the locale. Of equally good voices the first stays bound.
    fn note(&mut self, seen: Bound<'a>, prospect: Prospect, fits: bool) {
        self.speaking = self.speaking.max(prospect);
        self.exact_locale |= seen.merit.same_tag && prospect != Prospect::Barred;
        if fits {
            self.fitting = self.fitting.max(prospect);
            if prospect == Prospect::Usable
                && self.bound.is_none_or(|bound| seen.merit > bound.merit)
            {
                self.bound = Some(seen);
            }
        }
    }
}
