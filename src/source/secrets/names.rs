//! Which headers and variables hold a secret. In doubt one does, since to hide too much at least warns.

use std::path::Path;

use heck::ToSnakeCase;

/// A word of its name that has one of these in it says so.
const PARTS: [&str; 9] =
    ["auth", "key", "token", "secret", "cookie", "passw", "passphrase", "credential", "bearer"];
const WHOLE_WORDS: [&str; 5] = ["pass", "pwd", "pat", "jwt", "creds"];
/// Words that have such a part by chance start so.
const INNOCENT: [&str; 12] = [
    "author", "coauthor", "keyboard", "keyword", "keycloak", "keymap", "keyspace", "monkey",
    "turkey", "hockey", "tokeniz", "secretar",
];
/// At the end of a name, these say that it is only about a secret, as `TOKEN_URL` is.
const ATTRIBUTES: [&str; 22] = [
    "url", "uri", "endpoint", "path", "file", "dir", "name", "type", "mode", "method", "scheme",
    "user", "username", "email", "host", "domain", "provider", "prefix", "limit", "timeout",
    "enabled", "required",
];
/// These have a `key` that is a short label, as a tracker's project has.
const LABELLED: [&str; 6] = ["project", "space", "issue", "team", "sort", "partition"];
const LONGEST_LABEL: usize = 15;

pub(super) fn is_secret(name: &str, value: &str) -> bool {
    let name = name.to_snake_case();
    let words: Vec<&str> =
        name.split('_').map(|it| it.trim_end_matches(char::is_numeric)).collect();
    let says_secret = |word: &&str| {
        let is_innocent = INNOCENT.iter().any(|it| word.starts_with(it))
            && !word.starts_with("authoriz")
            && !word.starts_with("authoris");
        // `PWD` alone is the current folder.
        WHOLE_WORDS.contains(word) && name != "pwd"
            || PARTS.iter().any(|it| word.contains(it)) && !is_innocent
    };
    let is_about_secret = match words[..] {
        [.., owner, "key"] => LABELLED.contains(&owner) && value.len() <= LONGEST_LABEL,
        [.., "tokens"] => value.parse::<u32>().is_ok(),
        [.., last] => {
            ATTRIBUTES.contains(&last) && !name.contains("secret") && !name.contains("password")
        }
        [] => false,
    };
    let is_path = Path::new(value).is_absolute() && Path::new(value).exists();
    words.iter().any(says_secret) && !is_about_secret && !is_path
}

#[test]
fn a_name_says_whether_its_value_is_a_secret() {
    let secrets = "Authorization X-API-Key apiKey MASTERKEY GITHUB_PERSONAL_ACCESS_TOKEN PGPASSWORD DB_PASS x-auth-token Cookie
        OPENAI_API_KEY_2 TOKEN_PROD clientSecret AWS_SECRET_ACCESS_KEY GH_PAT AUTH_HEADER COSMOS_PRIMARY_KEY API_TOKENS
        SLACK_OAUTH DB_PASSWORD_USER MYSQL_PWD --api-key AUTHOR_TOKEN";
    let others = "GIT_AUTHOR_NAME GIT_AUTHOR AUTHORITY KEYBOARD MONKEY TOKENIZER JIRA_PROJECT_KEY AUTH_URL X-Auth-User
        TOKEN_FILE PATH PWD SECRETARY KEYCLOAK_REALM PASSENGER AUTH_ENABLED";
    secrets.split_whitespace().for_each(|name| assert!(is_secret(name, "swordfish"), "{name}"));
    others.split_whitespace().for_each(|name| assert!(!is_secret(name, "swordfish"), "{name}"));
    assert!(is_secret("TRACING_PROJECT_KEY", "pk-0123456789abcdef"));
    assert!(
        !is_secret("MAX_TOKENS", "100000") && !is_secret("SSH_KEY", env!("CARGO_MANIFEST_DIR"))
    );
}
