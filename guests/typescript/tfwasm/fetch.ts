/** The standard `fetch`, through the host. A relative URL is under the endpoint, unless it starts with `/`. */

import type { Host } from "./host.ts";
import { fromRoot } from "./links.ts";

const BODILESS_STATUSES = [204, 205, 304];

/** The bytes of a body, and the content type that it implies. */
async function encodeBody(host: Host, body: unknown): Promise<[Uint8Array, string?]> {
  if (body == null) return [new Uint8Array()];
  if (typeof body === "string") return [host.encode(body), "text/plain;charset=UTF-8"];
  if (body instanceof ArrayBuffer) return [new Uint8Array(body)];
  if (ArrayBuffer.isView(body)) return [new Uint8Array(body.buffer, body.byteOffset, body.byteLength)];
  if (body instanceof Blob) return [new Uint8Array(await body.arrayBuffer()), body.type];
  // Naming URLSearchParams would bundle a whole URL parser into every plugin that uses fetch.
  if (Object.prototype.toString.call(body) === "[object URLSearchParams]") {
    return [host.encode(String(body)), "application/x-www-form-urlencoded;charset=UTF-8"];
  }
  throw new TypeError("fetch takes a body of text, bytes, a Blob or URLSearchParams");
}

export function fetchThrough(host: Host): typeof fetch {
  return async (input, options = {}) => {
    const given = input instanceof Request ? input : undefined;
    const { method = given?.method ?? "GET", redirect = given?.redirect ?? "follow", signal = given?.signal } = options;
    signal?.throwIfAborted();
    const headers = new Headers(options.headers ?? given?.headers);
    const [body, type] = await encodeBody(host, options.body ?? (await given?.arrayBuffer()));
    if (type && !headers.has("content-type")) headers.set("content-type", type);
    const answer = host.send({
      method: method.toUpperCase(),
      url: given?.url ?? fromRoot(host, String(input)),
      headers: [...headers],
      body,
      retry: "standard",
      retryStatuses: [],
      followRedirects: redirect === "follow",
      anonymous: options.credentials === "omit",
    });
    const content = BODILESS_STATUSES.includes(answer.status) ? null : answer.body;
    const response = new Response(content, { status: answer.status, headers: answer.headers });
    if (redirect === "error" && answer.status >= 300 && answer.status < 400 && response.headers.has("location")) {
      throw new TypeError("fetch was redirected");
    }
    return Object.defineProperty(response, "url", { value: answer.url });
  };
}
