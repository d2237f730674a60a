/** The component's exports. This module runs once, at build time, and each call starts from what it leaves. */

// First, so that the plugin and its packages load with these in place.
import "./globals.ts";

import call from "tfwasm:plugin/call@1.0.0";
import plugin from "tfwasm:project";
import type { Validated } from "../capabilities.ts";
import * as dispatch from "../dispatch.ts";
import { Failure } from "../errors.ts";
import { type Json, parseJson, stringifyJson } from "../exact.ts";
import type { WirePartial } from "../hooks.ts";
import { finishBuilding } from "./globals.ts";
import { host, lastFailure, text } from "./imports.ts";
import { complete } from "./loop.ts";
import { describe as describeError } from "./stack.ts";

if (!plugin?.manifest) throw new TypeError("plugin.ts must end with `export default plugin({ name, version, … })`");
const manifest = stringifyJson(plugin.manifest);
finishBuilding();

function diagnostic(thrown: unknown): { message: string; path: string | null } {
  if (thrown instanceof Failure) return { message: text(thrown.message), path: thrown.path };
  // A client may wrap what the host said, and add nothing.
  if (thrown instanceof Error && thrown.cause instanceof Failure && thrown.cause.message === thrown.message) {
    return diagnostic(thrown.cause);
  }
  const cause = lastFailure ? `\n\nThe last request had failed: ${lastFailure}` : "";
  return { message: text(describeError(thrown) + cause), path: null };
}

function run<T>(work: () => T | PromiseLike<T>): T {
  try {
    return complete(work());
  } catch (thrown) {
    if (thrown instanceof Failure && thrown.refused) call.refused();
    throw diagnostic(thrown);
  }
}

function named<T>(items: Map<string, T>, name: string): T {
  const item = items.get(name);
  if (!item) throw new Failure(`the plugin declares nothing named ${name}`);
  return item;
}

const resource = (kind: string) => named(plugin.resources, kind);
const attributes = (state: string) => parseJson(state) as Record<string, Json>;

export const describe = { manifest: () => manifest };

export const resources = {
  create: (kind: string, plan: string, config: string) =>
    run(() => dispatch.create(host, resource(kind), plan, config)),
  read: (kind: string, key: string, prior: string | null) => run(() => dispatch.read(host, resource(kind), key, prior)),
  update: (kind: string, change: dispatch.Change) => run(() => dispatch.update(host, resource(kind), change)),
  delete: (kind: string, key: string, prior: string) => run(() => dispatch.remove(host, resource(kind), key, prior)),
};

export const dataSources = {
  read: (kind: string, config: string) => run(() => dispatch.lookUp(host, named(plugin.dataSources, kind), config)),
};

export const functions = {
  invoke: (name: string, texts: string[]) => run(() => dispatch.invoke(named(plugin.functions, name), texts)),
};

const ephemeral = (kind: string) => named(plugin.ephemeralResources, kind);

export const ephemeralResources = {
  open: (kind: string, config: string) => run(() => dispatch.open(host, ephemeral(kind), config)),
  renew: (kind: string) => run(() => dispatch.renew(host, ephemeral(kind))),
  close: (kind: string) => run(() => dispatch.close(host, ephemeral(kind))),
};

export const lists = {
  find: (kind: string, config: string, limit: bigint) =>
    run(() => dispatch.list(host, resource(kind), config, Number(limit))).map(({ name, state }) => ({
      name: text(name),
      state,
    })),
};

export const actions = {
  invoke: (kind: string, config: string) => run(() => dispatch.act(host, named(plugin.actions, kind), config)),
};

function expiry(at: string | null, seconds: number | null): object {
  if (at !== null) return { tag: "at", val: text(at) };
  return seconds === null ? { tag: "never" } : { tag: "in-seconds", val: BigInt(seconds) };
}

export const login = {
  logIn() {
    const { headers, data, expiresAt, expiresInSeconds } = run(() => dispatch.logIn(host, plugin.login));
    return { headers: headers.map((header) => header.map(text)), data, expires: expiry(expiresAt, expiresInSeconds) };
  },
};

const CATEGORIES = {
  managed: plugin.resources,
  "data-source": plugin.dataSources,
  ephemeral: plugin.ephemeralResources,
  action: plugin.actions,
};

export const hooks = {
  validate(category: keyof typeof CATEGORIES, kind: string, config: WirePartial) {
    try {
      return dispatch.validate(named<{ methods: Validated }>(CATEGORIES[category], kind), config).map(diagnostic);
    } catch (thrown) {
      return [diagnostic(thrown)];
    }
  },
  plan: (kind: string, prior: string | null, plan: WirePartial, config: WirePartial) =>
    run(() => dispatch.adjustPlan(host, resource(kind), prior, plan, config)),
  canonical: (kind: string, values: [string, string][]) =>
    run(() => values.map(([path, value]) => dispatch.canonical(resource(kind), path, value))),
  upgrade: (kind: string, version: bigint, state: string) =>
    run(() => stringifyJson(resource(kind).methods.upgradeState?.(Number(version), attributes(state)))),
  moveState: (kind: string, sourceType: string, version: bigint, state: string) =>
    run(() => {
      const { methods } = resource(kind);
      return methods.moveState
        ? stringifyJson(methods.moveState(sourceType, Number(version), attributes(state)))
        : state;
    }),
  importKey: (kind: string, id: string) => run(() => dispatch.importKey(host, resource(kind), id)),
};
