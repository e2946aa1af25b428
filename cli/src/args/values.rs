//! Parsers of flags' values.

use std::time::Duration;

use serde_json::Value;
use standin::model::{OpenAiApi, Prices};

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.filter(|time| !time.is_zero()).ok_or("give a number of seconds above zero")
}

pub fn positive(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|&number| number > 0).ok_or("give a whole number above zero")
}

pub fn json(text: &str) -> Result<Value, String> {
    let file = text.strip_prefix('@').map(|path| standin::text::read(path.as_ref()));
    let file = file.transpose().map_err(|error| error.to_string())?;
    serde_json::from_str(file.as_deref().unwrap_or(text))
        .map_err(|error| format!("it is not JSON: {error}"))
}

pub fn prices(text: &str) -> Result<Prices, &'static str> {
    let price =
        |text: &str| text.trim().parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0);
    match text.split(',').map(price).collect::<Option<Vec<f64>>>().as_deref() {
        Some(&[input, output]) => Ok(Prices::new(input, output)),
        Some(&[input, output, cached]) => Ok(Prices::new(input, output).cached(cached)),
        _ => Err("give two or three numbers, such as 0.25,2"),
    }
}

pub fn openai_api(text: &str) -> Result<OpenAiApi, String> {
    match text {
        "chat" => Ok(OpenAiApi::Chat),
        "responses" => Ok(OpenAiApi::Responses),
        _ => Err("write `chat` or `responses`".into()),
    }
}

pub fn meaning(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('=').filter(|(term, _)| !term.trim().is_empty());
    let (term, value) = parts.ok_or("write TERM=VALUE, such as active=A")?;
    Ok((term.trim().into(), value.trim().into()))
}
