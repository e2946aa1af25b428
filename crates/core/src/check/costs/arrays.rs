//! An array of all rows of a table that nearly fills the memory.

use swc_core::common::{Span, Spanned};
use swc_core::ecma::ast::{Expr, ForOfStmt, Module};
use swc_core::ecma::visit::{Visit, VisitWith};

use super::{Cost, Tables, method_call};
use crate::check::writes::bare;

struct Arrays<'s> {
    tables: Tables<'s>,
    /// The calls whose rows are streamed or summarized, and so are never an array.
    streamed: Vec<Span>,
    found: Vec<Cost>,
}

pub(super) fn find(tables: Tables, module: &Module) -> Vec<Cost> {
    let mut arrays = Arrays { tables, streamed: Vec::new(), found: Vec::new() };
    if tables.spec.methods().any(|it| it.is_crowding) {
        module.visit_with(&mut arrays);
    }
    arrays.found
}

impl Visit for Arrays<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        if let Some((rows, ..)) = method_call(expression).filter(|it| it.1 == "summarize") {
            self.streamed.push(bare(rows).span());
        }
        if let Some((table, [])) = self.tables.call(expression).filter(|_| expression.is_call())
            && table.is_crowding
            && !self.streamed.contains(&expression.span())
        {
            let message = format!(
                "the rows of `api.{}()` nearly fill the memory, and leave no room for a copy; use `summarize`, a `where`, or `for await`",
                table.name()
            );
            self.found.push(Cost { span: expression.span(), message });
        }
        expression.visit_children_with(self);
    }

    fn visit_for_of_stmt(&mut self, statement: &ForOfStmt) {
        self.streamed.extend(statement.is_await.then(|| bare(&statement.right).span()));
        statement.visit_children_with(self);
    }
}
