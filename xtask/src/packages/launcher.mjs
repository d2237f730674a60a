#!/usr/bin/env node
/** Starts the tfwasm program beside it, and tells it where jco is, since that may not be on PATH. */

import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { constants } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const isWindows = process.platform === "win32";
const program = fileURLToPath(new URL(isWindows ? "tfwasm.exe" : "tfwasm", import.meta.url));
const jco = createRequire(import.meta.url)
  .resolve.paths("@bytecodealliance/jco")
  .map((modules) => join(modules, ".bin", isWindows ? "jco.cmd" : "jco"))
  .find(existsSync);

const child = spawn(program, process.argv.slice(2), { stdio: "inherit", env: { TFWASM_JCO: jco, ...process.env } });

// The program hears Ctrl-C too. It would take a second one as an order to quit without cleaning up.
process.on("SIGINT", () => {});
for (const signal of ["SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));

child.on("error", (error) => {
  console.error(`error: cannot start ${program}: ${error.code}. Install the package for this system again`);
  process.exit(1);
});
child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
