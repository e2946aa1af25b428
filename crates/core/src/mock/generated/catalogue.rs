//! Which methods share records. A *resource* is one kind of record, such as the tickets.

use rustc_hash::FxHashMap;

use super::arguments::declared;
use super::layout::{Layout, usual_member, usual_object};
use super::paging::takes_pages;
use super::role::{Naming, Role, Route};
use crate::mock::words::{Words, plain};
use crate::spec::{Kind, Object};
use crate::{Method, Spec};

pub(in crate::mock) struct Resource {
    pub noun: String,
    /// The method whose result shows the most of a record.
    pub(super) fullest: usize,
    /// The methods that list it.
    pub(super) lists: Vec<usize>,
    /// Whether any method reads it.
    pub(super) is_read: bool,
    /// Whether there is just one at a path, as with settings.
    is_single: bool,
    /// The name of its source, if it has one.
    group: String,
}

/// How the mock answers one method.
pub(super) struct Plan {
    pub role: Role,
    pub resource: usize,
    pub layout: Option<Layout>,
    /// The parameter of its path that names one record.
    pub item: Option<String>,
    pub words: Words,
}

#[derive(Default)]
pub(in crate::mock) struct Catalogue {
    pub resources: Vec<Resource>,
    /// By the index of their method.
    plans: FxHashMap<usize, Plan>,
    paths: FxHashMap<String, usize>,
    types: FxHashMap<String, usize>,
    nouns: FxHashMap<String, Vec<usize>>,
}

/// What is known of a method before its resource is.
struct Facts<'s> {
    index: usize,
    method: &'s Method,
    naming: Naming,
    route: Option<Route<'s>>,
    layout: Option<Layout>,
    /// Its record, if that is an object, and the name of that type.
    object: Option<&'s Object>,
    type_name: Option<&'s str>,
}

impl<'s> Facts<'s> {
    fn of(spec: &'s Spec, index: usize) -> Self {
        let method = spec.method(index);
        let types = spec.types();
        let naming = Naming::of(method);
        let lists =
            naming.lists() || method.effect == crate::Effect::Read && takes_pages(types, method);
        let layout = Layout::of(types, &method.result, lists);
        let record = layout.as_ref().and_then(|layout| layout.record(types, &method.result));
        let object = record.and_then(|record| usual_object(types, record));
        let type_name =
            record.filter(|_| object.is_some()).and_then(|record| usual_member(types, record)?.1);
        Self { index, method, naming, route: Route::of(method), layout, object, type_name }
    }

    fn reads(&self) -> bool {
        let is_named_so = matches!(self.naming.role, Role::Read | Role::Count);
        match &self.route {
            Some(route) => {
                self.method.effect == crate::Effect::Read || route.verb == "POST" && is_named_so
            }
            None => is_named_so,
        }
    }

    fn is_list(&self) -> bool {
        self.layout.as_ref().is_some_and(|layout| layout.is_list)
    }

    fn group(&self) -> &str {
        self.method.name.rsplit_once('.').map_or("", |(group, _)| group)
    }

    /// What its names call its records, the most telling first.
    fn nouns(&self) -> Vec<String> {
        let field =
            self.layout.as_ref().and_then(Layout::telling_name).map(|it| Words::of(it).noun());
        let own = self.route.as_ref().map_or_else(|| self.naming.object.noun(), Route::noun);
        let mut nouns: Vec<String> =
            self.type_name.map(|it| Words::of(it).noun()).into_iter().chain(field).collect();
        // `getCustomer` may give the customer's orders.
        if nouns.is_empty() || !self.is_list() || self.naming.lists() || self.route.is_some() {
            nouns.push(own);
        }
        nouns
    }
}

impl Catalogue {
    pub fn of(spec: &Spec) -> Self {
        let mut catalogue = Self::default();
        let all = (0..spec.methods().len()).map(|index| Facts::of(spec, index));
        let (mut reads, writes): (Vec<Facts>, Vec<Facts>) = all.partition(Facts::reads);
        // Whole records come first, so that a count or one field of them can find them.
        reads.sort_by_key(|facts| {
            (facts.naming.role == Role::Count && !facts.is_list(), facts.object.is_none())
        });
        for facts in reads {
            catalogue.add_read(spec, facts);
        }
        for facts in writes {
            catalogue.add_write(spec, facts);
        }
        catalogue
    }

    pub(super) fn plan(&self, method: usize) -> &Plan {
        &self.plans[&method]
    }

    pub fn by_type(&self, name: &str) -> Option<usize> {
        self.types.get(name).copied()
    }

    pub fn by_noun(&self, noun: &str) -> Option<usize> {
        self.nouns.get(noun)?.iter().copied().find(|&resource| self.resources[resource].is_read)
    }

    pub fn resource_of(&self, method: usize) -> usize {
        self.plan(method).resource
    }

