//! The entries: who owns each, and when it expires. Replicas may share one database.

use std::collections::BTreeMap;
use std::time::Duration;

use a2a::{HandlerResult, Timestamp, new_id};

use crate::database::Database;

/// Raise it when the table changes, and migrate in `open`.
const FORMAT_VERSION: &str = "1";
const MAX_ENTRIES_PER_OWNER: usize = 1000;
const MAX_INSTANCES: usize = 256;

const ENTRIES: &str = "
    CREATE TABLE IF NOT EXISTS registry_entries (
        url TEXT PRIMARY KEY,
        owner TEXT NOT NULL,
        card TEXT NOT NULL,
        leases TEXT NOT NULL,
        expires_at BIGINT NOT NULL,
        revision TEXT NOT NULL
    )";
const PURGE: &str = "DELETE FROM registry_entries WHERE expires_at <= CAST($1 AS BIGINT)";
const GET: &str = "SELECT owner, leases, revision FROM registry_entries WHERE url = $1";
const OWNED: &str = "SELECT url FROM registry_entries WHERE owner = $1";
const LIVE: &str =
    "SELECT url, card FROM registry_entries WHERE expires_at > CAST($1 AS BIGINT) ORDER BY url";
// Both change a row only if nobody has since it was read, so no check needs a transaction.
const PUT: &str = "
    INSERT INTO registry_entries VALUES ($1, $2, $3, $4, CAST($5 AS BIGINT), $6)
    ON CONFLICT (url) DO UPDATE
    SET owner = $2, card = $3, leases = $4, expires_at = CAST($5 AS BIGINT), revision = $6
    WHERE registry_entries.revision = $7
    RETURNING url";
const RELEASE: &str = "
    UPDATE registry_entries SET leases = $2, expires_at = CAST($3 AS BIGINT), revision = $4
    WHERE url = $1 AND revision = $5
    RETURNING url";

/// Why an entry was left as it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    NotOwner,
    TooManyEntries,
    TooManyInstances,
}

/// Who asks for a change of which entry.
pub struct Claim<'a> {
    pub url: &'a str,
    pub owner: &'a str,
    /// One replica behind the URL. A removal that names none is for all of them.
    pub instance: Option<&'a str>,
}

#[derive(Default)]
struct Holding {
    /// When each instance's registration expires, in Unix milliseconds.
    leases: BTreeMap<String, i64>,
    revision: String,
}

impl Holding {
    /// The columns `leases` and `expires_at`.
    fn columns(&self) -> HandlerResult<[String; 2]> {
        let expiry = self.leases.values().max().unwrap_or(&0);
        Ok([serde_json::to_string(&self.leases)?, expiry.to_string()])
    }
}

pub struct Entries(Database);

impl Entries {
    /// Creates the tables if need be. Refuses a database that another version has written.
    pub async fn open(url: &str) -> HandlerResult<Self> {
        let database = Database::open(url)?;
        let format = format!(
            "CREATE TABLE IF NOT EXISTS registry_format (version TEXT NOT NULL);
             INSERT INTO registry_format SELECT '{FORMAT_VERSION}'
             WHERE NOT EXISTS (SELECT 1 FROM registry_format)"
        );
        database.define(&format).await?;
        let versions = database.query("SELECT version FROM registry_format", &[]);
        if let Some([found]) = versions.await?.iter().find(|[it]| it != FORMAT_VERSION) {
            let cause = format!("their format version is {found}, and ours is {FORMAT_VERSION}");
            return Err(cause.into());
        }
        database.define(ENTRIES).await?;
        Ok(Self(database))
    }

    /// Makes or renews an entry.
    pub async fn register(
        &self,
        claim: &Claim<'_>,
        card: &str,
        ttl: Duration,
    ) -> HandlerResult<Result<(), Refusal>> {
        loop {
            let Some(mut held) = self.holding(claim).await? else {
                return Ok(Err(Refusal::NotOwner));
            };
            if held.leases.is_empty() {
                self.0.query::<0>(PURGE, &[&now().to_string()]).await?;
                if self.0.query::<1>(OWNED, &[claim.owner]).await?.len() >= MAX_ENTRIES_PER_OWNER {
                    return Ok(Err(Refusal::TooManyEntries));
                }
            }
            let instance = claim.instance.unwrap_or_default().to_owned();
            (held.leases).insert(instance, now() + i64::try_from(ttl.as_millis())?);
            if held.leases.len() > MAX_INSTANCES {
                return Ok(Err(Refusal::TooManyInstances));
            }
            let ([leases, expiry], next) = (held.columns()?, new_id());
            let Claim { url, owner, .. } = *claim;
            let row = [url, owner, card, &leases, &expiry, &next, &held.revision];
            if !self.0.query::<1>(PUT, &row).await?.is_empty() {
                return Ok(Ok(()));
            }
        }
    }

    /// Ends a registration, and tells whether that ended the entry.
    pub async fn remove(&self, claim: &Claim<'_>) -> HandlerResult<Result<bool, Refusal>> {
        loop {
            let Some(mut held) = self.holding(claim).await? else {
                return Ok(Err(Refusal::NotOwner));
            };
            if held.leases.is_empty() {
                return Ok(Ok(false));
            }
            (held.leases).retain(|each, _| claim.instance.is_some_and(|leaving| leaving != each));
            let ([leases, expiry], next) = (held.columns()?, new_id());
            let row = [claim.url, &leases, &expiry, &next, &held.revision];
            if !self.0.query::<1>(RELEASE, &row).await?.is_empty() {
                return Ok(Ok(held.leases.is_empty()));
            }
        }
    }

    /// The URL and the card of each entry that has not expired.
    pub async fn live(&self) -> HandlerResult<Vec<[String; 2]>> {
        self.0.query(LIVE, &[&now().to_string()]).await
    }

    /// The live leases of an entry, or `None` if they are someone else's.
    async fn holding(&self, claim: &Claim<'_>) -> HandlerResult<Option<Holding>> {
        let Some([owner, leases, revision]) = self.0.query(GET, &[claim.url]).await?.pop() else {
            return Ok(Some(Holding::default()));
        };
        let mut leases: BTreeMap<String, i64> = serde_json::from_str(&leases)?;
        leases.retain(|_, expiry| *expiry > now());
        let is_ours = leases.is_empty() || owner == claim.owner;
        Ok(is_ours.then_some(Holding { leases, revision }))
    }
}

fn now() -> i64 {
    Timestamp::now().unix_millis()
}
