//! Attributes, from where each property appears: in a create, an update or a reply.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use tfwasm_model::Equal;

use super::declarations::{self, Secrets};
use crate::{
    document::{Kind, Schema},
    model::{Field, Shape, new_field, place_of},
    names,
};

/// Terraform loads every attribute for every command, so past this many the deepest become JSON.
const MAX_FIELDS: usize = 3000;
const DEPTHS: [usize; 7] = [12, 8, 6, 4, 3, 2, 1];

/// How many levels of attributes are spelt out, from one that only replies hold.
const REPLY_DEPTH: usize = 3;

/// An object in a reply with more properties than this is another resource, and is kept as JSON.
const MAX_REPLY_PROPERTIES: usize = 16;

/// The schemas of one value.
#[derive(Clone, Default)]
pub struct Sides<'a> {
    pub create: Option<Schema<'a>>,
    pub update: Option<Schema<'a>>,
    pub read: Option<Schema<'a>>,
    /// In the create's reply.
    pub made: Option<Schema<'a>>,
}

impl<'a> Sides<'a> {
    pub fn all(&self) -> impl Iterator<Item = &Schema<'a>> {
        [&self.create, &self.update, &self.read, &self.made].into_iter().flatten()
    }

    /// The schema that decides the type.
    pub fn main(&self) -> Option<&Schema<'a>> {
        self.all().next()
    }

    pub fn is_sent(&self) -> bool {
        self.create.is_some() || self.update.is_some()
    }

    fn map(&self, step: impl Fn(&Schema<'a>) -> Result<Option<Schema<'a>>>) -> Result<Sides<'a>> {
        let side = |schema: &Option<Schema<'a>>| schema.as_ref().map_or(Ok(None), &step);
        let (create, update) = (side(&self.create)?, side(&self.update)?);
        Ok(Sides { create, update, read: side(&self.read)?, made: side(&self.made).ok().flatten() })
    }

    /// Drops each side whose type is not the main one's. One that is left open is taken to agree.
    fn agreeing(&self) -> Sides<'a> {
        let Some(main) = self.main() else { return self.clone() };
        let agree = |other: &Schema<'a>| match other.kind() {
            Kind::Any => Ok(Some(main.clone())),
            _ => Ok(fits(main, other, 3).then(|| other.clone())),
        };
        self.map(agree).expect("no side fails")
    }
}

pub fn is_object(schema: &Schema<'_>) -> bool {
    match schema.kind() {
        Kind::Union => schema.variants.iter().any(|variant| variant.kind() == Kind::Object),
        kind => kind == Kind::Object,
    }
}

fn fits(main: &Schema<'_>, other: &Schema<'_>, depth: usize) -> bool {
    use Kind::*;
    match (main.kind(), other.kind()) {
        (Any | Union, _) | (_, Any | Union) | (Object, Object | Map) | (Map, Object) | (Bool, Bool) => true,
        (Array, Array) | (Map, Map) => match (main.element(), other.element()) {
            (Ok(main), Ok(other)) => depth == 0 || fits(&main, &other, depth - 1),
            _ => true,
        },
        (String | Integer | Number | Scalar, String | Integer | Number | Scalar) => true,
        _ => false,
    }
}

pub struct Walk<'n> {
    noun: &'n str,
    /// The identities of the schemas that the walk is inside.
    within: Vec<Vec<usize>>,
    count: usize,
    secrets: &'n mut Secrets,
}

pub fn of_resource(sides: &Sides<'_>, noun: &str) -> Result<Vec<Field>> {
    let mut secrets = Secrets::new();
    for depth in DEPTHS {
        let mut walk = Walk { noun, within: Vec::new(), count: 0, secrets: &mut secrets };
        let mut fields = walk.top(sides, depth)?;
        if walk.count <= MAX_FIELDS {
            let taken: BTreeSet<_> = fields.iter().map(|field| field.name.clone()).collect();
            for field in &mut fields {
                let name = names::unreserved(field.name.clone());
                field.name = names::free(&name, |name| name != field.name && taken.contains(name));
            }
            return Ok(fields);
        }
    }
    bail!("it has more than the limit of {MAX_FIELDS} attributes")
}

