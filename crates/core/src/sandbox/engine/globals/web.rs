//! The Rust half of `URL`, `URLSearchParams`, `TextEncoder` and `TextDecoder`.

use rquickjs::{Object, Result, TypedArray};
use url::{Url, form_urlencoded, quirks};

use super::natives::Natives;

/// Its copies are made outside the engine, where the memory limit does not count them.
const MAX_URL: usize = 8 << 20;

fn parse(text: &str, base: Option<&Url>) -> Option<Url> {
    (text.len() <= MAX_URL).then(|| Url::options().base_url(base).parse(text).ok())?
}

type Getter = fn(&Url) -> &str;

const PARTS: [(&str, Getter); 10] = [
    ("href", quirks::href),
    ("protocol", quirks::protocol),
    ("username", quirks::username),
    ("password", quirks::password),
    ("host", quirks::host),
    ("hostname", quirks::hostname),
    ("port", quirks::port),
    ("pathname", quirks::pathname),
    ("search", quirks::search),
    ("hash", quirks::hash),
];

pub(super) fn url(host: &Natives) -> Result<()> {
    host.add("parseUrl", |engine, given| {
        let base = given.get::<Option<String>>(1)?.map(|base| parse(&base, None));
        let url = match base {
            Some(None) => None,
            base => parse(&given.text(0)?, base.flatten().as_ref()),
        };
        let Some(url) = url else { return Ok(None) };
        let parts = Object::new(engine.ctx.clone())?;
        PARTS.iter().try_for_each(|(name, get)| parts.set(*name, get(&url)))?;
        parts.set("origin", quirks::origin(&url))?;
        Ok(Some(parts))
    })?;
    host.add("changeUrl", |_, given| {
        let Some(mut url) = parse(&given.text(0)?, None) else { return given.text(0) };
        let value = &given.text(2)?;
        // The standard has a setter ignore a value that does not fit.
        match &*given.text(1)? {
            "protocol" => _ = quirks::set_protocol(&mut url, value),
            "username" => _ = quirks::set_username(&mut url, value),
            "password" => _ = quirks::set_password(&mut url, value),
            "host" => _ = quirks::set_host(&mut url, value),
            "hostname" => _ = quirks::set_hostname(&mut url, value),
            "port" => _ = quirks::set_port(&mut url, value),
            "pathname" => quirks::set_pathname(&mut url, value),
            "search" => quirks::set_search(&mut url, value),
            _ => quirks::set_hash(&mut url, value),
        }
        Ok(url.into())
    })?;
    host.add("encodeForm", |_, given| {
        Ok(form_urlencoded::byte_serialize(given.text(0)?.as_bytes()).collect::<String>())
    })?;
    host.add("decodeForm", |_, given| {
        let text = given.text(0)?.replace('+', " ");
        Ok(percent_encoding::percent_decode_str(&text).decode_utf8_lossy().into_owned())
    })
}

pub(super) fn encoding(host: &Natives) -> Result<()> {
    let named = |label: String| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
    host.add("encodeText", |engine, given| {
        TypedArray::<u8>::new_copy(engine.ctx.clone(), given.text(0)?)
    })?;
    host.add("encodingName", move |_, given| {
        Ok(named(given.text(0)?).map(|found| found.name().to_lowercase()))
    })?;
    host.add("decodeText", move |_, given| {
        let encoding = named(given.text(1)?).unwrap_or(encoding_rs::UTF_8);
        let fatal = given.get::<bool>(2)?;
        let array: TypedArray<u8> = given.get(0)?;
        // SAFETY: no JavaScript runs while the bytes are borrowed, so nothing can detach them.
        let (text, broken) =
            encoding.decode_without_bom_handling(unsafe { array.as_bytes() }.unwrap_or_default());
        Ok((!(broken && fatal)).then(|| text.into_owned()))
    })
}
