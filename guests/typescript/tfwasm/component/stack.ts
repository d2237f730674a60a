/** Stack traces that point at the author's files, and not at the bundle. */

import { signingAdvice } from "./signing.ts";

const MAX_FRAMES = 50;

function frame(site: NodeJS.CallSite): string[] {
  const spans = site.isNative() ? undefined : TFWASM_SOURCE_LINES[site.getLineNumber() ?? 0];
  const span = spans?.findLast(([column]) => column <= (site.getColumnNumber() ?? 0)) ?? spans?.[0];
  if (!span) return [];
  const name = site.getFunctionName();
  return [name ? `    at ${name} (${span[1]})` : `    at ${span[1]}`];
}

Error.stackTraceLimit = MAX_FRAMES;
Error.prepareStackTrace = (_, sites) => sites.flatMap(frame).join("\n");

/** The error, then its frames and those of its causes. */
export function describe(thrown: unknown): string {
  const chain = new Set([thrown]);
  for (const error of chain) if (error instanceof Error && error.cause !== undefined) chain.add(error.cause);
  const one = (error: unknown) =>
    error instanceof Error ? [signingAdvice(error) ?? error, error.stack].filter(Boolean).join("\n\n") : String(error);
  return [...chain].map(one).join("\n\nCaused by ");
}
