/** What the SDK needs from the host. The component and `Mock` each provide it. */

export type Level = "trace" | "debug" | "info" | "warn" | "error";
export type Retry = "standard" | "idempotent" | "never";
export type Setback = "busy" | "logged-out";

export interface WireRequest {
  method: string;
  url: string;
  headers: [string, string][];
  body: Uint8Array;
  retry: Retry;
  retryStatuses: number[];
  followRedirects: boolean;
  anonymous: boolean;
  readOnly?: boolean;
}

export interface WireResponse {
  status: number;
  url: string;
  headers: [string, string][];
  body: Uint8Array<ArrayBuffer>;
  failure: string | null;
}

/** Where an API says that the next page is. Places in the body are written as `a.b`. */
export type Paging =
  /** In a `Link` header with `rel="next"`. */
  | "link"
  /** At this place: a URL, or an array of `{"rel", "href"}` objects. */
  | { url: string }
  /** In this query parameter: the token at the place `cursor`, or without one the page's number. */
  | { parameter: string; cursor?: string };

/** Errors are thrown as `Failure`. */
export interface Host {
  settings(): string;
  endpoint(): string | null;
  getPrivate(): Uint8Array;
  setPrivate(bytes: Uint8Array): void;
  checkpoint(state: string): void;
  lock(name: string): void;
  warn(message: string, path: string | null): void;
  conceal(secret: string): void;
  log(level: Level, message: string): void;
  backoff(attempt: number): void;
  sleep(milliseconds: number): void;
  idempotencyHeader(name: string): void;
  send(request: WireRequest, setback?: Setback): WireResponse;
  pages(request: WireRequest, items: string, paging: Paging): Iterable<string>;
  /** Each engine has its own fast way to and from UTF-8. */
  encode(text: string): Uint8Array;
  /** Throws unless the bytes are UTF-8, and drops a byte-order mark. */
  decode(bytes: Uint8Array): string;
}
