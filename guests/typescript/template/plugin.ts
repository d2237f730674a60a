/** A resource in a JSON API: create, read, update, delete and import. */

import { plugin, resource, t } from "../tfwasm/index.ts";

const Shelf = t
  .object({
    id: t.string().computed().key().describe("The service's id for the shelf, and its import id."),
    room: t.string().replace().describe("The room that the shelf stands in."),
    slots: t.integer().default(10).range(1, 50).describe("How many items fit on the shelf."),
  })
  .describe("A shelf in the inventory service.");

export const shelf = resource(Shelf, {
  create: (plan, cx) => cx.post(["shelves"], { json: Shelf.toApi(plan) }).parse(Shelf),
  read: ({ id }, cx) => cx.find(Shelf, ["shelves", id]),
  update: (plan, cx) => cx.put(["shelves", plan.id], { json: cx.withCleared(plan) }).parse(Shelf),
  delete: ({ id }, cx) => cx.delete(["shelves", id]),
});

export default plugin({
  name: "inventory",
  version: "0.1.0",
  description: "Shelves in an inventory service",
  resources: { shelf },
});
