/** JSON with exact numbers: one that a `number` cannot hold is a `bigint` or a `Decimal`. */

export type Json = null | boolean | number | bigint | Decimal | string | Json[] | { [name: string]: Json };

export const NUMERAL = /^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d{1,4})?$/;

/** A number with all its digits. Hand its text to a decimal library to compute with it. */
export class Decimal {
  readonly text: string;

  constructor(value: string | number | bigint) {
    this.text = String(value);
    if (!NUMERAL.test(this.text)) throw new RangeError(`${JSON.stringify(this.text)} is not a decimal number`);
  }

  toString(): string {
    return this.text;
  }
}

/** Every decimal of this many digits survives a trip through a `number`. */
const SAFE_DIGITS = 15;

function revive(_: string, value: unknown, context?: { source: string }): unknown {
  if (typeof value !== "number") return value;
  if (!context) throw new Error("this JavaScript engine cannot read JSON numbers exactly; use Node.js 26 or later");
  const { source } = context;
  if (/^-?\d+$/.test(source)) return Number.isSafeInteger(value) ? value : BigInt(source);
  const isShort = source.length <= SAFE_DIGITS && !/e/i.test(source);
  return isShort || String(value) === source ? value : new Decimal(source);
}

/** As `JSON.parse`, with exact numbers. */
export function parseJson(text: string): Json {
  return JSON.parse(text, revive);
}

/** As `JSON.stringify`, with exact numbers. What JSON cannot hold is an error, not null. */
export function stringifyJson(value: unknown): string {
  if (value == null) return "null";
  if (typeof value === "string" || typeof value === "boolean") return JSON.stringify(value);
  if (typeof value === "bigint" || value instanceof Decimal || Number.isFinite(value)) return String(value);
  if (Array.isArray(value)) return `[${Array.from(value, stringifyJson).join(",")}]`;
  if (typeof value === "object" && "toJSON" in value && typeof value.toJSON === "function") {
    return stringifyJson(value.toJSON());
  }
  if (Object.prototype.toString.call(value) !== "[object Object]") {
    const what = typeof value === "number" ? value : `a value of type ${Object(value).constructor.name}`;
    throw new TypeError(`${what} cannot be written as JSON; convert it first`);
  }
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return `{${members.map(([name, member]) => `${JSON.stringify(name)}:${stringifyJson(member)}`).join(",")}}`;
}

export function isNumber(value: unknown): boolean {
  return typeof value === "number" || typeof value === "bigint" || value instanceof Decimal;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Decimal);
}

export function steps(pointer: string): string[] {
  const unescaped = (step: string) => step.replaceAll("~1", "/").replaceAll("~0", "~");
  return pointer.split("/").slice(1).map(unescaped);
}

/** Sets the member at `path`, making the objects on the way. */
export function put(body: object, path: readonly string[], value: unknown): void {
  let parent = body as Record<string, unknown>;
  path.forEach((step, depth) => {
    parent[step] = depth === path.length - 1 ? value : (member(parent, [step]) ?? {});
    parent = parent[step] as typeof parent;
  });
}

/** What is at `path`, or null. */
export function member(value: unknown, path: readonly string[]): Json {
  let found = value;
  for (const step of path) {
    found = typeof found === "object" && found && Object.hasOwn(found, step) ? Reflect.get(found, step) : null;
  }
  return (found ?? null) as Json;
}
