//! What the skills do.

use a2a::sample_name::{self as api, GreetContext, GreetInput, GreetOutput, GreetSkill, Language};
use a2a::{Context, Message, SkillAgent, Stop};

pub struct Handlers;

impl api::SampleNameHandlers for Handlers {
    async fn greet(&self, request: GreetInput, context: GreetContext) -> Result<GreetOutput, Stop> {
        let greeting = match request.language.or(context.answer(GreetSkill::LANGUAGE)) {
            Some(Language::En) => "Hello",
            Some(Language::Zh) => "你好",
            // The turn ends here. This method is called again when the answer comes.
            None => return Err(context.ask(GreetSkill::LANGUAGE, "In which language?")),
        };
        context.progress("Writing the greetings").await;
        for name in &request.names {
            context.chunk(format!("{greeting}, {name}!")).await?;
        }
        let greeted = request.names.len().try_into()?;
        Ok(GreetOutput { greeted })
    }
}

async fn echo(message: Message, _: Context) -> String {
    message.text()
}

pub fn agent() -> SkillAgent {
    api::agent(Handlers, echo)
}
