//! The sums of a record of transfers.

use std::collections::BTreeMap;
use std::io::{self, Read};

use nearside_contracts::{DeviceOutcome, DeviceReason, Locality, TransferRecord, decode};
use serde::Serialize;

use crate::files::{self, ReadError};

/// How many unreadable lines are listed by their numbers.
const LISTED_LINES: usize = 20;

/// What has left the device, summed up by where it went and by why it did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Audit {
    /// All the transfers.
    #[serde(flatten)]
    pub total: Volume,
    /// The times of the first and the last, in milliseconds since 1970.
    pub period: Option<[u64; 2]>,
    /// By recipient and task, the most bytes first.
    pub recipients: Vec<Recipient>,
    /// By why the device did not serve the request, the most transfers first.
    pub reasons: Vec<Reason>,
    /// How many lines are no record, whatever their time. Each may stand for a transfer.
    pub unreadable: u64,
    /// The numbers of the first of those.
    pub unreadable_lines: Vec<usize>,
}

/// An amount of transfers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Volume {
    /// How many there were.
    pub transfers: u64,
    /// Their size.
    pub bytes: u64,
}

/// The transfers of one task to one place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Recipient {
    /// The provider that sent them.
    pub provider_id: String,
    /// Where it works.
    pub locality: Locality,
    /// The machine that got them, if the provider tells.
    pub host: Option<String>,
    /// The task kind.
    pub task: String,
    /// How much went there.
    #[serde(flatten)]
    pub volume: Volume,
}

/// The transfers that had one cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reason {
    /// What became of the device's providers, such as `local-text failed: input_too_long`.
    pub reason: String,
    /// How much left for that reason.
    #[serde(flatten)]
    pub volume: Volume,
}

impl Audit {
    /// Reads the lines of a [`TransferFile`](crate::host::TransferFile), and sums those from `since`
    /// on, in milliseconds since 1970. A line that is no record is counted, and does not stop it.
    pub fn read(file: impl Read, since: u64) -> io::Result<Self> {
        let (mut audit, mut recipients, mut reasons) =
            (Self::default(), BTreeMap::new(), BTreeMap::<_, Volume>::new());
        for (number, line) in files::numbered_lines(file) {
            let record: Option<TransferRecord> = match line {
                Err(ReadError::Io(error)) => return Err(error),
                line => line.ok().and_then(|line| decode(&line).ok()),
            };
            let Some(record) = record else {
                audit.unreadable += 1;
                audit.unreadable_lines.push(number);
                audit.unreadable_lines.truncate(LISTED_LINES);
                continue;
            };
            let time = record.timestamp.get() as u64;
            if time < since {
                continue;
            }
            let [first, last] = audit.period.unwrap_or([time; 2]);
            audit.period = Some([first.min(time), last.max(time)]);
            audit.total.add(record.bytes);
            reasons.entry(describe(&record.device)).or_default().add(record.bytes);
            let TransferRecord { provider_id, locality, host, task, bytes, .. } = record;
            let (provider_id, host, task): (String, Option<String>, String) =
                (provider_id.into(), host.map(Into::into), task.into());
            let key = (provider_id.clone(), locality.as_str(), host.clone(), task.clone());
            let new = Recipient { provider_id, locality, host, task, volume: Volume::default() };
            recipients.entry(key).or_insert(new).volume.add(bytes);
        }
        audit.recipients = recipients.into_values().collect();
        audit.recipients.sort_by_key(|it| std::cmp::Reverse(it.volume.bytes));
        audit.reasons =
            reasons.into_iter().map(|(reason, volume)| Reason { reason, volume }).collect();
        audit.reasons.sort_by_key(|it| std::cmp::Reverse(it.volume.transfers));
        Ok(audit)
    }
}

impl Volume {
    fn add(&mut self, bytes: u64) {
        self.transfers += 1;
        self.bytes = self.bytes.saturating_add(bytes);
    }
}

fn describe(device: &[DeviceReason]) -> String {
    if device.is_empty() {
        return "no provider on the device has the task".to_owned();
    }
    let each = device.iter().map(|reason| {
        let id = &reason.provider_id;
        match reason.outcome {
            DeviceOutcome::Rejected => {
                let codes = Vec::from_iter(reason.codes.iter().flatten().map(|it| it.as_str()));
                format!("{id} was ruled out: {}", codes.join(", "))
            }
            DeviceOutcome::Failed => {
                let class = reason.error_class.map(|it| it.as_str());
                let cause = reason.error_code.map(|it| it.as_str()).or(class);
                format!("{id} failed: {}", cause.unwrap_or("no cause is given"))
            }
            DeviceOutcome::Doubted => format!("{id} gave a doubtful answer"),
            DeviceOutcome::RankedLower => format!("{id} ranked lower"),
            _ => unreachable!("the contract has no other outcome"),
        }
    });
    each.collect::<Vec<_>>().join("; ")
}
