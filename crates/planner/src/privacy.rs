//! Where data may go. Every rule about privacy, the cloud and being offline is here.

use nearside_contracts::{
    CloudPolicy, Locality, Privacy, ProviderDescriptor, ProviderType, ProviderVoice,
    RouteConstraints,
};

use crate::declared::Declared;

/// Where a provider does a task of `kind`, speaking with `voice` if it has one.
///
/// A local provider whose data may leave the device is [`Locality::Unknown`].
pub fn locality(
    descriptor: &ProviderDescriptor,
    kind: &str,
    voice: Option<&ProviderVoice>,
) -> Locality {
    let declared = Declared::of(descriptor, kind);
    match descriptor.type_ {
        ProviderType::Cloud => Locality::Cloud,
        ProviderType::Edge => Locality::Edge,
        ProviderType::Local
            if voice.map_or(declared.private(), |voice| on_device(&declared, voice)) =>
        {
            Locality::OnDevice
        }
        ProviderType::Local => Locality::Unknown,
        _ => Locality::Unknown,
    }
}

/// Whether the text stays on the device when `voice` speaks it.
pub(crate) fn on_device(declared: &Declared<'_>, voice: &ProviderVoice) -> bool {
    !declared.is(ProviderType::Cloud)
        && voice.network_required.map_or_else(|| declared.private(), |needed| !needed)
}

/// A hard limit that a provider or a voice would break.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Violation {
    /// `privacy: local_required`
    LocalRequired,
    /// `privacy: cloud_required`
    CloudPrivacyRequired,
    /// `cloud: forbidden`
    CloudForbidden,
    /// `cloud: required`
    CloudRequired,
    Offline,
}

/// Who set a constraint.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Origin {
    #[default]
    Request,
    Floor,
    Default,
}

/// Who set each of the two constraints.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Origins {
    pub(crate) privacy: Origin,
    pub(crate) cloud: Origin,
}

impl Origin {
    pub(crate) fn subject(self) -> &'static str {
        match self {
            Self::Request => "the request",
            Self::Floor => "the configured floor",
            Self::Default => "the configured default",
        }
    }
}

/// A request's hard limits on where its data goes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) privacy: Privacy,
    cloud: CloudPolicy,
    online: bool,
}

impl Limits {
    pub(crate) fn new(constraints: &RouteConstraints) -> Self {
        Self {
            privacy: constraints.privacy.unwrap_or(Privacy::CloudAllowed),
            cloud: constraints.cloud.unwrap_or(CloudPolicy::Allowed),
            online: constraints.network_online.unwrap_or(true),
        }
    }

    pub(crate) fn require_cloud(self) -> bool {
        self.cloud == CloudPolicy::Required || self.privacy == Privacy::CloudRequired
    }

    pub(crate) fn favour_device(self) -> bool {
        matches!(self.privacy, Privacy::LocalRequired | Privacy::LocalPreferred)
    }

    /// What bars this provider's voices that are not on the device, if anything does.
    ///
    /// Only on a local provider does such a voice mean the cloud: an edge server is the user's own, and a
    /// cloud provider is rejected as a whole.
    pub(crate) fn network_voice_violation(self, declared: &Declared<'_>) -> Option<Violation> {
        if self.privacy == Privacy::LocalRequired {
            Some(Violation::LocalRequired)
        } else if !declared.is(ProviderType::Local) {
            None
        } else if self.cloud == CloudPolicy::Forbidden {
            Some(Violation::CloudForbidden)
        } else {
            (!self.online).then_some(Violation::Offline)
        }
    }

    /// The limits that a provider breaks as a whole, given whether it speaks with a voice on the device.
    pub(crate) fn violations(
        self,
        declared: &Declared<'_>,
        on_device_voice: bool,
    ) -> impl Iterator<Item = Violation> + use<> {
        let (private, is_cloud) = (declared.private(), declared.is(ProviderType::Cloud));
        let uses_cloud =
            is_cloud || (declared.is(ProviderType::Local) && !private && !on_device_voice);
        [
            (Violation::LocalRequired, self.privacy == Privacy::LocalRequired && !private),
            (Violation::CloudPrivacyRequired, self.privacy == Privacy::CloudRequired && !is_cloud),
            (Violation::CloudForbidden, self.cloud == CloudPolicy::Forbidden && uses_cloud),
            (Violation::CloudRequired, self.cloud == CloudPolicy::Required && !is_cloud),
            (Violation::Offline, !self.online && uses_cloud),
        ]
        .into_iter()
        .filter_map(|(violation, broken)| broken.then_some(violation))
    }

    /// Whether a provider, and its voice if it has one, keep every limit.
    pub(crate) fn permit(self, declared: &Declared<'_>, voice: Option<&ProviderVoice>) -> bool {
        let voice_on_device = voice.map(|voice| on_device(declared, voice));
        let barred =
            voice_on_device == Some(false) && self.network_voice_violation(declared).is_some();
        !barred && self.violations(declared, voice_on_device == Some(true)).next().is_none()
    }
}
