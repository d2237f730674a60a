/** The real host. */

import call from "tfwasm:plugin/call@1.0.0";
import http from "tfwasm:plugin/http@1.0.0";
import log from "tfwasm:plugin/log@1.0.0";
import wait from "tfwasm:plugin/wait@1.0.0";
import { Failure, pointer } from "../errors.ts";
import type { Host, ListOptions, Setback, WireRequest, WireResponse } from "../host.ts";

interface WireError {
  message: string;
  path: string | null;
}

function ask<T>(question: () => T): T {
  try {
    return question();
  } catch (thrown) {
    const error = (thrown as { payload?: WireError }).payload;
    throw error ? new Failure(error.message, { at: error.path }) : thrown;
  }
}

/** The bindings crash on anything but well-formed text. */
export function text(value: unknown): string {
  return String(value).toWellFormed();
}

function nextPage({ paging = "link", inBody }: ListOptions): object {
  const slot = (name: string) => (inBody ? { tag: "body", val: pointer(name) } : { tag: "parameter", val: text(name) });
  if (paging === "link") return { tag: "link" };
  if ("url" in paging) return { tag: "url", val: pointer(paging.url) };
  if ("offset" in paging) return { tag: "offset", val: slot(paging.offset) };
  const { cursor, parameter } = paging;
  return cursor ? { tag: "cursor", val: [pointer(cursor), slot(parameter)] } : { tag: "number", val: slot(parameter) };
}

function layout(list: ListOptions): [items: string, next: object, more: string | null] {
  return [pointer(list.at ?? ""), nextPage(list), list.moreAt ? pointer(list.moreAt) : null];
}

function whole(milliseconds: number): bigint {
  return BigInt(Math.max(0, Math.round(milliseconds)));
}

/** What the host said of the latest response, if it was a failure. A client's own error seldom quotes the server. */
export let lastFailure: string | null = null;

function noted(response: WireResponse): WireResponse {
  lastFailure = response.failure ?? null;
  return response;
}

function send(request: WireRequest, setback?: Setback): WireResponse {
  if (typeof setback === "object") return http.resendAfter(request, whole(setback.busyForSeconds * 1000));
  if (setback) return http.resend(request, setback);
  return request.readOnly ? http.query(request) : http.send(request);
}

export const host: Host = {
  settings: () => ask(() => call.settings()),
  endpoint: () => call.endpoint(),
  session: () => ask(() => call.session()),
  standIn: (name) => call.standIn(text(name)) ?? null,
  getPrivate: () => call.getPrivate(),
  setPrivate: (bytes) => call.setPrivate(bytes),
  checkpoint: (state) => call.checkpoint(state),
  lock: (name) => ask(() => call.lock(text(name))),
  note: (fact) => call.note(text(fact)),
  isNoted: (fact) => call.isNoted(text(fact)),
  warn: (message, path) => call.warn(text(message), path),
  progress: (message) => call.progress(text(message)),
  conceal: (secret) => call.conceal(text(secret)),
  log: (level, message) => log.log(level, text(message)),
  backoff: (attempt) => ask(() => wait.backoff(attempt)),
  sleep: (milliseconds) => ask(() => wait.sleep(whole(milliseconds))),
  idempotencyHeader: (name) => http.idempotencyHeader(text(name)),
  send: (request, setback) => noted(ask(() => send(request, setback))),
  listedIn(request, list, item) {
    const [items, next, more] = layout(list);
    http.listedIn({ request, items, next, more, ...item, id: text(item.id) });
  },
  queryPage: (request) => ask(() => http.queryPage(request)),
  readPage: (request, response, list) => ask(() => http.readPage(request, response, ...layout(list))),
  // The engine has no TextEncoder, and these built-in functions are far faster than a loop over the bytes.
  encode: (value) => Uint8Array.fromBase64(btoa(unescape(encodeURIComponent(text(value))))),
  decode(bytes) {
    const decoded = decodeURIComponent(escape(atob(bytes.toBase64())));
    return decoded.startsWith("\uFEFF") ? decoded.slice(1) : decoded;
  },
};
