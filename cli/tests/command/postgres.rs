//! Connecting to Postgres, beside `psql`, setting by setting. `.ci/run` installs both.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::harness::Folder;
use crate::peers::TOOLS;

const MODES: [&str; 6] = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];

struct Server {
    folder: Folder,
    port: String,
    /// For each setting that was tried, whether it connected.
    tried: Vec<bool>,
    differences: Vec<String>,
}

impl Server {
    fn new() -> Self {
        let port =
            TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
        let server =
            Self { folder: Folder::new(), port, tried: Vec::new(), differences: Vec::new() };
        server.script("make", &[]);
        server.folder.file("me.ts", "return (await api.me())[0].state;");
        server
    }

    fn script(&self, verb: &str, more: &[&str]) {
        let mut script = Command::new(format!("{TOOLS}/postgres-tls"));
        assert!(script.arg(verb).arg(self.folder.0.path()).args(more).status().unwrap().success());
    }

    fn serve(&self, certificate: &str) {
        self.script("serve", &[&self.port, certificate]);
    }

    /// `settings` is a URL's end, and then variables. It gives the user and the TLS version, or else the refusal.
    fn connect(&self, mut command: Command, settings: &str) -> Result<String, String> {
        let settings = settings.replace("HERE", self.folder.0.path().to_str().unwrap());
        let mut words = settings.split(' ');
        command.arg(format!("postgres://{}", words.next().unwrap()));
        command.env_clear().current_dir(self.folder.0.path()).env("HOME", self.folder.0.path());
        command.envs([("PGPORT", &*self.port), ("PGDATABASE", "postgres")]);
        let output = command.envs(words.map(|it| it.split_once('=').unwrap())).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap().trim().to_owned();
        if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
    }

    fn standin(&self, settings: &str) -> Result<String, String> {
        self.connect(self.folder.command(&["run", "me.ts", "--data"]), settings)
    }

    fn compare(&mut self, label: &str, settings: &str) {
        let mut psql = Command::new(std::env::var("STANDIN_TEST_PSQL").expect("psql 17 or later"));
        psql.args(["-XAtw", "-c", "SELECT state FROM me", "-d"]);
        let expected = self.connect(psql, settings);
        let found = self.standin(settings);
        self.tried.push(expected.is_ok());
        if found.as_ref().ok() != expected.as_ref().ok() {
            self.differences
                .push(format!("{label} {settings}\n  psql: {expected:?}\n  standin: {found:?}"));
        }
    }

    fn assert_no_difference(&self) {
        let connected = self.tried.iter().filter(|it| **it).count();
        println!("{} settings, of which psql connects with {connected}", self.tried.len());
        assert!(connected > self.tried.len() / 4 && connected < self.tried.len());
        assert!(self.differences.is_empty(), "{}", self.differences.join("\n"));
    }

    fn private_file(&self, name: &str, content: &str, mode: u32) {
        let path = self.folder.file(name, content).0.path().join(name);
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(mode)).unwrap();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.script("stop", &[]);
    }
}

#[test]
#[ignore = "needs Postgres and psql"]
fn each_kind_of_certificate_is_judged_as_psql_judges_it() {
    let mut server = Server::new();
    let kinds = "usual self-signed common-name version-1 marked-authority other-host for-clients expired expired-1 chained chained-1 forged forged-1 off";
    for kind in kinds.split(' ') {
        server.serve(kind);
        let right = if kind == "self-signed" { kind } else { "root" };
        for mode in &MODES[2..] {
            for root in [right, "other", "absent"] {
                server.compare(
                    kind,
                    &format!("anyone@localhost?sslmode={mode}&sslrootcert={root}.crt"),
                );
            }
        }
        let checked = format!("PGSSLMODE=verify-full PGSSLROOTCERT={right}.crt");
        server.compare(kind, &format!("anyone@127.0.0.1 {checked}"));
        server
            .compare(kind, &format!("anyone@localhost {checked} PGSSLMAXPROTOCOLVERSION=TLSv1.2"));
        server.compare(kind, "anyone@localhost?sslmode=verify-ca&sslrootcert=middle.crt");
        server.compare(kind, "anyone@localhost PGSSLMODE=verify-full");
    }
    for kind in [
        "below-signer",
        "below-limited",
        "named-below-limited",
        "pinned",
        "clients",
        "short",
        "issuing",
    ] {
        server.serve(kind);
        let root = if kind.contains("below") { "root".into() } else { format!("{kind}-root") };
        let host = if kind == "below-limited" { "db.example.org" } else { "localhost" };
        server.compare(
            kind,
            &format!("anyone@{host}?hostaddr=127.0.0.1&sslmode=verify-full&sslrootcert={root}.crt"),
        );
        assert_eq!(server.tried.last(), Some(&false), "{kind}");
    }
    server.assert_no_difference();
}

