//! Answers the questions of `tests/compat/` with the Rust runtime: one JSON array a line.

use std::error::Error;
use std::io::stdin;

use a2a_bindings::{
    AgentCard, Model, ModelType, Operation, SigningKey, TrustStore, compat, sign_card, verify_card,
};
use serde_json::{Value, json};

type Answer = Result<Value, Box<dyn Error>>;

fn main() -> Result<(), Box<dyn Error>> {
    for line in stdin().lines() {
        let question: Vec<Value> = serde_json::from_str(&line?)?;
        match answer(&question) {
            Ok(value) => println!("{}", json!({ "value": value })),
            Err(error) => println!("{}", json!({ "error": error.to_string() })),
        }
    }
    Ok(())
}

fn answer(question: &[Value]) -> Answer {
    let text = |index: usize| question[index].as_str().unwrap_or_default();
    let json = |index: usize| question[index].clone();
    let operation = || Operation::named(text(1)).ok_or("no such operation");
    let card = || AgentCard::from_value(json(1));
    Ok(match text(0) {
        "read_card" => compat::read_card(json(1))?.to_value(),
        "publish_card" => compat::publish_card(&card()?),
        "downgrade_request" => json!(compat::downgrade_request(operation()?, json(2))?),
        "downgrade_response" => compat::downgrade_response(operation()?, json(2)),
        "upgrade_request" => {
            let (operation, params) = compat::upgrade_request(text(1), json(2))?;
            json!([operation.name, parse(operation.request, &params)?])
        }
        "upgrade_response" => {
            let operation = operation()?;
            parse(
                operation.response,
                &compat::upgrade_response(operation, json(2)),
            )?
        }
        "sign_card" => sign_card(card()?, &SigningKey::from_pem(text(2), text(3))?).to_value(),
        "verify_card" => {
            let trust = match &question[2] {
                Value::String(pem) => TrustStore::from_pem(pem, None)?,
                jwks => TrustStore::from_jwks(jwks)?,
            };
            verify_card(&question[1], &trust)?.to_value()
        }
        _ => return Err("no such function".into()),
    })
}

fn parse(type_name: &str, json: &Value) -> Answer {
    Ok(ModelType::named(type_name)
        .ok_or("no such type")?
        .canonicalize(json)?)
}