    fn add_resource(&mut self, facts: &Facts, noun: String, is_read: bool) -> usize {
        self.resources.push(Resource {
            noun,
            fullest: facts.index,
            lists: Vec::new(),
            is_read,
            is_single: true,
            group: facts.group().into(),
        });
        self.resources.len() - 1
    }

    fn add_noun(&mut self, noun: String, resource: usize) {
        let known = self.nouns.entry(noun).or_default();
        if !known.contains(&resource) {
            known.push(resource);
        }
    }

    fn add_plan(&mut self, facts: Facts, role: Role, resource: usize, item: Option<&str>) {
        let plan = Plan {
            role,
            resource,
            layout: facts.layout,
            item: item.map(str::to_owned),
            words: facts.naming.words,
        };
        self.plans.insert(facts.index, plan);
    }

    fn path_of(&self, facts: &Facts, route: &Route) -> Option<usize> {
        self.paths.get(&format!("{} {}", facts.group(), route.collection())).copied()
    }

    fn add_path(&mut self, facts: &Facts, resource: usize) {
        if let Some(route) = &facts.route {
            self.paths
                .entry(format!("{} {}", facts.group(), route.collection()))
                .or_insert(resource);
        }
    }

    fn fields<'s>(&self, spec: &'s Spec, resource: usize) -> Option<&'s Object> {
        let fullest = self.resources[resource].fullest;
        let record = self
            .plans
            .get(&fullest)?
            .layout
            .as_ref()?
            .record(spec.types(), &spec.method(fullest).result)?;
        usual_object(spec.types(), record)
    }

    /// How many of these names a resource's records have as fields.
    fn shared<'n>(
        &self,
        spec: &Spec,
        resource: usize,
        names: impl Iterator<Item = &'n str>,
    ) -> usize {
        let own: Vec<String> = self
            .fields(spec, resource)
            .iter()
            .flat_map(|it| it.fields.keys())
            .map(|it| plain(it))
            .collect();
        names.filter(|name| own.contains(&plain(name))).count()
    }

    /// The resources of a method's own source that go by this noun. Tables are no one else's.
    fn named(&self, spec: &Spec, facts: &Facts, noun: &str) -> Vec<usize> {
        let is_near = |resource: &Resource| {
            resource.group == facts.group() && spec.method(resource.fullest).row().is_none()
        };
        let all = self.nouns.get(noun).into_iter().flatten().copied();
        all.filter(|&resource| is_near(&self.resources[resource])).collect()
    }

    fn add_read(&mut self, spec: &Spec, facts: Facts) {
        if facts.method.row().is_some() {
            return self.add_table(facts);
        }
        if let Some(resource) = self.counted(spec, &facts) {
            return self.add_plan(facts, Role::Count, resource, None);
        }
        let nouns = facts.nouns();
        let is_alike = |&resource: &usize| match (facts.object, self.fields(spec, resource)) {
            (Some(own), Some(other)) => {
                let shared = self.shared(spec, resource, own.fields.keys().map(String::as_str));
                2 * shared >= own.fields.len().min(other.fields.len())
            }
            (None, None) => {
                self.plans[&self.resources[resource].fullest]
                    .layout
                    .as_ref()
                    .is_some_and(|it| it.is_list)
                    == facts.is_list()
            }
            _ => false,
        };
        let known = facts.route.as_ref().and_then(|route| self.path_of(&facts, route));
        let known = known.or_else(|| self.by_type(facts.type_name?)).or_else(|| {
            let mut named = nouns.iter().flat_map(|noun| self.named(spec, &facts, noun));
            named.find(is_alike).filter(|_| facts.route.is_none())
        });
        let resource = known.unwrap_or_else(|| self.add_resource(&facts, nouns[0].clone(), true));
        let count = |object: Option<&Object>| object.map_or(0, |it| it.fields.len());
        if known.is_some() && count(facts.object) > count(self.fields(spec, resource)) {
            self.resources[resource].fullest = facts.index;
        }
        self.add_path(&facts, resource);
        if let Some(name) = facts.type_name {
            self.types.entry(name.into()).or_insert(resource);
        }
        nouns.into_iter().for_each(|noun| self.add_noun(noun, resource));
        let item = facts.route.as_ref().and_then(Route::item).filter(|_| !facts.is_list());
        self.resources[resource].lists.extend(facts.is_list().then_some(facts.index));
        self.resources[resource].is_single &= item.is_none() && !facts.is_list();
        self.add_plan(facts, Role::Read, resource, item);
    }

    fn add_table(&mut self, facts: Facts) {
        let name = facts.method.name.rsplit('.').next().unwrap_or_default();
        let words = Words::of(name).singular();
        let resource = self.add_resource(&facts, words.noun(), true);
        self.add_noun(words.joined(), resource);
        self.add_plan(facts, Role::Read, resource, None);
    }

    /// The resource whose records a method such as `countTickets` counts.
    fn counted(&self, spec: &Spec, facts: &Facts) -> Option<usize> {
        let types = spec.types();
        let count = match facts
            .object
            .filter(|_| facts.layout.as_ref().is_some_and(|it| it.path.is_empty()))
        {
            Some(object) if object.fields.len() == 1 => &object.fields[0].schema,
            _ => &facts.method.result,
        };
        let is_count = facts.naming.role == Role::Count
            && matches!(types.resolve(count).kind, Kind::Integer | Kind::Number);
        let noun = facts.naming.object.without("count").noun();
        self.named(spec, facts, &noun)
            .into_iter()
            .find(|&it| is_count && self.fields(spec, it).is_some())
    }

    fn add_write(&mut self, spec: &Spec, facts: Facts) {
        let found = match &facts.route {
            Some(route) => self.by_route(&facts, route),
            None => self.by_names(spec, &facts).map(|(role, resource)| (role, resource, None)),
        };
        let (role, resource, item) = found.unwrap_or_else(|| {
            let noun = facts.nouns().swap_remove(0);
            let resource = self.add_resource(&facts, noun.clone(), false);
            self.add_path(&facts, resource);
            self.add_noun(noun, resource);
            (facts.naming.role, resource, facts.route.as_ref().and_then(Route::item))
        });
        self.add_plan(facts, role, resource, item);
    }

    fn by_route<'s>(
        &self,
        facts: &Facts,
        route: &Route<'s>,
    ) -> Option<(Role, usize, Option<&'s str>)> {
        let by_type = facts.type_name.and_then(|name| self.by_type(name));
        let own = self.path_of(facts, route);
        let parent = route.parent();
        let owner = parent
            .item()
            .filter(|_| route.item().is_none())
            .and_then(|_| self.path_of(facts, &parent));
        if let (None, Some(owner)) = (own, owner)
            && by_type.is_none_or(|resource| resource == owner)
        {
            return Some((Role::Action, owner, parent.item()));
        }
        let resource = own.or(by_type)?;
        let is_single = self.resources[resource].is_single;
        let role = match (route.verb, route.item()) {
            ("DELETE", _) => Role::Delete,
            ("POST", None) if !is_single && facts.naming.role != Role::Update => Role::Create,
            ("PUT", None) if facts.naming.role == Role::Create && !is_single => Role::Create,
            _ => Role::Update,
        };
        Some((role, resource, route.item()))
    }

    fn by_names(&self, spec: &Spec, facts: &Facts) -> Option<(Role, usize)> {
        let params = declared(spec.types(), facts.method);
        let shared =
            |&resource: &usize| self.shared(spec, resource, params.iter().map(|param| param.name));
        let named = |noun: &str| self.named(spec, facts, noun).into_iter().rev().max_by_key(shared);
        let Naming { role, object, .. } = &facts.naming;
        let by_type = facts.type_name.and_then(|name| self.by_type(name));
        let keys = params.iter().map(|param| Words::of(param.name)).filter(Words::is_key);
        let by_key = keys.filter_map(|key| named(&key.stem().noun())).next();
        let by_any_word = || {
            facts
                .naming
                .words
                .0
                .iter()
                .rev()
                .find_map(|word| named(&crate::mock::words::singular(word)))
        };
        // A method with no noun, as in `place(customerId, items)`, is known by its arguments.
        let by_arguments = || {
            let near = (0..self.resources.len())
                .filter(|&it| object.0.is_empty() && self.resources[it].group == facts.group());
            near.rev()
                .max_by_key(shared)
                .filter(|it| shared(it) > 0 && 2 * shared(it) >= params.len())
        };
        let own = match role {
            Role::Create => named(&object.noun()).or(by_type).or_else(by_arguments),
            Role::Delete if object.0.is_empty() => {
                by_key.or_else(|| named("")).or_else(by_arguments)
            }
            Role::Delete => named(&object.noun()),
            Role::Update => named(&object.noun())
                .or(by_key)
                .or_else(by_any_word)
                .or(by_type)
                .or_else(by_arguments),
            // `refund(orderId)` gives a refund, and `cancel(orderId)` the order.
            _ => {
                return match (by_type, by_key.or_else(by_any_word)) {
                    (Some(made), Some(subject)) if made != subject => Some((Role::Create, made)),
                    (Some(made), _)
                        if !params.iter().any(|param| Words::of(param.name).is_key()) =>
                    {
                        Some((Role::Create, made))
                    }
                    (made, subject) => made.or(subject).map(|resource| (Role::Action, resource)),
                };
            }
        };
        // `removeLabel(ticketId, label)` changes a ticket, and removes none.
        own.map(|resource| (*role, resource))
            .or_else(|| Some((Role::Action, by_key.or_else(by_any_word)?)))
    }
}
