/** What the SDK needs from the host. The component and `Mock` each provide it. */

export type Level = "trace" | "debug" | "info" | "warn" | "error";
export type Retry = "standard" | "idempotent" | "never";
export type Setback = "busy" | "logged-out" | { busyForSeconds: number };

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
  /** In this query parameter, as the number of items to skip. */
  | { offset: string }
  /** In this query parameter: the token at the place `cursor`, or without one the page's number. */
  | { parameter: string; cursor?: string };

export interface ListOptions {
  /** The place of the array in each page. */
  at?: string;
  paging?: Paging | undefined;
  /** The paging's parameter is a place in the request's JSON, which is then sent by POST. */
  inBody?: boolean;
  /** The place of a boolean that says whether more pages follow. */
  moreAt?: string;
}

/** Errors are thrown as `Failure`. */
export interface Host {
  settings(): string;
  endpoint(): string | null;
  session(): string;
  standIn(name: string): string | null;
  getPrivate(): Uint8Array;
  setPrivate(bytes: Uint8Array): void;
  checkpoint(state: string): void;
  lock(name: string): void;
  note(fact: string): void;
  isNoted(fact: string): boolean;
  warn(message: string, path: string | null): void;
  progress(message: string): void;
  conceal(secret: string): void;
  log(level: Level, message: string): void;
  backoff(attempt: number): void;
  sleep(milliseconds: number): void;
  idempotencyHeader(name: string): void;
  send(request: WireRequest, setback?: Setback): WireResponse;
  listedIn(request: WireRequest, list: ListOptions, item: { idAt: string; id: string; needs: string[] }): void;
  queryPage(request: WireRequest): WireResponse;
  readPage(
    request: WireRequest,
    response: WireResponse,
    list: ListOptions,
  ): { items: string; next: WireRequest | null };
  /** Each engine has its own fast way to and from UTF-8. */
  encode(text: string): Uint8Array;
  /** Throws unless the bytes are UTF-8, and drops a byte-order mark. */
  decode(bytes: Uint8Array): string;
}
