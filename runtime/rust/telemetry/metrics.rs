//! The metrics of an agent: its calls, streams, running handlers and webhooks.

use std::sync::{LazyLock, OnceLock};
use std::time::{Duration, Instant};

use a2a_types::Operation;
use a2a_types::tables::telemetry as names;
use opentelemetry::metrics::{Histogram, UpDownCounter};
use opentelemetry::{KeyValue, global};

use super::spans::rpc_attributes;

struct Instruments {
    call_duration: Histogram<f64>,
    webhook_lag: Histogram<f64>,
    open_streams: UpDownCounter<i64>,
    running_tasks: UpDownCounter<i64>,
}

/// They belong to the meter provider that is set when the first call is served.
static INSTRUMENTS: LazyLock<Instruments> = LazyLock::new(|| {
    let meter = global::meter(names::SCOPE);
    let seconds = |name| {
        let buckets = names::BUCKET_SECONDS
            .iter()
            .filter_map(|it| it.parse().ok());
        (meter.f64_histogram(name).with_unit("s"))
            .with_boundaries(buckets.collect())
            .build()
    };
    Instruments {
        call_duration: seconds(names::CALL_DURATION),
        webhook_lag: seconds(names::WEBHOOK_LAG),
        open_streams: meter.i64_up_down_counter(names::OPEN_STREAMS).build(),
        running_tasks: meter.i64_up_down_counter(names::RUNNING_TASKS).build(),
    }
});

/// A call of an operation, or else a running handler, that is measured until this is dropped.
#[derive(Debug)]
pub(super) struct Measurement {
    operation: Option<&'static Operation>,
    started: Instant,
    pub error_type: OnceLock<String>,
}

impl Measurement {
    pub fn start(operation: Option<&'static Operation>) -> Self {
        let measurement = Self {
            operation,
            started: Instant::now(),
            error_type: OnceLock::new(),
        };
        measurement.count(1);
        measurement
    }

    fn count(&self, change: i64) {
        match self.operation {
            Some(it) => (INSTRUMENTS.open_streams).add(change * i64::from(it.streaming), &[]),
            None => INSTRUMENTS.running_tasks.add(change, &[]),
        }
    }
}

impl Drop for Measurement {
    fn drop(&mut self) {
        self.count(-1);
        if let Some(operation) = self.operation {
            let (seconds, error_type) =
                (self.started.elapsed().as_secs_f64(), self.error_type.take());
            let mut attributes = Vec::from(rpc_attributes(operation.name));
            attributes.extend(error_type.map(|it| KeyValue::new("error.type", it)));
            INSTRUMENTS.call_duration.record(seconds, &attributes);
        }
    }
}

/// Notes how long after a change of status a webhook accepted it.
pub(crate) fn record_webhook_lag(lag: Duration) {
    INSTRUMENTS.webhook_lag.record(lag.as_secs_f64(), &[]);
}
