//! Which columns refer to which tables.

use super::Tables;
use crate::author::small::names::letters;

impl Tables {
    /// Puts shown names in the place of the methods and fields that declared keys name.
    pub(super) fn link(&mut self, table_of: impl Fn(&str) -> Option<usize>) {
        let all = self.all.clone();
        for table in &mut self.all {
            for column in &mut table.columns {
                let target = match (column.key_of.take(), table.parent) {
                    (Some(target), Some(_)) => Some(target),
                    (declared, _) => declared.and_then(|(method, field)| {
                        let other = &all[table_of(&method)?];
                        let column = other.columns.iter().find(|it| it.path == [&*field])?;
                        Some((other.name.clone(), column.name.clone()))
                    }),
                };
                let itself = column.is_primary.then(|| (table.name.clone(), column.name.clone()));
                column.key_of = target.or(itself);
            }
        }
    }

    /// Files declare no keys. There, `user_id` refers to the `user_id` or `id` of the users.
    pub(super) fn link_by_name(&mut self) {
        let mut owners = Vec::new();
        for table in self.all.iter().filter(|it| it.parent.is_none()) {
            let id = letters(&table.row) + "id";
            let own = |wanted: &str| table.columns.iter().find(|it| letters(&it.name) == wanted);
            let column = own(&id).or(own("id"));
            owners.extend(column.map(|it| (id, table.name.clone(), it.name.clone())));
        }
        for (id, owner, key) in owners {
            let holders = self.all.iter_mut().filter(|it| it.name != owner);
            for column in holders.flat_map(|it| &mut it.columns) {
                if column.key_of.is_none() && letters(&column.name) == id {
                    column.key_of = Some((owner.clone(), key.clone()));
                }
            }
        }
    }
}
