/** Calls a plugin's code with JSON text. The component and `Mock` both come here. */

import type { Action, DataSource, EphemeralResource, Func, Login, Resource, Validated } from "./capabilities.ts";
import { Context, load, type Subject } from "./context.ts";
import { explaining, Failure } from "./errors.ts";
import { isObject, member, parseJson, steps, stringifyJson } from "./exact.ts";
import { PartialValue, Planned, type WirePartial } from "./hooks.ts";
import type { Host } from "./host.ts";
import { GONE } from "./http.ts";
import { keysOf } from "./objects.ts";
import type { AnySchema } from "./schema.ts";
import { object } from "./types.ts";

/** The schema of a call that is about no object. */
export const NOTHING = object({});

const MAX_SECONDS = 2 ** 32 - 1;

export interface Change {
  key: string;
  prior: string;
  plan: string;
  config: string;
  changed: string[];
}

function state(schema: AnySchema, result: unknown, method: string, wanted = "the object's state"): string {
  if (isObject(result)) return stringifyJson(schema.write(result, "state"));
  const returned = result === GONE ? "GONE" : result == null ? result : `a value of type ${typeof result}`;
  throw new Failure(`the plugin's ${method} must return ${wanted}, not ${returned}`);
}

function parseObject(text: string | null) {
  return parseJson(text ?? "{}") as Record<string, unknown>;
}

function stored(host: Host, schema: AnySchema, key: string, prior: string | null): [object, Context] {
  const known = load(schema, { ...parseObject(prior), ...parseObject(key) }, "the prior state") as object;
  const parts = keysOf(schema).map((part) => [part.member, Reflect.get(known, part.member)]);
  return [Object.fromEntries(parts), new Context(host, { schema, known, prior })];
}

function configured(host: Host, about: Subject, values: unknown): [object, Context] {
  const known = load(about.schema, values) as object;
  return [known, new Context(host, { ...about, known })];
}

export async function create(host: Host, { schema, methods }: Resource, plan: string, config: string) {
  const result = await methods.create(...configured(host, { schema, config, creating: true }, parseJson(plan)));
  return state(schema, result, "create");
}

export async function read(host: Host, { schema, methods }: Resource, key: string, prior: string | null) {
  const result = await methods.read(...stored(host, schema, key, prior));
  return result === GONE ? null : state(schema, result, "read", "the object's state or GONE");
}

export async function update(host: Host, { schema, methods }: Resource, { key, plan, ...rest }: Change) {
  // A key that the update changes keeps its planned value; the old one is in the prior state.
  const values = parseObject(plan);
  for (const [name, part] of Object.entries(parseObject(key))) values[name] ??= part;
  return state(schema, await methods.update?.(...configured(host, { schema, ...rest }, values)), "update");
}

export async function remove(host: Host, { schema, methods }: Resource, key: string, prior: string) {
  await methods.delete(...stored(host, schema, key, prior));
}

export async function lookUp(host: Host, { schema, methods }: DataSource, config: string) {
  return state(schema, await methods.read(...configured(host, { schema, config }, parseJson(config))), "read");
}

export async function list(host: Host, { schema, methods }: Resource, config: string, limit: number) {
  const filter = load(methods.listFilter ?? NOTHING, parseJson(config));
  const keyText = (item: unknown) => keysOf(schema).map(({ member: key }) => member(item, [key]));
  const found: { name: string; state: string }[] = [];
  for await (const item of several(await methods.list?.(filter, new Context(host, { schema })))) {
    const stored = state(schema, item, "list", "the objects' states");
    found.push({ name: methods.displayName?.(item) ?? keyText(item).join("/"), state: stored });
    if (found.length >= limit) break;
  }
  return found;
}

function several<T extends object>(items: T | undefined): T {
  if (items && (Symbol.iterator in Object(items) || Symbol.asyncIterator in Object(items))) return items;
  throw new Failure("the plugin's list must return an array or an iterator, such as that of cx.pages");
}

