//! A model writes TypeScript against your API's types and a mock. The script then runs on real
//! data, and the model sees none of that run.
//!
//! ```text
//!             the model's side                        |        the data's side
//! request ─► Author ◄─► model                         |
//!              check   types against the Spec         |
//!              test    sandbox + Mock                 |
//!              commit  both pass ───────► Script ─────┼─► Runner: fresh sandbox + Live ─► you
//! ```
//!
//! Declare an API with [`#[standin::api]`](macro@api). An `Author` has a model and a [`Mock`]
//! and gives a [`Script`]; a [`Runner`] has the [`Live`] API and gives a [`Run`], whose value is
//! [`Private`]. Futures need a tokio runtime with its timer on.
//!
//! | Feature | Adds |
//! |---|---|
//! | `author` | `Author`, `Assistant` and the `Model` trait |
//! | `remote` (default) | OpenAI, the servers that speak its APIs, and Anthropic |
//! | `intl` (default) | `Intl` and the `toLocale…` methods in scripts |
//! | `local` | the embedded model |
//! | `data` | CSV, TSV, JSON and JSON Lines files as APIs |
//! | `serve` | `Server`: MCP, HTTP and a web page |
//! | `report` | a script's value as tables, CSV, a workbook or a chart |
//! | `journal` | a journal of runs in SQLite |
//! | `openapi`, `mcp` | OpenAPI documents and MCP servers as APIs |
//! | `toolkits` | files, the web, programs, notes, documents, skills, a second model and sub-agents |
//! | `documents` | PDF and docx files in the `docs` toolkit |
//! | `xlsx`, `sqlite`, `postgres` | workbooks and databases too; with `postgres`, a journal there |
//! | `temporal` | `Cluster`: runs as Temporal workflows |
//! | `rust_decimal`, `bigdecimal`, `chrono`, `uuid` | those crates' types as arguments and results |

#![warn(missing_docs)]

// The macros write `::standin`, in this crate's toolkits too.
extern crate self as standin;

#[cfg(feature = "author")]
mod assistant;
#[cfg(any(feature = "mcp", feature = "toolkits"))]
mod child;
#[cfg(feature = "report")]
pub mod report;
#[cfg(feature = "serve")]
mod serve;
pub mod source;
pub mod testing;
#[cfg(feature = "toolkits")]
pub mod toolkit;

#[cfg(feature = "author")]
pub use assistant::{Answer, Assistant, History, Response, Session, Turn, eval};
#[cfg(feature = "serve")]
pub use serve::{Server, SignedIn, workspace};
#[cfg(feature = "author")]
pub use standin_author::{
    Author, AuthorEvent, Brief, FunctionBrief, Prompts, Step, ToolAnswer, Toolbox, model,
};
#[cfg(feature = "toolkits")]
use standin_core::sections;
#[cfg(any(feature = "mcp", feature = "openapi", feature = "toolkits"))]
use standin_core::web;
pub use standin_core::{
    Api, ApiCall, ApiError, CallContext, Column, Diagnostic, Draft, Effect, Error, ErrorCode,
    ErrorCodes, ErrorKind, Evidence, Example, Function, Glossary, Handler, Isolation, Limits,
    MatchedTerm, Method, MethodRead, Mock, Place, Private, Reason, Rehearsal, Remedy, Result,
    Sandbox, Script, Setting, Severity, Source, Spec, Table, Unmatched, UnreachedWrite, Why,
    Workers, WriteOutcome, event_stream, idempotency_key, serve_if_worker,
};
pub use standin_macros::{ErrorCodes, api, data};
#[cfg(feature = "temporal")]
pub use standin_run::Cluster;
#[cfg(feature = "postgres")]
use standin_run::postgres;
pub use standin_run::{
    CallError, CallRecord, CallState, Called, Comparison, Decision, Journal, JournalStore, Live,
    Meant, ReadResult, Resolution, Rule, Run, RunEvent, RunRecord, RunStatus, RunSummary, Runner,
};

/// Reads and writes text files as standin does, for programs that keep files beside its own.
pub mod text {
    #[doc(hidden)]
    pub use standin_core::text::stable_hash;
    pub use standin_core::text::{
        clip, decode, expand, private_file, read, write, write_private, write_private_bytes,
    };
}

/// The types of a [`Spec`], for a [`Source`] whose methods are known only at run time.
pub mod schema {
    pub use standin_core::host::validate::SchemaCheck;
    pub use standin_core::spec::dates::{Date, DateTime, Time, Timestamp, Zoned};
    pub use standin_core::spec::{
        Field, Importer, Kind, Object, Rest, Schema, Types, argument_schema, names, result_schema,
    };
}

/// For reading a batch's outcomes, so that your crate need not depend on it.
pub use futures_util::StreamExt;
/// The JSON that scripts take and give, so that your crate need not depend on it.
pub use serde_json;
/// For custom rules, so that your crate need not depend on it.
pub use validator;

#[doc(hidden)]
pub mod __private {
    pub use {schemars, serde, validator};

    pub use futures_util::stream::BoxStream;
    pub use standin_core::source::declare::*;
    pub use standin_core::source::returned::{
        NoTable, Otherwise, Returned, Unwrap, expect_one_value,
    };
    pub use standin_core::source::{Arguments, Call};
}

/// Makes doctests of the manual's examples.
#[cfg(all(doctest, feature = "remote", feature = "data"))]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/library.md")]
    struct Library;
    #[doc = include_str!("../docs/functions.md")]
    struct Functions;
    #[doc = include_str!("../docs/meaning.md")]
    struct Meaning;
    #[doc = include_str!("../docs/mocks.md")]
    struct Mocks;
    #[doc = include_str!("../docs/sandbox.md")]
    struct Sandbox;
    #[cfg(feature = "toolkits")]
    #[doc = include_str!("../docs/toolkits.md")]
    struct Toolkits;
}
