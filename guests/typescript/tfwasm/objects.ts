/** Objects, between Terraform's form, the API's and the plugin's. */

import { Misfit, pointer, token } from "./errors.ts";
import { isObject, member, put, steps } from "./exact.ts";
import { type AnySchema, type Attribute, type Kind, type Source, snakeCase } from "./schema.ts";

/** Names the kind of the value and not the value, which may be a secret. */
export function misfit(wanted: string, value: unknown): Misfit {
  if (value == null) return new Misfit("is missing or null");
  const nouns: Record<string, string> = { string: "a string", boolean: "a bool" };
  const noun = Array.isArray(value) ? "an array" : isObject(value) ? "an object" : (nouns[typeof value] ?? "a number");
  return new Misfit(`must be ${wanted}, not ${noun}`);
}

export function members(value: unknown): Record<string, unknown> {
  if (isObject(value)) return value;
  throw misfit("an object", value);
}

function attribute([key, schema]: [string, AnySchema]): Attribute {
  const { apiName } = schema.traits;
  const apiPointer = apiName === undefined ? token(key) : pointer(apiName);
  const hidden = Boolean(schema.declared.write_only || schema.declared.unreturned || !apiPointer);
  return { member: key, name: snakeCase(key), schema, place: steps(apiPointer), apiPointer, hidden };
}

export function declare({ name, schema: { kind, declared } }: Attribute): object {
  const required = !declared.optional && !declared.computed;
  return { name, type: kind.declared, required, one_of: kind.choices, ...declared };
}

export function readAttribute({ name, schema, place, apiPointer, hidden }: Attribute, parent: unknown, source: Source) {
  const fromApi = source === "api";
  if (fromApi && !apiPointer) return null;
  if (fromApi && schema.traits.flatten) return schema.load(parent, source);
  const value = member(parent, fromApi ? place : [name]);
  if (value === null) {
    if ((fromApi ? hidden : schema.declared.computed) || schema.traits.nullable) return null;
    // Many APIs leave out what is empty.
    if (schema.kind.empty) return schema.kind.empty();
    if (source === "state") return null;
  }
  return schema.load(value, source, fromApi ? apiPointer : `/${name}`);
}

/** The attributes that have a place in a request. */
export function sentAttributes(attributes: readonly Attribute[]): Attribute[] {
  return attributes.filter(({ schema: { declared } }) => !declared.computed || declared.optional);
}

/** The members that a flattened union adds to a body. */
export function flattened(union: AnySchema, value: unknown): object {
  const written = union.write(value, "api") ?? {};
  return typeof written === "string" ? { [written]: {} } : written;
}

function toApi(attributes: readonly Attribute[], value: unknown, prior: unknown): object {
  const body = {};
  for (const { member: key, schema, place } of sentAttributes(attributes)) {
    const part = member(value, [key]);
    // A null that is yet to be computed clears nothing.
    const before = part === null && schema.declared.computed ? null : member(prior, [key]);
    if (schema.traits.flatten) {
      const cleared = Object.keys(flattened(schema, before)).map((name) => [name, null]);
      Object.assign(body, Object.fromEntries(cleared), flattened(schema, part));
    } else if (part !== null || before !== null) put(body, place, schema.write(part, "api", before));
  }
  return body;
}

export function objectKind(fields: Record<string, AnySchema>): Kind {
  const attributes = Object.entries(fields).map(attribute);
  return {
    declared: { object: attributes.map(declare) },
    attributes,
    read(value, source) {
      const parent = members(value);
      return Object.fromEntries(attributes.map((each) => [each.member, readAttribute(each, parent, source)]));
    },
    write(value, target, prior) {
      if (!isObject(value)) return value;
      if (target === "api") return toApi(attributes, value, prior);
      const kept = attributes.filter(({ schema }) => target === "plan" || !schema.declared.write_only);
      return Object.fromEntries(
        kept.map((each) => [each.name, each.schema.write(member(value, [each.member]), target)]),
      );
    },
  };
}

/** The attributes of an object's schema, and none for any other. */
export function attributesOf({ kind }: AnySchema): readonly Attribute[] {
  return (!kind.empty && kind.attributes) || [];
}

export function keysOf(schema: AnySchema): Attribute[] {
  const marked = attributesOf(schema).filter((each) => each.schema.declared.key);
  return marked.length > 0 ? marked : attributesOf(schema).filter((each) => each.name === "id");
}

/** Refuses a reply that would fit only because every attribute may be null. */
export function checkRecognised(reply: unknown, schema: AnySchema, needsKey: boolean): void {
  const expected = attributesOf(schema).flatMap(({ place }) => place.slice(0, 1));
  if (expected.length === 0 || schema.kind.isUnion || (reply === null && schema.traits.nullable)) return;
  const parent = members(reply);
  for (const key of needsKey ? keysOf(schema) : []) {
    if (!key.hidden && (member(parent, key.place) ?? "") === "") {
      throw Object.assign(new Misfit("is missing or empty"), { path: key.apiPointer });
    }
  }
  if (attributesOf(schema).some((each) => each.schema.traits.flatten)) return;
  if (!expected.some((name) => Object.hasOwn(parent, name))) throw new Misfit("has none of the expected members");
}
