//! What holds for every input.

use std::sync::LazyLock;

use nearside_contracts::{
    CloudPolicy, FailureCode, Locality, Privacy, ProviderDescriptor, ProviderDynamicCapabilities,
    ProviderType, ProviderVoice, RejectionCode, RequirementLevel, RoutePlan, RoutePlannerInput,
};
use nearside_planner::{locale, locality, plan};

use crate::generate::random_input;
use crate::support::split;

static CASES: LazyLock<Vec<(RoutePlannerInput, RoutePlan)>> = LazyLock::new(|| {
    let planned = |input| {
        let plan = plan(&input);
        (input, plan)
    };
    (0..2000).map(random_input).map(planned).collect()
});

/// Runs `property` on each case, and makes sure that it had something to say on a fair number.
fn for_all(property: impl Fn(&RoutePlannerInput, &RoutePlan) -> bool) {
    let mut exercised = 0;
    for (seed, (input, plan)) in CASES.iter().enumerate() {
        let outcome =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| property(input, plan)));
        exercised += usize::from(
            outcome.unwrap_or_else(|_| panic!("seed {seed}: {}", serde_json::json!(input))),
        );
    }
    assert!(exercised >= 20, "only {exercised} cases met the premise");
}

fn candidates<'a>(
    input: &'a RoutePlannerInput,
    plan: &'a RoutePlan,
) -> impl Iterator<Item = (&'a ProviderDescriptor, Option<&'a ProviderVoice>)> {
    plan.candidates.iter().map(|candidate| {
        let provider =
            input.providers.iter().find(|it| it.descriptor.id == candidate.provider_id).unwrap();
        (&provider.descriptor, candidate.voice.as_ref())
    })
}

#[test]
fn under_local_required_nothing_leaves_the_device() {
    for_all(|input, plan| {
        let required = input.constraints.privacy == Some(Privacy::LocalRequired);
        for (descriptor, voice) in candidates(input, plan).filter(|_| required) {
            let entry = &descriptor.task_capabilities.as_ref().unwrap()[0];
            match entry.privacy.as_ref().or(descriptor.privacy.as_ref()) {
                Some(privacy) => {
                    assert!(!privacy.data_leaves_device && descriptor.type_ != ProviderType::Cloud)
                }
                None => assert_eq!(descriptor.type_, ProviderType::Local),
            }
            assert_ne!(voice.and_then(|voice| voice.network_required), Some(true));
        }
        required && plan.candidates.iter().any(|candidate| candidate.voice.is_some())
    });
}

#[test]
fn without_the_cloud_work_is_on_the_device_or_the_users_own_server() {
    for_all(|input, plan| {
        let limits = &input.constraints;
        let no_cloud =
            limits.cloud == Some(CloudPolicy::Forbidden) || limits.network_online == Some(false);
        for (descriptor, voice) in candidates(input, plan).filter(|_| no_cloud) {
            assert!(matches!(
                locality(descriptor, &input.task.kind, voice),
                Locality::OnDevice | Locality::Edge
            ));
        }
        no_cloud && !plan.candidates.is_empty()
    });
}

#[test]
fn the_order_of_the_providers_makes_no_difference() {
    for_all(|input, expected| {
        let (query, mut providers) = split(input);
        providers.reverse();
        assert_eq!(&query.plan(&providers), expected);
        providers.rotate_left(1);
        assert_eq!(&query.plan(&providers), expected);
        expected.candidates.len() > 1
    });
}

#[test]
fn one_provider_has_no_say_in_the_fate_of_the_others() {
    for_all(|input, whole| {
        let (query, providers) = split(input);
        let (gone, rest) = (&input.providers[0].descriptor.id, query.plan(&providers[1..]));
        let staying = whole.candidates.iter().filter(|it| it.provider_id != *gone);
        assert!(
            staying
                .map(|it| (&it.provider_id, &it.voice))
                .eq(rest.candidates.iter().map(|it| (&it.provider_id, &it.voice)))
        );
        assert!(
            whole
                .rejected_providers
                .iter()
                .filter(|it| it.provider_id != *gone)
                .eq(&rest.rejected_providers)
        );
        rest.candidates.len() > 1
    });
}

