//! The constraints that an application sets once, for all requests.

use nearside_contracts::{
    CloudPolicy, Constraints, InteractionMode, Privacy, RouteTask, non_empty,
};

use crate::privacy::Origin;
use crate::query::Query;

impl Query {
    /// Fills in the constraints that the query leaves out. A default is skipped where the query
    /// demands its opposite, as `cloud: required` does of `privacy: local_required`.
    pub fn apply_defaults(&mut self, defaults: &Constraints) {
        let own = &mut self.constraints;
        let (privacy, cloud) = (own.privacy, own.cloud);
        if privacy.is_none() && defaults.privacy.is_some() && !contradict(defaults.privacy, cloud) {
            (own.privacy, self.origins.privacy) = (defaults.privacy, Origin::Default);
        }
        if cloud.is_none() && defaults.cloud.is_some() && !contradict(privacy, defaults.cloud) {
            (own.cloud, self.origins.cloud) = (defaults.cloud, Origin::Default);
        }
        own.timeout_ms = own.timeout_ms.or(defaults.timeout_ms);
    }

    /// Tightens the constraints to the floor's. Where they demand its opposite, the floor wins and
    /// this returns false: the caller is to refuse a request, which can't have what it asked for.
    #[must_use]
    pub fn apply_floor(&mut self, floor: &Constraints) -> bool {
        let own = &mut self.constraints;
        let opposes = |destination: Destination| {
            use Destination::{Cloud, Device, DeviceFirst};
            let floor = Destination::of(floor.privacy, floor.cloud);
            matches!((floor, destination), (Cloud, Device) | (Device | DeviceFirst, Cloud))
        };
        let opposed_privacy = own.privacy.take_if(|it| opposes(Destination::of(Some(*it), None)));
        let opposed_cloud = own.cloud.take_if(|it| opposes(Destination::of(None, Some(*it))));
        // On a tie the floor is named, since loosening the request would not help.
        if floor.privacy.is_some() && strictness(floor.privacy) >= strictness(own.privacy) {
            (own.privacy, self.origins.privacy) = (floor.privacy, Origin::Floor);
        }
        if floor.cloud.is_some_and(|cloud| cloud != CloudPolicy::Allowed) {
            (own.cloud, self.origins.cloud) = (floor.cloud, Origin::Floor);
        }
        own.timeout_ms = own.timeout_ms.into_iter().chain(floor.timeout_ms).min();
        opposed_privacy.is_none() && opposed_cloud.is_none()
    }

    /// One sentence for each constraint that the floor or a default has set.
    pub fn configured(&self) -> Vec<String> {
        let settings = [
            (self.origins.privacy, "privacy", self.constraints.privacy.map(Privacy::as_str)),
            (self.origins.cloud, "cloud", self.constraints.cloud.map(CloudPolicy::as_str)),
        ];
        let sentence = |(origin, key, value): (Origin, &str, Option<&str>)| {
            let value = value.filter(|_| origin != Origin::Request)?;
            Some(format!("`{key}: {value}` is {}.", origin.subject()))
        };
        settings.into_iter().filter_map(sentence).collect()
    }
}

/// The constraints that meet both `own` and `floor`, or `None` if one demands the other's opposite.
pub fn tightened(own: &Constraints, floor: &Constraints) -> Option<Constraints> {
    let mut query = Query::new(RouteTask::new(non_empty!("any")), InteractionMode::Run);
    let joint = &mut query.constraints;
    (joint.privacy, joint.cloud, joint.timeout_ms) = (own.privacy, own.cloud, own.timeout_ms);
    query.apply_floor(floor).then(|| {
        let (mut both, joint) = (own.clone(), &query.constraints);
        (both.privacy, both.timeout_ms) = (joint.privacy, joint.timeout_ms);
        both.cloud = joint.cloud.or(floor.cloud);
        both
    })
}

/// Whether no provider could meet both.
pub fn contradict(privacy: Option<Privacy>, cloud: Option<CloudPolicy>) -> bool {
    matches!(
        (privacy, cloud),
        (Some(Privacy::LocalRequired), Some(CloudPolicy::Required))
            | (Some(Privacy::CloudRequired), Some(CloudPolicy::Forbidden))
    )
}

/// Where constraints send the work.
#[derive(Clone, Copy)]
enum Destination {
    /// Never to the cloud.
    Device,
    DeviceFirst,
    Either,
    /// Only to the cloud.
    Cloud,
}

impl Destination {
    fn of(privacy: Option<Privacy>, cloud: Option<CloudPolicy>) -> Self {
        match (privacy, cloud) {
            (Some(Privacy::LocalRequired), _) | (_, Some(CloudPolicy::Forbidden)) => Self::Device,
            (Some(Privacy::CloudRequired), _) | (_, Some(CloudPolicy::Required)) => Self::Cloud,
            (Some(Privacy::LocalPreferred), _) => Self::DeviceFirst,
            _ => Self::Either,
        }
    }
}

/// Among levels that don't oppose each other, the higher one leaves fewer choices.
fn strictness(privacy: Option<Privacy>) -> u8 {
    match privacy {
        None | Some(Privacy::CloudAllowed) => 0,
        Some(Privacy::LocalPreferred) => 1,
        Some(_) => 2,
    }
}
