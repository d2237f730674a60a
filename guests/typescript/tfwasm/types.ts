/** Terraform's types: the `t` of `t.string()`. */

import { Misfit, token } from "./errors.ts";
import { Decimal, isNumber, isObject, type Json, NUMERAL } from "./exact.ts";
import { members, misfit, objectKind } from "./objects.ts";
import { type AnySchema, Schema } from "./schema.ts";
import { type Tagging, unionKind } from "./unions.ts";

function numeral(value: unknown): string {
  if (isNumber(value) || (typeof value === "string" && NUMERAL.test(value))) return String(value);
  throw misfit("a number", value);
}

function whole(value: unknown): bigint {
  const [, integral = "", fraction = "", exponent = "0"] = /^(-?\d+)\.?(\d*)(?:e(.*))?$/i.exec(numeral(value)) ?? [];
  const digits = BigInt(integral + fraction);
  const shift = BigInt(Number(exponent) - fraction.length);
  if (shift >= 0n) return digits * 10n ** shift;
  if (digits % 10n ** -shift !== 0n) throw new Misfit("must be a whole number, not a fraction");
  return digits / 10n ** -shift;
}

function tooLarge(remedy: string): Misfit {
  return new Misfit(`is too large for a JavaScript number to hold exactly; the plugin must declare it as ${remedy}`);
}

export function string(): Schema<string> {
  return new Schema({
    declared: "string",
    read(value) {
      // Ids are often numbers in an API and strings in Terraform.
      if (typeof value === "string" || isNumber(value)) return String(value);
      throw misfit("a string", value);
    },
  });
}

export function boolean(): Schema<boolean> {
  return new Schema({
    declared: "bool",
    read(value) {
      if (typeof value === "boolean") return value;
      throw misfit("a bool", value);
    },
  });
}

/** A whole number up to 2^53. A larger one is an error, never rounded. */
export function integer(): Schema<number> {
  return new Schema({
    declared: "integer",
    read(value) {
      const number = Number.isSafeInteger(value) ? value : Number(whole(value));
      if (Number.isSafeInteger(number)) return number;
      throw tooLarge("t.bigint()");
    },
  });
}

/** A whole number of any size. */
export function bigint(): Schema<bigint> {
  return new Schema({ declared: "integer", read: whole });
}

/** A floating-point number. A long fraction is rounded; a whole number that would be is an error. */
export function number(): Schema<number> {
  return new Schema({
    declared: "number",
    read(value) {
      const rounded = Number(numeral(value));
      if (Math.abs(rounded) < 2 ** 53 || (Number.isFinite(rounded) && whole(rounded) === whole(value))) return rounded;
      throw tooLarge("t.bigint() or t.decimal()");
    },
  });
}

/** A number with all its digits. */
export function decimal(): Schema<Decimal> {
  return new Schema({ declared: "number", read: (value) => new Decimal(numeral(value)) });
}

/** Any value, as plain JSON. */
export function dynamic(): Schema<Json> {
  return new Schema({ declared: "dynamic", read: (value) => value }, {}, { nullable: true });
}

/** One of some strings. */
export function choice<const T extends string>(...choices: T[]): Schema<T> {
  return new Schema({
    declared: "string",
    choices,
    read(value) {
      if (choices.includes(value as T)) return value;
      throw value === null ? misfit("a string", value) : new Misfit(`must be one of ${choices.join(", ")}`);
    },
  });
}

function items(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  throw misfit("an array", value);
}

function sequence<S, P>(type: "list" | "set", element: Schema<S, P, unknown>): Schema<S[], P[]> {
  return new Schema({
    declared: { [type]: element.kind.declared },
    choices: element.kind.choices,
    attributes: element.kind.attributes,
    empty: () => [],
    read: (value, source) => items(value).map((item, index) => element.load(item, source, `/${index}`)),
    write: (value, target) => (Array.isArray(value) ? value.map((item) => element.write(item, target)) : value),
  });
}

/** Declarations, validators included, go on the list and not on its element. */
export function list<S, P>(element: Schema<S, P, unknown>): Schema<S[], P[]> {
  return sequence("list", bare(element));
}

/** A set in Terraform, and an array in no particular order here. */
export function set<S, P>(element: Schema<S, P, unknown>): Schema<S[], P[]> {
  return sequence("set", bare(element));
}

function mapValues(entries: object, convert: (item: unknown, key: string) => unknown): object {
  return Object.fromEntries(Object.entries(entries).map(([key, item]) => [key, convert(item, key)]));
}

export function map<S, P>(element: Schema<S, P, unknown>): Schema<Record<string, S>, Record<string, P>> {
  return new Schema({
    declared: { map: bare(element).kind.declared },
    choices: element.kind.choices,
    attributes: element.kind.attributes,
    empty: () => ({}),
    read: (value, source) => mapValues(members(value), (item, key) => element.load(item, source, token(key))),
    write: (value, target) => (isObject(value) ? mapValues(value, (item) => element.write(item, target)) : value),
  });
}

/** An element has only a type, so `sensitive` on one would otherwise be lost without a word. */
function bare<S extends AnySchema>(element: S): S {
  const misplaced = Object.keys(element.declared).find((name) => name !== "description" && name !== "optional");
  if (misplaced) throw new TypeError(`declare ${misplaced} on the collection, not on its element`);
  return element;
}

type Each<F, Part extends "state" | "plan"> = {
  -readonly [N in keyof F]: F[N] extends AnySchema ? F[N]["types"][Part] : never;
};

export function tuple<const F extends AnySchema[]>(...elements: F): Schema<Each<F, "state">, Each<F, "plan">> {
  return new Schema({
    declared: { tuple: elements.map((element) => bare(element).kind.declared) },
    read(value, source) {
      const found = items(value);
      if (found.length !== elements.length) throw new Misfit(`must have ${elements.length} elements`);
      return elements.map((element, index) => element.load(found[index], source, `/${index}`));
    },
    write: (value, target) =>
      Array.isArray(value) ? value.map((item, index) => elements[index]?.write(item, target) ?? item) : value,
  });
}

type Marked<F> = { [N in keyof F]: F[N] extends Schema<unknown, unknown, true> ? N : never }[keyof F];
type KeyOf<F> = Pick<Each<F, "state">, [Marked<F>] extends [never] ? "id" & keyof F : Marked<F>>;

/** A member keeps its name in the API, and is in snake case in Terraform. */
export function object<F extends Record<string, AnySchema>>(
  fields: F,
): Schema<Each<F, "state">, Each<F, "plan">, KeyOf<F>> {
  return new Schema(objectKind(fields));
}

type OneOf<Values> = {
  [N in keyof Values]: Pick<Values, N> & { [Other in Exclude<keyof Values, N>]?: null };
}[keyof Values];

/** One of several variants. Exactly one member is set, and the others are null. */
export function union<F extends Record<string, AnySchema>>(
  variants: F,
  tagging: Tagging = {},
): Schema<OneOf<Each<F, "state">>, OneOf<Each<F, "plan">>> {
  return new Schema(unionKind(variants, tagging));
}

/** A union's variant with no data, which is `true` when chosen. */
export function unit(): Schema<true> {
  return new Schema({ ...boolean().kind, choices: [true] });
}
