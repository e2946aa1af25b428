//! Generated data: a line of JSON for each key, so that a run parses only what it uses.

use rquickjs::{Ctx, Result, Value};
use rustc_hash::FxHashMap;

pub(super) struct Lines(FxHashMap<&'static str, &'static str>);

impl Lines {
    pub fn new(text: &'static str) -> Self {
        Self(text.lines().filter_map(|line| line.split_once('\t')).collect())
    }

    pub fn parse<'js>(&self, ctx: &Ctx<'js>, key: &str) -> Result<Option<Value<'js>>> {
        let json = self.0.get(key).and_then(|json| match json.strip_prefix('=') {
            Some(earlier) => self.0.get(earlier),
            None => Some(json),
        });
        json.map(|&json| ctx.json_parse(json)).transpose()
    }
}
