//! One `SELECT`, as a chain of array methods.

use serde_json::Value;

use super::super::tree::{Expr, Origin, Output, Select, Source};
use super::{Emitter, Group, Shape, bare, object};

/// The parameter of a function of the rows of these sources. A joined row is an array of rows.
pub(super) fn parameter(sources: &[Source]) -> String {
    let names: Vec<&str> = sources.iter().map(|it| &*it.row).collect();
    if let [only] = names[..] { only.into() } else { format!("[{}]", names.join(", ")) }
}

impl Emitter<'_> {
    /// The array of its rows; or for a total, its one row.
    pub(super) fn select(&mut self, select: &Select, shape: Shape) -> String {
        let outer = (self.rows.clone(), self.group.take(), std::mem::take(&mut self.known));
        self.rows.extend(select.sources.iter().map(|it| (it.row.clone(), it.row.clone())));
        let group = crate::spec::names::unique("group", |name| {
            self.rows.iter().any(|(row, code)| row == name || code.contains(name))
        });
        let code = match self.summary(select, &group) {
            Some(groups) if select.is_total() => {
                let total = self.step("total", format!("{groups}[0]"));
                self.known
                    .iter_mut()
                    .for_each(|(_, code)| *code = code.replacen(&group, &total, 1));
                self.output(select, shape)
            }
            Some(groups) => {
                let groups = self.step("groups", groups);
                self.results(select, groups, &group, shape)
            }
            None => self.select_from_rows(select, &group, shape),
        };
        (self.rows, self.group, self.known) = outer;
        code
    }

    fn select_from_rows(&mut self, select: &Select, group: &str, shape: Shape) -> String {
        let parameter = parameter(&select.sources);
        let mut rows = self.joined(select);
        if let Some(filter) = &select.filter {
            let test = self.test(filter, true);
            rows =
                self.step("matching", format!("{rows}.filter(({parameter}) => {})", bare(&test)));
        }
        if select.is_total() {
            self.enter_group(select, &rows);
            return self.output(select, shape);
        }
        if select.keys.is_empty() {
            return self.results(select, rows, &parameter, shape);
        }
        let keys: Vec<String> = select.keys.iter().map(|it| bare(&self.value(it)).into()).collect();
        let key =
            if let [only] = &keys[..] { only.clone() } else { format!("[{}]", keys.join(", ")) };
        let groups = self.step("groups", format!("groupsOf({rows}, ({parameter}) => {key})"));
        self.enter_group(select, group);
        self.results(select, groups, group, shape)
    }

    /// From here on aggregates go over `rows`, and a plain column is that of one of them.
    fn enter_group(&mut self, select: &Select, rows: &str) {
        let parameter = parameter(&select.sources);
        let reads_one_row = select.results().any(|it| it.reads_one_row(&select.keys));
        let mut first = match select.extreme().filter(|_| reads_one_row) {
            Some((value, is_largest)) => {
                format!("{}[0]", self.ordered(rows, &parameter, value, is_largest))
            }
            None => format!("{rows}[0]"),
        };
        if select.is_total() && reads_one_row {
            let blanks = vec!["{}"; select.sources.len()].join(", ");
            let blank = if select.sources.len() == 1 { blanks } else { format!("[{blanks}]") };
            first = self.step("best", format!("({first} ?? {blank})"));
        }
        let names: Vec<String> = select.sources.iter().map(|it| it.row.clone()).collect();
        for (index, name) in names.iter().enumerate() {
            let code = if names.len() == 1 { first.clone() } else { format!("{first}[{index}]") };
            self.rows.push((name.clone(), code));
        }
        let keys = select.extreme().is_none().then(|| select.keys.clone());
        self.group = Some(Group { rows: rows.into(), parameter, names, keys });
    }

    fn joined(&mut self, select: &Select) -> String {
        let mut rows = self.source(select, &select.sources[0]);
        for (index, source) in select.sources.iter().enumerate() {
            let Some(join) = &source.join else { continue };
            let row = &source.row;
            let own_rows = self.source(select, source);
            let key = self.raw(&join.own).text;
            let matcher =
                self.constant("matches", format!("matcher({own_rows}, ({row}) => {key})"));
            let mut matches = format!("{matcher}({})", self.raw(&join.earlier).text);
            if let Some(condition) = &join.condition {
                matches += &format!(".filter(({row}) => {})", bare(&self.test(condition, true)));
            }
            if join.is_left {
                matches = format!("orBlank({matches})");
            }
            let before = parameter(&select.sources[..index]);
            let after = parameter(&select.sources[..=index]);
            rows = self.step(
                "joined",
                format!("{rows}.flatMap(({before}) => {matches}.map(({row}) => {after}))"),
            );
        }
        rows
    }

    fn source(&mut self, select: &Select, source: &Source) -> String {
        match &source.origin {
            Origin::Query(query) => {
                self.constant_of(query, "inner", |it| it.all(query, Shape::Object))
            }
            Origin::Table(index) if !source.arguments.is_empty() => {
                let table = &self.tables.all[*index];
                let arguments: Vec<String> =
                    source.arguments.iter().map(Value::to_string).collect();
                let names = table.parameters.iter().map(|it| &*it.path[0]);
                let given = object(names.zip(arguments.clone()));
                let call = format!("await {}({})", table.method, arguments.join(", "));
                self.constant(
                    "fetched",
                    format!("({call}).map((row) => ({{ ...{given}, ...row }}))"),
                )
            }
            Origin::Table(index) => self.large_rows(select, source).unwrap_or_else(|| {
                self.loaded.insert(*index);
                self.tables.all[*index].variable.clone()
            }),
        }
    }

    /// All that follows the grouping. `items` are rows or groups.
    fn results(
        &mut self,
        select: &Select,
        mut items: String,
        parameter: &str,
        shape: Shape,
    ) -> String {
        if let Some(having) = &select.having {
            let test = self.test(having, true);
            items = self.step("kept", format!("{items}.filter(({parameter}) => {})", bare(&test)));
        }
        let mut order: Vec<_> =
            select.order.iter().map(|(key, descends)| (key, *descends)).collect();
        if order.is_empty() {
            order.extend(select.keys.iter().map(|key| (key, false)));
        }
        // The sort is stable, so the last key goes first.
        for (key, descends) in order.into_iter().rev() {
            let ordered = self.ordered(&items, parameter, key, descends);
            items = self.step("ranked", ordered);
        }
        let output = self.output(select, shape);
        let output =
            if shape == Shape::Object { format!("({output})") } else { bare(&output).into() };
        let map = format!(".map(({parameter}) => {output})");
        let slice =
            select.limit.map(|it| format!(".slice({}, {})", select.offset, select.offset + it));
        let slice = slice.unwrap_or_default();
        if select.is_distinct {
            format!("distinct({items}{map}){slice}")
        } else {
            format!("{items}{slice}{map}")
        }
    }

    fn ordered(&mut self, items: &str, parameter: &str, key: &Expr, descends: bool) -> String {
        let direction = if descends { "desc" } else { "asc" };
        format!("ordered({items}, ({parameter}) => {}, \"{direction}\")", bare(&self.value(key)))
    }

    fn output(&mut self, select: &Select, shape: Shape) -> String {
        let cell = |output: &Output| match &output.expr {
            // A missing field would drop out of the answer.
            Expr::Column(_, column) if column.is_nullable || select.is_total() => {
                format!("({} ?? null)", self.value(&output.expr))
            }
            other => self.value(other),
        };
        let mut cells: Vec<String> = select.outputs.iter().map(cell).collect();
        match shape {
            Shape::Cell => cells.swap_remove(0),
            Shape::Array => {
                format!("[{}]", cells.iter().map(|it| bare(it)).collect::<Vec<_>>().join(", "))
            }
            Shape::Object => object(select.outputs.iter().map(|it| &*it.name).zip(cells)),
        }
    }
}
