/** What a plugin can offer: resources, data sources, ephemeral resources, actions, functions and a login step. */

import type { Context } from "./context.ts";
import type { Failure } from "./errors.ts";
import type { Json } from "./exact.ts";
import type { PartialValue, Planned } from "./hooks.ts";
import type { GONE } from "./http.ts";
import type { AnySchema, Infer, Schema } from "./schema.ts";

type Awaitable<T> = T | PromiseLike<T>;

/** Stored attributes, under Terraform's names. */
type Stored = Record<string, Json>;

export interface Validated {
  /** Gives all that is wrong with a configuration, beyond what its schema declares. */
  validateConfig?(config: PartialValue): Iterable<Failure>;
}

export interface ResourceMethods<State, Plan, Key, Filter = unknown> extends Validated {
  /** Makes the object and returns its state. */
  create(plan: Plan, cx: Context<State, Plan>): Awaitable<State>;
  read(key: Key, cx: Context<State, Plan>): Awaitable<State | typeof GONE>;
  /** Changes the object and returns its state. Without it, every change replaces the object. */
  update?(plan: Plan & Key, cx: Context<State, Plan>): Awaitable<State>;
  /** An object that is already gone is a success. */
  delete(key: Key, cx: Context<State, Plan>): unknown;
  /** Gives the objects, for `terraform query`. No more are taken than it asked for. */
  list?(filter: Filter, cx: Context<State, Plan>): Awaitable<Iterable<State> | AsyncIterable<State>>;
  /** What a list calls the object, in place of its key. */
  displayName?(state: State): string;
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

interface Filtered<Filter> {
  /** The attributes of a `list` block's `config`. */
  listFilter?: Schema<unknown, Filter, unknown>;
}

export interface Resource<State = unknown, Plan = unknown, Key = unknown, Filter = unknown> {
  schema: Schema<State, Plan, Key>;
  methods: ResourceMethods<State, Plan, Key, Filter> & Filtered<Filter>;
}

/** `tfwasm build` checks no types. */
function having<T extends object>(methods: T, noun: string, ...names: (keyof T & string)[]): T {
  const missing = names.find((name) => !methods[name]);
  if (missing) throw new TypeError(`${noun} needs the method ${missing}`);
  return methods;
}

/** A managed object. Its description and deprecation are the schema's. */
export function resource<State, Plan, Key, Filter = object>(
  schema: Schema<State, Plan, Key>,
  methods: NoInfer<ResourceMethods<State, Plan, Key, Filter>> & Filtered<Filter>,
): Resource<State, Plan, Key, Filter> {
  if (methods.listFilter) having(methods, "a resource with a listFilter", "list");
  return { schema, methods: having(methods, "a resource", "create", "read", "delete") };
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
  return { schema, methods: having(methods, "a data source", "read") };
}

export interface EphemeralResource<State = unknown, Plan = unknown> {
  schema: Schema<State, Plan, unknown>;
  methods: Validated & {
    /** Keep what the later calls need in `cx.privateText`, and ask for renewal with `cx.renewInSeconds`. */
    open(config: Plan, cx: Context<State, Plan>): Awaitable<State>;
    /** Extends the value's life. Set `cx.renewInSeconds` to be called again. */
    renew?(cx: Context<State, Plan>): unknown;
    /** Revokes the value. */
    close?(cx: Context<State, Plan>): unknown;
  };
}

/** A value that lives for one run and is never stored. */
export function ephemeralResource<State, Plan>(
  schema: Schema<State, Plan, unknown>,
  methods: NoInfer<EphemeralResource<State, Plan>["methods"]>,
): EphemeralResource<State, Plan> {
  return { schema, methods: having(methods, "an ephemeral resource", "open") };
}

export interface Action<Plan = unknown> {
  schema: Schema<unknown, Plan, unknown>;
  methods: Validated & { invoke(config: Plan, cx: Context<unknown, Plan>): unknown };
}

/** An operation that changes no state. */
export function action<Plan>(
  schema: Schema<unknown, Plan, unknown>,
  methods: NoInfer<Action<Plan>["methods"]>,
): Action<Plan> {
  return { schema, methods: having(methods, "an action", "invoke") };
}

export type Fields = Record<string, AnySchema>;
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
  return having(definition, "a function", "run");
}

/** The host shares a session among all calls, and logs in again when it expires or a request gets 401. */
export interface Session {
  /** Added to later requests, and treated as secrets. */
  headers?: Record<string, string>;
  /** JSON for `cx.session`, such as a service catalog. */
  data?: unknown;
  expiresInSeconds?: number | null;
  /** An RFC 3339 time. It wins over `expiresInSeconds`. */
  expiresAt?: string | null;
}

export type Login = (cx: Context) => Awaitable<Session>;