function wholeSeconds(seconds: number | null | undefined, name: string): number | null {
  if (seconds == null) return null;
  if (Number.isNaN(Number(seconds))) throw new Failure(`the plugin's ${name} must be a number`);
  return Math.min(Math.max(0, Math.floor(seconds)), MAX_SECONDS);
}

export async function open(host: Host, { schema, methods }: EphemeralResource, config: string) {
  const [known, cx] = configured(host, { schema, config }, parseJson(config));
  const value = state(schema, await methods.open(known, cx), "open");
  return { value, renewInSeconds: wholeSeconds(cx.renewInSeconds, "renewInSeconds") };
}

export async function renew(host: Host, { schema, methods }: EphemeralResource) {
  const cx = new Context(host, { schema });
  await methods.renew?.(cx);
  return wholeSeconds(cx.renewInSeconds, "renewInSeconds");
}

export async function close(host: Host, { schema, methods }: EphemeralResource) {
  await methods.close?.(new Context(host, { schema }));
}

export async function act(host: Host, { schema, methods }: Action, config: string) {
  await methods.invoke(...configured(host, { schema, config }, parseJson(config)));
}

export async function logIn(host: Host, login: Login | undefined) {
  const session = await login?.(new Context(host, { schema: NOTHING }));
  if (typeof session !== "object" || !session) {
    throw new Failure("the plugin's login must return a session, such as { headers: { … } }");
  }
  const headers = Object.entries(session.headers ?? {});
  for (const [name, value] of headers) {
    if (typeof value !== "string") throw new Failure(`the plugin's login gave no text for the header ${name}`);
  }
  const expiresInSeconds = wholeSeconds(session.expiresInSeconds, "expiresInSeconds");
  return { headers, data: stringifyJson(session.data ?? {}), expiresInSeconds, expiresAt: session.expiresAt ?? null };
}

export function validate({ methods }: { methods: Validated }, config: WirePartial): Failure[] {
  return [...(methods.validateConfig?.(new PartialValue(config)) ?? [])];
}

export async function adjustPlan(
  host: Host,
  resource: Resource,
  prior: string | null,
  plan: WirePartial,
  config: WirePartial,
) {
  const planned = new Planned(new PartialValue(plan), new PartialValue(config));
  await resource.methods.adjustPlan?.(planned, new Context(host, { schema: resource.schema, prior }));
  return planned.edits;
}

export async function importKey(host: Host, { schema, methods }: Resource, id: string) {
  const key = parseObject(
    state(schema, await methods.importKey?.(id, new Context(host, { schema })), "importKey", "the key"),
  );
  return stringifyJson(Object.fromEntries(keysOf(schema).map(({ name }) => [name, key[name]])));
}

export async function invoke(definition: Func, texts: readonly string[]) {
  const argument = (schema: AnySchema, position: number) =>
    explaining(
      () => schema.load(parseJson(texts[position] ?? "null"), "argument"),
      (misfit) => misfit.about("the argument", `/${position}`),
    );
  const fixed = Object.entries(definition.parameters ?? {});
  const rest = (schema: AnySchema) => texts.slice(fixed.length).map((_, at) => argument(schema, fixed.length + at));
  const input = Object.fromEntries([
    ...fixed.map(([name, schema], position) => [name, argument(schema, position)]),
    ...Object.entries(definition.variadic ?? {}).map(([name, schema]) => [name, rest(schema)]),
  ]);
  return stringifyJson(definition.returns.write(await definition.run(input), "state"));
}

export function canonical(resource: Resource, path: string, text: string): string {
  let schema = resource.schema;
  for (const step of steps(path)) schema = schema.kind.attributes?.find(({ name }) => name === step)?.schema ?? schema;
  return stringifyJson(schema.write(schema.traits.canonical?.(load(schema, parseJson(text))), "state"));
}
