//! One file that is to be read, with all that its user has said about it.

use super::input::Input;
use super::pin::Pinned;
use super::stack::Agreed;
use super::table::Table;
use super::{Data, Reading, labels};
use crate::schema::names;

pub(super) struct Job<'a> {
    pub data: &'a Data,
    pub input: Input,
    /// The name that its user gave its table.
    pub name: Option<&'a str>,
    /// The one sheet or table that is wanted.
    pub part: Option<&'a str>,
    pub agreed: &'a Agreed,
}

/// One table of a file, before it is read.
pub(super) struct Subject<'a> {
    pub job: &'a Job<'a>,
    pub name: String,
    /// For messages to its user.
    pub origin: String,
    pub reading: Reading,
    /// What stands before `=` in a setting for this table alone.
    pub target: String,
    key: String,
    part: Option<String>,
    aliases: Vec<String>,
    name_warning: Option<String>,
}

pub(super) fn is_called(aliases: &[String], target: &str) -> bool {
    aliases.iter().any(|it| names::fits_pattern(&target.to_lowercase(), &it.to_lowercase()))
}

/// Text as a shell takes it for one word.
pub(super) fn shell_word(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./=".contains(c);
    if text.chars().all(is_plain) {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

impl Job<'_> {
    #[cfg(any(feature = "sqlite", feature = "xlsx"))]
    pub fn wants(&self, part: &str) -> bool {
        self.part.is_none_or(|wanted| wanted.to_lowercase() == part.to_lowercase())
    }

    /// The table of a file that has just one.
    pub fn subject(&self) -> Subject<'_> {
        self.subject_in(self.input.path.display().to_string(), None, &self.input.stem())
    }

    /// `written` is what it would be named after.
    pub fn subject_in(&self, origin: String, part: Option<&str>, written: &str) -> Subject<'_> {
        let path = self.input.path.display().to_string();
        let file = self.input.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let with_part = |file: &str| part.map_or(file.into(), |part| format!("{file}#{part}"));
        let doubt = labels::why_no_table_name(written).filter(|_| self.name.is_none());
        let name = match doubt {
            Some(_) => labels::harmless_part(written),
            None => self.name.unwrap_or(written).to_owned(),
        };
        let name_warning = doubt.map(|why| {
            let flag = shell_word(&format!("NAME={}", with_part(&path)));
            format!("{origin}: its whole name is kept from the model, since it {why}; choose one with --data {flag}")
        });
        let mut aliases = vec![with_part(&file), with_part(&path), self.input.stem(), file, path];
        aliases.extend([names::method_name(&name), self.data.method_name(&name)]);
        aliases.extend(part.map(str::to_owned));
        let own = self.data.own_readings.iter().filter(|(target, _)| is_called(&aliases, target));
        let reading = own.fold(self.data.reading.clone(), |all, (_, own)| own.or(&all));
        Subject {
            job: self,
            name,
            origin,
            reading,
            target: self.name.or(part).unwrap_or(&aliases[0]).into(),
            key: format!("{}#{written}", self.input.path.display()),
            part: part.map(str::to_owned),
            aliases,
            name_warning,
        }
    }
}

impl Subject<'_> {
    pub fn pinned(&self, column: &str) -> Option<Pinned> {
        let is_text = self.job.agreed.text_columns.iter().any(|it| it == column);
        self.job.data.pinned(&self.name, column).or(is_text.then_some(Pinned::Text))
    }

    /// The flag that makes a line this table's header.
    pub fn header_flag(&self, line: impl std::fmt::Display) -> String {
        format!("--header-row {}", shell_word(&format!("{}={line}", self.target)))
    }

    /// What a model is told for the columns that a file declares, and a warning if that is not all of them.
    #[cfg(any(feature = "parquet", feature = "sqlite"))]
    pub fn declared_names(&self, written: &[&str]) -> (Vec<String>, Option<String>) {
        // An import of a file with no header makes names of its whole first record.
        let may_be_a_record = labels::may_be_a_record(written);
        let is_withheld = |name: &str| {
            self.reading.header_row.is_none()
                && (labels::why_no_name(name).is_some()
                    || may_be_a_record && !labels::is_familiar(name))
        };
        let shown = |(name, number): (&&str, usize)| match is_withheld(name) {
            true => names::unique(&format!("column{number}"), |it| written.contains(&it)),
            false => (*name).to_owned(),
        };
        let warning = written.iter().position(|it| is_withheld(it)).map(|index| {
            format!(
                "{}: names such as that of column {} may be data, and are kept from the model; {} accepts them",
                self.origin,
                index + 1,
                self.header_flag(1)
            )
        });
        (written.iter().zip(1..).map(shown).collect(), warning)
    }

    /// Adds what is known of the table that was read for it.
    pub fn finish(self, mut table: Table) -> Table {
        table.warnings.extend(self.name_warning);
        let large = table.large || self.job.data.is_large(table.size);
        Table { key: self.key, part: self.part, aliases: self.aliases, large, ..table }
    }
}
