//! What a caller asks of a mock, as in `fail, delay=2000`.

use std::time::Duration;

use a2a_codegen_runtime::Context;
use a2a_types::{Message, Metadata};

use super::Settings;

pub const HEADER: &str = "X-Mock";
/// The key of the same text in a message's or a request's metadata.
pub const METADATA_KEY: &str = "mock";

#[derive(Default)]
pub struct Wishes {
    pub mishap: Option<Mishap>,
    pub delay: Duration,
    /// Counts from 1.
    pub example: Option<usize>,
    pub seed: u64,
    pub skips_questions: bool,
}

/// An end other than the result.
#[derive(Clone, Copy)]
pub enum Mishap {
    Fail,
    Reject,
    RequireAuth,
    Crash,
}

impl Wishes {
    /// The wishes of this turn and of the task's first message, or what is wrong with them.
    pub fn of(message: &Message, context: &Context, settings: Settings) -> Result<Self, String> {
        let mut wishes = Self {
            delay: Duration::from_millis(settings.delay.into()),
            seed: settings.seed,
            ..Self::default()
        };
        let first = context
            .history()
            .first()
            .and_then(|it| it.metadata.as_ref());
        let noted = [first, message.metadata.as_ref(), context.metadata()].map(noted);
        let header = context
            .call()
            .headers()
            .get(HEADER)
            .and_then(|it| it.to_str().ok());
        for wish in noted
            .into_iter()
            .chain([header])
            .flatten()
            .flat_map(|it| it.split(','))
        {
            wishes.add(wish.trim()).ok_or_else(|| {
                format!(
                    "The mock does not know `{}`. It takes fail, reject, auth, error, \
                    no-questions, delay=MILLISECONDS, example=NUMBER and seed=NUMBER.",
                    wish.trim()
                )
            })?;
        }
        Ok(wishes)
    }

    fn add(&mut self, wish: &str) -> Option<()> {
        match wish.split_once('=').unwrap_or((wish, "")) {
            ("", "") => {}
            ("fail", "") => self.mishap = Some(Mishap::Fail),
            ("reject", "") => self.mishap = Some(Mishap::Reject),
            ("auth", "") => self.mishap = Some(Mishap::RequireAuth),
            ("error", "") => self.mishap = Some(Mishap::Crash),
            ("no-questions", "") => self.skips_questions = true,
            ("delay", time) => self.delay = Duration::from_millis(time.parse::<u32>().ok()?.into()),
            ("example", number) => self.example = Some(number.parse().ok().filter(|&it| it > 0)?),
            ("seed", number) => self.seed = number.parse().ok()?,
            _ => return None,
        }
        Some(())
    }
}

fn noted(metadata: Option<&Metadata>) -> Option<&str> {
    metadata?.get(METADATA_KEY)?.as_str()
}
