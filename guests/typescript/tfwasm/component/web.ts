/** What `fetch` needs beyond the classes that jco provides. It is bundled only if the plugin uses it. */

import { encodeBody, fetchThrough, impliedType } from "../fetch.ts";
import { host } from "./imports.ts";

export const fetch = fetchThrough(host);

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
    const type = impliedType(this.options.body);
    if (type && !this.headers.has("content-type")) this.headers.set("content-type", type);
    this.redirect = this.options.redirect ?? "follow";
    this.signal = this.options.signal ?? null;
  }

  get credentials(): RequestCredentials {
    return this.options.credentials ?? "same-origin";
  }

  clone(): Request {
    return new Request(this);
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return (await encodeBody(host, this.options.body)).slice().buffer;
  }
}

Response.prototype.clone = function (this: Response) {
  const [own = null, other] = this.body?.tee() ?? [];
  Object.assign(this, { body: own });
  return Object.assign(new Response(other, this), { url: this.url });
};

// Clients look for these on the global object.
Object.assign(globalThis, { fetch, Request, Response, Headers, AbortController, AbortSignal });
