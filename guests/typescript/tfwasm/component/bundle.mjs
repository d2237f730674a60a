/** How jco bundles a plugin for QuickJS. */

import { SourceMap } from "node:module";
import { join, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { importsChecked } from "./mistakes.mjs";

const here = fileURLToPath(new URL(".", import.meta.url));
const sdk = resolve(here, "..");
const project = resolve(sdk, "..");

/** Where each word of the bundle's lines came from, leaving out the SDK and the bundler's helpers. */
function sourceLines(code, map) {
  const places = {};
  code.split("\n").forEach((text, line) => {
    for (const { index } of text.matchAll(/[\w$]+/g)) {
      const { generatedLine, originalSource: file, originalLine } = map.findEntry(line, index);
      if (generatedLine !== line || !file) continue;
      const place = `${file}:${originalLine + 1}`;
      places[line + 1] ??= [];
      if (places[line + 1].at(-1)?.[1] !== place) places[line + 1].push([index + 1, place]);
    }
  });
  return places;
}

const stackTraces = {
  name: "tfwasm-stack-traces",
  generateBundle(_, bundle) {
    for (const [name, chunk] of Object.entries(bundle)) {
      if (name.endsWith(".map")) delete bundle[name];
      if (chunk.type !== "chunk") continue;
      const lines = sourceLines(chunk.code, new SourceMap(JSON.parse(chunk.map.toString())));
      // On the first line, so that no other moves.
      chunk.code = `const TFWASM_SOURCE_LINES = ${JSON.stringify(lines)};${chunk.code}`;
    }
  },
};

/** jco's `Response` and `Blob` share a module with its own `fetch`, which would need an import that tfwasm lacks. */
const withoutNodeHttp = {
  name: "tfwasm-without-node-http",
  resolveId: (id, importer) => (id === "node:http" && importer?.endsWith("web-globals.js") ? "\0unused" : null),
  load: (id) => (id === "\0unused" ? "export default null;" : null),
  // It would otherwise import ours, which needs those classes to load first.
  transform: (code, id) => (id.endsWith("web-globals.js") ? code.replace("globalThis.fetch", "null") : null),
};

function authorsFile(source, mapFile) {
  const file = resolve(mapFile, "..", source);
  const isHidden = file.startsWith(sdk + sep) || !file.startsWith(project + sep) || file.includes("@bytecodealliance");
  return isHidden || source.includes("\0") ? "" : relative(project, file).replaceAll(sep, "/");
}

const from = (module, ...names) => names.map((name) => [name, [module, name]]);
const timers = ["setTimeout", "clearTimeout", "setInterval", "clearInterval", "queueMicrotask"];

export default {
  external: [/^tfwasm:plugin\//],
  resolve: {
    // A package's build for workers or browsers uses `fetch`, where the one for Node.js would need sockets.
    conditionNames: ["worker", "browser", "module"],
    aliasFields: [["browser"]],
    // Code that imports the npm package must get the copy of the SDK that is joined to the host.
    alias: { "tfwasm:project": join(project, "plugin.ts"), tfwasm$: join(sdk, "index.ts") },
  },
  transform: {
    // The newest edition without `async`; see loop.ts.
    target: "es2016",
    inject: Object.fromEntries([
      ...from(join(here, "globals.ts"), "console", ...timers),
      ...from(join(here, "web.ts"), "fetch", "Request"),
      ["globalThis.fetch", [join(here, "web.ts"), "fetch"]],
      ...from("node:url", "URL", "URLSearchParams"),
    ]),
  },
  // The engine has all that cannot be rewritten for that edition, such as bigint.
  checks: { toleratedTransform: false },
  output: { sourcemap: "hidden", sourcemapPathTransform: authorsFile },
  plugins: [importsChecked(project), stackTraces, withoutNodeHttp],
  // jco rewrites parts of its own polyfills, whose lines are never shown, without a source map. Imports have their own check.
  onLog: (level, log, report) => ["SOURCEMAP_BROKEN", "UNRESOLVED_IMPORT"].includes(log.code) || report(level, log),
};
