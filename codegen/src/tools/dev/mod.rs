//! `dev`: runs a project's agent beside its page, and regenerates and restarts on each change.

mod process;
mod project;
mod watch;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use a2a_codegen::contract::Agent;
use a2a_codegen::{Error, Result};
use a2a_codegen_runtime::Client;
use tokio::net::TcpStream;
use tokio::sync::watch::Sender;
use tokio::task::block_in_place;
use tokio::time::sleep;
use uuid::Uuid;

use super::connect::{self, PREFIX, has_credentials};
use super::listen;
use super::ui::{self, Problem, Readiness, Subject};
use crate::cli::generate::find_config;
use crate::cli::{Outcome, Status};
use process::Process;
use project::Project;
use watch::Watcher;

const POLL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
#[command(after_help = "The agent gets HOST=127.0.0.1 and PORT, which defaults to 8000.")]
pub struct Args {
    /// The config file [default: the nearest a2a-codegen.toml, here or above]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The page's port [default: 8080, or any that is free]
    #[arg(long)]
    port: Option<u16>,
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
    /// What starts the agent [default: the command of a project that `new` wrote]
    #[arg(last = true)]
    command: Vec<OsString>,
}

pub async fn run(args: Args) -> Outcome {
    let advice = "run this in a project's folder, or start a project with `a2a-codegen new`";
    let project = Project::new(find_config(args.config, advice)?, args.command)?;
    // Bound and let go, so that a program which is there already is not taken for the agent.
    let (_, port) = listen::host_and_port()?;
    let address = listen::loopback(Some(port), port).await?.local_addr();
    let (stop, listener) = (
        listen::stop_signal()?,
        ui::open(args.port, args.no_open).await?,
    );
    let mut session = Session {
        project,
        port: address.map_err(Error::new)?.port(),
        subject: Sender::new(Subject::default()),
        secret: Uuid::new_v4().simple().to_string(),
        process: None,
    };
    let serving = ui::serve(listener, session.subject.subscribe(), stop);
    let served = tokio::select! {
        served = serving => served,
        closed = process::terminal_closed() => closed,
        never = session.keep_running() => never,
    };
    session.stop().await;
    served.map(|()| Status::Fine)
}

struct Session {
    project: Project,
    port: u16,
    subject: Sender<Subject>,
    /// The key by which the page calls an agent that needs one, if the user has given none.
    secret: String,
    process: Option<Process>,
}

impl Session {
    async fn keep_running(&mut self) -> ! {
        let mut watcher = Watcher::default();
        loop {
            let files = self.project.watched();
            block_in_place(|| watcher.begin(files));
            match block_in_place(|| self.project.generate()) {
                Ok(agent) => self.restart(agent).await,
                // The agent that runs, runs on.
                Err(error) => self.report("The contract has errors", error),
            }
            block_in_place(|| watcher.extend(self.project.watched()));
            tokio::select! {
                () = watcher.changed() => {}
                never = self.supervise() => never,
            }
        }
    }

    async fn restart(&mut self, agent: Option<Agent>) {
        let url = self.url();
        self.publish(|subject| {
            subject.agent = agent.map(Arc::new).or(subject.agent.take());
            (subject.readiness, subject.problem) = (Readiness::Starting, None);
            subject.url = Some(url);
        });
        self.stop().await;
        let mut command = self.project.command();
        command
            .env("HOST", "127.0.0.1")
            .env("PORT", self.port.to_string());
        if self.lends_key() {
            command.env("API_KEYS", format!("dev:{}", self.secret));
        }
        match Process::start(command) {
            Ok(process) => self.process = Some(process),
            Err(error) => self.fail("The agent could not be started", error),
        }
    }

    /// Connects once the agent listens, and reports if it ends.
    async fn supervise(&mut self) -> ! {
        while let Some(process) = &mut self.process {
            if let Some(last_words) = process.ended().await {
                self.stop().await;
                eprintln!("The agent has stopped. It starts again when a file changes.");
                if let Some(install) = self.project.missing_install() {
                    eprintln!(
                        "If you have not installed its dependencies, quit and run: {install}"
                    );
                }
                let problem = Problem {
                    title: "The agent has stopped",
                    text: last_words,
                };
                self.publish(|it| (it.readiness, it.problem) = (Readiness::Stopped, Some(problem)));
            } else if matches!(self.subject.borrow().readiness, Readiness::Starting) {
                self.try_to_connect().await;
            }
            sleep(POLL).await;
        }
        std::future::pending().await
    }

    async fn try_to_connect(&self) {
        if TcpStream::connect(("127.0.0.1", self.port)).await.is_err() {
            return;
        }
        match self.connect().await {
            Ok((agent, client)) => {
                eprintln!("The agent is at {}", self.url());
                if self.lends_key() {
                    eprintln!(
                        "To call it from elsewhere: {PREFIX}CREDENTIAL={}",
                        self.secret
                    );
                }
                self.publish(|it| {
                    (it.agent, it.readiness) = (Some(agent), Readiness::Ready(client))
                });
            }
            Err(error) => self.fail("The agent's card could not be read", error),
        }
    }

    async fn connect(&self) -> Result<(Arc<Agent>, Client)> {
        let remote = connect::Options::default()
            .open(&self.url(), PREFIX)
            .await?;
        // The contract has the skills that the public card leaves out.
        let own = self.subject.borrow().agent.clone();
        let own = own.filter(|it| self.project.has_contract() && it.id == remote.agent.id);
        let client = match self.lends_key() {
            true => {
                Client::builder()
                    .credentials(&*self.secret)
                    .connect(self.url())
                    .await
            }
            false => Ok(remote.client),
        };
        Ok((own.unwrap_or(remote.agent), client.map_err(Error::new)?))
    }

    /// Whether the agent needs a key, and the user has given neither it nor us one.
    fn lends_key(&self) -> bool {
        let agent = self.subject.borrow().agent.clone();
        agent.is_some_and(|it| !it.card.security_schemes.is_empty())
            && std::env::var_os("API_KEYS").is_none()
            && !has_credentials(PREFIX)
    }

    fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    async fn stop(&mut self) {
        if let Some(process) = &mut self.process {
            process.stop().await;
        }
        self.process = None;
    }

    fn fail(&self, title: &'static str, error: Error) {
        self.publish(|subject| subject.readiness = Readiness::Stopped);
        self.report(title, error);
    }

    fn report(&self, title: &'static str, error: Error) {
        let text = error.to_string();
        eprintln!("{title}:\n{text}");
        let is_stopped = self.process.is_none();
        self.publish(|subject| {
            subject.problem = Some(Problem { title, text });
            if is_stopped {
                subject.readiness = Readiness::Stopped;
            }
        });
    }

    fn publish(&self, change: impl FnOnce(&mut Subject)) {
        self.subject.send_modify(|subject| {
            change(subject);
            subject.revision = Uuid::new_v4();
        });
    }
}
