/** What the optional steps of a resource see. Places here have Terraform's names, as in `rules.0.from_port`. */

import { pointer } from "./errors.ts";
import { type Json, member, parseJson, steps, stringifyJson } from "./exact.ts";

/** Whether one of the JSON Pointers is at, above or inside a place. */
export function touches(paths: readonly string[], place: string): boolean {
  const wanted = `${pointer(place)}/`;
  return paths.some((path) => wanted.startsWith(`${path}/`) || path.startsWith(wanted));
}

export interface WirePartial {
  value: string;
  unknown: readonly string[];
}

/** Attributes as plain JSON, some of which may not be known until apply. */
export class PartialValue {
  private readonly value: Json;
  private readonly unknown: readonly string[];

  constructor({ value, unknown }: WirePartial) {
    this.value = parseJson(value);
    this.unknown = unknown;
  }

  /** Null if the value is null or not known. */
  get(place: string): Json {
    return member(this.value, steps(pointer(place)));
  }

  /** Whether all of the value at a place is known. */
  known(place: string): boolean {
    return !touches(this.unknown, place);
  }
}

/** The host's plan, to adjust. Only computed attributes that the user left out can be set or made unknown. */
export class Planned {
  readonly plan: PartialValue;
  readonly config: PartialValue;
  readonly edits = { set: [] as [string, string][], unknown: [] as string[], replace: [] as string[] };

  constructor(plan: PartialValue, config: PartialValue) {
    this.plan = plan;
    this.config = config;
  }

  set(place: string, value: Json): void {
    this.edits.set.push([pointer(place), stringifyJson(value)]);
  }

  setUnknown(place: string): void {
    this.edits.unknown.push(pointer(place));
  }

  /** Makes a change to this attribute replace the object, this time. */
  replace(place: string): void {
    this.edits.replace.push(pointer(place));
  }
}
