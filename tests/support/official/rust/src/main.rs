//! An agent and a client on the official Rust SDK.

mod agent;
mod client;

type Result = std::result::Result<(), Box<dyn std::error::Error>>;

#[tokio::main]
async fn main() -> Result {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    match &Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["agent"] => agent::serve().await,
        ["client", url, binding, webhook_url] => client::check(url, binding, webhook_url).await,
        _ => Err("usage: official-sdk agent | client URL BINDING WEBHOOK_URL".into()),
    }
}