#[test]
#[ignore = "needs Postgres and psql"]
fn each_setting_means_what_it_means_to_psql() {
    let mut server = Server::new();
    server.serve("usual");
    for mode in MODES {
        for user in ["anyone", "only_tls", "never_tls"] {
            server
                .compare("", &format!("{user}@localhost PGSSLMODE={mode} PGSSLROOTCERT=root.crt"));
        }
        let of_system = format!("anyone@localhost?sslmode={mode}&sslrootcert=system");
        server.compare("", &format!("{of_system} SSL_CERT_FILE=other.crt"));
        match mode {
            // psql wants `verify-full` spelt out. standin takes these two to mean it.
            "require" | "verify-ca" => {
                assert!(server.standin(&format!("{of_system} SSL_CERT_FILE=root.crt")).is_ok())
            }
            _ => server.compare("", &format!("{of_system} SSL_CERT_FILE=root.crt")),
        }
        server.compare("", &format!("anyone@?host=HERE/server&sslmode={mode}"));
    }
    server.private_file("shared.key", &server.folder.read("client.key"), 0o644);
    server.private_file(
        "passwords",
        "# a note\nother:*:*:*:no\nlocalhost:*:postgres:by_password:a\\:b@c\n",
        0o600,
    );
    server.private_file("shared-passwords", &server.folder.read("passwords"), 0o644);
    server.folder.file("services", "[other]\nuser=never_tls\n\n[shop]\n# a note\nhost=localhost\nuser=anyone\nsslmode=disable\n");
    let cases = [
        "anyone@localhost",
        "anyone@localhost PGSSLMODE=nonsense",
        "anyone@localhost?sslmode=disable PGSSLMODE=verify-full",
        "anyone@localhost?sslmod=verify-full",
        "anyone@localhost?ssl=true",
        "never_tls@localhost PGREQUIRESSL=1",
        " PGHOST=localhost PGUSER=only_tls",
        "anyone@localhost:1,localhost:PORT/postgres",
        "anyone@localhost?sslrootcert=system",
        "anyone@localhost PGSSLROOTCERT=system SSL_CERT_FILE=root.crt",
        "anyone@localhost?sslrootcert=system SSL_CERT_FILE=other.crt",
        "anyone@localhost?sslmode=require&sslrootcert=me.ts",
        "anyone@db.example.com?hostaddr=127.0.0.1&sslmode=verify-ca&sslrootcert=root.crt",
        "anyone@db.example.com?hostaddr=127.0.0.1&sslmode=verify-full&sslrootcert=root.crt",
        "anyone@?hostaddr=127.0.0.1&sslmode=require",
        "anyone@?hostaddr=127.0.0.1&sslmode=verify-full&sslrootcert=root.crt",
        "anyone@localhost?sslmode=verify-full&sslrootcert=root.crt&sslcrl=none.crl",
        "anyone@localhost?sslmode=verify-full&sslrootcert=root.crt PGSSLCRL=usual.crl",
        "anyone@localhost?sslnegotiation=direct",
        "anyone@localhost?sslmode=require&ssl_min_protocol_version=TLSv1.3&sslsni=0",
        "anyone@localhost?gssencmode=require",
        "anyone@localhost?gssencmode=disable&application_name=a%20b&connect_timeout=5",
        "anyone@localhost?target_session_attrs=standby",
        "anyone@localhost PGTARGETSESSIONATTRS=primary",
        "anyone@localhost PGCHANNELBINDING=require",
        "by_certificate@localhost",
        "by_certificate@localhost?sslcert=client.crt&sslkey=client.key",
        "by_certificate@localhost PGSSLCERT=client.crt PGSSLKEY=client.key PGSSLMODE=require",
        "by_certificate@localhost?sslcert=client.crt&sslkey=client.key&sslcertmode=disable",
        "by_certificate@localhost?sslcert=client.crt&sslkey=shared.key",
        "by_certificate@localhost?sslcert=client.crt&sslkey=stranger.key",
        "by_certificate@localhost?sslcert=stranger.crt&sslkey=stranger.key",
        "anyone@localhost?sslcert=client.crt&sslkey=absent.key",
        "by_password@localhost",
        "anyone:a?b@localhost/postgres?application_name=a@b",
        "by_password:a%3Ab%40c@localhost?channel_binding=require",
        "by_password:a%3Ab%40c@localhost?channel_binding=require&sslmode=disable",
        "by_password@localhost PGPASSWORD=a:b@c",
        "by_password@localhost PGPASSFILE=passwords",
        "by_password@127.0.0.1 PGPASSFILE=passwords",
        "by_password@localhost PGPASSFILE=shared-passwords",
        "?service=shop PGSERVICEFILE=services PGSSLMODE=require",
        "?sslmode=require PGSERVICE=shop PGSERVICEFILE=services",
        "anyone@localhost PGSERVICE=absent PGSERVICEFILE=services",
    ];
    for settings in cases {
        server.compare("", &settings.replace("PORT/", &format!("{}/", server.port)));
    }

    std::fs::create_dir(server.folder.0.path().join(".postgresql")).unwrap();
    server.private_file(".postgresql/postgresql.crt", &server.folder.read("client.crt"), 0o644);
    server.private_file(".postgresql/postgresql.key", &server.folder.read("client.key"), 0o600);
    for root in ["root.crt", "other.crt"] {
        server.private_file(".postgresql/root.crt", &server.folder.read(root), 0o644);
        server.compare(root, "by_certificate@localhost?sslmode=require");
        server.compare(root, "anyone@localhost?sslmode=verify-full");
    }
    server.assert_no_difference();

    let refusal = |settings| server.standin(settings).unwrap_err();
    assert!(refusal("anyone@localhost?sslmode=verify-full").contains("?sslrootcert=FILE"));
    assert!(refusal("anyone@localhost PGREQUIREAUTH=none").contains("PGREQUIREAUTH"));
    assert!(!refusal("by_password:not-this-one@localhost").contains("not-this-one"));
}
