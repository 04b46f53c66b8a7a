//! One bound on the bytes that all calls together keep in memory.

use std::pin::pin;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use a2a_types::Limits;
use a2a_types::tables::server as table;
use futures_util::future::poll_immediate;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

/// The bytes that calls, bodies, answers and backlogs share. Clones share one budget.
///
/// The smaller a holder, the further it may go past the limit, so that large transfers cannot starve
/// ordinary calls. Tiny holders fill a pool first, so that those cannot starve a large transfer.
#[derive(Debug, Clone)]
pub struct Budget(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    limit: u64,
    used: Mutex<Sums>,
    watched: Mutex<Vec<Weak<Watch>>>,
}

/// What the holders have together.
#[derive(Debug, Default, Clone, Copy)]
struct Sums {
    tiny: u64,
    larger: u64,
}

impl Sums {
    /// Adds a share, or takes it out. No one share counts against a reserve.
    fn count(mut self, size: u64, limit: u64, by: fn(u64, u64) -> u64) -> Self {
        if size > table::TINY_BYTES {
            self.larger = by(self.larger, size.min(limit));
        } else if size > table::FREE_BYTES {
            self.tiny = by(self.tiny, size);
        }
        self
    }

    fn has_room(self, size: u64, limit: u64) -> bool {
        let (pool, reserve) = (limit / table::POOL_DIVISOR, limit / table::RESERVE_DIVISOR);
        let is_tiny = size <= table::TINY_BYTES;
        let reserves = u64::from(is_tiny) + u64::from(size <= table::SMALL_BYTES);
        let others = self.larger + self.tiny.saturating_sub(pool);
        (is_tiny && self.tiny + size <= pool)
            || others <= reserve
            || others.saturating_add(size) <= limit.saturating_add(reserves * reserve)
    }
}

/// The share of a stalled transfer, which others may take once it is `due`.
#[derive(Debug)]
struct Watch {
    size: u64,
    due: Option<Instant>,
    evicted: CancellationToken,
}

impl Budget {
    /// A budget of `limit` bytes.
    pub fn new(limit: u64) -> Self {
        Self(Arc::new(Shared {
            limit,
            ..Shared::default()
        }))
    }

    /// Tells the watched holders whose time is up to leave, and gives the sums without them.
    fn evict_stalled(&self, used: Sums) -> Sums {
        let (watched, now) = (self.0.watched.lock(), Instant::now());
        let stalled = (watched.iter().filter_map(Weak::upgrade))
            .filter(|it| it.due.is_some_and(|due| due <= now));
        stalled.fold(used, |used, it| {
            it.evicted.cancel();
            used.count(it.size, self.0.limit, u64::saturating_sub)
        })
    }

    /// An empty share, which is released when it is dropped.
    pub fn hold(&self) -> Hold {
        let budget = self.clone();
        Hold { budget, size: 0 }
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self::new(Limits::default().max_buffered_bytes)
    }
}

/// One holder's share of a [`Budget`].
#[derive(Debug, Default)]
pub struct Hold {
    budget: Budget,
    size: u64,
}

impl Hold {
    /// The bytes that are held.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Whether the share could be `size` bytes now. Alone, it may exceed the limit.
    pub fn fits(&self, size: u64) -> bool {
        size <= self.size.max(table::FREE_BYTES)
            || self.has_room(*self.budget.0.used.lock(), size, 0)
    }

    /// Makes the share `size` bytes. Returns false, and changes nothing, if they do not fit.
    pub fn resize(&mut self, size: u64) -> bool {
        self.change(size, size <= self.size.max(table::FREE_BYTES), 0)
    }

    /// Like `resize`, for a holder that may stay long. It leaves half a reserve for events.
    pub(crate) fn occupy(&mut self, size: u64) -> bool {
        let spare = self.budget.0.limit / table::RESERVE_DIVISOR / 2;
        self.change(size, false, spare)
    }

    /// Makes the share `size` bytes, whether or not they fit.
    pub fn force(&mut self, size: u64) {
        self.change(size, true, 0);
    }

    /// Runs one step of a transfer. It gives `None` if the step takes longer than `seconds` and
    /// another holder needs the share, which must then be dropped.
    pub async fn watch<T>(&self, seconds: u64, step: impl Future<Output = T>) -> Option<T> {
        let mut step = pin!(step);
        if self.size <= table::FREE_BYTES {
            return Some(step.await);
        } else if let Some(done) = poll_immediate(&mut step).await {
            return Some(done);
        }
        let watch = Arc::new(Watch {
            size: self.size,
            due: Instant::now().checked_add(Duration::from_secs(seconds)),
            evicted: CancellationToken::new(),
        });
        {
            let mut watched = self.budget.0.watched.lock();
            watched.retain(|other| other.strong_count() > 0);
            watched.push(Arc::downgrade(&watch));
        }
        watch.evicted.run_until_cancelled(step).await
    }

    fn change(&mut self, size: u64, is_forced: bool, spare: u64) -> bool {
        if size.max(self.size) > table::FREE_BYTES {
            let (limit, mut used) = (self.budget.0.limit, self.budget.0.used.lock());
            if !is_forced && !self.has_room(*used, size, spare) {
                return false;
            }
            let others = used.count(self.size, limit, u64::saturating_sub);
            *used = others.count(size, limit, u64::saturating_add);
        }
        self.size = size;
        true
    }

    fn has_room(&self, used: Sums, size: u64, spare: u64) -> bool {
        let limit = self.budget.0.limit;
        let mut others = used.count(self.size, limit, u64::saturating_sub);
        others.larger += spare;
        others.has_room(size, limit) || self.budget.evict_stalled(others).has_room(size, limit)
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.resize(0);
    }
}
