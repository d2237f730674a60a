/** The real host. */

import call from "tfwasm:plugin/call@1.0.0";
import http from "tfwasm:plugin/http@1.0.0";
import log from "tfwasm:plugin/log@1.0.0";
import wait from "tfwasm:plugin/wait@1.0.0";
import { Failure, pointer } from "../errors.ts";
import type { Host, Paging, WireRequest } from "../host.ts";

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

function nextPage(paging: Paging): object {
  if (paging === "link") return { tag: "link" };
  if ("url" in paging) return { tag: "url", val: pointer(paging.url) };
  const { cursor, parameter } = paging;
  return cursor ? { tag: "cursor", val: [pointer(cursor), parameter] } : { tag: "number", val: parameter };
}

export const host: Host = {
  settings: () => ask(() => call.settings()),
  endpoint: () => call.endpoint(),
  getPrivate: () => call.getPrivate(),
  setPrivate: (bytes) => call.setPrivate(bytes),
  checkpoint: (state) => call.checkpoint(state),
  lock: (name) => ask(() => call.lock(text(name))),
  warn: (message, path) => call.warn(text(message), path),
  conceal: (secret) => call.conceal(text(secret)),
  log: (level, message) => log.log(level, text(message)),
  backoff: (attempt) => ask(() => wait.backoff(attempt)),
  sleep: (milliseconds) => ask(() => wait.sleep(BigInt(Math.max(0, Math.round(milliseconds))))),
  idempotencyHeader: (name) => http.idempotencyHeader(text(name)),
  send: (request, setback) =>
    ask(() => (setback ? http.resend(request, setback) : request.readOnly ? http.query(request) : http.send(request))),
  *pages(first, items, paging) {
    for (let request: WireRequest | null = first; request; ) {
      const wanted: WireRequest = request;
      const page = ask(() => http.fetchPage(wanted, items, nextPage(paging)));
      yield page.items;
      request = page.next;
    }
  },
  // The engine has no TextEncoder, and these built-in functions are far faster than a loop over the bytes.
  encode: (value) => Uint8Array.fromBase64(btoa(unescape(encodeURIComponent(text(value))))),
  decode(bytes) {
    const decoded = decodeURIComponent(escape(atob(bytes.toBase64())));
    return decoded.startsWith("\uFEFF") ? decoded.slice(1) : decoded;
  },
};
