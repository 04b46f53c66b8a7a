//! The benchmark's Rust programs, ours and the peers' in one binary so that they share a build.

mod agents;
mod clients;
mod codecs;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["agent", name] => agents::serve(name),
        ["client", job] => clients::time(serde_json::from_str(job)?),
        ["codec", name, path] => codecs::time(name, &std::fs::read(path)?),
        _ => Err("usage: bench agent NAME | client JOB | codec TYPE FILE".into()),
    }
}
