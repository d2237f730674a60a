/** The standard `fetch`, through the host. A relative URL is under the endpoint, unless it starts with `/`. */

import type { Host } from "./host.ts";
import { fromRoot } from "./links.ts";

const BODILESS_STATUSES = [204, 205, 304];

/** Naming URLSearchParams would bundle a whole URL parser into every plugin that uses fetch. */
function isForm(body: unknown): boolean {
  return Object.prototype.toString.call(body) === "[object URLSearchParams]";
}

export function impliedType(body: unknown): string {
  if (typeof body === "string") return "text/plain;charset=UTF-8";
  return isForm(body) ? "application/x-www-form-urlencoded;charset=UTF-8" : body instanceof Blob ? body.type : "";
}

export async function encodeBody(host: Host, body: unknown): Promise<Uint8Array> {
  if (body == null) return new Uint8Array();
  if (typeof body === "string" || isForm(body)) return host.encode(String(body));
  if (body instanceof ArrayBuffer) return new Uint8Array(body);
  if (ArrayBuffer.isView(body)) return new Uint8Array(body.buffer, body.byteOffset, body.byteLength);
  if (body instanceof Blob) return new Uint8Array(await body.arrayBuffer());
  throw new TypeError("fetch takes a body of text, bytes, a Blob or URLSearchParams");
}

export function fetchThrough(host: Host): typeof fetch {
  return async (input, options = {}) => {
    const given = input instanceof Request ? input : undefined;
    const { method = given?.method ?? "GET", redirect = given?.redirect ?? "follow", signal = given?.signal } = options;
    signal?.throwIfAborted();
    const headers = new Headers(options.headers ?? given?.headers);
    const [body, type] = [
      await encodeBody(host, options.body ?? (await given?.arrayBuffer())),
      impliedType(options.body),
    ];
    if (type && !headers.has("content-type")) headers.set("content-type", type);
    // The host sets it, and refuses a plugin's own.
    headers.delete("content-length");
    const answer = host.send({
      method: method.toUpperCase(),
      url: fromRoot(host, given?.url ?? String(input)),
      headers: [...headers],
      body,
      retry: "standard",
      retryStatuses: [],
      followRedirects: redirect === "follow",
      anonymous: (options.credentials ?? given?.credentials) === "omit",
    });
    const content = BODILESS_STATUSES.includes(answer.status) ? null : answer.body;
    const response = new Response(content, { status: answer.status, headers: answer.headers });
    if (redirect === "error" && answer.status >= 300 && answer.status < 400 && response.headers.has("location")) {
      throw new TypeError("fetch was redirected");
    }
    return Object.defineProperty(response, "url", { value: answer.url });
  };
}
