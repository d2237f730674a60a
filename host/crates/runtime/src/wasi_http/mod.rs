//! The client's half of `wasi:http`, over the gateway.
//!
//! A request is sent, whole, when the guest asks for its response. The functions take untyped values, since typed
//! bindings for an interface this wide would weigh on every run, whether or not a plugin uses it.

mod buffers;
mod fields;
mod request;
mod response;
mod values;

use std::any::Any;

pub use buffers::Buffers;
use wasmtime::{
    Result, StoreContextMut, bail,
    component::{Linker, Resource, ResourceType, Val},
    format_err,
};
use wasmtime_wasi::p2::{Pollable, subscribe};

use crate::{sandbox::State, wasi::VERSION};

type Function = (&'static str, fn(&mut Call<'_>) -> Result<Val>);

const RESOURCES: &str = "fields outgoing-request request-options outgoing-body future-incoming-response \
    incoming-response incoming-body future-trailers incoming-request outgoing-response response-outparam";

/// Some toolchains import all of an interface, used or not.
const SERVER_FUNCTIONS: &str = "[method]incoming-request.method [method]incoming-request.path-with-query \
    [method]incoming-request.scheme [method]incoming-request.authority [method]incoming-request.headers \
    [method]incoming-request.consume [constructor]outgoing-response [method]outgoing-response.status-code \
    [method]outgoing-response.set-status-code [method]outgoing-response.headers [method]outgoing-response.body \
    [static]response-outparam.set [method]response-outparam.send-informational";

/// What any handle of the interface leads to.
struct Object(Box<dyn Any + Send>);

pub fn link(linker: &mut Linker<State>) -> Result<()> {
    let mut types = linker.instance(&format!("wasi:http/types@{VERSION}"))?;
    for name in RESOURCES.split_whitespace() {
        types.resource(name, ResourceType::host::<Object>(), |mut store, rep| {
            Ok(store.data_mut().table.delete(Resource::<Object>::new_own(rep)).map(drop)?)
        })?;
    }
    let define = |function: fn(&mut Call<'_>) -> Result<Val>| {
        move |store: StoreContextMut<'_, State>, _, arguments: &[Val], results: &mut [Val]| {
            function(&mut Call::new(store, arguments)?).map(|result| results.fill(result))
        }
    };
    for (name, function) in [fields::FUNCTIONS, request::FUNCTIONS, response::FUNCTIONS].concat() {
        types.func_new(name, define(function))?;
    }
    for name in SERVER_FUNCTIONS.split_whitespace() {
        types.func_new(name, define(|_| bail!("it tried to serve HTTP, and plugins only send requests")))?;
    }
    types.func_new_async("[method]future-incoming-response.get", |store, _, arguments, results| {
        Box::new(async move {
            let result = response::get(&mut Call::new(store, arguments)?).await?;
            results.fill(result);
            Ok(())
        })
    })?;
    linker.instance(&format!("wasi:http/outgoing-handler@{VERSION}"))?.func_new("handle", define(request::handle))
}

/// One call of a function. Among its arguments, a handle is its place in the table.
struct Call<'a> {
    store: StoreContextMut<'a, State>,
    arguments: Vec<Val>,
}

/// The linker checks no types of untyped functions.
fn misfit() -> wasmtime::Error {
    format_err!("its import of wasi:http does not match version 0.2")
}

impl<'a> Call<'a> {
    fn new(mut store: StoreContextMut<'a, State>, arguments: &[Val]) -> Result<Self> {
        let mut place = |argument: &Val| -> Result<Val> {
            Ok(match argument {
                Val::Resource(handle) if handle.ty() == ResourceType::host::<Object>() => {
                    Val::U32(handle.try_into_resource::<Object>(&mut store)?.rep())
                }
                Val::Resource(error) => Val::U32(error.try_into_resource::<wasmtime::Error>(&mut store)?.rep()),
                other => other.clone(),
            })
        };
        let arguments = arguments.iter().map(|argument| match argument {
            Val::Option(Some(inner)) => Ok(values::option(Some(place(inner)?))),
            other => place(other),
        });
        let arguments = arguments.collect::<Result<_>>()?;
        Ok(Call { store, arguments })
    }

    fn argument(&self, position: usize) -> Result<&Val> {
        self.arguments.get(position).ok_or_else(misfit)
    }

    fn handle(&self, position: usize) -> Result<Option<Resource<Object>>> {
        match values::present(self.argument(position)?) {
            Some(Val::U32(rep)) => Ok(Some(Resource::new_own(*rep))),
            None => Ok(None),
            _ => Err(misfit()),
        }
    }

    /// What a method was called on.
    fn this<T: Any>(&mut self) -> Result<&mut T> {
        let handle = self.handle(0)?.ok_or_else(misfit)?;
        self.store.data_mut().table.get_mut(&handle)?.0.downcast_mut().ok_or_else(misfit)
    }

    /// Ends a handle that the guest gave up, if it gave one.
    fn release(&mut self, position: usize) -> Result<Option<Object>> {
        let handle = self.handle(position)?;
        Ok(handle.map(|handle| self.store.data_mut().table.delete(handle)).transpose()?)
    }

    fn take<T: Any>(&mut self, position: usize) -> Result<T> {
        let object = self.release(position)?.and_then(|object| object.0.downcast().ok());
        Ok(*object.ok_or_else(misfit)?)
    }

    fn give(&mut self, object: impl Any + Send) -> Result<Val> {
        self.give_as(Object(Box::new(object)))
    }

    /// `T` is the host's type for the resource.
    fn give_as<T: Send + 'static>(&mut self, resource: T) -> Result<Val> {
        let handle = self.store.data_mut().table.push(resource)?;
        Ok(Val::Resource(handle.try_into_resource_any(&mut self.store)?))
    }

    fn give_pollable(&mut self, awaited: impl Pollable) -> Result<Val> {
        let table = &mut self.store.data_mut().table;
        let awaited = table.push(awaited)?;
        Ok(Val::Resource(subscribe(table, awaited)?.try_into_resource_any(&mut self.store)?))
    }
}
