/** The component's exports. This module runs once, at build time, and each call starts from what it leaves. */

// First, so that the plugin and its packages load with these in place.
import "./globals.ts";

import call from "tfwasm:plugin/call@1.0.0";
import plugin from "tfwasm:project";
import { Context } from "../context.ts";
import * as dispatch from "../dispatch.ts";
import { Failure } from "../errors.ts";
import { type Json, parseJson, stringifyJson } from "../exact.ts";
import { PartialValue, Planned } from "../hooks.ts";
import { finishBuilding } from "./globals.ts";
import { host, text } from "./imports.ts";
import { complete } from "./loop.ts";
import { describe as describeError } from "./stack.ts";

type WirePartial = ConstructorParameters<typeof PartialValue>[0];

if (!plugin?.manifest) throw new TypeError("plugin.ts must end with `export default plugin({ name, version, … })`");
const manifest = stringifyJson(plugin.manifest);
finishBuilding();

function diagnostic(thrown: unknown) {
  const isFailure = thrown instanceof Failure;
  return { message: text(isFailure ? thrown.message : describeError(thrown)), path: isFailure ? thrown.path : null };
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

export const hooks = {
  validate(category: string, kind: string, config: WirePartial) {
    try {
      const { methods } = category === "managed" ? resource(kind) : named(plugin.dataSources, kind);
      return Array.from(methods.validateConfig?.(new PartialValue(config)) ?? [], diagnostic);
    } catch (thrown) {
      return [diagnostic(thrown)];
    }
  },
  plan: (kind: string, prior: string | null, plan: WirePartial, config: WirePartial) =>
    run(async () => {
      const { schema, methods } = resource(kind);
      const planned = new Planned(new PartialValue(plan), new PartialValue(config));
      await methods.adjustPlan?.(planned, new Context(host, { schema, prior }));
      return planned.edits;
    }),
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
