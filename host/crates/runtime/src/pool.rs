//! Room for instances that is mapped once and wiped after each call, which spares a busy plugin its page faults.
//!
//! A pool takes time to set up and has fixed bounds, so it only ever saves time: any call that it cannot take gets
//! new mappings.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use wasmtime::{
    Enabled, PoolingAllocationConfig,
    component::{Component, InstancePre},
};

use crate::{
    describe,
    engine::{Compiler, Tier},
    machine,
    sandbox::State,
};

/// By this many calls, the mappings have cost about as much as moving the code to a pool.
pub const AFTER_CALLS: u64 = 32;

/// More than Terraform's usual parallelism.
const SLOTS: u32 = 16;

const MAX_TABLES: u32 = 8;
const MAX_TABLE_ELEMENTS: usize = 1 << 20;

/// Written pages up to this size are restored by copying, and any more are given back to the system.
const RESIDENT_BYTES: usize = 8 << 20;

pub struct Pool {
    pub compiler: Compiler,
    free: Arc<Semaphore>,
}

/// Code to instantiate once. It must outlive the instance's store.
pub struct Ready {
    pub code: InstancePre<State>,
    _slot: Option<OwnedSemaphorePermit>,
}

impl From<&InstancePre<State>> for Ready {
    fn from(code: &InstancePre<State>) -> Self {
        Ready { code: code.clone(), _slot: None }
    }
}

/// A plugin's code in a pool.
pub struct Pooled {
    code: InstancePre<State>,
    free: Arc<Semaphore>,
}

impl Pool {
    /// Only Linux 6.7 and later can tell which pages were written. Emulators lack that scan, which is as well: some
    /// ignore the call that wipes a page.
    pub fn new(tier: Tier) -> Option<Pool> {
        let is_limited = machine::limits_address_space() || machine::max_file_size().is_some();
        if is_limited || !PoolingAllocationConfig::is_pagemap_scan_available() {
            return None;
        }
        let mut bounds = PoolingAllocationConfig::new();
        bounds.total_component_instances(SLOTS).total_stacks(SLOTS).total_core_instances(u32::MAX);
        bounds.total_memories(SLOTS).max_memories_per_component(1);
        bounds.total_tables(SLOTS * MAX_TABLES).max_tables_per_component(MAX_TABLES).table_elements(MAX_TABLE_ELEMENTS);
        bounds.pagemap_scan(Enabled::Yes);
        bounds.linear_memory_keep_resident(RESIDENT_BYTES).table_keep_resident(RESIDENT_BYTES);
        Some(Pool { compiler: tier.build(bounds.into()).ok()?, free: Arc::new(Semaphore::new(SLOTS as usize)) })
    }

    /// None if the component, which is of this pool's tier, is past its bounds.
    pub fn admit(&self, component: &Component) -> Option<Pooled> {
        let compiled = component.serialize().ok()?;
        // SAFETY: wasmtime has just written these bytes.
        #[allow(unsafe_code)]
        let component = unsafe { Component::deserialize(&self.compiler.engine, compiled) }.ok()?;
        Some(Pooled { code: describe::link(self.compiler.linker().ok()?, &component).ok()?, free: self.free.clone() })
    }
}

impl Pooled {
    /// None while every slot is in use.
    pub fn take(&self) -> Option<Ready> {
        Some(Ready { _slot: Some(self.free.clone().try_acquire_owned().ok()?), code: self.code.clone() })
    }
}
