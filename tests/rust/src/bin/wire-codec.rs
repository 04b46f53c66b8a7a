//! The Rust codec behind the line protocol of `tests/wire/conftest.py`.

use std::error::Error;
use std::io::stdin;

use a2a_bindings::{
    AgentCard, Message, Model, ModelType, Part, SendMessageRequest, StreamResponse, Task, TaskFold,
};
use serde_json::{Value, json};

type Outcome = Result<Value, Box<dyn Error>>;

fn from_text<T: Model>(text: &str) -> Outcome {
    Ok(T::from_json(text.as_bytes())?.to_value())
}

fn fold(text: &str) -> Outcome {
    let mut fold = TaskFold::default();
    for event in serde_json::from_str::<Vec<StreamResponse>>(text)? {
        fold.apply(event)?;
    }
    Ok(json!(fold.task()))
}

fn answer(name: &str, text: &str) -> Outcome {
    match name {
        "fold" => fold(text),
        // Reading by name starts from a `Value`; these cover reading straight from text.
        "AgentCard" => from_text::<AgentCard>(text),
        "Message" => from_text::<Message>(text),
        "Part" => from_text::<Part>(text),
        "SendMessageRequest" => from_text::<SendMessageRequest>(text),
        "StreamResponse" => from_text::<StreamResponse>(text),
        "Task" => from_text::<Task>(text),
        _ => {
            let model = ModelType::named(name).expect("the model has every message of the proto");
            Ok(model.canonicalize(&serde_json::from_str(text)?)?)
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    for line in stdin().lines() {
        let line = line?;
        let (name, text) = line.split_once(' ').ok_or("expected a name and JSON")?;
        match answer(name, text) {
            Ok(output) => println!("{}", json!({ "output": output })),
            Err(error) => println!("{}", json!({ "error": error.to_string() })),
        }
    }
    Ok(())
}
