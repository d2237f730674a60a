/** What `fetch` needs beyond the classes that jco provides. It is bundled only if the plugin uses it. */

import { fetchThrough } from "../fetch.ts";
import { host } from "./imports.ts";

/** A declaration, and so hoisted: jco's classes look at `fetch` while this module waits for them to load. */
export function fetch(input: RequestInfo | URL, options?: RequestInit): Promise<Response> {
  return fetchThrough(host)(input, options);
}

/** jco's own `Request` would drop the body. */
export class Request {
  readonly url: string;
  readonly method: string;
  readonly headers: Headers;
  readonly redirect: RequestRedirect;
  readonly signal: AbortSignal | null;
  private readonly options: RequestInit;

  constructor(input: string | URL | Request, options: RequestInit = {}) {
    this.options = input instanceof Request ? { ...input.options, headers: input.headers, ...options } : options;
    this.url = input instanceof Request ? input.url : String(input);
    this.method = this.options.method ?? "GET";
    this.headers = new Headers(this.options.headers);
    this.redirect = this.options.redirect ?? "follow";
    this.signal = this.options.signal ?? null;
  }

  arrayBuffer(): Promise<ArrayBuffer> {
    return new Response(this.options.body).arrayBuffer();
  }
}
