//! Bounds the connections that are not being answered.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use a2a_types::Limits;
use a2a_types::tables::server as table;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

/// Idle connections, and those whose request is still arriving. When they take too much
/// memory, those that have been silent longest are closed.
///
/// Large ones have a queue of their own, so that a flood of them does not push out a new caller.
#[derive(Default)]
pub(super) struct Waiting {
    limit: u64,
    last_place: u64,
    lines: [Line; 2],
}

/// Connections and their weights, the longest silent first.
#[derive(Default)]
struct Line {
    total: u64,
    places: BTreeMap<u64, (u64, CancellationToken)>,
}

impl Waiting {
    pub fn new(limits: &Limits) -> Arc<Mutex<Self>> {
        Arc::new(Mutex::new(Self {
            limit: limits.max_buffered_bytes / table::WAITING_DIVISOR,
            ..Self::default()
        }))
    }

    /// Puts a connection at the end of its line, and gives its place.
    fn put(&mut self, weight: u64, evicted: &CancellationToken) -> u64 {
        let lines = &mut self.lines;
        while lines[0].total + lines[1].total > self.limit {
            let longer = &mut lines[usize::from(lines[1].total > lines[0].total)];
            if let Some((_, (weight, oldest))) = longer.places.pop_first() {
                longer.total -= weight;
                oldest.cancel();
            }
        }
        self.last_place += 1;
        let line = &mut lines[usize::from(weight > table::TINY_BYTES)];
        line.total += weight;
        (line.places).insert(self.last_place, (weight, evicted.clone()));
        self.last_place
    }

    fn remove(&mut self, place: u64) {
        for line in &mut self.lines {
            line.total -= line.places.remove(&place).map_or(0, |(weight, _)| weight);
        }
    }
}

/// What one connection is doing.
pub(super) struct Connection {
    waiting: Option<Arc<Mutex<Waiting>>>,
    evicted: CancellationToken,
    state: Mutex<State>,
}

struct State {
    place: u64,
    /// The bytes of the latest request. Hyper keeps a buffer as large, up to a head's limit.
    received: u64,
    phase: Phase,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// Between requests, since then.
    Idle(Instant),
    /// A request's head has been arriving since then.
    Head(Instant),
    Answering,
}

impl Connection {
    /// `others` is how many connections are open already.
    pub fn open(waiting: &Arc<Mutex<Waiting>>, others: usize) -> Arc<Self> {
        let connection = Self {
            waiting: (others as u64 >= table::UNWEIGHED_CONNECTIONS).then(|| Arc::clone(waiting)),
            evicted: CancellationToken::new(),
            state: Mutex::new(State {
                place: 0,
                received: 0,
                phase: Phase::Head(Instant::now()),
            }),
        };
        connection.note_bytes(0);
        Arc::new(connection)
    }

    pub fn note_bytes(&self, count: usize) {
        let mut state = self.state.lock();
        if let Phase::Idle(_) = state.phase {
            (state.phase, state.received) = (Phase::Head(Instant::now()), 0);
        }
        state.received += count as u64;
        self.wait(&mut state);
    }

    /// Notes a complete head. Drop the first guard with the request's body, and the second with the
    /// response's.
    pub fn begin_request(self: &Arc<Self>) -> [Guard; 2] {
        self.state.lock().phase = Phase::Answering;
        [Self::end_request, Self::end_response].map(|on_drop| Guard(Arc::clone(self), on_drop))
    }

    /// Ends when the connection is evicted, or has waited too long for a head or for the next request.
    pub async fn must_close(&self, for_head: Duration, when_idle: Duration) {
        let time_left = || match self.state.lock().phase {
            Phase::Head(since) => for_head.checked_sub(since.elapsed()),
            Phase::Idle(since) => when_idle.checked_sub(since.elapsed()),
            Phase::Answering => Some(Duration::MAX),
        };
        let is_late = async {
            while let Some(left) = time_left() {
                // No phase that begins meanwhile can run out sooner.
                tokio::time::sleep(left.min(for_head).min(when_idle)).await;
            }
        };
        self.evicted.run_until_cancelled(is_late).await;
    }

    fn end_request(&self) {
        let state = self.state.lock();
        if state.phase == Phase::Answering {
            self.leave(state.place);
        }
    }

    fn end_response(&self) {
        let mut state = self.state.lock();
        state.phase = Phase::Idle(Instant::now());
        self.wait(&mut state);
    }

    fn wait(&self, state: &mut State) {
        let weight = table::CONNECTION_BYTES + state.received.min(table::MAX_HEAD_BYTES);
        self.leave(state.place);
        if let Some(waiting) = &self.waiting {
            state.place = waiting.lock().put(weight, &self.evicted);
        }
    }

    fn leave(&self, place: u64) {
        if let Some(waiting) = &self.waiting {
            waiting.lock().remove(place);
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.leave(self.state.lock().place);
    }
}

/// Tells its connection when it is dropped.
pub(super) struct Guard(Arc<Connection>, fn(&Connection));

impl Drop for Guard {
    fn drop(&mut self) {
        self.1(&self.0);
    }
}
