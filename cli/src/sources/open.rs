//! Opens the sources, and joins them.

use std::path::Path;
use std::time::Duration;

use standin::source::{Data, shape_of};
use standin::toolkit::Toolkit;
use standin::{
    Effect, Error, ErrorKind, Limits, Live, Method, Mock, Result, Rule, Sandbox, Script, Spec, text,
};

use super::reuse::{Additions, Opened, Others};
use super::{Api, Sources};
use crate::args::SandboxFlags;
use crate::progress::Progress;
use crate::settings::{Settings, Source};

impl Sources {
    /// For a command that makes no real run. A real run gives the sources' warnings itself.
    pub async fn shape(&self, flags: &SandboxFlags) -> Result<Api> {
        let api = self.open(flags).await?;
        api.warn();
        Ok(api)
    }

    /// The sandbox, with what scripts have besides the API.
    fn sandbox(&self, flags: &SandboxFlags, settings: &Settings) -> Result<Sandbox> {
        let mut sandbox = flags.sandbox()?;
        let stem =
            |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if let Some(name) = self.api_name.as_ref().or(settings.api_name.as_ref()) {
            sandbox = sandbox.api_name(name)?;
        }
        for path in settings.context.iter().chain(&self.context) {
            let value = read_json(path)?;
            sandbox = sandbox.global_json(
                &stem(path).replace([' ', '-', '.'], "_"),
                value.clone(),
                shape_of([&value]),
            )?;
        }
        for path in settings.helpers.iter().chain(&self.helpers) {
            let failed =
                |error| Error::new(ErrorKind::Source, format!("{}: {error}", path.display()));
            sandbox = sandbox.helpers(&text::read(path)?).map_err(failed)?;
        }
        let revised = self.revised.as_ref().and_then(|path| path.canonicalize().ok());
        for folder in settings.functions.iter().chain(&self.functions) {
            for path in Script::find(folder)?
                .iter()
                .filter(|path| revised.is_none() || path.canonicalize().ok() != revised)
            {
                sandbox = sandbox.function(&stem(path), Script::load(path)?)?;
            }
        }
        Ok(sandbox)
    }

    pub async fn open(&self, flags: &SandboxFlags) -> Result<Api> {
        Box::pin(self.open_with(flags, &Additions::default(), &mut Opened::default())).await
    }

