/** What a plugin declares: its resources, data sources and functions. */

import type { Context } from "./context.ts";
import type { Failure } from "./errors.ts";
import type { Json } from "./exact.ts";
import type { PartialValue, Planned } from "./hooks.ts";
import type { GONE } from "./http.ts";
import { attributesOf, declare } from "./objects.ts";
import { type AnySchema, type Infer, type Schema, snakeCase } from "./schema.ts";

type Awaitable<T> = T | PromiseLike<T>;

/** Stored attributes, under Terraform's names. */
type Stored = Record<string, Json>;

interface Validated {
  /** Gives all that is wrong with a configuration, beyond what its schema declares. */
  validateConfig?(config: PartialValue): Iterable<Failure>;
}

export interface ResourceMethods<State, Plan, Key> extends Validated {
  /** Makes the object and returns its state. */
  create(plan: Plan, cx: Context<State, Plan>): Awaitable<State>;
  read(key: Key, cx: Context<State, Plan>): Awaitable<State | typeof GONE>;
  /** Changes the object and returns its state. Without it, every change replaces the object. */
  update?(plan: Plan & Key, cx: Context<State, Plan>): Awaitable<State>;
  /** An object that is already gone is a success. */
  delete(key: Key, cx: Context<State, Plan>): unknown;
  /** Turns an import id into the key. By default it is the key's values, joined by `/`. */
  importKey?(id: string, cx: Context<State, Plan>): Awaitable<Key>;
  /** Adjusts the host's plan, or refuses it by throwing `Failure`. */
  adjustPlan?(planned: Planned, cx: Context<State, Plan>): unknown;
  /** The schema's version. */
  version?: number;
  /** Converts state that was written under an older version. */
  upgradeState?(version: number, state: Stored): Stored;
  movedFrom?: string[];
  /** Converts the state of a type in `movedFrom`. By default, attributes of the same name carry over. */
  moveState?(sourceType: string, version: number, state: Stored): Stored;
  timeouts?: { create?: string; read?: string; update?: string; delete?: string };
  /** How long a new object may take to show in reads, such as `"30s"`. */
  appearsWithin?: string;
  /** The header by which the API recognises a repeated create. */
  idempotencyHeader?: string;
}

export interface Resource<State = unknown, Plan = unknown, Key = unknown> {
  schema: Schema<State, Plan, Key>;
  methods: ResourceMethods<State, Plan, Key>;
}

/** A managed object. Its description and deprecation are the schema's. */
export function resource<State, Plan, Key>(
  schema: Schema<State, Plan, Key>,
  methods: NoInfer<ResourceMethods<State, Plan, Key>>,
): Resource<State, Plan, Key> {
  for (const method of ["create", "read", "delete"] as const) {
    if (!methods[method]) throw new TypeError(`a resource needs the method ${method}`);
  }
  return { schema, methods };
}

export interface DataSource<State = unknown, Plan = unknown> {
  schema: Schema<State, Plan, unknown>;
  methods: Validated & { read(config: Plan, cx: Context<State, Plan>): Awaitable<State> };
}

/** Something to look up. */
export function dataSource<State, Plan>(
  schema: Schema<State, Plan, unknown>,
  methods: NoInfer<DataSource<State, Plan>["methods"]>,
): DataSource<State, Plan> {
  return { schema, methods };
}

type Fields = Record<string, AnySchema>;
type Values<F extends Fields> = { [N in keyof F]: Infer<F[N]> };

export interface Func<P extends Fields = Fields, V extends Fields = Fields, R extends AnySchema = AnySchema> {
  description?: string;
  deprecated?: string;
  /** In the order in which they are written. */
  parameters?: P;
  /** One more parameter, which takes the remaining arguments as an array. */
  variadic?: V;
  returns: R;
  run(input: NoInfer<Values<P> & { [N in keyof V]: Infer<V[N]>[] }>): Awaitable<NoInfer<Infer<R>>>;
}

/** A pure function. */
export function func<
  R extends AnySchema,
  P extends Fields = Record<never, never>,
  V extends Fields = Record<never, never>,
