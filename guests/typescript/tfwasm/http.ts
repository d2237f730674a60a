/** Requests and replies. The host adds credentials, follows redirects and retries. */

import { Failure, pointer } from "./errors.ts";
import { Decimal, type Json, member, parseJson, steps, stringifyJson } from "./exact.ts";
import type { Host, Retry, Setback, WireRequest, WireResponse } from "./host.ts";
import { fromRoot, resolve } from "./links.ts";
import type { AnySchema, Infer } from "./schema.ts";

/** What `read` returns for an object that certainly no longer exists. A stray null cannot say so. */
export const GONE: unique symbol = Symbol("GONE");

export const MISSING_STATUSES = [404, 410];

const MAX_QUOTED = 300;

export type Segment = string | number | bigint | boolean | Decimal | null | undefined;
export type Path = readonly Segment[];
type Fields = Record<string, Segment | readonly Segment[]>;

export interface RequestOptions {
  /**
   * What the segments are appended to, sent as written: absolute, under the endpoint, or with a leading `/`, from the
   * root of the endpoint's host.
   */
  url?: string;
  trailingSlash?: boolean;
  /** Null is left out, and an array repeats its name. */
  query?: Fields;
  headers?: Record<string, string | null | undefined>;
  json?: unknown;
  form?: Fields;
  body?: string | Uint8Array;
  /** Statuses outside 200 to 299 that are no error. */
  allow?: readonly number[];
  /** Marks a POST as changing nothing, as a GraphQL query is. */
  readOnly?: boolean;
  retry?: Retry;
  retryOn?: readonly number[];
  /** Finds, inside a reply, that the API is busy or the session over. The host then sends the request again. */
  resendIf?(reply: Reply): Setback | undefined;
  followRedirects?: boolean;
  anonymous?: boolean;
}

function escaped(part: Segment): string {
  if (typeof part === "object" && !(part instanceof Decimal)) {
    throw new TypeError("a part of a URL must be text or a number, not an object");
  }
  const hex = (character: string) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(String(part)).replace(/[!'()*]/g, hex);
}

function encodeFields(fields: Fields): string {
  const pairs = ([name, value]: [string, Fields[string]]) =>
    [value].flat().flatMap((item) => (item == null ? [] : `${escaped(name)}=${escaped(item)}`));
  return Object.entries(fields).flatMap(pairs).join("&");
}

function url(base: string, segments: Path, options: RequestOptions): string {
  if (!Array.isArray(segments)) throw new TypeError('write a path as segments, such as ["shelves", id]');
  let [, path = "", query = ""] = /^([^?]*)\??(.*)$/s.exec(base) ?? [];
  for (const segment of segments) {
    const parent = path === "" ? "" : path.replace(/\/*$/, "/");
    if (segment == null || segment === "" || segment === "." || segment === "..") {
      throw new Failure(
        `the path segment after "${parent || "/"}" is ${JSON.stringify(segment)}, so the request would reach ` +
          "another object; check the name or id that goes there",
      );
    }
    path = parent + escaped(segment);
  }
  if (options.trailingSlash) path = path.replace(/\/*$/, "/");
  if (options.query) query = [query, encodeFields(options.query)].filter(Boolean).join("&");
  return query ? `${path}?${query}` : path;
}

export function prepare(host: Host, method: string, path: Path, options: RequestOptions): WireRequest {
  const headers = new Map<string, string | null | undefined>([["accept", "application/json"]]);
  let body = options.body ?? "";
  if (options.json !== undefined) {
    headers.set("content-type", "application/json");
    body = stringifyJson(options.json);
  } else if (options.form) {
    headers.set("content-type", "application/x-www-form-urlencoded");
    body = encodeFields(options.form);
  }
  for (const [name, value] of Object.entries(options.headers ?? {})) headers.set(name.toLowerCase(), value);
  return {
    method: method.toUpperCase(),
    url: url(fromRoot(host, options.url ?? ""), path, options),
    headers: [...headers].filter(([, value]) => value != null).map(([name, value]) => [name, String(value)]),
    body: typeof body === "string" ? host.encode(body) : body,
    retry: options.retry ?? "standard",
    retryStatuses: [...(options.retryOn ?? [])],
    followRedirects: options.followRedirects ?? true,
    anonymous: options.anonymous ?? false,
    readOnly: options.readOnly ?? false,
  };
}

/** Names a reply in a message. The query is left out, since it may hold a secret. */
export function subject(url: string): string {
  return `the reply from ${url.split("?")[0]}`;
}

function unreadable(text: string, cause: Error): string {
  if (!text) return "is empty, but should be JSON";
  // Broken JSON is most likely the object itself, secrets and all.
  if (/^[{[]/.test(text) && text.includes('":')) return `is not JSON: ${cause.message}`;
  // The host can conceal only whole secrets, so no word is cut.
  return `is not JSON: ${text.length > MAX_QUOTED ? text.slice(0, MAX_QUOTED).replace(/[^\s<>]*$/, "…") : text}`;
}

export type Reader = (schema: AnySchema, body: () => Json, subject: string) => unknown;

/** A server's answer. */
export class Reply {
  readonly status: number;
  readonly url: string;
  readonly headers: [string, string][];
  readonly body: Uint8Array;
  private readonly host: Host;
  private readonly read: Reader;

  constructor(host: Host, response: WireResponse, read: Reader) {
    this.status = response.status;
    this.url = response.url;
    this.headers = response.headers;
    this.body = response.body;
    this.host = host;
    this.read = read;
  }

  /** The first header of this name, in any letter case. */
  header(name: string): string | null {
    return this.headers.find(([other]) => other === name.toLowerCase())?.[1] ?? null;
  }

  /** The absolute URL of a link in this reply, such as its `Location`, for a request's `url`. */
  link(reference: string): string {
    return resolve(this.url, reference);
  }

  /** The body, which must be UTF-8. */
  text(): string {
    try {
      return this.host.decode(this.body);
    } catch {
      throw new Failure(`${subject(this.url)} is not UTF-8 text`);
    }
  }

  /** The body as JSON, with exact numbers. An empty or garbled one is an error. */
  json(): Json {
    const text = this.text();
    try {
      return parseJson(text);
    } catch (cause) {
      throw new Failure(`${subject(this.url)} ${unreadable(text.trim(), cause as Error)}`);
    }
  }

  /**
   * Reads the JSON body, or its member `at`. Unknown members are ignored.
   *
   * In a create, the first write that is parsed as the resource is checkpointed, as far as it can be read.
   */
  parse<S extends AnySchema>(schema: S, at = ""): Infer<S> {
    const name = at ? `\`${at}\` of ${subject(this.url)}` : subject(this.url);
    return this.read(schema, () => member(this.json(), steps(pointer(at))), name);
  }
}

/** A status outside 200 to 299, with the server's own words. */
export class HttpError extends Failure {
  readonly reply: Reply;
  readonly status: number;

  constructor(message: string, reply: Reply) {
    super(message);
    this.reply = reply;
    this.status = reply.status;
  }
}
