/** A schema: a Terraform type, the declarations on it, and the TypeScript type that follows from both. */

import { Misfit } from "./errors.ts";
import type { Decimal } from "./exact.ts";

/** Where JSON comes from, which decides its names and what may be null. */
export type Source = "state" | "argument" | "api";

/** Where JSON goes. Unlike the state, a plan has the write-only attributes. */
export type Target = "state" | "plan" | "api";

/** A Terraform type. */
export interface Kind {
  /** As the manifest spells it. */
  declared: unknown;
  read(value: unknown, source: Source): unknown;
  /** Leaves what does not fit as it is, for the host to report. */
  write?(value: unknown, target: Target, prior?: unknown): unknown;
  empty?(): unknown;
  choices?: readonly unknown[] | undefined;
  /** Of an object, or of the objects in a collection. */
  attributes?: readonly Attribute[] | undefined;
  /** Its attributes are variants. It reads a reply that holds none as null. */
  isUnion?: boolean;
  /** The place of a union's tag in the API's JSON. */
  tag?: string[];
}

/** One member of an object, worked out when the plugin is built. */
export interface Attribute {
  member: string;
  name: string;
  schema: AnySchema;
  /** Its place in the API's JSON. Empty if it has none. */
  place: string[];
  apiPointer: string;
  /** Whether a reply may lack it. */
  hidden: boolean;
}

/** The manifest's declarations, under its names. */
interface Declared {
  description?: string;
  optional?: boolean;
  computed?: boolean;
  default?: unknown;
  block?: "nested" | "group";
  key?: boolean;
  write_only?: boolean;
  unreturned?: boolean;
  equal?: readonly string[];
  [declaration: string]: unknown;
}

/** What the SDK keeps to itself. */
interface Traits {
  nullable?: boolean;
  apiName?: string;
  flatten?: boolean;
  canonical?(value: unknown): unknown;
}

type Bound = number | bigint | Decimal | null;

export type AnySchema = Schema<unknown, unknown, unknown>;

/** The type of a schema's values. */
export type Infer<S extends AnySchema> = S["types"]["state"];

/** Terraform's name for a member: `displayName` is `display_name`. */
export function snakeCase(name: string): string {
  return name.replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z])/g, "$1$3_$2$4").toLowerCase();
}

/** `State` is a whole value, `Plan` one whose computed parts may be null, and `Key` what identifies an object. */
export class Schema<State, Plan = State, Key = false> {
  declare readonly types: { state: State; plan: Plan; key: Key };
  readonly kind: Kind;
  readonly declared: Declared;
  readonly traits: Traits;

  constructor(kind: Kind, declared: Declared = {}, traits: Traits = {}) {
    this.kind = kind;
    this.declared = declared;
    this.traits = traits;
  }

  private with<S = State, P = Plan, K = Key>(declared: Declared, traits: Traits = {}): Schema<S, P, K> {
    return new Schema(this.kind, { ...this.declared, ...declared }, { ...this.traits, ...traits });
  }

  describe(description: string) {
    return this.with({ description });
  }

  deprecated(why: string) {
    return this.with({ deprecated: why });
  }

  /** May be null. An attribute is otherwise required, unless it has a default or is computed. */
  optional() {
    return this.with<State | null, Plan | null>({ optional: true }, { nullable: true });
  }

  /** For a computed attribute that the API may leave null. */
  nullable() {
    return this.with<State | null, Plan | null>({}, { nullable: true });
  }

  /** Set by the API. With `optional` the user may set it too; a `stable` one survives updates. */
  computed(options: { optional?: boolean; stable?: boolean } = {}) {
    return this.with<State, Plan | null>({ ...options, computed: true });
  }

  default(value: Plan) {
    return this.with({ optional: true, default: this.write(value, "plan") });
  }

  /** Writes an object, or a collection of them, as blocks. A group is one block that is never null. */
  block(style: "nested" | "group" = "nested") {
    return this.with(style === "group" || this.kind.empty ? { block: style, optional: true } : { block: style });
  }

  /** Identifies the object. Without any key, `id` does. */
  key() {
    return this.with<State, Plan, true>({ key: true });
  }

  /** No two objects have the same values of all the attributes so marked. */
  unique() {
    return this.with({ unique: true });
  }

  /** A change replaces the object. */
  replace() {
    return this.with({ replace: true });
  }

  sensitive() {
    return this.with({ sensitive: true });
  }

  /** Reaches `create` and `update`, and is never stored. */
  writeOnly() {
    return this.with<State | null>({ write_only: true });
  }

  /** The API never gives it back, so the stored value is kept. */
  unreturned() {
    return this.with({ unreturned: true });
  }

  /** Null and an empty string, collection or object differ. */
  keepEmpty() {
    return this.with({ keep_empty: true });
  }

  /** Spellings that are no change. */
  equal(...rules: ("case" | "json" | "trim" | "order" | "server")[]) {
    return this.with({ equal: [...(this.declared.equal ?? []), ...rules] });
  }

  /** Gives one form for all the spellings of a value that mean the same. */
  canonical(canonical: (value: NonNullable<State>) => State) {
    return this.with({ equal: [...(this.declared.equal ?? []), "plugin"] }, { canonical });
  }

  oneOf(...choices: (string | number | bigint | boolean)[]) {
    return this.with({ one_of: choices });
  }

  range(min: Bound, max: Bound = null) {
    return this.with({ range: { min, max } });
  }

  /** A regular expression, which the host matches. It takes no lookaround, and flags only inline. */
  pattern(pattern: string) {
    return this.with({ pattern });
  }

  length(min: number | null, max: number | null = null) {
    return this.with({ length: { min, max } });
  }

  conflictsWith(...members: string[]) {
    return this.with({ conflicts_with: members.map(snakeCase) });
  }

  requires(...members: string[]) {
    return this.with({ requires: members.map(snakeCase) });
  }

  exactlyOneOf(...members: string[]) {
    return this.with({ exactly_one_of: members.map(snakeCase) });
  }

  /** For a setting: variables to fall back on, if the user allows them. */
  env(...variables: string[]) {
    return this.with({ env: variables });
  }

  /** The attribute's place in the API's JSON, such as `"meta.displayName"`. Null if it has none. */
  api(place: string | null) {
    return this.with({}, { apiName: place ?? "" });
  }

  /** Puts a union's members beside those of the object around it, in the API's JSON. */
  flatten() {
    if (!this.kind.isUnion) throw new TypeError("flatten applies to a union");
    return this.with({}, { flatten: true });
  }

  /** A request body: the API's names, without what is null or only computed. */
  toApi(value: State | Plan): unknown {
    return this.write(value, "api");
  }

  /** @internal */
  write(value: unknown, target: Target, prior?: unknown): unknown {
    return value == null ? null : (this.kind.write?.(value, target, prior) ?? value);
  }

  /** @internal */
  load(value: unknown, source: Source, place = ""): State {
    try {
      const loaded = value == null && this.traits.nullable ? null : this.kind.read(value ?? null, source);
      if (loaded === null && !this.traits.nullable) throw new Misfit("is none of the expected variants");
      return loaded as State;
    } catch (error) {
      if (error instanceof Misfit) error.path = place + error.path;
      throw error;
    }
  }
}
