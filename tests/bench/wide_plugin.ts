import { plugin, resource, t } from "./tfwasm/index.ts";

const Blob = t.object({ id: t.string().computed().key(), labels: t.map(t.string()) });

const blob = resource(Blob, {
  create: (plan, cx) => cx.post(["blobs"], { json: Blob.toApi(plan) }).parse(Blob),
  read: ({ id }, cx) => cx.find(Blob, ["blobs", id]),
  delete: ({ id }, cx) => cx.delete(["blobs", id]),
});

export default plugin({ name: "wide", version: "0.1.0", resources: { blob } });
