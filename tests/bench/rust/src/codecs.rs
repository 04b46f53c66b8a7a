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
                both_ways(
                    "ours",
                    json,
                    a2a_bindings::$ours::from_json,
                    a2a_bindings::$ours::to_json,
                )?,
                both_ways("a2a-lf", json, read::<a2a::$ours>, to_vec)?,
                both_ways(
                    "a2a-protocol-types",
                    json,
                    read::<a2a_protocol_types::$community>,
                    to_vec,
                )?,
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

/// Checking UTF-8 once, as our `from_json` does, is faster than `from_slice` for the peers too.
fn read<T: DeserializeOwned>(json: &[u8]) -> std::result::Result<T, serde_json::Error> {
    from_str(simdutf8::compat::from_utf8(json).map_err(serde::de::Error::custom)?)
}

fn both_ways<'a, T: 'a, E: std::error::Error + 'static, Json>(
    name: &str,
    json: &'a [u8],
    read: impl Fn(&'a [u8]) -> std::result::Result<T, E> + 'a,
    write: impl Fn(&T) -> Json + 'a,
) -> Result<[Operation<'a>; 2]> {
    let value = read(json)?;
    let decode = move || _ = black_box(read(black_box(json)));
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
