//! The handlers of a mock.

use std::sync::Arc;
use std::time::Duration;

use a2a_codegen::contract::{Agent, Payload, Skill};
use a2a_codegen_runtime::{Context, HandlerResult, Outcome, SkillRoute, SkillTurn, Stop};
use a2a_types::tables::skills::DATA_REQUIRED;
use a2a_types::{Message, Part, Violation};
use fastrand::Rng;
use heck::ToSnakeCase;
use serde_json::{Map, Value};
use tokio::task::block_in_place;

use super::wishes::{Mishap, Wishes};
use super::{Settings, Values, files, hash, text};
use crate::tools::check;
use crate::tools::schema::Schema;

/// How many chunks are made up for a stream that has no examples.
const CHUNKS: usize = 3;

const FAILED: &str = "The mock was asked to fail.";
const REJECTED: &str = "The mock was asked to reject the task.";
const AUTHORIZE: &str = "The mock was asked to require authorization. Any message continues.";
const CRASHED: &str = "the mock was asked to crash";

struct Mocked {
    skill: &'static Skill,
    settings: Settings,
    inputs: Values<'static>,
    outputs: Option<Values<'static>>,
    chunks: Option<Values<'static>>,
    metadata: Option<Values<'static>>,
}

/// The route of a typed skill.
pub fn route(
    agent: &'static Agent,
    skill: &'static Skill,
    settings: Settings,
) -> Option<SkillRoute> {
    let (input, values) = (skill.input.as_ref()?, |it| Values::new(agent, it));
    let mocked = Arc::new(Mocked {
        skill,
        settings,
        inputs: values(input),
        outputs: skill.output.as_ref().map(values),
        chunks: skill.stream.as_ref().map(values),
        metadata: skill.output_metadata.as_ref().map(values),
    });
    let mut route = SkillRoute::dynamic(&skill.id, &input.media_type, move |part| {
        let (input, mocked) = (checked(agent, input, part)?.clone(), Arc::clone(&mocked));
        Ok(async move |turn| mocked.run(input, turn).await)
    });
    for ask in &skill.asks {
        route = route.asks(&ask.name, |part| {
            checked(agent, &ask.answer, part).map(drop)
        });
    }
    let media_types = Vec::from_iter(skill.input_files.iter().map(String::as_str));
    route = route
        .input_files(media_types.leak())
        .input_metadata(|part| {
            let given = part.as_data().and_then(Value::as_object);
            given.map_or(Ok(()), |given| {
                check::metadata(agent, skill, given).map_err(check::Faults::into_violations)
            })
        });
    let timeout = skill
        .timeout_seconds
        .map(|it| Duration::from_secs(it.into()));
    Some(timeout.into_iter().fold(route, SkillRoute::timeout))
}

fn checked<'a>(
    agent: &Agent,
    payload: &Payload,
    part: &'a Part,
) -> Result<&'a Value, Vec<Violation>> {
    let data = part
        .as_data()
        .ok_or_else(|| vec![Violation::new("", DATA_REQUIRED)])?;
    check::payload(agent, payload, data).map_err(check::Faults::into_violations)?;
    Ok(data)
}

impl Mocked {
    /// Asks each question, then sends the chunks and a file, and gives the output.
    async fn run(&self, mut input: Value, turn: SkillTurn) -> Result<Option<Part>, Stop> {
        let wishes =
            Wishes::of(&turn.message, &turn.context, self.settings).map_err(Stop::reject)?;
        if let Some(mishap) = mishap(&wishes, &turn.context).await {
            return Err(match mishap {
                Mishap::Fail => Stop::fail(FAILED),
                Mishap::Reject => Stop::reject(REJECTED),
                Mishap::RequireAuth => Stop::require_auth(AUTHORIZE),
                Mishap::Crash => CRASHED.into(),
            });
        }
        let mut known = input.as_object().cloned().unwrap_or_default();
        for ask in self.skill.asks.iter().filter(|_| !wishes.skips_questions) {
            let Some(answer) = turn.answer(&ask.name).and_then(Part::as_data) else {
                let prompt = prompt(&ask.name, &ask.answer.schema);
                return Err(turn.ask(&ask.name, ask.answer.schema.clone(), prompt));
            };
            known.insert(ask.name.clone(), answer.clone());
        }

        input.sort_all_objects();
        let mut rng = Rng::with_seed(hash(&format!("{} {} {input}", wishes.seed, self.skill.id)));
        let output = block_in_place(|| self.output(&input, &known, &wishes, &mut rng))?;
        let chunks = block_in_place(|| self.chunks(&mut rng))?;
        turn.context.progress("Working on it.").await;
        let pause = wishes.delay / (chunks.len() as u32 + 1);
        for chunk in chunks {
            wait(pause).await;
            turn.chunk(chunk).await;
        }
        wait(pause).await;
        if let Some(file) = files::sample(&self.skill.output_files) {
            turn.context.attach(file).await;
        }
        Ok(output)
    }

