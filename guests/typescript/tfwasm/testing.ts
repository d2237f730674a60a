/**
 * Runs a plugin's logic under `node --test`, against scripted HTTP replies.
 *
 * Requests must come in the scripted order. One that was not expected fails the test, and so does one that never
 * came. Waits take no time.
 */

import assert from "node:assert/strict";
import type { Action, DataSource, EphemeralResource, Login, Resource, Session, Validated } from "./capabilities.ts";
import { Context, load } from "./context.ts";
import * as dispatch from "./dispatch.ts";
import { Failure, pointer } from "./errors.ts";
import { type Json, member, parseJson, steps, stringifyJson } from "./exact.ts";
import { fetchThrough } from "./fetch.ts";
import type { Host, WireRequest, WireResponse } from "./host.ts";
import { GONE } from "./http.ts";
import { attributesOf, keysOf } from "./objects.ts";
import type { AnySchema, Schema } from "./schema.ts";

/** Stands in for the operation's timeout, so that an endless poll ends. */
const MAX_WAITS = 10_000;

const encode = (text: string) => new TextEncoder().encode(text);
const decode = (bytes: Uint8Array) => new TextDecoder("utf-8", { fatal: true }).decode(bytes);

interface Expected {
  json?: unknown;
  headers?: Record<string, string>;
}

/** A request that the plugin must make, and its reply. */
class Exchange {
  readonly line: string;
  private readonly expected: Expected;
  private answer: Omit<WireResponse, "url" | "failure"> | Failure = { status: 204, headers: [], body: encode("") };

  constructor(line: string, expected: Expected) {
    this.line = line;
    this.expected = expected;
  }

  /** Replies with JSON, with any other `body`, or with none. */
  reply(status: number, json?: unknown, options: { body?: string; headers?: Record<string, string> } = {}): void {
    const body = encode(json === undefined ? (options.body ?? "") : stringifyJson(json));
    this.answer = { status, body, headers: [...new Headers(options.headers)] };
  }

  /** Gives no response, as when the connection breaks. */
  fail(message: string): void {
    this.answer = new Failure(message);
  }

  /** @internal */
  play({ method, url, headers, body }: WireRequest): WireResponse {
    assert.equal(`${method} ${url}`, this.line);
    for (const [name, value] of Object.entries(this.expected.headers ?? {})) {
      assert.equal(new Headers(headers).get(name), value, `the header ${name} of ${this.line}`);
    }
    if (this.expected.json !== undefined) {
      assert.deepEqual(parseJson(decode(body) || "null"), parseJson(stringifyJson(this.expected.json)));
    }
    if (this.answer instanceof Failure) throw this.answer;
    const { status } = this.answer;
    const failure = status < 300 ? null : `${this.line} answered ${status}: ${decode(this.answer.body)}`;
    return { ...this.answer, url, failure };
  }
}

/** Fills in the top-level defaults, as the host does. */
function planned(schema: AnySchema, config: unknown): [plan: string, config: string] {
  const written = schema.write(config, "plan");
  const entry = ({ name, schema: inner }: { name: string; schema: AnySchema }) => [
    name,
    member(written, [name]) ?? inner.declared.default,
  ];
  return [stringifyJson(Object.fromEntries(attributesOf(schema).map(entry))), stringifyJson(written)];
}

function stored(schema: AnySchema, state: unknown): [key: string, prior: string] {
  const written = schema.write(state, "state");
  const key = Object.fromEntries(keysOf(schema).map(({ name }) => [name, member(written, [name])]));
  return [stringifyJson(key), stringifyJson(written)];
}

function result<State>(schema: AnySchema, state: string): State {
  return load(schema, parseJson(state), "the result") as State;
}

function unsettled(schema: AnySchema, config: unknown, unknown: readonly string[]) {
  return { value: stringifyJson(schema.write(config, "plan")), unknown: unknown.map(pointer) };
}

