//! What is known of an attempt that takes a request off the device, and why it does.

use std::sync::Arc;

use nearside_contracts::{Locality, NonNegative, ProviderType, TaskRequest, TransferRecord};

use super::state::Run;
use crate::media::Media;
use crate::registry::Registered;
use crate::strings;
use crate::transfers::Transfers;

impl Run {
    /// The gate for an attempt of `provider`, unless that works on the device.
    pub(super) fn transfers(&self, provider: &Registered, locality: Locality) -> Option<Transfers> {
        let log = self.state.shared.host.transfer_log.as_ref();
        (locality != Locality::OnDevice).then(|| Transfers {
            counters: Arc::clone(&provider.counters),
            log: log.map(|log| (Arc::clone(log), self.departure(provider, locality))),
        })
    }

    fn departure(&self, provider: &Registered, locality: Locality) -> TransferRecord {
        let device = self.state.shared.providers.iter().filter(|other| {
            other.descriptor.type_ == ProviderType::Local && other.id() != provider.id()
        });
        let mut record = TransferRecord::new(
            NonNegative::saturating(0.0),
            provider.id().clone(),
            locality,
            strings::non_empty(self.admitted.request.kind().as_str()),
            0_u64,
            device.filter_map(|it| self.state.record.why_not(it.id())).collect::<Vec<_>>(),
        );
        record.host.clone_from(&provider.transfers_to);
        record.model.clone_from(&provider.descriptor.model);
        record
    }
}

/// Stands in for what a provider sends that does not report its own transfers.
pub(super) fn size(request: &TaskRequest, inputs: &[Media], is_attached: bool) -> u64 {
    let document = serde_json::to_vec(request).expect("a request encodes").len() as u64;
    // The other inputs are in the document.
    document + inputs.last().filter(|_| is_attached).map_or(0, Media::size)
}
