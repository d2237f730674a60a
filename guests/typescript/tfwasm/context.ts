/** The call in progress. */

import { explaining, Misfit, pointer } from "./errors.ts";
import { type Json, member, parseJson, stringifyJson } from "./exact.ts";
import { touches } from "./hooks.ts";
import type { Host, Level, ListOptions, WireRequest, WireResponse } from "./host.ts";
import {
  GONE,
  HttpError,
  MISSING_STATUSES,
  type Path,
  prepare,
  Reply,
  type RequestOptions,
  type Segment,
  subject,
} from "./http.ts";
import { attributesOf, checkRecognised, readAttribute } from "./objects.ts";
import { patchOf } from "./patch.ts";
import type { AnySchema, Infer } from "./schema.ts";

type PageOptions = RequestOptions & ListOptions & { method?: string };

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
  /** Set it in an ephemeral resource's `open` or `renew`, to have `renew` called after this long. */
  renewInSeconds: number | null = null;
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

  /** The `data` that the login step returned, logging in first if need be. */
  session<S extends AnySchema>(schema: S): Infer<S> {
    return this.decodeAs(schema, parseJson(this.host.session()), "the session");
  }

  /**
   * For a login step: the text to send in place of `auth.username`, `auth.password` or `auth.token`, if `standIns` lists
   * it and the user gave one. The host puts in the secret.
   */
  standIn(name: string): string | null {
    return this.host.standIn(name);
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

  /** As `toApi`, with null for each attribute that this update clears. Many APIs keep what a body leaves out. */
  withCleared(plan: Plan): unknown {
    return this.subject.schema.write(plan, "api", this.prior);
  }

  /** This update as a JSON merge patch: what changes, null for what it clears, and every write-only value. */
  mergePatch(): unknown {
    return patchOf(this.subject.schema, this.prior, this.subject.known, this.changedPaths);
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

  /** Notes what the API was seen to do, for this run's later calls. A note may be lost. */
  note(fact: string): void {
    this.host.note(fact);
  }

  isNoted(fact: string): boolean {
    return this.host.isNoted(fact);
  }

  /** Shows the user a warning, perhaps on an attribute. */
  warn(message: string, options: { at?: string } = {}): void {
    this.host.warn(message, options.at === undefined ? null : pointer(options.at));
  }

  /** Tells the user how an action is going. In other calls it is logged. */
  progress(message: string): void {
    this.host.progress(message);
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
    const response = this.resent(request, this.host.send(request), options);
    const reply = new Reply(this.host, response, (schema, body, name) =>
      writes && !response.failure && this.unrecorded && this.isOwn(schema)
        ? this.decodeCreated(schema, body, name)
        : this.decodeAs(schema, body(), name),
    );
    if (response.failure && !options.allow?.includes(reply.status)) throw new HttpError(response.failure, reply);
    return reply;
  }

  /** The first response in which `resendIf` finds no setback. */
  private resent(request: WireRequest, first: WireResponse, { resendIf }: RequestOptions): WireResponse {
    for (let response = first; ;) {
      const setback = resendIf?.(
        new Reply(this.host, response, (schema, body, name) => this.decodeAs(schema, body(), name)),
      );
      if (!setback) return response;
      response = this.host.send(request, setback);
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
  *pages<S extends AnySchema>(schema: S, path: Path, options: PageOptions = {}): Generator<Infer<S>, void> {
    let request: WireRequest | null = this.firstPage(path, options);
    const name = `an item of ${subject(request.url)}`;
    while (request) {
      const page = this.host.readPage(request, this.resent(request, this.host.queryPage(request), options), options);
      for (const item of parseJson(page.items) as Json[]) yield this.decodeAs(schema, item, name);
      request = page.next;
    }
  }

  /**
   * In a read: says that a list holds the object that the next request fetches, whole and as fresh, so that a refresh of
   * many needs few requests. It is the item with `id` at `idAt`. With `needs`, items are whole in just those places.
   */
  hold(path: Path, id: Segment, options: PageOptions & { idAt?: string; needs?: string[] } = {}): void {
    if (id == null) return;
    const item = { idAt: pointer(options.idAt ?? "id"), id: String(id), needs: (options.needs ?? []).map(pointer) };
    this.host.listedIn(this.firstPage(path, options), options, item);
  }

  private firstPage(path: Path, options: PageOptions): WireRequest {
    return prepare(this.host, options.method ?? (options.inBody ? "POST" : "GET"), path, options);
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
