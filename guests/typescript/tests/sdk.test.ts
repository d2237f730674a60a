import assert from "node:assert/strict";
import { test } from "node:test";
import type { Infer } from "../tfwasm/index.ts";
import {
  Decimal,
  Failure,
  func,
  GONE,
  HttpError,
  parseJson,
  plugin,
  resource,
  stringifyJson,
  t,
} from "../tfwasm/index.ts";
import { withMock } from "../tfwasm/testing.ts";
import "./powers.ts";
import "./unions.ts";

const Label = t.object({
  owner: t.string().key().api(null),
  id: t.string().computed().key(),
  maxSize: t.integer().optional().range(1),
  token: t.string().optional().writeOnly().conflictsWith("maxSize"),
});

const label = resource(Label, {
  async create(plan, cx) {
    // @ts-expect-error: what is computed may be null in a plan
    plan.id satisfies string;
    const created = cx.post([plan.owner, "labels"], { json: Label.toApi(plan) }).parse(Label);
    for (const _ of cx.poll()) if (await (await fetch("ready")).json()) break;
    return created;
  },
  read: ({ owner, id }, cx) => cx.find(Label, [owner, "labels", id]),
  update({ owner, id, maxSize }, cx) {
    return cx
      .patch([owner, "labels", id], { json: cx.changed("maxSize") ? { maxSize } : {} })
      .parse(Label, "data.label");
  },
  delete: ({ owner, id }, cx) => cx.delete([owner, "labels", id]),
});

const LABEL: Infer<typeof Label> = { owner: "a/b", id: "7", maxSize: 1, token: null };
const LABEL_URL = "a%2Fb/labels/7";

test("schemas become the manifest", () => {
  const pair = t.tuple(t.map(t.choice("a")), t.dynamic());
  const urlParse = func({ parameters: { inputPair: pair.optional() }, returns: t.boolean(), run: () => true });
  const { manifest } = plugin({ name: "demo", version: "1", resources: { label }, functions: { urlParse } });
  const { resources, functions, endpoint } = JSON.parse(stringifyJson(manifest));
  const optional = { required: false, optional: true };
  assert.deepEqual(resources[0].attributes.slice(2), [
    { name: "max_size", type: "integer", ...optional, range: { min: 1, max: null } },
    { name: "token", type: "string", ...optional, write_only: true, conflicts_with: ["max_size"] },
  ]);
  const parameter = { name: "input_pair", type: { tuple: [{ map: "string" }, "dynamic"] }, nullable: true };
  assert.deepEqual([functions, endpoint], [[{ name: "url_parse", parameters: [parameter], returns: "bool" }], {}]);
  assert.throws(() => t.list(t.string().sensitive()), /declare sensitive on the collection/);
});

test("numbers are exact or refused", () =>
  withMock((mock) => {
    const text = "[1.5,9007199254740993,0.1000000000000000001,1e400]";
    assert.deepEqual(parseJson(text), [
      1.5,
      2n ** 53n + 1n,
      new Decimal("0.1000000000000000001"),
      new Decimal("1e400"),
    ]);
    assert.equal(stringifyJson(parseJson(text)), text);
    const cx = mock.context();
    assert.deepEqual(cx.decode(t.list(t.bigint()), parseJson("[-1.50e2, 1e21, 3.0]")), [-150n, 10n ** 21n, 3n]);
    assert.throws(() => cx.decode(t.integer(), 2n ** 53n), /declare it as t.bigint/);
    assert.throws(() => cx.decode(t.number(), 2n ** 53n + 1n), /too large/);
    assert.throws(() => cx.decode(t.integer(), 1.5), /not a fraction/);
    for (const value of [Number.NaN, new Map()]) assert.throws(() => stringifyJson([value]), /cannot be written/);
  }));

test("a create is checkpointed before it polls", () =>
  withMock(async (mock) => {
    mock.expect("POST", "o/labels", { json: { token: "t" } }).reply(201, { id: 7, other: 1 });
    mock.expect("GET", "ready").reply(200, false);
    mock.expect("GET", "ready").reply(200, true);
    const created = await mock.create(label, { owner: "o", token: "t" });
    assert.deepEqual(created, { owner: "o", id: "7", maxSize: null, token: null });
    assert.deepEqual(mock.seen.checkpoints, [{ owner: "o", id: "7", max_size: null, token: null }]);
    assert.equal(mock.seen.waits, 1);
  }));

test("an unreadable reply to a create is offered as far as it fits", () =>
  withMock(async (mock) => {
    mock.expect("POST", "o/labels").reply(201, { id: 7, maxSize: "big" });
    mock.expect("POST", "o/labels").reply(201);
    await assert.rejects(mock.create(label, { owner: "o" }), /`maxSize` in the reply .* a number, not a string$/);
    await assert.rejects(mock.create(label, { owner: "o" }), /is empty, but should be JSON$/);
    assert.deepEqual(mock.seen.checkpoints, [{ id: "7" }, {}]);
  }));

