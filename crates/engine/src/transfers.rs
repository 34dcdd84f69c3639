//! The gate that a request's data passes on its way off the device.

use std::sync::Arc;

use nearside_contracts::TransferRecord;

use crate::activity::Counters;
use crate::clock;
use crate::host::TransferLog;
use crate::provider_error::ProviderError;

/// Counts one attempt's transfers, and has each recorded before it is made.
pub(crate) struct Transfers {
    pub(crate) counters: Arc<Counters>,
    /// The host's log, and all of a record but its time and its size.
    pub(crate) log: Option<(Arc<dyn TransferLog>, TransferRecord)>,
}

impl Transfers {
    pub(crate) async fn pass(&self, bytes: u64) -> Result<(), ProviderError> {
        if let Some((log, record)) = &self.log {
            let mut record = record.clone();
            (record.timestamp, record.bytes) = (clock::timestamp(), bytes);
            log.record(&record).await.map_err(ProviderError::not_recorded)?;
        }
        self.counters.transferred(bytes);
        Ok(())
    }
}
