//! libpq's settings: those of the URL, then those of its service, then the `PG…` variables.

use indexmap::IndexMap;
use percent_encoding::percent_decode_str;
use tokio_postgres::Config;

use super::files;
use crate::{Error, Result};

const VARIABLES: [(&str, &str); 27] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("sslmode", "PGSSLMODE"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("sslcertmode", "PGSSLCERTMODE"),
    ("sslcrl", "PGSSLCRL"),
    ("sslcrldir", "PGSSLCRLDIR"),
    ("sslsni", "PGSSLSNI"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION"),
    ("gssencmode", "PGGSSENCMODE"),
    ("require_auth", "PGREQUIREAUTH"),
    ("requirepeer", "PGREQUIREPEER"),
];
/// Those that the driver reads as they are.
const OF_THE_DRIVER: &str = "user password dbname options application_name connect_timeout channel_binding sslnegotiation \
    target_session_attrs tcp_user_timeout keepalives keepalives_idle keepalives_interval keepalives_retries";
/// Those that have no variable here, and that the driver does not read.
const OTHERS: &str = "service sslpassword sslcompression client_encoding fallback_application_name \
    keepalives_count krbsrvname gsslib gssdelegation";
/// Each asks for a check that is not made here. To connect without it would be less safe than `psql`.
const UNSUPPORTED: [(&str, Option<&str>); 5] = [
    ("gssencmode", Some("require")),
    ("sslcertmode", Some("require")),
    ("sslcrldir", None),
    ("require_auth", None),
    ("requirepeer", None),
];

pub(super) struct Settings {
    all: IndexMap<String, String>,
    /// How many of them the URL has.
    in_url: usize,
}

fn malformed() -> Error {
    Error::config(
        "the Postgres URL is malformed; write postgres://USER:PASSWORD@HOST:PORT/DATABASE",
    )
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|it| !it.is_empty())
}

/// The settings in `postgres://[USER[:PASSWORD]@][HOST][:PORT][,…][/DATABASE][?KEY=VALUE&…]`.
fn of_url(url: &str) -> Result<IndexMap<String, String>> {
    let rest = url
        .strip_prefix("postgres://")
        .or(url.strip_prefix("postgresql://"))
        .ok_or_else(malformed)?;
    // A password may have a `?` or a `/` that nobody has escaped, and a query may have an `@`.
    let before = |mark: char| rest.split(mark).next().unwrap_or(rest).rfind('@');
    let (credentials, rest) =
        before('/').or(before('?')).map_or(("", rest), |at| (&rest[..at], &rest[at + 1..]));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (places, database) = rest.split_once('/').unwrap_or((rest, ""));
    let mut hosts = Vec::new();
    let mut ports = Vec::new();
    for place in places.split(',') {
        let (host, port) = match place.strip_prefix('[') {
            Some(address) => address.split_once(']').ok_or_else(malformed)?,
            None => place.split_once(':').unwrap_or((place, "")),
        };
        hosts.push(host);
        ports.push(port.trim_start_matches(':'));
    }
    let (host, port) = (hosts.join(","), ports.join(","));
    let mut pairs = vec![
        ("user", user),
        ("password", password),
        ("host", &host),
        ("port", &port),
        ("dbname", database),
    ];
    for option in query.split('&').filter(|it| !it.is_empty()) {
        pairs.push(match option.split_once('=').ok_or_else(malformed)? {
            ("ssl", "true") | ("requiressl", "1") => ("sslmode", "require"),
            pair => pair,
        });
    }
    let decoded = |text: &str| {
        percent_decode_str(text).decode_utf8().map(String::from).map_err(|_| malformed())
    };
    let given = pairs.into_iter().filter(|(_, value)| !value.is_empty());
    given.map(|(key, value)| Ok((decoded(key)?, decoded(value)?))).collect()
}

impl Settings {
    pub fn read(url: &str) -> Result<Self> {
        let mut all = of_url(url)?;
        let in_url = all.len();
        let service = all.get("service").cloned().or(variable("PGSERVICE"));
        let of_service = service.map(|name| files::service(&name)).transpose()?.unwrap_or_default();
        let of_variables =
            VARIABLES.iter().filter_map(|(key, name)| Some((key.to_string(), variable(name)?)));
        let is_required = variable("PGREQUIRESSL").is_some_and(|it| it.starts_with('1'));
        let old_mode = is_required.then(|| ("sslmode".into(), "require".into()));
        for (key, value) in of_service.into_iter().chain(of_variables).chain(old_mode) {
            all.entry(key).or_insert(value);
        }
        let settings = Self { all, in_url };
        settings.expect_known()?;
        Ok(settings)
    }