interface Options {
  /** Under Terraform's names. */
  settings?: Record<string, Json>;
  endpoint?: string;
  /** What `cx.standIn` gives, such as `{ "auth.password": "secret" }`. */
  standIns?: Record<string, string>;
  /** The data of a session, for a test that does not log in. */
  session?: unknown;
}

class Mock {
  /** What the plugin has told the host, other than through HTTP. */
  readonly seen = {
    checkpoints: [] as Json[],
    privateBytes: new Uint8Array() as Uint8Array,
    locks: [] as string[],
    warnings: [] as string[],
    progress: [] as string[],
    concealed: [] as string[],
    idempotencyHeader: null as string | null,
    renewInSeconds: null as number | null,
    waits: 0,
  };
  /** @internal */
  readonly script: Exchange[] = [];
  /** @internal */
  readonly host: Host;
  private session: string | undefined;

  constructor({ settings = {}, endpoint = "https://api.test", standIns = {}, session }: Options) {
    this.session = session === undefined ? undefined : stringifyJson(session);
    const { seen, script } = this;
    const wait = () => {
      if (++seen.waits > MAX_WAITS) throw new Failure("timed out");
    };
    const send = (request: WireRequest) =>
      script.shift()?.play(request) ?? assert.fail(`an unexpected request came: ${request.method} ${request.url}`);
    this.host = {
      settings: () => stringifyJson(settings),
      endpoint: () => endpoint,
      session: () => this.session ?? assert.fail("there is no session; call mock.logIn, or give withMock one"),
      standIn: (name) => standIns[name] ?? null,
      getPrivate: () => seen.privateBytes,
      setPrivate: (bytes) => Object.assign(seen, { privateBytes: bytes }),
      checkpoint: (state) => seen.checkpoints.push(parseJson(state)),
      lock: (name) => seen.locks.push(name),
      // As under `tfwasm test`, no note is kept; and one read never uses a list.
      note() {},
      isNoted: () => false,
      listedIn() {},
      warn: (message) => seen.warnings.push(message),
      progress: (message) => seen.progress.push(message),
      conceal: (secret) => seen.concealed.push(secret),
      log: (level, message) => console.log(`${level}: ${message}`),
      backoff: wait,
      sleep: wait,
      idempotencyHeader: (name) => Object.assign(seen, { idempotencyHeader: name }),
      send,
      queryPage: send,
      readPage(_, { failure, body }, { at = "" }) {
        const found = failure ? null : member(parseJson(decode(body)), steps(pointer(at)));
        if (!Array.isArray(found)) throw new Failure(failure ?? `the page has no array at "${at}"`);
        return { items: stringifyJson(found), next: null };
      },
      encode,
      decode,
    };
  }

  /** Scripts the next request, with its URL as the plugin sends it. A paged list is one exchange. */
  expect(method: string, url: string, expected: Expected = {}): Exchange {
    const exchange = new Exchange(`${method} ${url}`, expected);
    this.script.push(exchange);
    return exchange;
  }

  /** A context with no object, for calling hooks and helpers directly. */
  context(): Context {
    return new Context(this.host, { schema: dispatch.NOTHING });
  }

  async create<S, P>(resource: Resource<S, P>, config: NoInfer<Partial<P>>): Promise<S> {
    return result(resource.schema, await dispatch.create(this.host, resource, ...planned(resource.schema, config)));
  }

  async read<S>(resource: Resource<S>, prior: NoInfer<S>): Promise<S | typeof GONE> {
    const state = await dispatch.read(this.host, resource, ...stored(resource.schema, prior));
    return state === null ? GONE : result<S>(resource.schema, state);
  }

  /** Reads an object of which only the key is known. */
  async import<S, K>(resource: Resource<S, unknown, K>, key: NoInfer<K>): Promise<S | typeof GONE> {
    const state = await dispatch.read(this.host, resource, stored(resource.schema, key)[0], null);
    return state === null ? GONE : result<S>(resource.schema, state);
  }