    /// What `opened` has is not opened again. Afterwards it has what this API is made of.
    pub async fn open_with(
        &self,
        flags: &SandboxFlags,
        additions: &Additions,
        opened: &mut Opened,
    ) -> Result<Api> {
        let settings = self.settings()?;
        let program = self.program.clone().unwrap_or_default();
        let helpers = settings.helpers.iter().chain(&self.helpers).cloned().collect();
        let sandbox = self.sandbox(flags, &settings)?;
        let descriptions = settings.descriptions();
        let mut all = self.all(settings.sources)?;
        for source in &mut all {
            source.has_person = self.program.is_none() && crate::output::is_interactive();
        }
        all.extend(
            additions
                .files
                .iter()
                .map(|file| Source { data: vec![file.clone()], ..Source::default() }),
        );
        let mut files = [&settings.context[..], &self.context, &settings.mock, &self.mock].concat();
        files.extend([self.settings_file(), super::learn::Shapes::path(self)]);
        for source in &all {
            files.extend(source.spec.iter().chain(&source.guide).cloned());
            files.extend(source.openapi.iter().chain(&source.mcp).map(|it| source.folder.join(it)));
        }
        let mut each = Vec::new();
        for source in &all {
            each.extend(super::data::all_of(&source.data)?);
        }
        if self.data.iter().any(|it| super::data::takes_standard_input(it)) {
            files.push("/dev/stdin".into());
        }
        let mut shapes = Vec::new();
        let mut lives = program.lives.into_iter();
        let mut live = lives.next().map(|first| lives.try_fold(first, Live::merge)).transpose()?;
        for source in &all {
            for path in &source.spec {
                let shape = read_spec(path)?;
                let shape = source.name.as_ref().map_or(shape.clone(), |name| shape.named(name));
                shapes.push(shape.only(|method| source.keeps(method)));
            }
        }
        let mut own_mocks = Vec::from_iter(program.mock);
        let mut used = Opened::default();
        let mut left_out = Vec::new();
        let mut to_reveal = additions.revealed.clone();
        for source in &all {
            let data =
                used.data_of(source, &shapes, &flags.limits(), &mut to_reveal, opened).await?;
            let is_added = source.data.iter().any(|it| additions.files.contains(it));
            if let Some((added, others)) = data.as_ref().zip(live.as_ref()).filter(|_| is_added) {
                expect_new_names(added, others)?;
            }
            let data = data.map(|live| if is_added { live.optional() } else { live });
            let others = used.others_of(source, opened).await?;
            own_mocks.extend(others.mocks.into_iter().map(|mock| mock.only(|it| source.keeps(it))));
            let is_whole = others.left_out.is_empty();
            left_out.extend(others.left_out);
            for part in
                source.with_rules(data.into_iter().chain(others.lives).collect(), is_whole)?
            {
                live = Some(live.map_or(Ok(part.clone()), |live| live.merge(part))?);
            }
        }
        let filter = Source {
            include: self.include.clone(),
            exclude: self.exclude.clone(),
            read_only: self.read_only,
            ..Source::default()
        };
        let learnt = super::learn::Shapes::load(self)?.results;
        let live = live.map(|live| {
            learnt
                .iter()
                .fold(filter.cut(live), |live, (method, schema)| live.with_result(method, schema))
        });
        let of_settings = all.iter().filter_map(|it| it.warning_of_settings(&self.settings_file()));
        let live = live.map(|live| of_settings.fold(live, Live::warning));
        let real = live.as_ref().map(|live| live.spec().clone());
        let is_real = |name: &str| real.iter().flat_map(Spec::methods).any(|it| it.name() == name);
        let mut spec = real.clone();
        for shape in shapes {
            let shape = shape.only(|method| filter.keeps(method) && !is_real(method.name()));
            if spec.is_none() || shape.methods().len() > 0 {
                spec = Some(spec.map_or(Ok(shape.clone()), |spec| spec.merge(&shape))?);
            }
        }
        let mut live = live;
        if let Some((own_mock, own_live)) = super::OWN.get().cloned() {
            own_mocks.insert(0, own_mock);
            live = own_live
                .map(|own| match live {
                    Some(live) => filter.cut(own).merge(live),
                    None => Ok(filter.cut(own)),
                })
                .transpose()?;
        }
        let mut mock = mock_of(
            described(spec.unwrap_or_default(), &descriptions),
            own_mocks.into_iter().map(|mock| mock.only(|it| filter.keeps(it))).collect(),
        )?;
        for path in settings.mock.iter().chain(&self.mock) {
            let refused =
                |error: Error| Error::new(error.kind(), format!("{}: {error}", path.display()));
            mock = mock.returning(&read_json(path)?).map_err(refused)?;
        }
        let spec = mock.spec().clone();
        let mut patterns = all.iter().chain([&filter]).flat_map(|it| &it.include);
        if let Some(pattern) = patterns
            .find(|pattern| left_out.is_empty() && spec.methods().all(|it| !it.matches(pattern)))
        {
            return Err(Error::new(
                ErrorKind::Config,
                format!(
                    "`include` has {pattern:?}, which no method fits; `standin search` finds their names"
                ),
            ));
        }
        for (method, line) in all
            .iter()
            .flat_map(|it| &it.undo)
            .chain(program.undo.iter().map(|(method, line)| (method, line)))
            .filter(|_| !filter.read_only && filter.include.is_empty())
        {
            let code = format!(
                "let args: any = JSON.parse('[]'), result: any = args[0];\nawait ({});",
                line.trim().trim_end_matches(';')
            );
            let found =
                sandbox.check(&spec, &code).await.into_iter().find(standin::Diagnostic::is_error);
            found.inspect(|it| {
                crate::output::warn(&format!("the `undo` of {method} will fail: {}", it.message))
            });
        }
        let guides: Vec<String> =
            all.iter().flat_map(|it| &it.guide).map(|it| text::read(it)).collect::<Result<_>>()?;
        let skills = [settings.skills, self.skills.clone()].concat();
        let is_cut = self.read_only || !self.include.is_empty() || !self.exclude.is_empty();
        let extras = [
            ("descriptions", !descriptions.is_empty()),
            ("guides", !guides.is_empty() || !skills.is_empty()),
            ("context files", !settings.context.is_empty() || !self.context.is_empty()),
            ("mock data", !settings.mock.is_empty() || !self.mock.is_empty()),
        ];
        let revealed = all.iter().flat_map(|it| &it.reveal);
        *opened = used;
        Ok(Api {
            spec,
            mock,
            is_cut,
            sandbox,
            live,
            helpers,
            data: each.into_iter().reduce(Data::and_those_of),
            files,
            guides,
            left_out,
            skills,
            folder: self.settings_file().parent().map(Path::to_owned).unwrap_or_default(),
            hidden: settings.hide,
            descriptions,
            extras: extras
                .into_iter()
                .filter(|(_, is_there)| *is_there)
                .map(|(name, _)| name)
                .collect(),
            shared: revealed.map(|columns| format!("the values of {columns}")).collect(),
        })
    }
}