    fn expect_known(&self) -> Result<()> {
        let listed = OF_THE_DRIVER.split(' ').chain(OTHERS.split(' '));
        let known: Vec<&str> = VARIABLES.iter().map(|(key, _)| *key).chain(listed).collect();
        if let Some(key) = self.all.keys().find(|key| !known.contains(&key.as_str())) {
            let advice =
                crate::spec::names::nearest(key, known).map(|it| format!("; did you mean `{it}`?"));
            return Err(self.wrong(key, &format!("is unknown{}", advice.unwrap_or_default())));
        }
        let is_asked = |(key, only): &&(&str, Option<&str>)| {
            self.get(key).is_some_and(|it| only.is_none_or(|only| only == it))
        };
        match UNSUPPORTED.iter().find(is_asked) {
            Some((key, _)) => Err(self.wrong(
                key,
                "asks for a check that standin cannot make; remove it to connect without",
            )),
            None => Ok(()),
        }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.all.get(key).map(String::as_str)
    }

    /// An error that names a setting, and its variable.
    pub fn wrong(&self, key: &str, why: &str) -> Error {
        let is_from_outside = self.all.get_index_of(key).is_some_and(|index| index >= self.in_url);
        let name = VARIABLES.iter().find(|(own, _)| *own == key).filter(|_| is_from_outside);
        let name = name.map(|(_, name)| format!(" ({name})")).unwrap_or_default();
        Error::config(format!("the Postgres setting `{key}`{name} {why}"))
    }

    pub fn place_from_outside(&self) -> String {
        let is_place = |(key, _): &(&String, &String)| {
            ["host", "hostaddr", "port", "dbname"].contains(&key.as_str())
        };
        self.all
            .iter()
            .skip(self.in_url)
            .filter(is_place)
            .map(|(key, value)| format!(" {key}={value}"))
            .collect()
    }

    /// What the driver needs, with one host's `own` settings.
    pub fn config<'s>(&'s self, own: impl Iterator<Item = (&'s str, &'s str)>) -> Result<Config> {
        let mut text = String::new();
        for (key, value) in
            OF_THE_DRIVER.split(' ').filter_map(|key| Some((key, self.get(key)?))).chain(own)
        {
            let value = match (key, value) {
                ("target_session_attrs", "primary") => "read-write",
                ("target_session_attrs", "standby") => "read-only",
                ("target_session_attrs", "prefer-standby") => "any",
                _ => value,
            };
            let pair = format!("{key}='{}' ", value.replace('\\', "\\\\").replace('\'', "\\'"));
            pair.parse::<Config>()
                .map_err(|_| self.wrong(key, "has a value that it cannot take"))?;
            text += &pair;
        }
        text.parse().map_err(|_| malformed())
    }
}

#[test]
fn any_text_comes_out_of_a_url_as_it_went_in() {
    let pieces = ["@", ":", "/", "?", "&", "=", "%", "'", "\\", " ", ",", "é", "a"];
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..500 {
        let mut text = || (0..4).map(|_| pieces[rng.usize(..pieces.len())]).collect::<String>();
        let given = [text(), text(), text(), text()];
        let encoded =
            |it| percent_encoding::utf8_percent_encode(it, percent_encoding::NON_ALPHANUMERIC);
        let [user, password, database, name] = given.each_ref().map(|it| encoded(it));
        let all = of_url(&format!(
            "postgres://{user}:{password}@[::1]:7,b/{database}?application_name={name}"
        ))
        .unwrap();
        assert_eq!((&*all["host"], &*all["port"]), ("::1,b", "7,"));
        let settings = Settings { all, in_url: 0 };
        let config = settings.config([].into_iter()).unwrap();
        let password = config.get_password().map(|it| str::from_utf8(it).unwrap());
        let found =
            [config.get_user(), password, config.get_dbname(), config.get_application_name()];
        assert_eq!(found.map(Option::unwrap), given);
        // Unescaped, it may mean anything, and must not panic.
        _ = of_url(&format!("postgres://{}", given.concat()));
    }
}
