/** Uses all that the TypeScript SDK offers, for the end-to-end tests. `probe.py` is the same plugin in Python. */

import { createHash } from "node:crypto";
import { dataSource, Failure, func, GONE, plugin, resource, t } from "../tfwasm/index.ts";

const Settings = t.object({ zone: t.string().default("north") });

const Rule = t.object({ port: t.integer().range(1, 65535), protocol: t.choice("tcp", "udp").default("tcp") });

const Job = t
  .object({
    id: t.string().computed(),
    name: t
      .string()
      .api("meta.displayName")
      .canonical((name) => name.toLowerCase()),
    serial: t.bigint(),
    price: t.decimal(),
    tags: t.set(t.string()).default([]),
    rule: t.set(Rule).block(),
    password: t.string().optional().writeOnly(),
    status: t.string().computed({ stable: true }),
    label: t.string().computed().api(null),
  })
  .describe("A job that takes a while to start.");

const job = resource(Job, {
  version: 1,
  movedFrom: ["wasm_probe_task"],
  timeouts: { create: "5m" },
  appearsWithin: "0s",
  create(plan, cx) {
    let state = cx.post(["jobs"], { json: Job.toApi(plan), query: { zone: cx.settings(Settings).zone } }).parse(Job);
    cx.privateText = "etag-1";
    for (const _ of cx.poll()) {
      state = cx.get(["jobs", state.id]).parse(Job);
      if (state.status === "failed") throw new Failure("the job failed to start", { at: "name" });
      if (state.status === "ready") break;
    }
    return state;
  },
  read({ id }, cx) {
    const state = cx.find(Job, ["jobs", id], { headers: { "If-None-Match": cx.privateText || null } });
    return state === GONE ? GONE : { ...state, label: `job ${state.serial}` };
  },
  delete: ({ id }, cx) => cx.delete(["jobs", id]),
  *validateConfig(config) {
    if (config.get("name") === "root") yield new Failure("that name is taken", { at: "name" });
  },
  adjustPlan: (planned) => planned.set("label", `job ${planned.plan.get("serial")}`),
  importKey: (id) => ({ id: id.replace(/^job:/, "") }),
  upgradeState: (_, state) => ({ ...state, serial: state.number ?? null }),
});

const dice = dataSource(t.object({ rolls: t.list(t.string()).computed() }), {
  read() {
    const rolls = [Math.random(), Math.random(), crypto.randomUUID(), ...crypto.getRandomValues(new BigUint64Array(2))];
    return { rolls: rolls.map(String) };
  },
});

const Names = t.object({ folder: t.string(), names: t.list(t.string()).computed(), greeting: t.string().computed() });

const names = dataSource(Names, {
  async read({ folder }, cx) {
    cx.lock("folders");
    cx.warn("folders are going away", { at: "folder" });
    const paging = { cursor: "next", parameter: "after" };
    const found = [...cx.pages(t.string(), ["folders", folder], { at: "names", paging })];
    await new Promise((resolve) => setTimeout(resolve, 1));
    const [first, second] = await Promise.all([
      fetch("echo", { method: "POST", body: "héllo " }),
      fetch(new Request(new URL("/echo", cx.endpoint ?? ""), { method: "POST", body: new TextEncoder().encode("🌍") })),
    ]);
    console.log("fetched", first.status, first.headers.get("content-length"));
    return { folder, names: found, greeting: (await first.text()) + (await second.text()) };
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

const year = func({
  parameters: { date: t.string() },
  returns: t.integer(),
  run: ({ date }) => new Date(`${date} UTC`).getUTCFullYear(),
});

const digest = func({
  parameters: { text: t.string() },
  returns: t.string(),
  run: ({ text }) => createHash("sha256").update(text).digest("hex"),
});

const misbehave = func({
  parameters: { how: t.string() },
  returns: t.string(),
  async run({ how }) {
    if (how === "date") return String(Date.now());
    if (how === "random") return String(Math.random());
    await Promise.resolve();
    return firstWord([]);
  },
});

function firstWord(words: string[]): string {
  return (words[0] as string).toUpperCase(); // The traceback ends here.
}

export default plugin({
  name: "probe",
  version: "1.0.0",
  token: { query: "api_key" },
  hmac: { message: "{method} {path}", keyEncoding: "hex", headers: { "X-Signature": "{signature}" } },
  witness: "me",
  settings: Settings,
  resources: { job },
  dataSources: { dice, names },
  functions: { total, echo, year, digest, misbehave },
});
