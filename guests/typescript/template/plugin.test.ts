import assert from "node:assert/strict";
import { test } from "node:test";
import { GONE } from "../tfwasm/index.ts";
import { withMock } from "../tfwasm/testing.ts";
import { shelf } from "./plugin.ts";

test("a shelf is created, changed and deleted", () =>
  withMock(async (mock) => {
    const creation = mock.expect("POST", "shelves", { json: { room: "attic", slots: 10 } });
    creation.reply(201, { id: 7, room: "attic", slots: 10 });
    const created = await mock.create(shelf, { room: "attic" });
    assert.equal(created.id, "7");

    const change = mock.expect("PUT", "shelves/7", { json: { room: "attic", slots: 20 } });
    change.reply(200, { id: 7, room: "attic", slots: 20 });
    const changed = await mock.update(shelf, created, { slots: 20 });
    assert.equal(changed.slots, 20);

    mock.expect("DELETE", "shelves/7").reply(204);
    await mock.delete(shelf, changed);

    mock.expect("GET", "shelves/7").reply(404);
    assert.equal(await mock.read(shelf, changed), GONE);
  }));
