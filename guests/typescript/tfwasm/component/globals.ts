/** The globals that the engine lacks, or has in a form that its snapshot would spoil. */

import random from "wasi:random/random@0.2.12";
import { stringifyJson } from "../exact.ts";
import type { Level } from "../host.ts";
import { structuredClone } from "./clone.ts";
import { host } from "./imports.ts";
import { clearTimeout, queueMicrotask, setInterval, setTimeout } from "./loop.ts";
import { subtle } from "./signing.ts";
import { describe } from "./stack.ts";

/** The most that `getRandomValues` gives at once, as on the web. */
const MAX_RANDOM_BYTES = 65_536;

let building = true;

/** Marks the end of the build. All that runs later is a call. */
export function finishBuilding(): void {
  building = false;
}

function getRandomValues<T extends ArrayBufferView>(view: T): T {
  if (building) throw new Error("random values made while the plugin loads would repeat in every call");
  if (view.byteLength > MAX_RANDOM_BYTES) throw new RangeError(`ask for at most ${MAX_RANDOM_BYTES} random bytes`);
  new Uint8Array(view.buffer, view.byteOffset, view.byteLength).set(random.getRandomBytes(BigInt(view.byteLength)));
  return view;
}

function randomUUID(): string {
  const hex = getRandomValues(new Uint8Array(16)).toHex();
  const variant = "89ab"[Number.parseInt(hex.charAt(16), 16) % 4];
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})/, `$1-$2-4$3-${variant}$4-`);
}

const buildTimeRandom = Math.random;

// Libraries call it while they load, to make unique names, so that is allowed.
Math.random = () => {
  if (building) return buildTimeRandom();
  const [high = 0, low = 0] = getRandomValues(new Uint32Array(2));
  return ((high >>> 5) * 2 ** 26 + (low >>> 6)) / 2 ** 53;
};

function show(value: unknown): string {
  if (value instanceof Error) return describe(value);
  try {
    return typeof value === "object" ? stringifyJson(value) : String(value);
  } catch {
    return Object.prototype.toString.call(value);
  }
}

function logger(level: Level) {
  return (...values: unknown[]) => {
    if (!building) host.log(level, values.map(show).join(" "));
  };
}

const levels = { trace: "trace", debug: "debug", log: "info", info: "info", warn: "warn", error: "error" } as const;

export const console = Object.fromEntries(Object.entries(levels).map(([method, level]) => [method, logger(level)]));

export { clearTimeout, clearTimeout as clearInterval, queueMicrotask, setInterval, setTimeout };

Object.assign(globalThis, {
  console,
  crypto: Object.defineProperty({ getRandomValues, randomUUID }, "subtle", { get: subtle }),
  self: globalThis,
  structuredClone,
  queueMicrotask,
  setTimeout,
  setInterval,
  clearTimeout,
  clearInterval: clearTimeout,
});
