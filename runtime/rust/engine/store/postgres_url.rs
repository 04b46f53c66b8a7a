//! Reads a PostgreSQL URL, and the variables that stand in for its parts, as libpq does.

use std::collections::HashMap;
use std::time::Duration;

use a2a_types::tables::store as table;
use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::{ChannelBinding, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::postgres_tls::connector;
use crate::core::settings::setting;
use crate::server::SetupError;

/// The parameters that have a value, by libpq's names.
pub type Settings = HashMap<&'static str, String>;

/// Where a database is, and how to connect to it.
#[derive(Clone)]
pub struct Location {
    /// Each host or socket folder, with its port.
    pub servers: Vec<(String, u16)>,
    /// All but the server.
    config: Config,
    pub tls: MakeRustlsConnect,
    /// Whether a read-only server is refused even when there is no other.
    pub must_write: bool,
}

impl Location {
    /// The settings for trying some of the servers in turn.
    pub fn config(&self, servers: &[(String, u16)]) -> Config {
        let mut config = self.config.clone();
        for (host, port) in servers {
            config.host(host).port(*port);
        }
        if servers.iter().all(|(host, _)| host.starts_with('/')) {
            config.ssl_mode(SslMode::Disable);
        }
        config
    }

    /// How long opening a connection may take.
    pub fn connect_time(&self) -> Duration {
        self.config
            .get_connect_timeout()
            .copied()
            .unwrap_or_default()
    }
}

/// The error quotes no password.
pub fn read_url(url: &str) -> Result<Location, SetupError> {
    let settings = settings_of(url)?;
    let get = |name| settings.get(name).map(String::as_str);
    for (name, choices) in pairs(table::URL_CHOICES) {
        if get(name).is_some_and(|value| !choices.split(", ").any(|choice| choice == value)) {
            return Err(SetupError::new(table::unknown_choice(name, choices)));
        }
    }
    let (binding, is_system) = (get("channel_binding"), get("sslrootcert") == Some("system"));
    let mode = match get("sslmode").unwrap_or(if is_system { "verify-full" } else { "prefer" }) {
        mode if binding == Some("require") && !mode.starts_with("verify") => "require",
        mode => mode,
    };
    let mut config = Config::new();
    config.application_name(get("application_name").unwrap_or(table::APPLICATION_NAME));
    config.connect_timeout(match number(get("connect_timeout").unwrap_or("0"))? {
        0 => Duration::from_millis(table::CONNECT_MS),
        seconds => Duration::from_secs(seconds.into()),
    });
    config.keepalives(number(get("keepalives").unwrap_or("1"))? > 0);
    if let seconds @ 1.. = number(get("keepalives_idle").unwrap_or("0"))? {
        config.keepalives_idle(Duration::from_secs(seconds.into()));
    }
    config.ssl_mode(match mode {
        "disable" => SslMode::Disable,
        "allow" | "prefer" => SslMode::Prefer,
        _ => SslMode::Require,
    });
    config.channel_binding(match binding {
        Some("disable") => ChannelBinding::Disable,
        Some("require") => ChannelBinding::Require,
        _ => ChannelBinding::Prefer,
    });
    for (name, value) in &settings {
        match *name {
            "user" => config.user(value),
            "password" => config.password(value),
            "dbname" => config.dbname(value),
            "options" => config.options(value),
            _ => continue,
        };
    }
    Ok(Location {
        servers: servers(get("host"), get("port").unwrap_or_default())?,
        tls: connector(mode, &settings).map_err(|cause| SetupError::new(cause.to_string()))?,
        must_write: get("target_session_attrs").is_some_and(|it| it != "any"),
        config,
    })
}

fn settings_of(url: &str) -> Result<Settings, SetupError> {
    let variables = || pairs(table::URL_PARAMETERS);
    let mut settings: Settings = (variables())
        .filter_map(|(name, variable)| Some((name, setting(variable)?)))
        .collect();
    let (_, rest) = url.split_once("://").ok_or_else(invalid)?;
    let (login, rest) = (rest.split_once('@'))
        .filter(|(login, _)| !login.contains('/'))
        .unwrap_or(("", rest));
    let ((user, password), (rest, query)) = (split(login, ':'), split(rest, '?'));
    let (authority, dbname) = split(rest, '/');
    if authority.contains('@') {
        return Err(invalid());
    }
    let (hosts, ports): (Vec<_>, Vec<_>) = authority.split(',').map(split_port).unzip();
    let (host, port) = (hosts.join(","), ports.join(","));
    let parts = [
        ("user", user),
        ("password", password),
        ("dbname", dbname),
        ("host", &host),
        ("port", &port),
    ];
    let given = (query.split('&').filter(|pair| !pair.is_empty())).map(|pair| match pair {
        "ssl=true" => ("sslmode", "require"),
        pair => split(pair, '='),
    });
    for (name, value) in parts.into_iter().chain(given) {
        match variables().find(|(known, _)| *known == name) {
            Some(_) if value.is_empty() => {}
            Some((name, _)) => {
                let value = percent_decode_str(value)
                    .decode_utf8()
                    .map_err(|_| invalid())?;
                settings.insert(name, value.into_owned());
            }
            None if table::IGNORED_URL_PARAMETERS.contains(&name) => {}
            // Before an `@`, the name may be a piece of a password.
            None if query.contains('@') => return Err(invalid()),
            None => return Err(SetupError::new(table::unknown_parameter(name))),
        }
    }
    Ok(settings)
}

fn servers(hosts: Option<&str>, ports: &str) -> Result<Vec<(String, u16)>, SetupError> {
    let hosts = hosts.map_or_else(
        || table::DEFAULT_HOSTS.to_vec(),
        |it| it.split(',').collect(),
    );
    let port = |text: &str| {
        if text.is_empty() {
            Ok(5432)
        } else {
            number(text)
        }
    };
    let ports = ports.split(',').map(port).collect::<Result<Vec<_>, _>>()?;
    if ports.len() != 1 && ports.len() != hosts.len() {
        return Err(invalid());
    }
    Ok((hosts.into_iter().map(str::to_owned))
        .zip(ports.into_iter().cycle())
        .collect())
}

fn split_port(server: &str) -> (&str, &str) {
    match server.strip_prefix('[').and_then(|it| it.split_once(']')) {
        Some((address, port)) => (address, port.trim_start_matches(':')),
        None => split(server, ':'),
    }
}

fn split(text: &str, separator: char) -> (&str, &str) {
    text.split_once(separator).unwrap_or((text, ""))
}

fn pairs(list: &'static [&str]) -> impl Iterator<Item = (&'static str, &'static str)> {
    list.iter().map(|pair| split(pair, '='))
}

fn number(text: &str) -> Result<u16, SetupError> {
    text.parse().map_err(|_| invalid())
}

fn invalid() -> SetupError {
    SetupError::new(table::INVALID_URL)
}
