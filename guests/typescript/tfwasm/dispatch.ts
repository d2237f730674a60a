/** Calls a plugin's code with JSON text. The component and `Mock` both come here. */

import { Context, load, type Subject } from "./context.ts";
import { explaining, Failure } from "./errors.ts";
import { isObject, parseJson, steps, stringifyJson } from "./exact.ts";
import type { Host } from "./host.ts";
import { GONE } from "./http.ts";
import { keysOf } from "./objects.ts";
import type { DataSource, Func, Resource } from "./plugin.ts";
import type { AnySchema } from "./schema.ts";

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
  const parts = keysOf(schema).map(({ member }) => [member, Reflect.get(known, member)]);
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
