/** The plugin of `tests/tests/truth_table`. `tests/guests/truth` is the same in Rust. */

import {
  action,
  type Context,
  dataSource,
  ephemeralResource,
  Failure,
  func,
  GONE,
  type Paging,
  plugin,
  type Reply,
  resource,
  type Schema,
  type Session,
  t,
} from "../tfwasm/index.ts";
import { dice, digest, misbehave, web, year } from "./probe.ts";

type Key = { id: string };

function plain<State, Plan>(schema: Schema<State, Plan, Key>, path: string) {
  return {
    create: (plan: Plan, cx: Context<State, Plan>) => cx.post([path], { json: schema.toApi(plan) }).parse(schema),
    read: ({ id }: Key, cx: Context<State, Plan>) => cx.find(schema, [path, id]),
    delete: ({ id }: Key, cx: Context<State, Plan>) => cx.delete([path, id]),
  };
}

const id = t.string().computed();
const size = t.integer();

const Shelf = t.object({ id, size }).describe("The server gives it its id.");
export const shelf = resource(Shelf, {
  ...plain(Shelf, "shelves"),
  read({ id }, cx) {
    cx.hold(["shelves"], id);
    return cx.find(Shelf, ["shelves", id]);
  },
  update: (plan, cx) => cx.put(["shelves", plan.id], { json: Shelf.toApi(plan) }).parse(Shelf),
  listFilter: t.object({ minSize: t.integer().default(0) }).describe("Shelves of at least a size."),
  list: ({ minSize }, cx) => cx.pages(Shelf, ["shelves"], { query: { min: minSize } }),
  displayName: ({ size }) => `shelf of ${size}`,
});

const Team = t.object({ id: t.string().replace(), size }).describe("The user gives it its id.");
const team = resource(Team, {
  ...plain(Team, "teams"),
  appearsWithin: "5m",
  update(plan, cx) {
    cx.put(["teams", plan.id], { json: Team.toApi(plan) });
    return cx.get(["teams", plan.id]).parse(Team);
  },
});

const Club = t.object({ id: t.string().replace().unique(), size });
const club = resource(Club, plain(Club, "clubs"));

const Job = t.object({ id, size, status: t.string().computed(), link: t.string().computed() });
const job = resource(Job, {
  ...plain(Job, "jobs"),
  idempotencyHeader: "Request-Id",
  create(plan, cx) {
    cx.post(["quota"], { readOnly: true });
    let state = cx.post(["jobs"], { json: Job.toApi(plan), retry: "idempotent" }).parse(Job);
    for (const _ of cx.poll()) {
      state = cx.get([], { url: state.link }).parse(Job);
      if (state.status === "ready") break;
    }
    return state;
  },
});

const Check = t.union(
  { http: t.object({ url: t.string() }), tcp: t.object({ port: t.integer().optional() }).api("TCP"), off: t.unit() },
  { tag: "type" },
);
const Monitor = t.object({ id, colour: t.string().equal("server"), check: Check.flatten() });
export const monitor = resource(Monitor, {
  ...plain(Monitor, "monitors"),
  /** Knows of a refusal that the host cannot tell from a success. */
  create(plan, cx) {
    const reply = cx.post(["monitors"], { json: Monitor.toApi(plan) });
    const verdict = reply.parse(t.string().optional(), "verdict");
    if (verdict) throw new Failure(verdict, { refused: true });
    return cx.decode(Monitor, reply.json());
  },
  update: (plan, cx) => cx.put(["monitors", plan.id], { json: Monitor.toApi(plan) }).parse(Monitor),
});

const Settings = t.object({ zone: t.string().default("north"), passPhrase: t.string().optional().sensitive() });

const Rule = t.object({ port: t.integer().range(1, 65535), protocol: t.choice("tcp", "udp").default("tcp") });
const Batch = t
  .object({
    id,
    name: t
      .string()
      .api("meta.displayName")
      .canonical((name) => name.toLowerCase()),
    serial: t.bigint(),
    price: t.decimal(),
    tags: t.set(t.string()).default([]),
    rule: t.set(Rule).block(),
    password: t.string().optional().writeOnly(),
    label: t.string().computed().api(null),
  })
  .describe("Has every hook.");
export const batch = resource(Batch, {
  version: 1,
  movedFrom: ["wasm_legacy_task"],
  timeouts: { create: "5m" },
  appearsWithin: "0s",
  create(plan, cx) {
    const reply = cx.post(["batches"], { json: Batch.toApi(plan), query: { zone: cx.settings(Settings).zone } });
    cx.privateText = reply.header("etag") ?? "";
    return reply.parse(Batch);
  },
  read({ id }, cx) {
    const state = cx.find(Batch, ["batches", id], { headers: { "If-None-Match": cx.privateText || null } });
    return state === GONE ? GONE : { ...state, label: `batch ${state.serial}` };
  },
  delete: ({ id }, cx) => cx.delete(["batches", id]),
  list: (_, cx) => cx.pages(Batch, ["batches"]),
  *validateConfig(config) {
    if (config.get("name") === "root") yield new Failure("that name is taken", { at: "name" });
  },
  adjustPlan: (planned) => planned.set("label", `batch ${planned.plan.get("serial")}`),
  importKey: (id) => ({ id: id.replace(/^batch:/, "") }),
  upgradeState: (_, state) => ({ ...state, serial: state.number ?? null }),
  moveState: (_, __, state) => ({ ...state, name: state.title ?? null }),
});