    /// The example that was asked for, or that of an example input, or the first, or a made-up one.
    fn output(
        &self,
        input: &Value,
        known: &Map<String, Value>,
        wishes: &Wishes,
        rng: &mut Rng,
    ) -> Result<Option<Part>, Stop> {
        let Some(outputs) = &self.outputs else {
            return Ok(None);
        };
        let examples = outputs.examples();
        let example = match wishes.example {
            Some(number) => Some(examples.get(number - 1).ok_or_else(|| {
                let count = examples.len();
                Stop::reject(format!(
                    "There is no example {number}: the output has {count}."
                ))
            })?),
            None => {
                let paired = self.inputs.examples().iter().position(|it| it == input);
                paired.and_then(|it| examples.get(it)).or(examples.first())
            }
        };
        let value = example.cloned().or_else(|| outputs.make(rng, known));
        let mut output = part(outputs, value)?;
        let metadata = self
            .metadata
            .as_ref()
            .and_then(|it| it.make(rng, &Map::new()));
        output.metadata = metadata.and_then(|it| it.as_object().cloned());
        Ok(Some(output))
    }

    fn chunks(&self, rng: &mut Rng) -> Result<Vec<Part>, Stop> {
        let Some(chunks) = &self.chunks else {
            return Ok(Vec::new());
        };
        let mut values = Vec::from_iter(chunks.examples().into_iter().map(Some));
        if values.is_empty() {
            values.resize_with(CHUNKS, || chunks.make(rng, &Map::new()));
        }
        values
            .into_iter()
            .map(|value| part(chunks, value))
            .collect()
    }
}

fn part(values: &Values, value: Option<Value>) -> Result<Part, Stop> {
    let media_type = &values.payload.media_type;
    let missing = || {
        let cause = format!("The mock found no value for {media_type}");
        Stop::fail(format!("{cause}. Give its schema `examples`."))
    };
    Ok(Part::data(value.ok_or_else(missing)?).with_media_type(media_type))
}

fn prompt(name: &str, schema: &Value) -> String {
    let own = Schema::new(schema).text("description").map(str::to_owned);
    own.unwrap_or_else(|| format!("Which {}?", name.to_snake_case().replace('_', " ")))
}

/// Answers a plain message with a few sentences, one chunk each.
pub async fn chat(message: Message, context: Context, settings: Settings) -> HandlerResult {
    let wishes = match Wishes::of(&message, &context, settings) {
        Ok(wishes) => wishes,
        Err(cause) => return Ok(Outcome::reject(cause)),
    };
    match mishap(&wishes, &context).await {
        Some(Mishap::Fail) => return Ok(Outcome::fail(FAILED)),
        Some(Mishap::Reject) => return Ok(Outcome::reject(REJECTED)),
        Some(Mishap::RequireAuth) => return Ok(Outcome::require_auth(AUTHORIZE)),
        Some(Mishap::Crash) => return Err(CRASHED.into()),
        None => {}
    }
    let mut rng = Rng::with_seed(hash(&format!("{} {}", wishes.seed, message.text())));
    for lead in ["This is a mock. ", " "] {
        wait(wishes.delay / 2).await;
        context
            .chunk(format!("{lead}{}", text::sentence(&mut rng)))
            .await;
    }
    Ok(Outcome::done())
}

/// The mishap that is due, after its delay. Authorization is required only once.
async fn mishap(wishes: &Wishes, context: &Context) -> Option<Mishap> {
    let is_due = |it: &Mishap| !matches!(it, Mishap::RequireAuth) || context.history().is_empty();
    let mishap = wishes.mishap.filter(is_due)?;
    wait(wishes.delay).await;
    Some(mishap)
}

/// Even a sleep of no time would take until the timer's next tick.
async fn wait(time: Duration) {
    if !time.is_zero() {
        tokio::time::sleep(time).await;
    }
}
