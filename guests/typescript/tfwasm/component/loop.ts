/**
 * An event loop. The engine never runs its own promise jobs during a synchronous export, so the build rewrites
 * `async` functions in terms of `Promise`, and this one's jobs go to a queue that `complete` can empty.
 */

import { host } from "./imports.ts";

type Settle = (outcome?: unknown) => unknown;

let jobs: (() => void)[] = [];
const timers = new Map<number, { due: number; run: () => void }>();
let lastTimer = 0;
/** Time passes here only while the loop sleeps. */
let now = 0;

/** Rejections that nothing has handled yet, with their reasons. */
const unhandled = new Map<object, unknown>();

export function queueMicrotask(job: () => void): void {
  jobs.push(job);
}

class QueuedPromise {
  private outcome: { failed: boolean; value: unknown } | undefined;
  private waiting: (() => void)[] = [];

  constructor(start: (resolve: Settle, reject: Settle) => void) {
    this.follow(start);
  }

  private follow(start: (resolve: Settle, reject: Settle) => void): void {
    let decided = false;
    const decide = (failed: boolean) => (value: unknown) => {
      if (decided) return;
      decided = true;
      const then = failed ? undefined : (value as PromiseLike<unknown> | null)?.then;
      if (typeof then === "function") queueMicrotask(() => this.follow(then.bind(value)));
      else this.settle(failed, value);
    };
    try {
      start(decide(false), decide(true));
    } catch (error) {
      decide(true)(error);
    }
  }

  private settle(failed: boolean, value: unknown): void {
    this.outcome = { failed, value };
    if (failed && this.waiting.length === 0) unhandled.set(this, value);
    this.waiting.splice(0).forEach(queueMicrotask);
  }

  // biome-ignore lint/suspicious/noThenProperty: this is a promise
  then(onValue?: Settle, onError?: Settle): QueuedPromise {
    unhandled.delete(this);
    return new QueuedPromise((resolve, reject) => {
      const react = () => {
        const handler = this.outcome?.failed ? onError : onValue;
        try {
          if (typeof handler === "function") resolve(handler(this.outcome?.value));
          else (this.outcome?.failed ? reject : resolve)(this.outcome?.value);
        } catch (error) {
          reject(error);
        }
      };
      if (this.outcome) queueMicrotask(react);
      else this.waiting.push(react);
    });
  }
}

// The rest of the built-in promise, such as `all` and `finally`, works on any class with `then`.
Object.setPrototypeOf(QueuedPromise, Promise);
Object.setPrototypeOf(QueuedPromise.prototype, Promise.prototype);
Object.assign(globalThis, { Promise: QueuedPromise });

type Callback = (...values: unknown[]) => void;

function schedule(id: number, delay: unknown, run: () => void): number {
  timers.set(id, { due: now + Math.max(0, Number(delay) || 0), run });
  return id;
}

export function setTimeout(callback: Callback, delay?: number, ...values: unknown[]): number {
  return schedule(++lastTimer, delay, () => callback(...values));
}

export function setInterval(callback: Callback, delay?: number, ...values: unknown[]): number {
  const id = ++lastTimer;
  const tick = () => {
    schedule(id, Math.max(1, delay ?? 1), tick);
    callback(...values);
  };
  return schedule(id, delay, tick);
}

export function clearTimeout(id: number): void {
  timers.delete(id);
}

function runNextTimer(): void {
  if (timers.size === 0) throw new Error("the plugin awaits a promise that nothing is left to settle");
  const [id, { due, run }] = [...timers].reduce((first, other) => (other[1].due < first[1].due ? other : first));
  timers.delete(id);
  if (due > now) host.sleep(due - now);
  now = due;
  run();
}

/** Runs jobs and timers until the work is done. As in Node.js, a rejection that nothing handles is a failure. */
export function complete<T>(work: T | PromiseLike<T>): T {
  let result: { value: T } | undefined;
  Promise.resolve(work).then((value) => {
    result = { value };
  });
  for (;;) {
    while (jobs.length > 0) {
      const batch = jobs;
      jobs = [];
      for (const job of batch) job();
    }
    for (const reason of unhandled.values()) throw reason;
    if (result) return result.value;
    runNextTimer();
  }
}