const Note = t.object({
  id,
  text: t.string().optional(),
  colour: t.string().optional(),
  owner: t.object({ name: t.string(), email: t.string().optional() }).optional(),
  labels: t.map(t.string()).optional(),
  pin: t.string().optional().writeOnly(),
});
const note = resource(Note, {
  ...plain(Note, "notes"),
  update: (plan, cx) => cx.put(["notes", plan.id], { json: cx.withCleared(plan) }).parse(Note),
});
export const memo = resource(Note, {
  ...plain(Note, "notes"),
  update: ({ id }, cx) => cx.patch(["notes", id], { json: cx.mergePatch() }).parse(Note),
});

const PAGINGS: Record<string, Paging> = {
  link: "link",
  url: { url: "next" },
  number: { parameter: "page" },
  offset: { offset: "skip" },
  cursor: { cursor: "next", parameter: "after" },
};
const Names = t.object({
  folder: t.string(),
  paging: t.string().default("link"),
  names: t.list(t.string()).computed(),
});
const names = dataSource(Names, {
  read({ folder, paging }, cx) {
    cx.lock("folders");
    if (folder === "old") cx.warn("that folder is going away", { at: "folder" });
    const query = { again: cx.isNoted(folder) || null };
    cx.note(folder);
    const found = cx.pages(t.string(), ["folders", folder], { query, at: "names", paging: PAGINGS[paging] });
    return { folder, paging, names: [...found] };
  },
  *validateConfig(config) {
    if (config.get("folder") === "root") yield new Failure("that folder is private", { at: "folder" });
  },
});

export const search = dataSource(
  t.object({ names: t.list(t.string()).computed() }).describe("Pages as GraphQL does."),
  {
    read(_, cx) {
      const found = cx.pages(t.string(), ["graphql"], {
        json: { query: "names" },
        at: "data.names",
        paging: { cursor: "data.end", parameter: "variables.after" },
        inBody: true,
        moreAt: "data.more",
        resendIf(reply) {
          const seconds = reply.parse(t.integer().optional(), "wait");
          return seconds === null ? undefined : { busyForSeconds: seconds };
        },
      });
      return { names: [...found] };
    },
  },
);

const Tenant = t.object({ name: t.string().computed() });
export const tenant = dataSource(Tenant, {
  read: (_, cx) => cx.get(["tenants", cx.session(t.object({ tenant: t.string() })).tenant]).parse(Tenant),
});

const Ticket = t.object({
  token: t.string(),
  tenant: t.string(),
  ttl: t.integer().optional(),
  until: t.string().optional(),
});

/** With no password it sends nothing, so that the other cases need no login. */
export function login(cx: Context): Session {
  const password = cx.standIn("auth.password");
  if (password === null) return {};
  const json = { username: cx.standIn("auth.username"), password, phrase: cx.settings(Settings).passPhrase };
  const { token, tenant, ttl, until } = cx.post(["sessions"], { json }).parse(Ticket);
  return { headers: { "X-Session": token }, data: { tenant }, expiresInSeconds: ttl, expiresAt: until };
}

const Grant = t.object({ id: t.string(), token: t.string(), ttl: t.integer().optional() });

function keep(reply: Reply, cx: Context): string {
  const { id, token, ttl } = reply.parse(Grant);
  cx.privateText = id;
  cx.renewInSeconds = ttl;
  return token;
}

const Lease = t.object({ role: t.string().default("reader"), token: t.string().computed().sensitive() });
export const lease = ephemeralResource(Lease, {
  open: ({ role }, cx) => ({ role, token: keep(cx.post(["leases"], { json: { role } }), cx) }),
  renew: (cx) => keep(cx.put(["leases", cx.privateText]), cx),
  close: (cx) => cx.delete(["leases", cx.privateText]),
  *validateConfig(config) {
    if (config.get("role") === "root") yield new Failure("that role is not leased", { at: "role" });
  },
});

const Restart = t.object({ times: t.integer().default(1), password: t.string().optional().writeOnly() });
export const restart = action(Restart, {
  invoke(config, cx) {
    for (let time = 1; time <= config.times; time++) {
      cx.progress(`restart ${time} of ${config.times}`);
      cx.post(["restarts"], { json: Restart.toApi(config) });
    }
  },
  *validateConfig(config) {
    if (config.get("times") === 13) yield new Failure("that is unlucky", { at: "times" });
  },
});

const total = func({
  description: "Adds whole numbers.",
  parameters: { start: t.bigint().describe("What to add to.") },
  variadic: { rest: t.bigint() },
  returns: t.bigint(),
  run: ({ start, rest }) => rest.reduce((sum, each) => sum + each, start),
});

const echo = func({ parameters: { value: t.dynamic() }, returns: t.dynamic(), run: ({ value }) => value });

export default plugin({
  name: "typescript",
  version: "1.0.0",
  token: { header: "X-Token" },
  hmac: { message: "{method} {path}", keyEncoding: "hex", headers: { "X-Signature": "{signature}" } },
  settings: Settings,
  login,
  standIns: ["auth.username", "auth.password", "passPhrase"],
  resources: { shelf, team, club, job, monitor, batch, note, memo },
  dataSources: { names, search, tenant, dice, web },
  ephemeralResources: { lease },
  actions: { restart },
  functions: { total, echo, year, digest, misbehave },
});
