use std::future::pending;

use a2a_bindings::schema::Value;
use a2a_bindings::{
    ApiKeyVerifier, Context, DeferredSkill, HandlerResult, Message, Outcome, SkillAgent, Stop,
    Worker, hand_over,
};
use stubs::cai_wu_agent::{self as awkward, CaiWuAgentHandlers, Operator, Shape, Tree};
use stubs::finance_analyst::{self as finance, FinanceAnalystHandlers, QuarterlyReportSkill};
use stubs::solo::{self, SoloHandlers};
use stubs::workshop::{self, ActInput, OrderSkill, WorkshopHandlers};

struct Finance;

impl FinanceAnalystHandlers for Finance {
    async fn ratios(
        &self,
        quarter: finance::Quarter,
        _: finance::RatiosContext,
    ) -> Result<finance::RatiosOutput, Stop> {
        let profit_minor = quarter.revenue_minor - quarter.cost_minor;
        Ok(finance::RatiosOutput {
            profit_minor,
            margin: profit_minor as f64 / quarter.revenue_minor as f64,
        })
    }

    async fn quarterly_report(
        &self,
        request: finance::QuarterlyReportInput,
        context: finance::QuarterlyReportContext,
    ) -> Result<finance::QuarterlyReportOutput, Stop> {
        let answer = context.answer(QuarterlyReportSkill::CURRENCY);
        let Some(currency) = request.currency.or(answer) else {
            return Err(context.ask(QuarterlyReportSkill::CURRENCY, "Which currency?"));
        };
        for quarter in &request.quarters {
            let section = format!("{} {}", request.company, quarter.period);
            context.chunk(section).await?;
        }
        Ok(finance::QuarterlyReportOutput {
            currency,
            revenue_minor: request.quarters.iter().map(|it| it.revenue_minor).sum(),
        })
    }
}

struct Awkward;

impl CaiWuAgentHandlers for Awkward {
    async fn r#type(&self, names: awkward::Names, _: awkward::TypeContext) -> Result<Tree, Stop> {
        let tree = |children| Tree {
            children,
            parent: None,
        };
        let count = names.class.len() + names.self_.len();
        Ok(tree(Some(vec![tree(None); count])))
    }

    async fn n_2fa_verify_v2(
        &self,
        shape: Shape,
        _: awkward::N2faVerifyV2Context,
    ) -> Result<awkward::Task, Stop> {
        let (kind, size) = match shape {
            Shape::Circle(circle) => ("circle", circle.radius),
            Shape::Square(square) => ("square", square.side),
        };
        Ok([(kind.to_owned(), size as i64)].into())
    }

    async fn fan_yi(&self, text: String, _: awkward::FanYiContext) -> Result<Vec<Operator>, Stop> {
        let operator = serde_json::from_value(Value::String(text))?;
        Ok(vec![operator, Operator::Empty])
    }
}

struct Workshop;

impl WorkshopHandlers for Workshop {
    async fn act(&self, script: ActInput, context: workshop::ActContext) -> Result<i64, Stop> {
        context.progress("acting").await;
        context.chunk(1).await?;
        match script {
            ActInput::Fail => Err(Stop::fail("out of glue")),
            ActInput::Reject => Err(Stop::reject("not today")),
            ActInput::Crash => Err("secret-detail".into()),
            ActInput::BadOutput => Ok(-1),
            ActInput::BadChunk => context.chunk(-1).await.map(|()| 7),
            ActInput::Authorize if context.message().text() != "granted" => {
                Err(Stop::require_auth("sign in"))
            }
            ActInput::Wait => pending().await,
            ActInput::Finish | ActInput::Authorize => Ok(7),
        }
    }

    async fn order(&self, item: String, context: workshop::OrderContext) -> Result<String, Stop> {
        if item == "later" && context.state().is_null() {
            context.set_state("deferred".into());
            return Err(Stop::defer());
        }
        let size = context.answer(OrderSkill::SIZE);
        let wrap = context.answer(OrderSkill::GIFT_WRAP);
        let answered = usize::from(size.is_some()) + usize::from(wrap.is_some());
        context.chunk(format!("{answered} answered")).await?;
        match (size, wrap) {
            (None | Some(13), _) => Err(context.ask(OrderSkill::SIZE, "Which size?")),
            (_, None) => Err(context.ask(OrderSkill::GIFT_WRAP, "Wrap it?")),
            (Some(size), Some(None)) => Ok(format!("{item} {size} plain")),
            (Some(size), Some(Some(_))) => Ok(format!("{item} {size} decided")),
        }
    }

    async fn notify(&self, (): (), _: workshop::NotifyContext) -> Result<(), Stop> {
        Ok(())
    }

    async fn stall(&self, _: workshop::StallInput, _: workshop::StallContext) -> Result<(), Stop> {
        pending().await
    }

    async fn vault(&self, _: i64, context: workshop::VaultContext) -> Result<String, Stop> {
        Ok(subject(&context))
    }

    async fn audit(
        &self,
        _: workshop::AuditInput,
        context: workshop::AuditContext,
    ) -> Result<String, Stop> {
        Ok(subject(&context))
    }
}

fn subject(context: &Context) -> String {
    let caller = context.caller();
    caller.map(|it| it.subject.clone()).unwrap_or_default()
}

struct Solo;

impl SoloHandlers for Solo {
    async fn count(
        &self,
        filter: solo::Filter,
        context: solo::CountContext,
    ) -> Result<solo::Filter, Stop> {
        for file in context.files() {
            context.attach_file(file.clone()).await?;
        }
        context.set_output_metadata(context.input_metadata()?)?;
        Ok(filter)
    }
}

async fn chat(message: Message, context: Context) -> HandlerResult {
    let text = message.text();
    if let ["work", verb, task_id] = Vec::from_iter(text.split(' '))[..] {
        let worker = Worker::open("Workshop").await?;
        let mut order = DeferredSkill::<OrderSkill>::new(worker.take(task_id).await?)?;
        order.chunk(format!("packed {}", order.request()?)).await?;
        for file in Vec::from_iter(order.files().cloned()) {
            order.attach_file(file).await?;
        }
        let desk = order.input_metadata()?.desk;
        order.set_output_metadata(workshop::OrderOutputMetadata { desk })?;
        match verb {
            "ask" => order.ask(OrderSkill::SIZE, "Which size?").await?,
            _ => order.finish("sent".to_owned()).await?,
        };
        worker.close().await;
        return Ok(Outcome::done());
    }
    match text.split_once('=') {
        Some((skill, input)) => hand_over(message, context, skill, input).await,
        None if text == "ask" => Ok(Outcome::ask("Yes?")),
        None => Ok(Outcome::complete(format!("plain: {text}"))),
    }
}

pub fn agent(name: &str) -> SkillAgent {
    let keys = ApiKeyVerifier::new([("ann", "key-a")]).expect("the key is valid");
    match name {
        "finance" => finance::agent(Finance).configure(|it| it.verifier("apiKey", keys)),
        "workshop" => workshop::agent(Workshop, chat).configure(|it| it.verifier("apiKey", keys)),
        "solo" => solo::agent(Solo),
        _ => awkward::agent(Awkward),
    }
}