fn expect_new_names(added: &Live, others: &Live) -> Result<()> {
    let Some(taken) = added.spec().methods().find(|it| others.spec().get(it.name()).is_some())
    else {
        return Ok(());
    };
    let other = Path::new(others.identity_of(taken.name()))
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    Err(crate::config(format!(
        "it has a table named {}, and so has {other}; rename the file or its sheet, or remove the other",
        taken.name()
    )))
}

/// The settings also describe tables that this command was not given.
fn described(mut spec: Spec, descriptions: &[(String, String)]) -> Spec {
    for (subject, words) in descriptions {
        let is_about = |method: &Method| {
            subject
                .strip_prefix(method.name())
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        if spec.methods().any(is_about) {
            match spec.with_description(subject, words) {
                Ok(described) => spec = described,
                Err(error) => crate::output::warn(&format!(
                    "in the settings: {}",
                    crate::output::remedy::message(&error)
                )),
            }
        }
    }
    spec
}

/// What has no mock of its own gets a generated one.
fn mock_of(spec: Spec, own: Vec<Mock>) -> Result<Mock> {
    let mut own = own.into_iter();
    let Some(first) = own.next() else { return Ok(Mock::generated(spec)) };
    let own = own.try_fold(first, Mock::merge)?;
    let rest = spec.only(|method| own.spec().methods().all(|it| it.name() != method.name()));
    if rest.methods().len() == 0 { Ok(own) } else { own.merge(Mock::generated(rest)) }
}

impl Source {
    fn keeps(&self, method: &Method) -> bool {
        let fits = |patterns: &[String]| patterns.iter().any(|it| method.matches(it));
        (self.include.is_empty() || fits(&self.include))
            && !fits(&self.exclude)
            && (!self.read_only || method.effect() == Effect::Read)
    }

    fn cut(&self, live: Live) -> Live {
        if live.spec().methods().all(|it| self.keeps(it)) {
            live
        } else {
            live.only(|it| self.keeps(it))
        }
    }

    /// None if it has no data.
    pub(super) async fn open_data(
        &self,
        pins: &[Spec],
        limits: &Limits,
        also_revealed: &[String],
    ) -> Result<Option<Live>> {
        let in_memory =
            self.tables_in_memory.iter().map(|(name, it)| Data::table_in(name, it.clone()));
        let all = super::data::all_of(&self.data)?.into_iter().chain(in_memory);
        let Some(mut data) = all.reduce(Data::and_those_of) else { return Ok(None) };
        for (table, reading) in &self.reading {
            data = data.reading_for(table, reading.clone());
        }
        if let Some(name) = &self.name {
            data = data.name(name);
        }
        data = self.reveal.iter().chain(also_revealed).fold(data, Data::reveal);
        data = pins.iter().cloned().fold(data, Data::pin);
        data = self.deny.iter().fold(data, Data::never_reveal);
        let progress = Progress::quiet();
        data.reading(self.reading())
            .limits(limits)
            .cache_shapes_in(crate::environment::home().join("tables"))
            .on_progress(progress.of_data())
            .open()
            .await
            .map(|live| Some(named(live, self.name.as_deref())))
    }

    pub(super) async fn open_others(&self) -> Result<Others> {
        let kits = self.toolkits()?;
        let mut lives: Vec<Live> = kits.iter().map(Toolkit::live).collect();
        if let Some(document) = &self.openapi {
            lives.push(self.openapi(document)?.open().await?);
        }
        let (servers, left_out) = self.open_servers().await?;
        lives.extend(servers);
        let lives = lives.into_iter().map(|live| named(live, self.name.as_deref())).collect();
        Ok(Others { mocks: kits.iter().map(Toolkit::mock).collect(), lives, left_out })
    }

    /// Unless it `is_whole`, a rule may be for a server that is left out.
    fn with_rules(&self, opened: Vec<Live>, is_whole: bool) -> Result<Vec<Live>> {
        let fits = |pattern: &&String| {
            opened.iter().flat_map(|it| it.spec().methods()).any(|it| it.matches(pattern))
        };
        // A misspelt `deny` would protect nothing.
        if let Some(pattern) = [&self.allow, &self.ask, &self.deny]
            .into_iter()
            .flatten()
            .chain(self.undo.keys())
            .find(|it| is_whole && !fits(it))
        {
            return Err(Error::new(
                ErrorKind::Config,
                format!("the settings name {pattern:?}, which no method of that source fits"),
            ));
        }
        Ok(opened.into_iter().map(|live| self.ruled(self.cut(live))).collect())
    }

    fn ruled(&self, mut live: Live) -> Live {
        let writes: Vec<String> = live
            .spec()
            .methods()
            .filter(|it| it.effect() != Effect::Read)
            .map(|it| it.name().into())
            .collect();
        // Each pattern is known to fit a method, which may be another source's or have been cut.
        let spec = live.spec().clone();
        let fits = |pattern: &str| spec.methods().any(|method| method.matches(pattern));
        let rules = [(&self.allow, Rule::Allow), (&self.ask, Rule::Ask), (&self.deny, Rule::Deny)];
        for (patterns, rule) in self.writes.map(|rule| (&writes, rule)).into_iter().chain(rules) {
            for pattern in patterns.iter().filter(|it| fits(it)) {
                live = live.rule(pattern, rule);
            }
        }
        for (pattern, line) in self.undo.iter().filter(|(it, _)| fits(it)) {
            live = live.undo(pattern, line);
        }
        if self.trusted { live.trusted() } else { live }
    }

    pub(super) fn max_reply(&self) -> Option<usize> {
        self.max_reply.map(|megabytes| megabytes.saturating_mul(1 << 20))
    }

    pub(super) fn timeout(&self) -> Result<Option<Duration>> {
        let wrong =
            |_| Error::new(ErrorKind::Config, "a source's `timeout` is a number of seconds");
        self.timeout.map(Duration::try_from_secs_f64).transpose().map_err(wrong)
    }
}

pub(super) fn unreadable(path: &Path, why: &dyn std::fmt::Display) -> Error {
    Error::new(ErrorKind::Source, format!("cannot read {}: {why}", path.display()))
}

pub(super) fn read_json(path: &Path) -> Result<serde_json::Value> {
    serde_json::from_str(&text::read(path)?)
        .map_err(|error| unreadable(path, &format!("it is not JSON: {error}")))
}

fn read_spec(path: &Path) -> Result<Spec> {
    let json = read_json(path)?;
    // What `standin spec --json` prints has the file inside it.
    Spec::from_json(json.get("spec").unwrap_or(&json)).map_err(|error| unreadable(path, &error))
}

pub(super) fn named(live: Live, name: Option<&str>) -> Live {
    match name {
        Some(name) => live.named(name),
        None => live,
    }
}
