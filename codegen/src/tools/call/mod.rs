//! `call`: lists an agent's skills, or calls one.

mod answers;
mod files;
mod input;
mod listing;
mod terminal;

use std::path::PathBuf;

use a2a_codegen::contract::Skill;
use a2a_codegen::{Error, Result, printable};
use a2a_codegen_runtime::{ClientError, Fault};
use a2a_types::{ErrorKind, Message, Part, TaskState};
use serde_json::Value;

use super::connect::{self, Failure, PREFIX, Remote, find_skill};
use super::request::Request;
use super::schema::Schema;
use super::task::{self, Ending, Follower, Output, Step};
use super::{argument, listen};
use crate::cli::{Outcome, Status, print};
use answers::Answers;
use terminal::Terminal;

const WAITING: Status = Status::Other(3);
const NOT_REACHED: Status = Status::Other(4);
const INTERRUPTED: Status = Status::Other(130);

#[derive(clap::Args)]
#[command(after_help = "\
The result goes to stdout as JSON, and all else to stderr. A2A_CREDENTIAL holds a key or a token.

Exit status: 0 completed, 1 the task failed or was rejected or canceled, 2 bad input, 3 the task
waits for an answer or for authorization, 4 the agent is out of reach or refused the call,
130 interrupted.")]
pub struct Args {
    /// An agent's URL, an Agent Card or a contract
    source: String,
    /// The skill to call. With no skill and nothing to send, the skills are listed
    skill: Option<String>,
    /// The input's fields, as in `count=2`, `address.city=Oslo`, `tags=a tags=b` or `body=@FILE`
    #[arg(value_name = "KEY=VALUE")]
    fields: Vec<String>,
    /// The whole input. `@-` reads stdin
    #[arg(long, value_name = "JSON|@FILE", allow_hyphen_values = true)]
    data: Option<String>,
    /// Plain text to send
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    /// The message's metadata
    #[arg(long, value_name = "JSON|@FILE")]
    metadata: Option<String>,
    /// A file to attach
    #[arg(long = "file", value_name = "PATH")]
    files: Vec<PathBuf>,
    /// The answer to a question, by its name if it has one
    #[arg(
        long = "answer",
        value_name = "[NAME=]VALUE",
        allow_hyphen_values = true
    )]
    answers: Vec<String>,
    /// The folder for the files that the agent sends
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Print a result that is a string without its quotes
    #[arg(long)]
    raw: bool,
    /// Put the task in this conversation
    #[arg(long, value_name = "ID")]
    context: Option<String>,
    /// Rejoin this task, or with --text or --file, send it a message
    #[arg(long, value_name = "ID", conflicts_with_all = ["fields", "data"])]
    task: Option<String>,
    /// Cancel the task that --task names
    #[arg(long, requires = "task", conflicts_with_all = ["text", "files", "answers"])]
    cancel: bool,
    /// Print the task's id as soon as it has one, and leave it running
    #[arg(long, conflicts_with = "task")]
    detach: bool,
    #[command(flatten)]
    options: connect::Options,
}

pub async fn run(args: Args) -> Outcome {
    match call(&args).await {
        Ok(status) => Ok(status),
        Err(Failure::Input(error)) => Err(error),
        Err(Failure::Agent(error)) if is_our_fault(&error) => {
            Err(Error::report(&error.to_string()))
        }
        Err(failure) => {
            eprintln!("error: {}", Error::from(failure));
            Ok(NOT_REACHED)
        }
    }
}

fn is_our_fault(error: &ClientError) -> bool {
    use ErrorKind::{ContentTypeNotSupported, InvalidParams, PayloadTooLarge, TaskNotFound};
    matches!(error.fault(), Fault::Agent(it) if matches!(
        it.kind,
        InvalidParams | ContentTypeNotSupported | PayloadTooLarge | TaskNotFound
    ))
}

async fn call(args: &Args) -> Result<Status, Failure> {
    let has_message = args.data.is_some() || args.text.is_some() || !args.files.is_empty();
    if args.skill.is_none() && args.task.is_none() && !has_message {
        let (agent, _) = args.options.describe(&args.source, PREFIX).await?;
        print(listing::of(&agent))?;
        return Ok(Status::Fine);
    }
    let remote = args.options.open(&args.source, PREFIX).await?;
    let skill = args.skill.as_ref().map(|id| find_skill(&remote.agent, id));
    let skill = skill.transpose()?;
    let answers = Answers::new(&args.answers, &remote.agent, skill)?;
    let mut follower = match &args.task {
        Some(id) if !has_message => Follower::rejoin(&remote, skill, id),
        _ => Follower::start(&remote, skill, message(args, &remote, skill)?),
    };
    if let Some(folder) = &args.save {
        std::fs::create_dir_all(folder).map_err(|cause| Error::at(folder.display(), cause))?;
    }
    if args.cancel {
        return cancel(&mut follower).await.map(|()| Status::Fine);
    }
    let mut terminal = Terminal::default();
    let stop = listen::stop_signal()?;
    let status = tokio::select! {
        status = follow(args, &remote, &mut follower, answers, &mut terminal) => Some(status),
        () = stop => None,
    };
    terminal.end_line();
    if let Some(status) = status {
        return status;
    }
    tokio::select! {
        canceled = cancel(&mut follower) => if let Err(failure) = canceled {
            eprintln!("error: the task may still be running: {}", Error::from(failure));
        },
        () = listen::stop_signal()? => {}
    }
    Ok(INTERRUPTED)
}

