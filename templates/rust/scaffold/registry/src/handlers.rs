//! What the skills do.

use std::collections::BTreeMap;
use std::time::Duration;

use a2a::compat::read_card;
use a2a::sample_name::{
    self as api, Listing, RegisterContext, RegisterInput, RegisterOutput, RemoveContext,
    RemoveInput, RemoveOutput, SearchContext, SearchInput, SearchOutput,
};
use a2a::{Context, HandlerResult, Query, SkillAgent, Stop, TrustStore, parse_json, rank};
use serde_json::Value;

use crate::entries::{Claim, Entries, Refusal};
use crate::lint;

const DEFAULT_TTL_SECONDS: i64 = 60;
const DEFAULT_LIMIT: i64 = 20;
const MAX_CARD_BYTES: usize = 256 * 1024;
const MAX_FINDINGS: usize = 20;
/// Every renewal and every search is a task, which nobody needs for long.
const TASK_RETENTION: Duration = Duration::from_secs(60);

struct Handlers {
    entries: Entries,
    trust: Option<TrustStore>,
}

impl api::SampleNameHandlers for Handlers {
    async fn register(
        &self,
        request: RegisterInput,
        context: RegisterContext,
    ) -> Result<RegisterOutput, Stop> {
        let url = lint::base_url(&request.url).map_err(Stop::reject)?;
        let claim = claim(&url, request.instance.as_deref(), &context).map_err(Stop::reject)?;
        let card = Value::from_iter(request.card);
        let text = card.to_string();
        if text.len() > MAX_CARD_BYTES {
            let reason = format!("The card is larger than {MAX_CARD_BYTES} bytes.");
            return Err(Stop::reject(reason));
        }
        let mut findings = lint::check(&card, &url, self.trust.as_ref());
        findings.errors.truncate(MAX_FINDINGS);
        findings.warnings.truncate(MAX_FINDINGS);
        if !findings.errors.is_empty() {
            let errors = findings.errors.join("\n");
            return Err(Stop::reject(format!("The card is refused:\n{errors}")));
        }
        let ttl_seconds = request.ttl_seconds.unwrap_or(DEFAULT_TTL_SECONDS);
        let ttl = Duration::from_secs(ttl_seconds.try_into()?);
        (self.entries.register(&claim, &text, ttl).await?).map_err(refuse)?;
        Ok(RegisterOutput {
            ttl_seconds,
            warnings: findings.warnings,
        })
    }

    async fn remove(
        &self,
        request: RemoveInput,
        context: RemoveContext,
    ) -> Result<RemoveOutput, Stop> {
        let url = lint::base_url(&request.url).map_err(Stop::reject)?;
        let claim = claim(&url, request.instance.as_deref(), &context).map_err(Stop::reject)?;
        let removed = self.entries.remove(&claim).await?.map_err(refuse)?;
        Ok(RemoveOutput { removed })
    }

    async fn search(&self, request: SearchInput, _: SearchContext) -> Result<SearchOutput, Stop> {
        let entries = self.entries.live().await?;
        let agents = tokio::task::spawn_blocking(move || best(&entries, request)).await??;
        Ok(SearchOutput { agents })
    }
}

/// The registry. With `trust`, it takes only cards that one of those keys has signed.
pub fn agent(entries: Entries, trust: Option<TrustStore>) -> SkillAgent {
    api::agent(Handlers { entries, trust }).configure(|builder| builder.retention(TASK_RETENTION))
}

/// An entry needs an owner, even if the contract is changed to let anyone in.
fn claim<'a>(
    url: &'a str,
    instance: Option<&'a str>,
    context: &'a Context,
) -> Result<Claim<'a>, &'static str> {
    let anonymous = "Only an authenticated caller can change entries.";
    Ok(Claim {
        url,
        owner: &context.caller().ok_or(anonymous)?.id,
        instance,
    })
}

fn refuse(refusal: Refusal) -> Stop {
    Stop::reject(match refusal {
        Refusal::NotOwner => "Another caller made this entry, and it has not expired.",
        Refusal::TooManyEntries => "You have as many entries as a caller may.",
        Refusal::TooManyInstances => "This entry has as many instances as it may.",
    })
}

/// The entries that meet a request, each in the place of its best skill.
fn best(entries: &[[String; 2]], request: SearchInput) -> HandlerResult<Vec<Listing>> {
    let limit = request.limit.unwrap_or(DEFAULT_LIMIT).try_into()?;
    let query = Query {
        text: request.text,
        skill: request.skill,
        tag: request.tag,
        input_mode: request.input_mode,
        output_mode: request.output_mode,
        capability: request.capability,
    };
    let read = |[_, card]: &[String; 2]| Ok(read_card(parse_json(card.as_bytes())?)?);
    let cards: Vec<_> = entries.iter().map(read).collect::<HandlerResult<_>>()?;
    let (mut listings, mut places) = (Vec::<Listing>::new(), BTreeMap::new());
    for found in rank(&cards, &query) {
        if listings.len() < limit && !places.contains_key(&found.position) {
            let [url, card] = &entries[found.position];
            let card = (request.include_cards == Some(true)).then(|| parse_json(card.as_bytes()));
            places.insert(found.position, listings.len());
            listings.push(Listing {
                url: url.clone(),
                name: cards[found.position].name.clone(),
                skills: Vec::new(),
                card: card.transpose()?.map(fields),
            });
        }
        if let Some(&place) = places.get(&found.position) {
            listings[place].skills.push(found.skill.id);
        }
    }
    Ok(listings)
}

/// A JSON object as the generated types hold it.
pub fn fields(object: Value) -> BTreeMap<String, Value> {
    match object {
        Value::Object(fields) => fields.into_iter().collect(),
        _ => BTreeMap::new(),
    }
}
