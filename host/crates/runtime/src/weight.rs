//! Limits on what a plugin gives the compiler to do.
//!
//! A few bytes can declare what takes kilobytes to compile, so the file's size is no bound. Compiling cannot be
//! stopped, so these are counted first.

use wasmparser::{BinaryReaderError, ComponentInstance, CompositeInnerType, ElementItems, Encoding, Parser, Payload};

/// Python and TypeScript plugins have about 22,000.
const MAX_DEFINITIONS: u64 = 250_000;
const MAX_LOCALS: u64 = 10_000_000;
const MAX_TABLE_ENTRIES: u64 = 1_000_000;
/// Each may get an image of megabytes.
const MAX_MEMORIES_AND_TABLES: u64 = 100;
/// A call or a branch of two bytes moves them all.
const MAX_SIGNATURE_VALUES: u64 = 200;
const MAX_NESTING: u64 = 20;

pub enum Refusal {
    Damaged(BinaryReaderError),
    /// A limit, and what it counts.
    Past(u64, &'static str),
}

impl From<BinaryReaderError> for Refusal {
    fn from(cause: BinaryReaderError) -> Self {
        Refusal::Damaged(cause)
    }
}

/// What a component adds to the compiler's work each time that it is instantiated.
#[derive(Default)]
struct Wiring {
    steps: u64,
    inner_instances: u64,
}

#[derive(Default)]
struct Scale {
    definitions: u64,
    locals: u64,
    table_entries: u64,
    memories_and_tables: u64,
    widest_signature: u64,
    /// The components being read, outermost first. A module is none.
    open: Vec<Option<Wiring>>,
    /// The steps of the heaviest component so far, which any instance is taken to be of.
    heaviest: u64,
}

pub fn check(component: &[u8]) -> Result<(), Refusal> {
    let mut scale = Scale::default();
    for payload in Parser::new(0).parse_all(component) {
        scale.add(payload?)?;
        let readings = [
            (scale.definitions, MAX_DEFINITIONS, "functions, types and other definitions"),
            (scale.heaviest, MAX_DEFINITIONS, "definitions in all the instances of its components"),
            (scale.locals, MAX_LOCALS, "local variables"),
            (scale.table_entries, MAX_TABLE_ENTRIES, "table entries"),
            (scale.memories_and_tables, MAX_MEMORIES_AND_TABLES, "memories and tables"),
            (scale.widest_signature, MAX_SIGNATURE_VALUES, "parameters and results in one function"),
            (scale.open.len() as u64, MAX_NESTING, "levels of nested components"),
        ];
        if let Some((_, limit, what)) = readings.into_iter().find(|(count, limit, _)| count > limit) {
            return Err(Refusal::Past(limit, what));
        }
    }
    Ok(())
}

impl Scale {
    fn add(&mut self, payload: Payload<'_>) -> wasmparser::Result<()> {
        match payload {
            Payload::Version { encoding, .. } => {
                self.open.push((encoding == Encoding::Component).then(Wiring::default))
            }
            Payload::End(_) => {
                if let Some(Some(Wiring { steps, inner_instances })) = self.open.pop() {
                    self.heaviest = self.heaviest.max(steps + inner_instances * self.heaviest);
                }
            }
            Payload::TypeSection(groups) => {
                for group in groups {
                    for ty in group?.types() {
                        self.define(1);
                        if let CompositeInnerType::Func(ty) = &ty.composite_type.inner {
                            let width = ty.params().len() + ty.results().len();
                            self.widest_signature = self.widest_signature.max(width as u64);
                        }
                    }
                }
            }
            Payload::ElementSection(segments) => {
                self.define(segments.count());
                for segment in segments {
                    self.table_entries += u64::from(match segment?.items {
                        ElementItems::Functions(items) => items.count(),
                        ElementItems::Expressions(_, items) => items.count(),
                    });
                }
            }
            Payload::CodeSectionEntry(body) => {
                for group in body.get_locals_reader()? {
                    self.locals += u64::from(group?.0);
                }
            }
            Payload::ComponentInstanceSection(instances) => {
                self.define(instances.count());
                for instance in instances {
                    if let (ComponentInstance::Instantiate { .. }, Some(Some(wiring))) =
                        (instance?, self.open.last_mut())
                    {
                        wiring.inner_instances += 1;
                    }
                }
            }
            Payload::MemorySection(section) => self.memories_and_tables += u64::from(section.count()),
            Payload::TableSection(section) => self.memories_and_tables += u64::from(section.count()),
            Payload::FunctionSection(section) => self.define(section.count()),
            Payload::ImportSection(section) => self.define(section.count()),
            Payload::GlobalSection(section) => self.define(section.count()),
            Payload::DataSection(section) => self.define(section.count()),
            Payload::InstanceSection(section) => self.define(section.count()),
            Payload::ComponentTypeSection(section) => self.define(section.count()),
            Payload::ComponentAliasSection(section) => self.define(section.count()),
            Payload::ComponentCanonicalSection(section) => self.define(section.count()),
            _ => {}
        }
        Ok(())
    }

    fn define(&mut self, count: u32) {
        self.definitions += u64::from(count);
        if let Some(Some(wiring)) = self.open.last_mut() {
            wiring.steps += u64::from(count);
        }
    }
}
