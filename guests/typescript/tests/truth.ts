/** The plugin of `tests/tests/truth_table`. `tests/guests/truth` is the same in Rust. */

import { type Context, Failure, plugin, resource, type Schema, t } from "../tfwasm/index.ts";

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
const shelf = resource(Shelf, {
  ...plain(Shelf, "shelves"),
  update: (plan, cx) => cx.put(["shelves", plan.id], { json: Shelf.toApi(plan) }).parse(Shelf),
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
const monitor = resource(Monitor, {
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

export default plugin({ name: "typescript", version: "1.0.0", resources: { shelf, team, club, job, monitor } });
