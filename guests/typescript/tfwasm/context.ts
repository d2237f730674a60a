/** The call in progress. */

import { explaining, Misfit, pointer } from "./errors.ts";
import { type Json, member, parseJson, stringifyJson } from "./exact.ts";
import { touches } from "./hooks.ts";
import type { Host, Level, Paging, Setback } from "./host.ts";
import { GONE, HttpError, MISSING_STATUSES, type Path, prepare, Reply, type RequestOptions, subject } from "./http.ts";
import { attributesOf, checkRecognised, readAttribute } from "./objects.ts";
import type { AnySchema, Infer } from "./schema.ts";

const CONFIGURATION = "the configuration";

/** Reads a value that Terraform holds. */
export function load<S extends AnySchema>(schema: S, value: unknown, what = CONFIGURATION): Infer<S> {
  const explain = (misfit: Misfit) => misfit.about(what, what === CONFIGURATION ? misfit.path : undefined);
  return explaining(() => schema.load(value, "state"), explain);
}

/** What a call is about. */
export interface Subject {
  schema: AnySchema;
  /** The latest word on the object, which fills the attributes that replies do not carry. */
  known?: unknown;
  prior?: string | null;
  config?: string;
  changed?: readonly string[];
  creating?: boolean;
}

/** The way to the host: HTTP, settings, what is known of the object, waiting and messages. */
export class Context<State = unknown, Plan = State> {
  private readonly host: Host;
  private readonly subject: Subject;
  private unrecorded: boolean;

  constructor(host: Host, about: Subject) {
    this.host = host;
    this.subject = about;
    this.unrecorded = about.creating ?? false;
  }

  /** The plugin's own settings. */
  settings<S extends AnySchema>(schema: S): Infer<S> {
    return load(schema, parseJson(this.host.settings()), "the settings");
  }

  /** The endpoint that the user wrote, else the plugin's default. */
  get endpoint(): string | null {
    return this.host.endpoint();
  }

  /** The stored state. There is none in a create, or in the read of an import. */
  get prior(): State | null {
    const { schema, prior } = this.subject;
    return prior == null ? null : (load(schema, parseJson(prior), "the prior state") as State);
  }

  /** What the user wrote, in a create or an update: no defaults, and nothing computed. */
  get config(): Plan {
    const { schema, config } = this.subject;
    if (config === undefined) throw new TypeError("only a create or an update has a configuration");
    return load(schema, parseJson(config)) as Plan;
  }

  /** The JSON Pointers of what this update changes. */
  get changedPaths(): readonly string[] {
    return this.subject.changed ?? [];
  }

  /** Whether this update changes a member, or anything inside it. */
  changed(key: keyof State & string): boolean {
    const attribute = attributesOf(this.subject.schema).find((each) => each.member === key);
    if (!attribute) throw new TypeError(`the schema has no member ${key}`);
    return touches(this.changedPaths, attribute.name);
  }

  /** Records the object as it is now, so that a later failure leaves it tainted and not orphaned. */
  checkpoint(state: Partial<State | Plan>): void {
    const written = this.subject.schema.write(state, "state");
    const given = attributesOf(this.subject.schema).filter((each) => Reflect.get(state, each.member) !== undefined);
    this.unrecorded = false;
    this.host.checkpoint(stringifyJson(Object.fromEntries(given.map(({ name }) => [name, member(written, [name])]))));
  }

  /** In a create, acts as the resource's `idempotencyHeader`, for a name that is known only now. */
  idempotencyHeader(name: string): void {
    this.host.idempotencyHeader(name);
  }

  /** Bytes kept with the object between calls. They are stored unencrypted. */
  get privateBytes(): Uint8Array {
    return this.host.getPrivate();
  }

  set privateBytes(bytes: Uint8Array) {
    this.host.setPrivate(bytes);
  }

  /** The private bytes as text, such as an ETag. */
  get privateText(): string {
    return this.host.decode(this.privateBytes);
  }

  set privateText(text: string) {
    this.privateBytes = this.host.encode(text);
  }

  /**
   * Counts attempts without end, pausing between them: `for (const _ of cx.poll()) { … }`.
   *
   * The pauses grow from about 100 ms to 10 s. Ctrl-C and the operation's timeout throw.
   */
  *poll(): Generator<number, never> {
    for (let attempt = 0; ; attempt++) {
      yield attempt;
      this.host.backoff(attempt);
    }
  }

  /** Waits without using CPU time. */
  sleep(milliseconds: number): void {
    this.host.sleep(milliseconds);
  }

  /** Waits for a lock that all calls to this plugin share, and holds it until this call ends. */
  lock(name: string): void {
    this.host.lock(name);
  }

  /** Shows the user a warning, perhaps on an attribute. */
  warn(message: string, options: { at?: string } = {}): void {
    this.host.warn(message, options.at === undefined ? null : pointer(options.at));
  }

