/** A whole plugin, and the manifest that declares it to the host. */

import type {
  Action,
  DataSource,
  EphemeralResource,
  Fields,
  Func,
  Login,
  Resource,
  Validated,
} from "./capabilities.ts";
import { attributesOf, declare } from "./objects.ts";
import { type AnySchema, snakeCase } from "./schema.ts";

export interface Definition {
  name: string;
  version: string;
  description?: string;
  /** A plugin that has more than functions has an endpoint, unless this is false. */
  endpoint?: { name?: string; env?: string; default?: string } | false;
  token?: { header?: string; prefix?: string; query?: string };
  /** How the host signs requests with the user's `auth.hmac.key`. */
  hmac?: {
    message?: string;
    hash?: "sha256" | "sha1" | "sha384" | "sha512";
    encoding?: "hex" | "base64" | "base64url";
    keyEncoding?: "text" | "hex" | "base64";
    headers?: Record<string, string>;
    query?: Record<string, string>;
  };
  /** A path under the endpoint that answers only a valid login. It then vouches for each 404. */
  witness?: string;
  wants?: { hosts?: string[]; env?: string[] };
  settings?: AnySchema;
  login?: Login;
  /** Secrets that `login` sends without seeing them: settings, variables, and parts of `auth` such as `"auth.password"`. */
  standIns?: string[];
  resources?: Record<string, Resource>;
  dataSources?: Record<string, DataSource>;
  ephemeralResources?: Record<string, EphemeralResource>;
  actions?: Record<string, Action>;
  functions?: Record<string, Func>;
}

export interface Plugin {
  manifest: object;
  login: Login | undefined;
  resources: Map<string, Resource>;
  dataSources: Map<string, DataSource>;
  ephemeralResources: Map<string, EphemeralResource>;
  actions: Map<string, Action>;
  functions: Map<string, Func>;
}

const HOOKS = { validate: "validateConfig", plan: "adjustPlan", upgrade: "upgradeState", import: "importKey" };

function declareSubject([name, { schema, methods }]: [string, { schema: AnySchema; methods: Validated }]): object {
  const { description, deprecated } = schema.declared;
  const hooks = Object.entries(HOOKS).flatMap(([hook, method]) => (Reflect.get(methods, method) ? [hook] : []));
  return { name, description, deprecated, attributes: attributesOf(schema).map(declare), hooks };
}

function declareList({ methods: { list, listFilter: filter } }: Resource): object | undefined {
  return list && { description: filter?.declared.description, attributes: filter && attributesOf(filter).map(declare) };
}

function declareResource(entry: [string, Resource]): object {
  const { update, version, timeouts, movedFrom, appearsWithin, idempotencyHeader } = entry[1].methods;
  const renamed = { moved_from: movedFrom, appears_within: appearsWithin, idempotency_header: idempotencyHeader };
  return {
    ...declareSubject(entry),
    update: Boolean(update),
    list: declareList(entry[1]),
    version,
    timeouts,
    ...renamed,
  };
}

function declareParameters(fields: Fields = {}): object[] {
  return Object.entries(fields).map(([name, { kind, declared, traits }]) => {
    // The host has no validators for a parameter, and one that was dropped would check nothing.
    const misplaced = Object.keys(declared).find((each) => each !== "description" && each !== "optional");
    if (misplaced) throw new TypeError(`the parameter ${name} cannot declare ${misplaced}; check it in the function`);
    return { name: snakeCase(name), type: kind.declared, description: declared.description, nullable: traits.nullable };
  });
}

function declareFunction([name, { description, deprecated, parameters, variadic, returns }]: [string, Func]): object {
  const signature = { parameters: declareParameters(parameters), variadic: declareParameters(variadic)[0] };
  return { name, description, deprecated, ...signature, returns: returns.kind.declared };
}

function byName<T>(items: Record<string, T> = {}): Map<string, T> {
  return new Map(Object.entries(items).map(([name, item]) => [snakeCase(name), item]));
}

/** All that a plugin serves. `tfwasm build` takes the default export of `plugin.ts`. */
export function plugin(definition: Definition): Plugin {
  const { resources, dataSources, ephemeralResources, actions, functions, ...others } = definition;
  const { endpoint, hmac, settings, login, standIns, ...rest } = others;
  const served = {
    resources: byName(resources),
    dataSources: byName(dataSources),
    ephemeralResources: byName(ephemeralResources),
    actions: byName(actions),
    functions: byName(functions),
  };
  const ownSettings = settings ? attributesOf(settings) : [];
  const manifest = {
    ...rest,
    endpoint: (endpoint ?? ((resources || dataSources || ephemeralResources || actions || login) && {})) || null,
    hmac: hmac && Object.fromEntries(Object.entries(hmac).map(([name, value]) => [snakeCase(name), value])),
    login: Boolean(login),
    stand_ins: standIns?.map((secret) => ownSettings.find(({ member }) => member === secret)?.name ?? secret),
    settings: ownSettings.map(declare),
    resources: [...served.resources].map(declareResource),
    data_sources: [...served.dataSources].map(declareSubject),
    ephemeral_resources: [...served.ephemeralResources].map(declareSubject),
    actions: [...served.actions].map(declareSubject),
    functions: [...served.functions].map(declareFunction),
  };
  return { manifest, login, ...served };
}