impl Walk<'_> {
    fn top(&mut self, sides: &Sides<'_>, depth: usize) -> Result<Vec<Field>> {
        let objects = sides.map(|schema| Ok(is_object(schema).then(|| schema.clone())))?;
        let whole = sides.map(|schema| Ok((!is_object(schema)).then(|| schema.clone())))?;
        self.within.extend(objects.main().map(Schema::identity));
        let mut fields = match objects.main().map(Schema::kind) {
            Some(Kind::Union) => self.top_union(&objects, depth)?,
            _ => self.object(&objects, depth)?,
        };
        // A body that is no object is one attribute.
        if whole.create.is_some() || (fields.is_empty() && whole.main().is_some()) {
            let kind = whole.main().map(Schema::kind);
            let name = if kind == Some(Kind::Array) { "items" } else { "value" };
            let name = names::free(name, |name| fields.iter().any(|field| field.name == name));
            fields.retain(|field| field.receive.is_some());
            fields.iter_mut().for_each(declarations::make_computed);
            let mut field = self.field(&name, "", &whole.agreeing(), sides.update.is_some(), depth)?;
            declarations::require(&mut field, whole.create.as_ref().filter(|_| kind != Some(Kind::Any)));
            fields.push(field);
        }
        Ok(fields)
    }

    pub fn object(&mut self, sides: &Sides<'_>, depth: usize) -> Result<Vec<Field>> {
        let sides = sides.map(|schema| Ok(Some(schema.flattened())))?;
        let members: BTreeSet<_> = sides.all().flat_map(|schema| schema.properties.keys().copied()).collect();
        let mut members: Vec<_> = members.into_iter().map(|member| (member, names::snake(member))).collect();
        // Where two members want one name, it goes to the one that is spelt so.
        members.sort_by_key(|(member, name)| member != name);
        let (mut fields, mut taken) = (Vec::new(), BTreeSet::new());
        for (member, name) in members {
            if self.count > MAX_FIELDS {
                break;
            }
            let name = names::free(&name, |name| taken.contains(name));
            let is_sent =
                [&sides.create, &sides.update].into_iter().flatten().any(|s| s.properties.contains_key(member));
            match self.member(&name, member, &sides, depth) {
                // Nobody needs to write what only a reply holds.
                Err(_) if !is_sent => {}
                field => fields.extend(field.with_context(|| format!("in {member:?}"))?),
            }
            taken.insert(name);
        }
        fields.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(fields)
    }

    fn member(&mut self, name: &str, member: &str, parent: &Sides<'_>, depth: usize) -> Result<Option<Field>> {
        let mut sides = parent.map(|schema| schema.property(member))?;
        // A reply that lists no properties may hold any.
        if parent.read.as_ref().is_some_and(|read| read.properties.is_empty()) {
            sides.read = sides.main().cloned();
        }
        for sent in [&mut sides.create, &mut sides.update] {
            sent.take_if(|schema| schema.is("readOnly"));
        }
        for received in [&mut sides.read, &mut sides.made] {
            received.take_if(|schema| schema.is("writeOnly"));
        }
        if sides.main().is_none() {
            return Ok(None);
        }
        let sides = sides.agreeing();
        let mut field = self.field(name, &place_of(member), &sides, parent.update.is_some(), depth)?;
        let wants = |schema: &Option<Schema<'_>>| schema.as_ref().is_some_and(|own| own.required.contains(member));
        field.needed = field.in_update && wants(&parent.update);
        let is_required = if parent.create.is_some() { wants(&parent.create) } else { field.needed && !self.is_top() };
        declarations::require(&mut field, sides.create.as_ref().filter(|_| is_required));
        if parent.read.is_none() && !self.is_top() {
            declarations::make_plain(&mut field);
        }
        Ok(Some(field))
    }

    fn is_top(&self) -> bool {
        self.within.len() <= 1
    }

    /// `can_update` says that an update holds the object around it.
    pub fn field(
        &mut self,
        name: &str,
        place: &str,
        sides: &Sides<'_>,
        can_update: bool,
        depth: usize,
    ) -> Result<Field> {
        self.count += 1;
        let depth = if sides.is_sent() { depth } else { depth.min(REPLY_DEPTH) };
        let mut field = new_field(name, self.shape(sides, depth - 1)?);
        let is_received = sides.read.is_some() || sides.made.is_some();
        (field.send, field.receive) = (sides.is_sent().then(|| place.into()), is_received.then(|| place.into()));
        (field.in_create, field.in_update) = (sides.create.is_some(), sides.update.is_some());
        let attribute = &mut field.extra.attribute;
        (attribute.optional, attribute.computed) = (sides.is_sent(), is_received);
        attribute.unreturned = sides.read.is_none();
        attribute.replace = can_update && field.in_create && !field.in_update;
        attribute.equal.extend((*field.shape.innermost() == Shape::Json).then_some(Equal::Json));
        declarations::add(&mut field, sides, if self.is_top() { self.noun } else { "" }, self.secrets);
        Ok(field)
    }

    fn shape(&mut self, sides: &Sides<'_>, depth: usize) -> Result<Shape> {
        let Some(main) = sides.main() else { return Ok(Shape::Json) };
        let (kind, identity) = (main.kind(), main.identity());
        let is_embedded = !sides.is_sent() && main.properties.len() > MAX_REPLY_PROPERTIES;
        Ok(match kind {
            Kind::String if declarations::is_file(main) && sides.read.is_none() => declarations::file(),
            Kind::String => Shape::String,
            Kind::Integer => Shape::Integer,
            Kind::Number => Shape::Number,
            Kind::Bool => Shape::Bool,
            Kind::Scalar => {
                let has = |kind| main.scalars().contains(&kind);
                Shape::Scalar { fractions: has(Kind::Number), integers: has(Kind::Integer), bools: has(Kind::Bool) }
            }
            Kind::Any => Shape::Json,
            _ if self.within.contains(&identity) || self.within.len() > 2 * DEPTHS[0] => Shape::Json,
            Kind::Object | Kind::Union if depth == 0 || is_embedded => Shape::Json,
            _ => {
                self.within.push(identity);
                let shape = self.compound(kind, sides, depth);
                self.within.pop();
                shape?
            }
        })
    }

    fn compound(&mut self, kind: Kind, sides: &Sides<'_>, depth: usize) -> Result<Shape> {
        if matches!(kind, Kind::Object | Kind::Union) {
            let fields = if kind == Kind::Union { self.union(sides, depth)? } else { self.object(sides, depth)? };
            let is_usable = fields.iter().any(|field| !sides.is_sent() || field.send.is_some());
            return Ok(if is_usable { Shape::Object(fields) } else { Shape::Json });
        }
        let element = self.shape(&sides.map(|schema| schema.element().map(Some))?.agreeing(), depth)?;
        Ok(match element {
            // Terraform takes no declarations on an object in a collection of collections.
            Shape::List(_) | Shape::Map(_) if !element.fields().is_empty() => Shape::Json,
            _ if kind == Kind::Array => Shape::List(element.into()),
            _ => Shape::Map(element.into()),
        })
    }
}