#[test]
fn a_plan_accounts_for_every_provider_once() {
    for_all(|input, plan| {
        let order: Vec<_> =
            plan.candidates.iter().map(|candidate| &candidate.provider_id).collect();
        assert!(
            plan.selected_provider_id
                .iter()
                .chain(&plan.fallback_provider_ids)
                .eq(order.iter().copied())
        );
        assert!(plan.candidates.iter().map(|candidate| candidate.order).eq(0..order.len() as u64));
        assert_eq!(plan.failure_code.is_some(), order.is_empty());
        assert_eq!(plan.explanation.selected_provider_id, plan.selected_provider_id);

        let (query, providers) = split(input);
        assert!(
            query.standings(&providers).iter().map(|it| &it.provider_id).eq(order.iter().copied())
        );

        let mut all: Vec<_> = plan
            .rejected_providers
            .iter()
            .map(|it| &it.provider_id)
            .chain(order)
            .map(|id| id.as_str())
            .collect();
        all.sort_unstable();
        assert!(input.providers.iter().map(|it| it.descriptor.id.as_str()).eq(all));
        for rejected in &plan.rejected_providers {
            assert!(!rejected.reasons.is_empty());
            for (index, reason) in rejected.reasons.iter().enumerate() {
                assert!(reason.message.starts_with(&format!("`{}` ", rejected.provider_id)));
                assert!(
                    rejected.reasons[..index].iter().all(|earlier| earlier.code != reason.code)
                );
            }
        }
        true
    });
}

#[test]
fn a_bound_voice_speaks_the_locale_and_is_what_was_required() {
    for_all(|input, plan| {
        let required = input
            .task
            .voice
            .as_ref()
            .filter(|voice| voice.requirement == RequirementLevel::Required);
        for (descriptor, voice) in candidates(input, plan) {
            if let (Some(voice), Some(wanted)) = (voice, &input.task.locale) {
                assert!(locale::voice_speaks(voice, &wanted.tag, wanted.match_));
            }
            if let Some(required) = required {
                let voice = voice.unwrap();
                assert!(required.gender.is_none() || required.gender == voice.gender);
                assert!(
                    required.id.is_none()
                        || (required.id == voice.id
                            && required.provider_id.as_ref() == Some(&descriptor.id))
                );
            }
        }
        required.is_some() && !plan.candidates.is_empty()
    });
}

#[test]
fn the_checks_before_and_after_planning_agree_with_it() {
    for_all(|input, plan| {
        let (query, _) = split(input);
        for (descriptor, voice) in candidates(input, plan) {
            assert!(query.could_serve(descriptor) && query.permits(descriptor, voice));
        }

        // A provider that is not asked enters the plan as available, and must still be turned away.
        let mut unasked = input.clone();
        unasked.providers.retain(|provider| !query.could_serve(&provider.descriptor));
        unasked
            .providers
            .iter_mut()
            .for_each(|provider| provider.capabilities = ProviderDynamicCapabilities::new(true));
        assert_eq!(nearside_planner::plan(&unasked).candidates, []);
        !unasked.providers.is_empty()
    });
}

#[test]
fn a_network_voice_is_not_permitted_where_privacy_rejected_the_provider() {
    for_all(|input, plan| {
        let (query, _) = split(input);
        let barred = plan
            .rejected_providers
            .iter()
            .filter(|it| it.reasons.iter().any(|it| it.code == RejectionCode::PrivacyConstraint));
        let mut voice = ProviderVoice::new(nearside_contracts::non_empty!("en"));
        voice.network_required = Some(true);
        for rejected in barred.clone() {
            let provider =
                input.providers.iter().find(|it| it.descriptor.id == rejected.provider_id).unwrap();
            assert!(!query.permits(&provider.descriptor, Some(&voice)));
        }
        barred.count() > 0
    });
}

#[test]
fn an_offline_failure_is_cured_by_going_online() {
    for_all(|input, before| {
        let mut online = input.clone();
        online.constraints.network_online = Some(true);
        let offline = before.failure_code == Some(FailureCode::Offline);
        // Going online can uncover a voice that is yet to be prepared, but nothing worse.
        let after = plan(&online);
        let only_unprepared = after
            .rejected_providers
            .iter()
            .any(|it| it.reasons.iter().all(|it| it.code == RejectionCode::NotReady));
        assert!(!offline || after.failure_code.is_none() || only_unprepared);
        offline
    });
}
