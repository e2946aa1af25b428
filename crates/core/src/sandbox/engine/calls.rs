//! The `api` object: a script's calls out, and their answers back.

use std::rc::Rc;

use rquickjs::function::This;
use rquickjs::object::Property;
use rquickjs::{Error, Exception, Function, Object, Promise, Result, Value};

use super::from_js::Purpose;
use super::runtime::Engine;
use super::{MethodSetup, WriteSite, failure};
use crate::host::{Fault, Outcome, Reply, Request};
use crate::limits::Limit;
use crate::source::Groups;
use crate::spec::Delivery;

/// A request that the host has not answered yet.
pub(super) struct Pending<'js> {
    method: usize,
    resolve: Function<'js>,
    reject: Function<'js>,
    site: Option<Exception<'js>>,
    /// What the host's copy of the arguments takes of the memory limit.
    held: usize,
}

impl<'js> Engine<'js> {
    pub fn api(self: &Rc<Self>) -> Result<Object<'js>> {
        let api = Object::new(self.ctx.clone())?;
        for (index, MethodSetup { name: path, .. }) in self.setup.methods.iter().enumerate() {
            let mut owner = api.clone();
            let mut name = path.as_str();
            while let Some((group, rest)) = name.split_once('.') {
                let known =
                    owner.get::<_, Value>(group)?.into_object().filter(|it| !it.is_function());
                let inner = known.map_or_else(|| Object::new(self.ctx.clone()), Ok)?;
                owner.prop(group, Property::from(inner.clone()).enumerable().configurable())?;
                owner = inner;
                name = rest;
            }
            let method = self.function(move |engine, arguments| engine.call(index, arguments))?;
            owner.prop(name, Property::from(method).enumerable().configurable())?;
        }
        Ok(api)
    }

    fn call(self: &Rc<Self>, method: usize, arguments: &[Value<'js>]) -> Result<Value<'js>> {
        let MethodSetup { delivery, query_index, .. } = self.setup.methods[method];
        if let Some((_, javascript)) =
            self.setup.functions.iter().find(|(index, _)| *index == method)
        {
            let known = self.functions.borrow().get(&method).cloned();
            let function = known.map_or_else(|| self.foreign(javascript), Ok)?;
            self.functions.borrow_mut().insert(method, function.clone());
            // The host answers with the input, once it has validated it.
            let input: Promise = self.send(method, arguments)?.get()?;
            return input.then()?.call((This(input.clone()), function));
        }
        if matches!(delivery, Delivery::Value | Delivery::Promise) {
            return self.send(method, arguments);
        }
        let open: Function =
            self.function(move |engine, arguments| engine.send(method, arguments))?;
        let rows: Function = self.module("rows")?.get()?;
        let is_large = delivery == Delivery::Stream;
        let columns = self.setup.methods[method].columns.clone();
        rows.call((method, is_large, open, arguments.to_vec(), query_index, columns))
    }

    fn send(self: &Rc<Self>, method: usize, arguments: &[Value<'js>]) -> Result<Value<'js>> {
        let MethodSetup { name, delivery, is_write, .. } = &self.setup.methods[method];
        if *is_write && self.setup.watch {
            let at = failure::here(&self.ctx).and_then(|site| failure::position(site.as_value()));
            self.write_sites.borrow_mut().insert(WriteSite { method, at });
        }
        if *is_write {
            self.tell_doubts();
        }
        let mut exported = Vec::with_capacity(arguments.len());
        let mut held = 0;
        let outcome = arguments.iter().try_for_each(|argument| {
            if argument.is_undefined() {
                exported.push(Vec::new());
            } else {
                let value = self.export(argument, name, Purpose::Argument(exported.len()))?;
                held += value.held;
                exported.push(vec![value.json]);
            }
            Ok(())
        });
        let request = outcome.map(|()| Request::Call { method, arguments: exported });
        if *delivery == Delivery::Promise {
            return self.request(method, request, held);
        }
        let answer = request.and_then(|request| self.wait_for(method, request));
        self.budget.refund(held);
        answer
    }

    /// The host's answer, before the script goes on. Answers that overtake it are kept for later.
    pub fn wait_for(self: &Rc<Self>, method: usize, request: Request) -> Result<Value<'js>> {
        let id = self.next_id();
        let mut outcome = self.link.borrow_mut().start(id, request);
        loop {
            if let Some(outcome) = outcome.take() {
                return self.arrive(id, method, outcome, None);
            }
            let arrived = self.link.borrow_mut().wait(None);
            match arrived {
                Some((own, answer)) if own == id => outcome = Some(answer),
                Some(other) => self.early.borrow_mut().push_back(other),
                None => return Err(self.abort(self.limit(Limit::Time))),
            }
        }
    }

    /// A promise of the host's answer. A request that could not be made rejects it.
    pub fn request(
        self: &Rc<Self>,
        method: usize,
        request: Result<Request>,
        held: usize,
    ) -> Result<Value<'js>> {
        let id = self.next_id();
        self.stopped().map_err(|failure| self.abort(failure))?;
        let answer = match request.map(|request| self.link.borrow_mut().start(id, request)) {
            Ok(None) => None,
            Ok(Some(outcome)) => Some(self.arrive(id, method, outcome, None)),
            Err(error) => Some(Err(error)),
        };
        let answer = answer.map(|answer| self.catchable(answer)).transpose()?;
        let (promise, resolve, reject) = self.ctx.promise()?;
        let pending = Pending { method, resolve, reject, site: None, held };
        match answer {
            Some(answer) => self.conclude(&pending, answer)?,
            None => {
                let site = failure::here(&self.ctx);
                self.pending.borrow_mut().insert(id, Pending { site, ..pending });
            }
        }
        Ok(promise.into_value())
    }

    pub fn settle(self: &Rc<Self>, id: u64, outcome: Outcome) -> Result<()> {
        let Some(mut pending) = self.pending.borrow_mut().remove(&id) else { return Ok(()) };
        let answer = self.arrive(id, pending.method, outcome, pending.site.take());
        self.conclude(&pending, self.catchable(answer)?)
    }

    fn conclude(&self, pending: &Pending<'js>, answer: Settled<'js>) -> Result<()> {
        self.budget.refund(pending.held);
        match answer {
            Ok(value) => pending.resolve.call((value,)),
            Err(reason) => pending.reject.call((reason,)),
        }
    }

    /// Takes a thrown error out of the engine, unless it is to end the run.
    fn catchable(&self, answer: Result<Value<'js>>) -> Result<Settled<'js>> {
        match answer {
            Err(Error::Exception) if self.stopped().is_ok() => Ok(Err(self.ctx.catch())),
            answer => answer.map(Ok),
        }
    }

    fn arrive(
        self: &Rc<Self>,
        id: u64,
        method: usize,
        outcome: Outcome,
        site: Option<Exception<'js>>,
    ) -> Result<Value<'js>> {
        let MethodSetup { name, is_write, .. } = &self.setup.methods[method];
        let fault = match outcome {
            Ok(reply) => {
                let value = match &reply {
                    Reply::Value(value) => self.try_import(value)?,
                    Reply::Batch(batch) | Reply::Groups(Groups { batch, .. }) => {
                        self.try_import_batch(batch)?
                    }
                    Reply::Document(document) => self.try_import_document(method, document)?,
                };
                match value {
                    Ok(value) => {
                        self.show_watch(method, &reply);
                        return Ok(value);
                    }
                    Err(harm) => Fault::of_result(name, *is_write, &harm.explain("result")),
                }
            }
            Err(fault) => fault,
        };
        Err(self.throw(fault, Some((id, name)), site))
    }
}

type Settled<'js> = std::result::Result<Value<'js>, Value<'js>>;