  async update<S, P>(resource: Resource<S, P>, state: NoInfer<S>, changes: NoInfer<Partial<P>>): Promise<S> {
    const { schema } = resource;
    const [key, prior] = stored(schema, state);
    const [plan, config] = planned(schema, { ...state, ...changes });
    const at = (text: string, name: string) => stringifyJson(member(parseJson(text), [name]));
    const changed = attributesOf(schema).flatMap(({ name }) => (at(prior, name) === at(plan, name) ? [] : `/${name}`));
    return result(schema, await dispatch.update(this.host, resource, { key, prior, plan, config, changed }));
  }

  delete<S>(resource: Resource<S>, prior: NoInfer<S>): Promise<void> {
    return dispatch.remove(this.host, resource, ...stored(resource.schema, prior));
  }

  async lookUp<S, P>(source: DataSource<S, P>, config: NoInfer<Partial<P>>): Promise<S> {
    return result(source.schema, await dispatch.lookUp(this.host, source, planned(source.schema, config)[0]));
  }

  /** Gives each object with the name that `terraform query` would show. */
  async list<S, F>(resource: Resource<S, unknown, unknown, F>, filter: NoInfer<Partial<F>> = {}, limit = Infinity) {
    const [config] = planned(resource.methods.listFilter ?? dispatch.NOTHING, filter);
    const found = await dispatch.list(this.host, resource, config, limit);
    return found.map(({ name, state }) => ({ name, state: result<S>(resource.schema, state) }));
  }

  async open<S, P>(lease: EphemeralResource<S, P>, config: NoInfer<Partial<P>>): Promise<S> {
    const { value, renewInSeconds } = await dispatch.open(this.host, lease, planned(lease.schema, config)[0]);
    this.seen.renewInSeconds = renewInSeconds;
    return result(lease.schema, value);
  }

  async renew(lease: EphemeralResource): Promise<void> {
    this.seen.renewInSeconds = await dispatch.renew(this.host, lease);
  }

  close(lease: EphemeralResource): Promise<void> {
    return dispatch.close(this.host, lease);
  }

  invoke<P>(action: Action<P>, config: NoInfer<Partial<P>>): Promise<void> {
    return dispatch.act(this.host, action, planned(action.schema, config)[0]);
  }

  /** Runs a login step, and keeps its data for `cx.session`. */
  async logIn(login: Login): Promise<Required<Session>> {
    const session = await dispatch.logIn(this.host, login);
    this.session = session.data;
    return { ...session, headers: Object.fromEntries(session.headers), data: parseJson(session.data) };
  }

  /** Runs `validateConfig`, with the named places unknown. */
  validate<P>(
    subject: { schema: Schema<unknown, P, unknown>; methods: Validated },
    config: NoInfer<Partial<P>>,
    unknown: string[] = [],
  ): Failure[] {
    return dispatch.validate(subject, unsettled(subject.schema, config, unknown));
  }

  /** Runs `adjustPlan`, with the named places unknown, and gives its edits by JSON Pointer. */
  async plan<S, P>(
    resource: Resource<S, P>,
    prior: NoInfer<S> | null,
    plan: NoInfer<Partial<P>>,
    unknown: string[] = [],
  ) {
    const partial = unsettled(resource.schema, plan, unknown);
    const edits = await dispatch.adjustPlan(
      this.host,
      resource,
      prior === null ? null : stored(resource.schema, prior)[1],
      partial,
      partial,
    );
    return { ...edits, set: Object.fromEntries(edits.set.map(([path, value]) => [path, parseJson(value)])) };
  }
}

export type { Mock };

/** Runs `test` with a stand-in for the host, which `fetch` uses too, and checks that the whole script was played. */
export async function withMock(test: (mock: Mock) => unknown, options: Options = {}): Promise<void> {
  const mock = new Mock(options);
  const realFetch = globalThis.fetch;
  globalThis.fetch = fetchThrough(mock.host);
  try {
    await test(mock);
  } finally {
    globalThis.fetch = realFetch;
  }
  const unused = mock.script.map(({ line }) => line);
  assert.ok(unused.length === 0, `expected requests never came: ${unused.join(", ")}`);
}
