//! The peers' agents, and the clients and codecs, ours beside the peers'.

mod clients;
mod codecs;
mod peer_agents;
mod scripts;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["agent", name] => peer_agents::serve(name),
        ["client", job] => clients::time(serde_json::from_str(job)?),
        ["codec", name, path] => codecs::time(name, &std::fs::read(path)?),
        _ => Err("usage: bench agent NAME | client JOB | codec TYPE FILE".into()),
    }
}
