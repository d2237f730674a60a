/** JSON merge patches (RFC 7396). */

import { token } from "./errors.ts";
import { isObject, member, put, stringifyJson } from "./exact.ts";
import { touches } from "./hooks.ts";
import { attributesOf, flattened, sentAttributes } from "./objects.ts";
import type { AnySchema } from "./schema.ts";

function difference(before: unknown, after: unknown): unknown {
  if (!isObject(before) || !isObject(after)) return after;
  const names = Object.keys({ ...before, ...after }).filter(
    (name) => stringifyJson(member(before, [name])) !== stringifyJson(member(after, [name])),
  );
  return Object.fromEntries(names.map((name) => [name, difference(member(before, [name]), member(after, [name]))]));
}

/** A union's patch keeps its tag, without which an API could not read it. */
function tagged({ kind: { tag = [] } }: AnySchema, before: unknown, after: unknown): unknown {
  const patch = difference(before, after);
  if (isObject(patch) && member(after, tag) !== null) put(patch, tag, member(after, tag));
  return patch;
}

function holdsWriteOnly(schema: AnySchema, value: unknown): boolean {
  if (value == null || schema.declared.write_only) return value != null;
  const objects = schema.kind.empty ? Object.values(value) : [value];
  const attributes = schema.kind.attributes ?? [];
  return objects.some((each) => attributes.some((inner) => holdsWriteOnly(inner.schema, member(each, [inner.member]))));
}

/** The patch, in the API's names, for the parts of the value at `path` that are `changed`. */
export function patchOf(
  schema: AnySchema,
  prior: unknown,
  plan: unknown,
  changed: readonly string[],
  path = "",
): unknown {
  if (prior == null || plan == null || schema.kind.isUnion || attributesOf(schema).length === 0) {
    return tagged(schema, schema.toApi(prior), schema.toApi(plan));
  }
  const patch = {};
  for (const { member: key, name, schema: inner, place } of sentAttributes(attributesOf(schema))) {
    const [before, after, at] = [member(prior, [key]), member(plan, [key]), path + token(name)];
    // A write-only value has no prior to be compared with, so it is always sent.
    if (!touches(changed, at) && !holdsWriteOnly(inner, after)) continue;
    if (inner.traits.flatten) Object.assign(patch, tagged(inner, flattened(inner, before), flattened(inner, after)));
    else put(patch, place, patchOf(inner, before, after, changed, at));
  }
  return patch;
}
