/** Unions: objects with one attribute for each variant, of which exactly one is set. */

import { Misfit, pointer, token } from "./errors.ts";
import { isNumber, isObject, member, put, steps } from "./exact.ts";
import { attributesOf, members, objectKind } from "./objects.ts";
import { type AnySchema, type Kind, Schema, snakeCase } from "./schema.ts";

/** How an API tells variants apart. With none of these, its JSON is `{"http": {…}}`. */
export type Tagging =
  /** `{"type": "http", …}`, or with `content`, `{"type": "http", "config": {…}}` */
  | { tag: string; content?: string; untagged?: never }
  /** By the data alone. */
  | { untagged?: boolean; tag?: never; content?: never };

interface Variant {
  key: string;
  apiName: string;
  schema: AnySchema;
  isUnit: boolean;
}

function kindName({ kind: { declared } }: AnySchema): string {
  return String(isObject(declared) ? Object.keys(declared)[0] : declared);
}

function variant([key, schema]: [string, AnySchema], { tag, content }: Tagging): Variant {
  const misplaced = ["computed", "default", "key", "write_only", "unreturned"].find((name) => name in schema.declared);
  if (misplaced) throw new TypeError(`declare ${misplaced} where the union is used, not on its variant ${key}`);
  const isUnit = kindName(schema) === "bool" && schema.kind.choices !== undefined;
  if (tag && !content && !isUnit && !["object", "map"].includes(kindName(schema))) {
    throw new TypeError(`beside a tag, the variant ${key} must be an object; for other data, add content`);
  }
  return { key, apiName: schema.traits.apiName ?? key, schema, isUnit };
}

/** How much untagged JSON looks like a variant: for an object, how many of its members it has. */
function likeness(reply: unknown, { schema, isUnit, apiName }: Variant): number | null {
  const kind = kindName(schema);
  if (isUnit) return reply === apiName ? 1 : null;
  if (kind === "dynamic" || schema.kind.isUnion) return 0;
  if (kind === "object" && isObject(reply)) {
    const count = attributesOf(schema).filter(({ place }) => place.length && member(reply, place) !== null).length;
    return count > 0 || Object.keys(reply).length === 0 ? count : null;
  }
  const fits: Record<string, boolean> = {
    string: typeof reply === "string",
    bool: typeof reply === "boolean",
    integer: isNumber(reply),
    number: isNumber(reply),
    map: isObject(reply),
    object: false,
  };
  return (fits[kind] ?? Array.isArray(reply)) ? 0 : null;
}

type Chosen = [variant: Variant, data: unknown];

function holding(chosen: Variant, data: unknown, place = ""): Chosen {
  return [chosen, chosen.isUnit ? true : chosen.schema.load(data, "api", place)];
}

function byName(variants: Variant[], reply: unknown): Chosen | null {
  const found = variants.find(
    ({ apiName, isUnit }) => member(reply, [apiName]) !== null || (isUnit && reply === apiName),
  );
  return found ? holding(found, member(reply, [found.apiName]), token(found.apiName)) : null;
}

function byTag(variants: Variant[], reply: unknown, tag: string, content: string): Chosen | null {
  const name = member(members(reply), steps(tag));
  if (name === null) return null;
  const found = variants.find(({ apiName }) => apiName === name);
  if (found) return holding(found, member(reply, steps(content)) ?? {}, content);
  throw Object.assign(new Misfit(`must be one of ${variants.map(({ apiName }) => apiName).join(", ")}`), { path: tag });
}

function byShape(variants: Variant[], reply: unknown): Chosen | null {
  const likely = variants.flatMap((each) => {
    const score = likeness(reply, each);
    return score === null ? [] : { each, score };
  });
  let first: Misfit | undefined;
  for (const { each } of likely.sort((a, b) => b.score - a.score)) {
    try {
      return holding(each, reply);
    } catch (error) {
      if (!(error instanceof Misfit)) throw error;
      first ??= error;
    }
  }
  if (first) throw first;
  return null;
}

export function unionKind(fields: Record<string, AnySchema>, tagging: Tagging): Kind {
  const variants = Object.entries(fields).map((entry) => variant(entry, tagging));
  if (variants.length < 2) throw new TypeError("a union needs a second variant");
  const attribute = ({ key, schema: { kind, declared, traits }, isUnit }: Variant) => {
    const others = variants.filter((other) => other.key !== key).map((other) => snakeCase(other.key));
    // An empty variant is still the chosen one.
    const declarations = { ...declared, optional: true, keep_empty: !isUnit, exactly_one_of: others };
    return [key, new Schema(kind, declarations, { ...traits, nullable: true })];
  };
  const object = objectKind(Object.fromEntries(variants.map(attribute)));
  const [tag, content] = [pointer(tagging.tag ?? ""), pointer(tagging.content ?? "")];
  return {
    ...object,
    isUnion: true,
    tag: steps(tag),
    read(value, source) {
      if (source !== "api") return object.read(value, source);
      const found = tag ? byTag(variants, value, tag, content) : (tagging.untagged ? byShape : byName)(variants, value);
      return found && Object.fromEntries(variants.map((each) => [each.key, each === found[0] ? found[1] : null]));
    },
    write(value, target) {
      if (target !== "api") return object.write?.(value, target);
      const [chosen, extra] = variants.filter(({ key }) => member(value, [key]) !== null);
      if (!chosen || extra) throw new TypeError("a union must have exactly one variant set");
      const { key, apiName, schema, isUnit } = chosen;
      const data = schema.write(member(value, [key]), "api");
      if (!tag) return isUnit ? apiName : tagging.untagged ? data : { [apiName]: data };
      const body = isUnit || content ? {} : { ...members(data) };
      if (!isUnit) put(body, steps(content), data);
      put(body, steps(tag), apiName);
      return body;
    },
  };
}
