import assert from "node:assert/strict";
import { test } from "node:test";
import { t } from "../tfwasm/index.ts";
import { withMock } from "../tfwasm/testing.ts";

const variants = {
  http: t.object({ url: t.string() }),
  tcp: t.object({ url: t.string(), port: t.integer() }).api("net.tcp"),
  off: t.unit(),
};
const Tagged = t.union(variants, { tag: "type" });

const http = { url: "u" };
const tcp = { url: "u", port: 22 };
const NONE = { http: null, tcp: null, off: null };

test("each way of tagging is written and read", () =>
  withMock((mock) => {
    const kind = (name: string) => ({ kind: { name } });
    const values = [{ http }, { tcp }, { off: true }] as const;
    for (const [tagging, bodies] of [
      [{}, [{ http }, { "net.tcp": tcp }, "off"]],
      [{ tag: "type" }, [{ type: "http", ...http }, { type: "net.tcp", ...tcp }, { type: "off" }]],
      [
        { tag: "kind.name", content: "config" },
        [{ ...kind("http"), config: http }, { ...kind("net.tcp"), config: tcp }, kind("off")],
      ],
      [{ untagged: true }, [http, tcp, "off"]],
    ] as const) {
      const Check = t.union(variants, tagging);
      values.forEach((value, index) => {
        assert.deepEqual(Check.toApi(value), bodies[index]);
        assert.deepEqual(mock.context().decode(Check, bodies[index]), { ...NONE, ...value });
      });
    }
    const Port = t.union({ number: t.integer(), name: t.string(), any: t.unit() }, { untagged: true });
    const ports = mock.context().decode(t.list(Port), [80, "80", "any"]);
    assert.deepEqual([ports[0]?.number, ports[1]?.name, ports[2]?.any], [80, "80", true]);
    // @ts-expect-error: only one variant can be set
    assert.throws(() => Tagged.toApi({ http, tcp }), /exactly one/);
  }));

test("a flattened union shares its parent's object", () =>
  withMock((mock) => {
    const Monitor = t.object({ name: t.string(), check: Tagged.optional().flatten() });
    for (const [check, body] of [
      [
        { ...NONE, http },
        { name: "a", type: "http", ...http },
      ],
      [null, { name: "a" }],
    ] as const) {
      assert.deepEqual(Monitor.toApi({ name: "a", check }), body);
      assert.deepEqual(mock.context().decode(Monitor, body), { name: "a", check });
    }
  }));

test("a reply that fits no variant is named, and so is a wrong declaration", () =>
  withMock((mock) => {
    const cx = mock.context();
    assert.throws(() => cx.decode(Tagged, { type: "dns" }), /`type` in the reply must be one of http, net.tcp, off/);
    assert.throws(() => cx.decode(t.union(variants), { dns: {} }), /the reply is none of the expected variants/);
    assert.throws(() => cx.decode(t.union(variants, { untagged: true }), { port: 1 }), /`url` in the reply is missing/);
    assert.throws(() => t.union({ ...variants, port: t.integer() }, { tag: "type" }), /the variant port must be/);
  }));
