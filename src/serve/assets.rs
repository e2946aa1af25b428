//! The page's own files, which are part of the program.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

macro_rules! files {
    ($($name:literal),* $(,)?) => { &[$((concat!("/", $name), include_str!(concat!("page/", $name)))),*] };
}

const FILES: &[(&str, &str)] = files![
    "index.html",
    "style.css",
    "answer.js",
    "app.js",
    "chart.js",
    "composer.js",
    "conversation.js",
    "data.js",
    "dialog.js",
    "dom.js",
    "editor.js",
    "files.js",
    "format.js",
    "functions.js",
    "input-form.js",
    "outcome.js",
    "privacy.js",
    "progress.js",
    "question.js",
    "result.js",
    "runs.js",
    "save.js",
    "server.js",
    "sidebar.js",
    "sign-in.js",
    "site.js",
    "suggest.js",
    "table.js",
    "terms.js",
    "writes.js",
];

pub(super) fn router() -> Router {
    FILES.iter().fold(Router::new(), |router, (path, text)| {
        let kind = path.rsplit('.').next().unwrap_or_default().replace("js", "javascript");
        let media = format!("text/{kind}; charset=utf-8");
        router.route(
            path.trim_end_matches("index.html"),
            get(async move || ([(CONTENT_TYPE, media)], *text)),
        )
    })
}
