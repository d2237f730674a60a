/** Failures, as the user sees them. */

export function token(step: string | number): string {
  return `/${String(step).replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

/** The JSON Pointer of a place that is written as `rules.0.port`, or as a pointer already. */
export function pointer(place: string | number): string {
  const text = String(place);
  return text === "" || text.startsWith("/") ? text : text.split(".").map(token).join("");
}

/** A failure that the user can act on, shown without a stack trace. */
export class Failure extends Error {
  readonly path: string | null;
  readonly refused: boolean;

  /**
   * `at` is the attribute to point at, such as `"rules.0.port"`, or the position of a function's argument.
   * `refused` says that the API definitely refused, so that this call made and changed nothing.
   */
  constructor(message: string, options: { at?: string | number | null; refused?: boolean } = {}) {
    super(message);
    this.refused = options.refused ?? false;
    this.path = options.at == null ? null : pointer(options.at);
  }
}

/** A value that does not fit its type. It gathers its path on the way out. */
export class Misfit extends Error {
  path = "";

  about(subject: string, at?: string): Failure {
    const place = this.path ? `\`${this.path.slice(1)}\` in ${subject}` : subject;
    return new Failure(`${place} ${this.message}`, { at: at ?? null });
  }
}

/** Runs `read`, and turns a misfit into what `explain` makes of it. */
export function explaining<T>(read: () => T, explain: (misfit: Misfit) => Error): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof Misfit ? explain(error) : error;
  }
}
