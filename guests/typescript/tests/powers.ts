/** The mock, on the plugin that `tests/tests/truth_table` runs through the real host. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { structuredClone } from "../tfwasm/component/clone.ts";
import { Decimal, plugin, resource, stringifyJson, t } from "../tfwasm/index.ts";
import { withMock } from "../tfwasm/testing.ts";
import { batch, lease, login, memo, monitor, restart, search, shelf, tenant } from "./truth.ts";

test("a login gives the session that later calls see", () =>
  withMock(
    async (mock) => {
      await assert.rejects(mock.lookUp(tenant, {}), /there is no session/);
      const json = { username: null, password: "p", phrase: "open" };
      mock.expect("POST", "sessions", { json }).reply(200, { token: "t", tenant: "acme", ttl: 60 });
      const session = {
        headers: { "X-Session": "t" },
        data: { tenant: "acme" },
        expiresInSeconds: 60,
        expiresAt: null,
      };
      assert.deepEqual(await mock.logIn(login), session);
      mock.expect("GET", "tenants/acme").reply(200, { name: "Acme" });
      assert.deepEqual(await mock.lookUp(tenant, {}), { name: "Acme" });
      const careless = (returned: string) => mock.logIn(() => JSON.parse(returned));
      await assert.rejects(careless('"token"'), /must return a session/);
      await assert.rejects(careless('{"headers": {"X-Session": null}}'), /no text for the header X-Session/);
      await assert.rejects(careless('{"expiresInSeconds": "1h"}'), /expiresInSeconds must be a number/);
    },
    { standIns: { "auth.password": "p" }, settings: { zone: "z", pass_phrase: "open" } },
  ));

test("a lease is opened, renewed and closed", () =>
  withMock(async (mock) => {
    mock.expect("POST", "leases", { json: { role: "reader" } }).reply(200, { id: "a", token: "t", ttl: 30 });
    assert.deepEqual([await mock.open(lease, {}), mock.seen.renewInSeconds], [{ role: "reader", token: "t" }, 30]);
    mock.expect("PUT", "leases/a").reply(200, { id: "b", token: "t" });
    await mock.renew(lease);
    assert.equal(mock.seen.renewInSeconds, null);
    mock.expect("DELETE", "leases/b");
    await mock.close(lease);
  }));

test("a list has a filter, names and a limit", () =>
  withMock(async (mock) => {
    mock.expect("GET", "shelves?min=0").reply(200, [{ id: 1, size: 5 }, "past the limit"]);
    assert.deepEqual(await mock.list(shelf, {}, 1), [{ name: "shelf of 5", state: { id: "1", size: 5 } }]);
    const careless = resource(shelf.schema, { ...shelf.methods, list: () => JSON.parse('{"items": []}') });
    await assert.rejects(mock.list(careless), /must return an array or an iterator/);
    mock.expect("POST", "graphql").reply(200, { wait: 12 });
    mock.expect("POST", "graphql").reply(200, { data: { names: ["a"] } });
    assert.deepEqual(await mock.lookUp(search, {}), { names: ["a"] });
  }));

test("an action reports progress, and hooks run", () =>
  withMock(async (mock) => {
    mock.expect("POST", "restarts", { json: { times: 1, password: "p" } });
    await mock.invoke(restart, { password: "p" });
    assert.deepEqual(mock.seen.progress, ["restart 1 of 1"]);
    assert.equal(mock.validate(restart, { times: 13 })[0]?.path, "/times");
    assert.deepEqual((await mock.plan(batch, null, { serial: 7n, price: new Decimal(1) })).set, {
      "/label": "batch 7",
    });
  }));

test("a plugin with a login alone has an endpoint", () => {
  assert.match(stringifyJson(plugin({ name: "a", version: "1", login }).manifest), /"endpoint":{},"login":true/);
});

test("an update clears only what the user had set", () =>
  withMock(async (mock) => {
    const Item = t.object({
      id: t.string().computed(),
      zone: t.string().computed({ optional: true }).nullable(),
      title: t.string().optional().api("meta.title"),
      local: t.string().optional().api(null),
    });
    const item = resource(Item, {
      create: () => assert.fail(),
      read: () => assert.fail(),
      delete() {},
      update: (plan, cx) => cx.put(["items"], { json: cx.withCleared(plan) }).parse(Item),
    });
    mock.expect("PUT", "items", { json: { meta: { title: null } } }).reply(200, { id: 1 });
    await mock.update(item, { id: "1", zone: "a", title: "b", local: "c" }, { zone: null, title: null, local: null });

    const note = { id: "1", text: "hi", colour: null, owner: null, labels: null, pin: null };
    mock.expect("PATCH", "notes/1", { json: { text: null, owner: { name: "ann" } } }).reply(200, { id: 1 });
    await mock.update(memo, note, { text: null, owner: { name: "ann", email: null } });
  }));

test("a change of variant clears the members of the old one", () =>
  withMock(async (mock) => {
    const prior = { id: "1", colour: "red", check: { http: { url: "/a" } } };
    for (const [body, check, json] of [
      ["withCleared", { off: true }, { colour: "red", type: "off", url: null }],
      ["mergePatch", { off: true }, { type: "off", url: null }],
      ["mergePatch", { http: { url: "/b" } }, { type: "http", url: "/b" }],
    ] as const) {
      const changing = resource(monitor.schema, {
        ...monitor.methods,
        update(plan, cx) {
          cx.put(["it"], { json: cx[body](plan) });
          return plan;
        },
      });
      mock.expect("PUT", "it", { json });
      await mock.update(changing, prior, { check });
    }
  }));

test("structuredClone copies as Node.js does", () => {
  const bytes = new Uint16Array([1, 2, 3]);
  const original = {
    ...JSON.parse('{"__proto__": {"a": 1}}'),
    all: [1n, null, new Date(5), /a/g, new Map([[{}, new Set([[1]])]]), bytes.subarray(1), new DataView(bytes.buffer)],
  };
  original.self = original;
  const copy = structuredClone(original);
  assert.deepEqual(copy, globalThis.structuredClone(original));
  assert.ok(copy.self === copy && copy.all[5].buffer === copy.all[6].buffer && copy.all[5].buffer !== bytes.buffer);
  assert.throws(() => structuredClone({ run() {} }), /a function cannot be cloned/);
});
