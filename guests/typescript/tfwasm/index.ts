/** Write a tfwasm plugin in TypeScript: declare schemas, make calls, and leave the rest to the host. */

export { action, dataSource, ephemeralResource, func, resource, type Session } from "./capabilities.ts";
export type { Context } from "./context.ts";
export { Failure } from "./errors.ts";
export { Decimal, type Json, parseJson, stringifyJson } from "./exact.ts";
export type { PartialValue, Planned } from "./hooks.ts";
export type { Paging } from "./host.ts";
export { GONE, HttpError, type Reply, type RequestOptions } from "./http.ts";
export { plugin } from "./plugin.ts";
export type { Infer, Schema } from "./schema.ts";
export * as t from "./types.ts";
