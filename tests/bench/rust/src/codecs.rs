//! Times each codec, and prints CPU-seconds per operation as JSON.

use std::collections::BTreeMap;
use std::hint::black_box;

use cpu_time::ProcessTime;
use serde::de::DeserializeOwned;
use serde_json::{from_str, to_vec};

use crate::Result;

const ROUNDS: usize = 7;
const ROUND_SECONDS: f64 = 0.02;

type Operation<'a> = (String, Box<dyn Fn() + 'a>);

pub fn time(name: &str, json: &[u8]) -> Result {
    macro_rules! codecs {
        ($ours:ident, $community:ident) => {
            [
                both_ways("ours", json, a2a_bindings::$ours::to_json)?,
                both_ways::<a2a::$ours, _>("a2a-lf", json, to_vec)?,
                both_ways::<a2a_protocol_types::$community, _>("a2a-protocol-types", json, to_vec)?,
            ]
        };
    }
    let codecs = match name {
        "SendMessageRequest" => codecs!(SendMessageRequest, MessageSendParams),
        "AgentCard" => codecs!(AgentCard, AgentCard),
        "Task" => codecs!(Task, Task),
        _ => return Err(format!("no codec for {name}").into()),
    };
    let mut times = BTreeMap::<_, Vec<f64>>::new();
    for _ in 0..ROUNDS {
        for (key, run) in codecs.as_flattened() {
            let count = (ROUND_SECONDS / cpu_seconds(run, 4)) as u32 + 1;
            times.entry(key).or_default().push(cpu_seconds(run, count));
        }
    }
    let medians = times.into_iter().map(|(key, mut times)| {
        times.sort_by(f64::total_cmp);
        (key, times[ROUNDS / 2])
    });
    println!("{}", serde_json::to_string(&BTreeMap::from_iter(medians))?);
    Ok(())
}

fn both_ways<'a, T, Json>(
    name: &str,
    json: &'a [u8],
    write: impl Fn(&T) -> Json + 'a,
) -> Result<[Operation<'a>; 2]>
where
    T: DeserializeOwned + 'a,
{
    let value: T = serde_json::from_slice(json)?;
    // As `from_json` does. Checking UTF-8 once is faster for the peers too.
    let decode = move || _ = black_box(str::from_utf8(black_box(json)).map(from_str::<T>));
    let encode = move || _ = black_box(write(black_box(&value)));
    Ok([
        (format!("{name} decode"), Box::new(decode)),
        (format!("{name} encode"), Box::new(encode)),
    ])
}

fn cpu_seconds(operation: impl Fn(), count: u32) -> f64 {
    let started = ProcessTime::now();
    (0..count).for_each(|_| operation());
    started.elapsed().as_secs_f64() / f64::from(count)
}
