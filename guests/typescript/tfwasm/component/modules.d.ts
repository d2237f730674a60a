/** The modules that exist only in the build: the imports of `wit/world.wit`, and what `bundle.mjs` provides. */

declare module "tfwasm:plugin/call@1.0.0" {
  const call: import("../host.ts").Host & { refused(): void };
  export default call;
}

declare module "tfwasm:plugin/log@1.0.0" {
  const log: Pick<import("../host.ts").Host, "log">;
  export default log;
}

declare module "tfwasm:plugin/wait@1.0.0" {
  const wait: { backoff(attempt: number): void; sleep(milliseconds: bigint): void };
  export default wait;
}

declare module "tfwasm:plugin/http@1.0.0" {
  type WireRequest = import("../host.ts").WireRequest;
  type WireResponse = import("../host.ts").WireResponse;
  const http: {
    send(request: WireRequest): WireResponse;
    query(request: WireRequest): WireResponse;
    idempotencyHeader(name: string): void;
    resend(request: WireRequest, setback: string): WireResponse;
    resendAfter(request: WireRequest, milliseconds: bigint): WireResponse;
    listedIn(listing: object): void;
    queryPage(request: WireRequest): WireResponse;
    readPage(
      request: WireRequest,
      response: WireResponse,
      items: string,
      paging: object,
      more: string | null,
    ): { items: string; next: WireRequest | null };
  };
  export default http;
}

declare module "wasi:random/random@0.2.12" {
  const random: { getRandomBytes(length: bigint): Uint8Array };
  export default random;
}

declare module "tfwasm:project" {
  const plugin: import("../plugin.ts").Plugin;
  export default plugin;
}

/** For each line of the bundle that is not the SDK's: the columns from which a line of source applies. */
declare const TFWASM_SOURCE_LINES: Record<number, [column: number, place: string][]>;