  /** Writes to Terraform's log (`TF_LOG`), as `console` also does. */
  log(message: string, level: Level = "info"): void {
    this.host.log(level, message);
  }

  /** Keeps a secret that is in no sensitive attribute out of logs, errors and recordings. */
  conceal(secret: string): void {
    this.host.conceal(secret);
  }

  /** Sends a request. Each segment of the path is escaped. A status outside 200 to 299 throws `HttpError`. */
  request(method: string, path: Path, options: RequestOptions = {}): Reply {
    const request = prepare(this.host, method, path, options);
    const writes = ["POST", "PUT", "PATCH"].includes(request.method) && !request.readOnly;
    for (let setback: Setback | undefined; ; ) {
      const response = this.host.send(request, setback);
      const reply = new Reply(this.host, response, (schema, body, name) =>
        writes && !response.failure && this.unrecorded && this.isOwn(schema)
          ? this.decodeCreated(schema, body, name)
          : this.decodeAs(schema, body(), name),
      );
      setback = options.resendIf?.(reply);
      if (setback) continue;
      if (response.failure && !options.allow?.includes(reply.status)) throw new HttpError(response.failure, reply);
      return reply;
    }
  }

  get(path: Path, options?: RequestOptions): Reply {
    return this.request("GET", path, options);
  }

  post(path: Path, options?: RequestOptions): Reply {
    return this.request("POST", path, options);
  }

  put(path: Path, options?: RequestOptions): Reply {
    return this.request("PUT", path, options);
  }

  patch(path: Path, options?: RequestOptions): Reply {
    return this.request("PATCH", path, options);
  }

  /** Unless `allow` is given, 404 and 410 are successes: the object is already gone. */
  delete(path: Path, options?: RequestOptions): Reply {
    return this.request("DELETE", path, { allow: MISSING_STATUSES, ...options });
  }

  /** Gets and parses an object, as `read` needs. Only 404 and 410 give `GONE`. */
  find<S extends AnySchema>(schema: S, path: Path, options?: RequestOptions & { at?: string }): Infer<S> | typeof GONE {
    const reply = this.get(path, { ...options, allow: MISSING_STATUSES });
    return MISSING_STATUSES.includes(reply.status) ? GONE : reply.parse(schema, options?.at);
  }

  /** The items of the JSON list at `at`, fetched a page at a time as they are needed. */
  *pages<S extends AnySchema>(
    schema: S,
    path: Path,
    options: RequestOptions & { at?: string; paging?: Paging } = {},
  ): Generator<Infer<S>, void> {
    const request = prepare(this.host, "GET", path, options);
    const name = `an item of ${subject(request.url)}`;
    for (const page of this.host.pages(request, pointer(options.at ?? ""), options.paging ?? "link")) {
      for (const item of parseJson(page) as Json[]) yield this.decodeAs(schema, item, name);
    }
  }

  /** Reads JSON, such as that from `fetch`, as `Reply.parse` would. */
  decode<S extends AnySchema>(schema: S, reply: unknown): Infer<S> {
    return this.decodeAs(schema, reply, "the reply");
  }

  private isOwn(schema: AnySchema): boolean {
    return schema.kind === this.subject.schema.kind;
  }

  private decodeAs(schema: AnySchema, reply: unknown, name: string): unknown {
    const read = () => {
      checkRecognised(reply, schema, this.isOwn(schema));
      return schema.load(reply, "api") as Record<string, unknown>;
    };
    const value = explaining(read, (misfit) => misfit.about(name));
    for (const { hidden, member: key } of this.isOwn(schema) && value ? attributesOf(schema) : []) {
      if (hidden) value[key] ??= member(this.subject.known, [key]);
    }
    return value;
  }

  private decodeCreated(schema: AnySchema, body: () => Json, name: string): unknown {
    let reply: Json = null;
    try {
      reply = body();
      const value = this.decodeAs(schema, reply, name);
      this.checkpoint(value as Partial<State>);
      return value;
    } catch (error) {
      // The host judges whether this shows that the object was made.
      const state = readable(schema, reply);
      this.checkpoint(state as Partial<State>);
      this.unrecorded = Object.keys(state).length === 0;
      throw error;
    }
  }
}

/** The attributes that fit, of a reply that as a whole does not. */
function readable(schema: AnySchema, reply: Json): Record<string, unknown> {
  const state: Record<string, unknown> = {};
  for (const attribute of attributesOf(schema)) {
    try {
      const isGiven = attribute.schema.traits.flatten || member(reply, attribute.place) !== null;
      const value = isGiven ? readAttribute(attribute, reply, "api") : null;
      if (!attribute.hidden && (value ?? "") !== "") state[attribute.member] = value;
    } catch (error) {
      if (!(error instanceof Misfit)) throw error;
    }
  }
  return state;
}
