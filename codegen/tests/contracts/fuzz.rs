//! Damaged input never makes one of our parsers panic or hang.
//!
//! `FUZZ_SECONDS` sets how long each target runs, and `FUZZ_SEED` the first case.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use a2a_codegen::{breaking, contract, lint};
use a2a_types::{
    AgentCard, Model, ModelType, OPERATIONS, SendMessageRequest, StreamResponse, Task, compat,
};
use serde_json::{Value, json};

use crate::support::*;

/// A single case takes milliseconds.
const HANG: Duration = Duration::from_secs(60);

const KEYS: &str = "$ref $defs $id $anchor allOf anyOf oneOf items prefixItems properties required type enum const default \
    pattern propertyNames patternProperties additionalProperties multipleOf minimum maxItems title input output asks \
    extendedOnly skills id url capabilities extensions params security authentication kind file parts data raw state";
const SPLINTERS: [&str; 18] = [
    "\n", "\r", "\t", ": ", "- ", "{", "]", "\"", "\\", "&a ", "*a", "<<: ", "!!", "|", "---\n",
    "\u{feff}", "财", "\0",
];

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |it| it.parse().unwrap())
}

/// Feeds a target damaged copies of the samples until the time is up.
fn fuzz(
    name: &str,
    samples: Vec<Value>,
    target: impl Fn(&mut Random, &str, &Value) + Send + 'static,
) {
    let (first, seconds) = (setting("FUZZ_SEED", 0), setting("FUZZ_SECONDS", 2));
    let (progress, watch) = channel();
    let worker = std::thread::spawn(move || {
        let end = Instant::now() + Duration::from_secs(seconds);
        for seed in (first..).take_while(|_| Instant::now() < end) {
            let random = &mut Random(seed);
            let sample = random.pick(&samples);
            let text = damage(random, sample, &samples);
            progress.send((seed, text.clone())).unwrap();
            target(random, &text, sample);
        }
    });
    let (mut seed, mut text) = (first, String::new());
    loop {
        match watch.recv_timeout(HANG) {
            Ok(case) => (seed, text) = case,
            Err(RecvTimeoutError::Timeout) => panic!("{name} hangs on FUZZ_SEED={seed}:\n{text}"),
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    assert!(
        worker.join().is_ok(),
        "{name} panics on FUZZ_SEED={seed}:\n{text}"
    );
    println!("{name}: {} cases", seed + 1 - first);
}

fn damage(random: &mut Random, sample: &Value, samples: &[Value]) -> String {
    let keys = Vec::from_iter(KEYS.split_whitespace());
    let odd = json!([null, true, -1, 0, 0.1, 1e308, u64::MAX, "", "#", "#/", "财/~", "(a*)*b", [], {}, [[]], [null], {"": {}}]);
    let mut value = sample.clone();
    for _ in 0..=random.below(3) {
        let (places, donor) = (pointers(&value), random.pick(samples));
        let part = match random.below(4) {
            0 => json!({"$ref": format!("#{}", random.pick(&places))}),
            1 => donor
                .pointer(random.pick(&pointers(donor)))
                .unwrap()
                .clone(),
            _ => random.pick(odd.as_array().unwrap()).clone(),
        };
        match (
            value.pointer_mut(random.pick(&places)).unwrap(),
            random.below(5),
        ) {
            (Value::Object(members), 0) => members.retain(|_, _| !random.one_in(3)),
            (Value::Object(members), 1 | 2) => {
                drop(members.insert(random.pick(&keys).to_string(), part))
            }
            (Value::Array(items), 0) => items.extend(items.clone()),
            (place, 3) => *place = json!({*random.pick(&keys): [place.take(), part]}),
            (place, _) => *place = part,
        }
    }
    let mut text = format!("{value:#}");
    while random.one_in(4) {
        let start = text.floor_char_boundary(random.below(text.len() + 1));
        let end = text.floor_char_boundary(start + random.below(4));
        text.replace_range(start..end, random.pick(&SPLINTERS));
    }
    text
}

fn inputs(name: &str) -> impl Iterator<Item = Value> {
    cases(name).into_iter().map(|mut case| case["input"].take())
}

#[test]
fn contracts() {
    let texts = [example("finance"), example("awkward")];
    let mut samples = Vec::from_iter(texts.iter().map(|it| yaml(it)));
    samples.extend(texts.iter().map(|it| load(it).unwrap().card.to_value()));
    samples.extend(inputs("cards").take(3));
    fuzz("contracts", samples, move |random, text, sample| {
        let mut text = text.to_owned();
        if random.one_in(5) {
            text.clone_from(random.pick(&texts));
            let at = text.floor_char_boundary(random.below(text.len()));
            text.insert_str(at, random.pick(&SPLINTERS));
        }
        let Ok(document) = document(&text) else {
            return;
        };
        drop(lint::check(document.clone(), None).map(|verdict| verdict.to_string()));
        if let Ok(agent) = contract::from_document(document) {
            let original = load(sample).unwrap();
            breaking::compare(&original, &agent);
            breaking::compare(&agent, &original);
            assert!(breaking::compare(&agent, &agent).is_empty());
            emit(agent, random.pick(LANGUAGES)).unwrap();
        }
    });
}

#[test]
fn wire_types() {
    fuzz("wire types", inputs("wire").collect(), |_, text, _| {
        drop((Task::from_json(text), StreamResponse::from_json(text)));
        drop((
            AgentCard::from_json(text),
            SendMessageRequest::from_json(text),
        ));
        let Ok(json) = a2a_types::parse_json(text.as_bytes()) else {
            return;
        };
        for model in ModelType::all() {
            let violations = model.validate(&json);
            match model.canonicalize(&json) {
                Ok(canonical) => assert_eq!(model.canonicalize(&canonical), Ok(canonical)),
                Err(_) => assert!(!violations.is_empty()),
            }
        }
    });
}

#[test]
fn legacy_mapping() {
    let mut samples = Vec::from_iter(inputs("wire").chain(inputs("cards")));
    for json in samples.clone() {
        let events = ["task", "message", "statusUpdate"]
            .map(|arm| compat::downgrade_event(json!({arm: json})));
        samples.extend(events.into_iter().chain([json!({"message": json})]));
    }
    fuzz("0.3 mapping", samples, |random, text, _| {
        let Ok(json) = a2a_types::parse_json(text.as_bytes()) else {
            return;
        };
        let operation = random.pick(OPERATIONS);
        if let Ok((method, params)) = compat::downgrade_request(operation, json.clone()) {
            drop((
                compat::upgrade_request(method, params),
                compat::upgrade_request(method, json.clone()),
            ));
        }
        compat::upgrade_response(operation, json.clone());
        compat::downgrade_response(operation, json.clone());
        compat::downgrade_event(compat::upgrade_event(json.clone()));
        compat::repair(random.pick(ModelType::all()).name, json.clone());
        drop(compat::repair_card(json.clone()));
        drop(compat::read_card(json).map(|card| compat::publish_card(&card)));
    });
}
