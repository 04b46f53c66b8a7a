//! What a message can ask of any of the agents.

use std::time::{Duration, SystemTime};

use futures_util::stream::{self, BoxStream, StreamExt};

/// The number after `script` in a text that begins with it.
pub fn count(script: &str, text: Option<&str>) -> Option<u64> {
    text?.strip_prefix(script)?.trim().parse().ok()
}

/// The chunks that `chunks COUNT` or `tokens COUNT START` asks for.
pub fn chunks(text: Option<&str>) -> Option<BoxStream<'static, String>> {
    if let Some(count) = count("chunks", text) {
        return Some(stream::iter((0..count).map(|index| format!("{index} "))).boxed());
    }
    let (count, start) = text?.strip_prefix("tokens ")?.split_once(' ')?;
    let (count, start): (u64, u64) = (count.parse().ok()?, start.parse().ok()?);
    let times = (1..=count).map(move |index| start + 20 * index);
    Some(stream::iter(times).then(token).boxed())
}

/// Stands for a model. A token is the time at which it is due, in milliseconds since 1970.
async fn token(due: u64) -> String {
    let time = SystemTime::UNIX_EPOCH + Duration::from_millis(due);
    if let Ok(wait) = time.duration_since(SystemTime::now()) {
        tokio::time::sleep(wait).await;
    }
    format!("{due} ")
}