test("a refusal or a page is not the created object", async () => {
  const Team = t.object({ name: t.string().key(), size: t.integer().optional() });
  const team = resource(Team, { create: (_, cx) => cx.post(["teams"]).parse(Team), read: () => GONE, delete() {} });
  for (const [body, message] of [
    ['{"ok": false}', /`name` in the reply from teams is missing or empty$/],
    ["<p>Sign in</p>", /is not JSON: <p>Sign in<\/p>$/],
    [`<p>${"a".repeat(290)} secret-on-the-edge`, /a …$/],
    ['{"token": "secret", "size": 1', /is not JSON: (?!.*secret)/],
  ] as const) {
    await withMock(async (mock) => {
      mock.expect("POST", "teams").reply(200, undefined, { body });
      await assert.rejects(mock.create(team, { name: "theirs" }), message);
      assert.deepEqual(mock.seen.checkpoints, [{}]);
    });
  }
});

test("a query is no write, but an idempotent request is", () =>
  withMock(async (mock) => {
    const repeatable = resource(Label, {
      ...label.methods,
      create(_, cx) {
        cx.post(["search"], { readOnly: true }).parse(Label);
        cx.idempotencyHeader("Request-Id");
        return cx.post(["labels"], { retry: "idempotent" }).parse(Label);
      },
    });
    mock.expect("POST", "search").reply(200, { id: 1 });
    mock.expect("POST", "labels").reply(200, { id: 2 });
    await mock.create(repeatable, { owner: "o" });
    assert.deepEqual(mock.seen.checkpoints, [{ owner: "o", id: "2", max_size: null, token: null }]);
    assert.equal(mock.seen.idempotencyHeader, "Request-Id");
  }));

test("a link resolves as RFC 3986 says", () =>
  withMock(
    async (mock) => {
      for (const [link, url] of [
        ["/v1/operations/2?wait=1", "https://api.test/v1/operations/2?tenant=a&wait=1"],
        ["/operations/2", "https://api.test/operations/2?tenant=a"],
        ["//other.test/2", "https://other.test/2"],
        ["operations/2", "operations/2"],
      ] as const) {
        mock.expect("GET", url);
        mock.context().get([], { url: link });
        mock.expect("GET", url);
        await fetch(link);
      }
      for (const base of ["https://api.test/v1/a/jobs?page=1", "https://api.test"]) {
        mock.expect("POST", base);
        const reply = mock.context().post([], { url: base });
        for (const link of ["jobs/2", "../2?a=/b", "/2", "?page=2", "", "//other.test", "HTTP://other.test/2"]) {
          assert.equal(new URL(reply.link(link)).href, new URL(link, base).href);
        }
      }
    },
    { endpoint: "https://api.test/v1?tenant=a" },
  ));

test("only 404 and 410 mean gone", () =>
  withMock(async (mock) => {
    mock.expect("GET", LABEL_URL).reply(410);
    assert.equal(await mock.read(label, LABEL), GONE);
    mock.expect("GET", LABEL_URL).reply(200, undefined, { body: '\uFEFF{"id": 7, "maxSize": 1.0}' });
    assert.deepEqual(await mock.import(label, { owner: "a/b", id: "7" }), LABEL);
    for (const body of ["", "null", "{}", "[]", "<html>"]) {
      mock.expect("GET", LABEL_URL).reply(200, undefined, { body });
      await assert.rejects(mock.read(label, LABEL), Failure);
    }
    mock.expect("DELETE", LABEL_URL).reply(403);
    await assert.rejects(mock.delete(label, LABEL), HttpError);
    const careless = resource(Label, { ...label.methods, read: () => JSON.parse("null") });
    await assert.rejects(mock.read(careless, LABEL), /must return the object's state or GONE, not null/);
  }));

test("an update knows what changed", () =>
  withMock(async (mock) => {
    mock.expect("PATCH", LABEL_URL, { json: { maxSize: null } }).reply(200, { data: { label: { id: 7 } } });
    assert.equal((await mock.update(label, LABEL, { maxSize: null })).maxSize, null);
  }));

test("text stays text in a URL", () =>
  withMock((mock) => {
    const cx = mock.context();
    mock.expect("GET", "https://other.test/v1/%C3%A9%23/7/?k=1&a%26=x%3D&a%26=true");
    const query = { "a&": ["x=", true], none: null };
    cx.get(["é#", 7], { url: "https://other.test/v1/?k=1", query, trailingSlash: true });
    for (const segment of [null, undefined, "", ".", ".."]) {
      assert.throws(() => cx.delete(["labels", segment]), /the path segment after "labels\/" is/);
    }
  }));

test("a script that is not followed fails", async () => {
  await assert.rejects(
    withMock((mock) => mock.expect("GET", "a")),
    /never came/,
  );
  await assert.rejects(
    withMock(() => fetch("a")),
    /unexpected request/,
  );
});
