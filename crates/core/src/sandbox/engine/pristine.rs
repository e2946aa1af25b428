//! An engine in which no script has run. Making one takes far longer than copying its memory
//! back, so each thread makes one, and restores it after every run.
//!
//! That leaves nothing of a run, since QuickJS keeps all its state in its heap. It is sound as long as:
//!
//! - No value of a run outlives it. [`Pristine::run`] lends the context for one closure's lifetime.
//! - The heap owns nothing of Rust's, since no finalizer runs. `functions.rs` keeps the closures
//!   outside it, and `clippy.toml` forbids the rest of rquickjs that would put a value there.
//!
//! The engine's own random state comes back too, but scripts have the host's `Math.random`.

use std::cell::Cell;
use std::rc::Rc;

use rquickjs::context::intrinsic;
use rquickjs::{Context, Ctx, Object, Persistent, Result, Runtime, Value, qjs};

use super::budget::Budget;
use super::functions;
use super::globals::{self, Prebuilt};
use super::heap::{Heap, HeapAllocator, Image};

/// No `WeakRef` and no `performance`: the collector and the real clock would differ on a replay.
type Intrinsics = (
    intrinsic::Date,
    intrinsic::Eval,
    intrinsic::RegExpCompiler,
    intrinsic::RegExp,
    intrinsic::Json,
    intrinsic::Proxy,
    intrinsic::MapSet,
    intrinsic::TypedArrays,
    intrinsic::Promise,
);

/// The bytes in use at which the collector first runs. Below this, a small run would pay for it and gain nothing.
const FIRST_COLLECTION: usize = 1 << 20;

thread_local! {
    static IDLE: Cell<Option<Pristine>> = const { Cell::new(None) };
}

/// Its fields are dropped in this order, with the heap as its image has it.
pub(super) struct Pristine {
    host: Persistent<Object<'static>>,
    modules: Vec<(&'static str, Persistent<Value<'static>>)>,
    context: Context,
    heap: Rc<Heap>,
    image: Image,
}

/// Restores the engine, after a panic too.
struct RestoreOnDrop<'a>(&'a Pristine);

impl Drop for RestoreOnDrop<'_> {
    fn drop(&mut self) {
        let Pristine { context, heap, image, .. } = self.0;
        // These may hold values of the run.
        context.runtime().set_interrupt_handler(None);
        context.runtime().set_host_promise_rejection_tracker(None);
        // SAFETY: the run has returned, and all of its values have been dropped with it or above.
        // The `Persistent`s of `Pristine` are older than the image.
        unsafe { heap.restore(image) };
    }
}

impl Pristine {
    fn new() -> Option<Self> {
        let heap = Heap::new()?;
        let runtime = Runtime::new_with_alloc(HeapAllocator(heap.clone())).ok()?;
        let context = Context::custom::<Intrinsics>(&runtime).ok()?;
        let saved = context.with(|ctx| -> Result<_> {
            let Prebuilt { host, modules } = globals::prebuild(&ctx)?;
            let modules = modules.into_iter().map(|(name, it)| (name, Persistent::save(&ctx, it)));
            Ok((Persistent::save(&ctx, host), modules.collect()))
        });
        let (host, modules) = saved.ok()?;
        runtime.set_gc_threshold(FIRST_COLLECTION);
        let image = heap.image()?;
        Some(Self { host, modules, context, heap, image })
    }

    /// Does `work` in this thread's engine. None if there is not the memory to start.
    ///
    /// `prepare` sets the runtime's handlers. `work` must keep no `Persistent` anywhere else.
    pub fn run(
        budget: Rc<Budget>,
        prepare: impl FnOnce(&Context),
        work: impl for<'js> FnOnce(Ctx<'js>, Prebuilt<'js>),
    ) -> Option<()> {
        let engine = IDLE.take().or_else(Self::new)?;
        let done = engine.run_once(budget, prepare, work);
        IDLE.set(Some(engine));
        done
    }

    fn run_once(
        &self,
        budget: Rc<Budget>,
        prepare: impl FnOnce(&Context),
        work: impl for<'js> FnOnce(Ctx<'js>, Prebuilt<'js>),
    ) -> Option<()> {
        let _restore = RestoreOnDrop(self);
        self.heap.charge_to(budget).then_some(())?;
        // SAFETY: the runtime is live, and belongs to this thread.
        unsafe { qjs::JS_UpdateStackTop(self.context.get_runtime_ptr()) };
        prepare(&self.context);
        self.context.with(|ctx| {
            let _functions = functions::ForgetOnDrop;
            let host = self.host.clone().restore(&ctx).ok()?;
            let restored = |(name, it): &(_, Persistent<Value<'static>>)| {
                Some((*name, it.clone().restore(&ctx).ok()?))
            };
            let modules = self.modules.iter().filter_map(restored).collect();
            work(ctx, Prebuilt { host, modules });
            Some(())
        })
    }
}
