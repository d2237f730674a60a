/** What `truth.ts` adds to try the JavaScript runtime. */

import { createHash, createSign } from "node:crypto";
import { dataSource, func, t } from "../tfwasm/index.ts";

export const dice = dataSource(t.object({ rolls: t.list(t.string()).computed() }), {
  read() {
    const rolls = [Math.random(), Math.random(), crypto.randomUUID(), ...crypto.getRandomValues(new BigUint64Array(2))];
    return { rolls: rolls.map(String) };
  },
});

export const web = dataSource(t.object({ greeting: t.string().computed() }), {
  async read(_, cx) {
    await new Promise((resolve) => setTimeout(resolve, 1));
    const [first, second] = await Promise.all([
      fetch("echo", { method: "POST", body: '"héllo"' }),
      fetch(
        new Request(new URL("/echo", cx.endpoint ?? ""), { method: "POST", body: new TextEncoder().encode('"🌍"') }),
      ),
    ]);
    console.log("fetched", first.status, first.headers.get("content-length"));
    return { greeting: `${await first.json()} ${await second.json()}` };
  },
});

export const year = func({
  parameters: { date: t.string() },
  returns: t.integer(),
  run: ({ date }) => new Date(`${date} UTC`).getUTCFullYear(),
});

export const digest = func({
  parameters: { text: t.string() },
  returns: t.string(),
  run: ({ text }) => createHash("sha256").update(text).digest("hex"),
});

export const misbehave = func({
  parameters: { how: t.string() },
  returns: t.string(),
  async run({ how }) {
    if (how === "date") return String(Date.now());
    if (how === "random") return String(Math.random());
    if (how === "subtle") return String(await crypto.subtle.digest("SHA-256", structuredClone(new Uint8Array(1))));
    if (how === "sign") return String(createSign("sha256"));
    await Promise.resolve();
    return firstWord([]);
  },
});

function firstWord(words: string[]): string {
  return (words[0] as string).toUpperCase(); // The traceback ends here.
}