>(definition: Func<P, V, R>): Func<P, V, R> {
  if (Object.keys(definition.variadic ?? {}).length > 1) throw new TypeError("only one parameter can be variadic");
  return definition;
}

export interface Definition {
  name: string;
  version: string;
  description?: string;
  /** A plugin with resources or data sources has an endpoint, unless this is false. */
  endpoint?: { name?: string; env?: string; default?: string } | false;
  token?: { header?: string; prefix?: string; query?: string };
  /** How the host signs requests with the user's `auth.hmac.key`. */
  hmac?: {
    message?: string;
    hash?: "sha256" | "sha1" | "sha384" | "sha512";
    encoding?: "hex" | "base64" | "base64url";
    keyEncoding?: "text" | "hex" | "base64";
    headers?: Record<string, string>;
    query?: Record<string, string>;
  };
  /** A path under the endpoint that answers only a valid login. It then vouches for each 404. */
  witness?: string;
  wants?: { hosts?: string[]; env?: string[] };
  settings?: AnySchema;
  resources?: Record<string, Resource>;
  dataSources?: Record<string, DataSource>;
  functions?: Record<string, Func>;
}

export interface Plugin {
  manifest: object;
  resources: Map<string, Resource>;
  dataSources: Map<string, DataSource>;
  functions: Map<string, Func>;
}

const HOOKS = { validate: "validateConfig", plan: "adjustPlan", upgrade: "upgradeState", import: "importKey" };

function declareSubject([name, { schema, methods }]: [string, Resource | DataSource]): object {
  const { description, deprecated } = schema.declared;
  const hooks = Object.entries(HOOKS).flatMap(([hook, method]) => (Reflect.get(methods, method) ? [hook] : []));
  return { name, description, deprecated, attributes: attributesOf(schema).map(declare), hooks };
}

function declareResource(entry: [string, Resource]): object {
  const { update, version, timeouts, movedFrom, appearsWithin, idempotencyHeader } = entry[1].methods;
  const renamed = { moved_from: movedFrom, appears_within: appearsWithin, idempotency_header: idempotencyHeader };
  return { ...declareSubject(entry), update: Boolean(update), version, timeouts, ...renamed };
}

function declareParameters(fields: Fields = {}): object[] {
  return Object.entries(fields).map(([name, { kind, declared, traits }]) => {
    // The host has no validators for a parameter, and one that was dropped would check nothing.
    const misplaced = Object.keys(declared).find((each) => each !== "description" && each !== "optional");
    if (misplaced) throw new TypeError(`the parameter ${name} cannot declare ${misplaced}; check it in the function`);
    return { name: snakeCase(name), type: kind.declared, description: declared.description, nullable: traits.nullable };
  });
}

function declareFunction([name, { description, deprecated, parameters, variadic, returns }]: [string, Func]): object {
  const signature = { parameters: declareParameters(parameters), variadic: declareParameters(variadic)[0] };
  return { name, description, deprecated, ...signature, returns: returns.kind.declared };
}

function byName<T>(items: Record<string, T> = {}): Map<string, T> {
  return new Map(Object.entries(items).map(([name, item]) => [snakeCase(name), item]));
}

/** All that a plugin serves. `tfwasm build` takes the default export of `plugin.ts`. */
export function plugin({ endpoint, hmac, settings, resources, dataSources, functions, ...rest }: Definition): Plugin {
  const served = { resources: byName(resources), dataSources: byName(dataSources), functions: byName(functions) };
  const manifest = {
    ...rest,
    endpoint: (endpoint ?? ((resources || dataSources) && {})) || null,
    hmac: hmac && Object.fromEntries(Object.entries(hmac).map(([name, value]) => [snakeCase(name), value])),
    settings: settings && attributesOf(settings).map(declare),
    resources: [...served.resources].map(declareResource),
    data_sources: [...served.dataSources].map(declareSubject),
    functions: [...served.functions].map(declareFunction),
  };
  return { manifest, ...served };
}
