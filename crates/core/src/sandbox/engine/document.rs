//! A large document to the engine's values, a piece at a time.

use std::rc::Rc;

use rquickjs::{Array, Object};

use super::MAX_DEPTH;
use super::runtime::Engine;
use super::to_js::{Built, Harm, Imported, Refusal, sort_out};
use crate::source::{Container, Document, Piece};

fn refusal(why: String) -> Refusal {
    Refusal::Harm(Harm(why, Vec::new()))
}

fn not_json(error: serde_json::Error) -> Refusal {
    refusal(format!("is not JSON: {error}"))
}

impl<'js> Engine<'js> {
    /// The watch is shown each piece.
    pub fn try_import_document(
        self: &Rc<Self>,
        method: usize,
        document: &Document,
    ) -> Imported<'js> {
        sort_out(match document.container() {
            Some(container) => self.container(method, None, container, 0),
            None => document.parse().map_err(not_json).and_then(|it| self.builder().value(&it, 0)),
        })
    }

    /// `field` is the one that holds it.
    fn container(
        self: &Rc<Self>,
        method: usize,
        field: Option<&str>,
        container: Container,
        depth: usize,
    ) -> Built<'js> {
        if depth >= MAX_DEPTH {
            return Err(refusal(format!("nests more than {MAX_DEPTH} deep")));
        }
        let whole = match container.is_array() {
            true => Array::new(self.ctx.clone())?.into_object(),
            false => Object::new(self.ctx.clone())?,
        };
        let mut length = 0_u32;
        for piece in container.pieces().map_err(not_json)? {
            self.stopped().map_err(|failure| self.abort(failure))?;
            let piece = piece.map_err(not_json)?;
            let mut builder = self.builder();
            match &piece {
                Piece::Items(items) => {
                    for item in items {
                        let value =
                            builder.value(item, depth + 1).map_err(|it| it.inside(length))?;
                        whole.set(length, value)?;
                        length += 1;
                    }
                }
                Piece::Fields(fields) => {
                    for (key, field) in fields {
                        let value = builder.value(field, depth + 1).map_err(|it| it.inside(key))?;
                        builder.define(&whole, key, &value)?;
                    }
                }
                Piece::Large(None, inner) => {
                    let value = self.container(method, field, *inner, depth + 1);
                    whole.set(length, value.map_err(|it| it.inside(length))?)?;
                    length += 1;
                }
                Piece::Large(Some(key), inner) => {
                    let value = self.container(method, Some(key), *inner, depth + 1);
                    builder.define(&whole, key, &value.map_err(|it| it.inside(key))?)?;
                }
            }
            self.show_watch_a_piece(method, field, piece);
        }
        Ok(whole.into_value())
    }
}
