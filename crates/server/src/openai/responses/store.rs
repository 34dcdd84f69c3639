//! The latest output items, for clients that send back an `item_reference` in place of the item.
//!
//! The Vercel AI SDK does that with every earlier answer unless it is told `store: false`, so with
//! no memory at all its second turn would fail. Items are only ever in memory, not for long,
//! and only for the key that asked.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use super::item::Item;
use crate::access::KeyDigest;
use crate::reply::encode;

pub(super) const LIFETIME: Duration = Duration::from_secs(60 * 60);
const MAX_BYTES: usize = 16 << 20;
/// What an item takes besides its JSON.
const OVERHEAD_BYTES: usize = 512;

#[derive(Default)]
pub(crate) struct ItemStore(Mutex<Items>);

#[derive(Default)]
struct Items {
    /// Each as JSON, with the key of the client that it was sent to.
    by_id: HashMap<String, (KeyDigest, String)>,
    /// Oldest first.
    arrivals: VecDeque<(Instant, String)>,
    bytes: usize,
}

impl ItemStore {
    pub(super) fn insert(&self, owner: KeyDigest, item: &Item) {
        let json = encode(item);
        let mut items = self.pruned(size(&json));
        items.bytes += size(&json);
        items.arrivals.push_back((Instant::now(), item.id.clone()));
        items.by_id.insert(item.id.clone(), (owner, json));
    }

    /// The item as its client would have sent it back.
    pub(super) fn get(&self, key: KeyDigest, id: &str) -> Option<String> {
        self.pruned(0)
            .by_id
            .get(id)
            .filter(|(owner, _)| *owner == key)
            .map(|(_, json)| json.clone())
    }

    /// Drops what has expired, and makes room for `more` bytes.
    fn pruned(&self, more: usize) -> MutexGuard<'_, Items> {
        let mut guard = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Items { by_id, arrivals, bytes } = &mut *guard;
        while let Some((_, id)) =
            arrivals.pop_front_if(|(at, _)| at.elapsed() > LIFETIME || *bytes + more > MAX_BYTES)
        {
            *bytes -= size(&by_id.remove(&id).expect("every arrival has its item").1);
        }
        guard
    }
}

fn size(json: &str) -> usize {
    OVERHEAD_BYTES + json.len()
}