/// The message that the arguments make.
fn message(args: &Args, remote: &Remote, skill: Option<&Skill>) -> Result<Message> {
    let skill = skill.filter(|_| args.task.is_none());
    let payload = skill.and_then(|skill| skill.input.as_ref());
    let schema = Schema::new(payload.map_or(&Value::Bool(true), |it| &it.schema));
    let mut text = args.text.clone();
    let mut value = args.data.as_deref().map(argument::data).transpose()?;
    if payload.is_some() && value.is_none() && args.fields.is_empty() {
        let as_text = text.take_if(|_| input::takes(&schema, "string"));
        value = as_text.map(Value::String).or_else(|| input::empty(&schema));
    }
    if !args.fields.is_empty() {
        input::set_all(value.get_or_insert_default(), &schema, &args.fields)?;
    }
    let mut beside = Vec::from_iter(text.map(Part::text));
    for path in &args.files {
        beside.push(files::read(path)?);
    }
    if payload.is_none() && value.is_none() && beside.is_empty() {
        return Err(Error::new("this skill takes plain messages: add --text"));
    }
    let request = Request {
        input: value,
        parts: beside,
        metadata: argument::metadata(args.metadata.as_deref())?,
    };
    let message = request.into_message(&remote.agent, skill);
    let mut message = message.map_err(|misfit| Error::report(&misfit.to_string()))?;
    (message.task_id, message.context_id) = (args.task.clone(), args.context.clone());
    Ok(message)
}

/// Shows the task until it ends, or until it asks what we cannot answer.
async fn follow(
    args: &Args,
    remote: &Remote,
    follower: &mut Follower,
    mut answers: Answers,
    terminal: &mut Terminal,
) -> Result<Status, Failure> {
    let mut is_named = args.task.is_some();
    loop {
        let ending = match follower.next().await? {
            Step::End(ending) => ending,
            Step::Event(_, updates) => {
                if let Some(id) = follower.task_id().filter(|_| !is_named) {
                    is_named = true;
                    if args.detach {
                        print_value(args, id.into())?;
                        return Ok(Status::Fine);
                    }
                    let context = follower.context_id().unwrap_or_default();
                    terminal.note(&format!("task {id} in context {context}"));
                }
                updates.iter().for_each(|update| terminal.show(update));
                continue;
            }
        };
        let id = printable(follower.task_id().unwrap_or_default());
        match ending {
            Ending::Completed(output) => {
                terminal.end_line();
                if let Some(metadata) = output.metadata.clone() {
                    terminal.note(&format!("metadata {}", Value::Object(metadata)));
                }
                let is_typed = follower.skill().is_some_and(|it| it.input.is_some());
                return Ok(show_result(args, output, is_typed).map(|()| Status::Fine)?);
            }
            Ending::Asked(question) => {
                terminal.line(&question.prompt);
                let Some(reply) = answers.reply(remote, &question).await? else {
                    let how = answers::flag_for(&question);
                    eprintln!("The task waits for an answer. Call again with --task {id} {how}");
                    return Ok(WAITING);
                };
                follower.send(reply);
            }
            Ending::Stopped(state, reason) => {
                terminal.line(&task::stopped(state, &reason));
                if state != TaskState::AuthRequired {
                    return Ok(Status::Finding);
                }
                eprintln!("When that is done, call again with --task {id} --text TEXT");
                return Ok(WAITING);
            }
        }
    }
}

/// Prints a typed skill's output, or else the parts: one as itself, and several as an array.
fn show_result(args: &Args, output: Output, is_typed: bool) -> Result<()> {
    let parts = output.parts.iter();
    let parts = parts.map(|part| files::to_json(part, args.save.as_deref()));
    let mut parts = parts.collect::<Result<Vec<_>>>()?;
    let result = match output.value {
        Some(value) => value,
        None if is_typed => Value::Null,
        None if parts.len() <= 1 => parts.pop().unwrap_or_default(),
        None => parts.into(),
    };
    print_value(args, result)
}

fn print_value(args: &Args, value: Value) -> Result<()> {
    match value {
        Value::String(text) if args.raw => print(terminal::inert(&text)),
        value => print(terminal::json(&value)),
    }
}

async fn cancel(follower: &mut Follower) -> Result<(), Failure> {
    match follower.cancel().await? {
        Some(task) if task.status.state == TaskState::Canceled => {
            eprintln!("Canceled the task {}.", printable(&task.id));
        }
        Some(task) => eprintln!(
            "Asked the agent to cancel the task {}.",
            printable(&task.id)
        ),
        None => {}
    }
    Ok(())
}
