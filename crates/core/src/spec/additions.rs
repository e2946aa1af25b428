//! What standin has added to the arguments of remote methods since its first releases. To a script
//! that was saved before, that is no change of its API.

use super::{Kind, Method, Schema};

impl Method {
    /// Itself without `allPages`, without a `GET`'s body and a file's name, and without both.
    pub(crate) fn earlier_forms(&self) -> [Self; 3] {
        let plain = self.clone().with_plain_body();
        [
            self.clone().without_argument("allPages"),
            plain.clone().without_argument("allPages"),
            plain,
        ]
    }

    fn without_argument(mut self, name: &str) -> Self {
        if let Some(Kind::Object(object)) =
            self.params.fields.get_mut("args").map(|it| &mut it.schema.kind)
        {
            object.fields.shift_remove(name);
        }
        self
    }

    fn with_plain_body(mut self) -> Self {
        self.params.fields.values_mut().for_each(|param| with_plain_files(&mut param.schema));
        let is_get =
            self.route.as_ref().is_some_and(|it| it.starts_with("GET ") || it.starts_with("HEAD "));
        if is_get { self.without_argument("body") } else { self }
    }
}

fn with_plain_files(schema: &mut Schema) {
    let is_named_file = |it: &Schema| matches!(&it.kind, Kind::Object(object) if object.fields.keys().eq(["content", "name", "type"]));
    if schema.members().iter().any(is_named_file) {
        *schema = Schema::union(schema.members().iter().filter(|it| !is_named_file(it)).cloned());
    }
    schema.parts_mut().for_each(with_plain_files);
}
