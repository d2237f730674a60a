/** `structuredClone`, which the engine lacks. */

function shell(value: object, copy: (inner: unknown) => unknown): object {
  if (value instanceof Date) return new Date(value);
  if (value instanceof RegExp) return new RegExp(value);
  if (value instanceof ArrayBuffer) return value.slice(0);
  if (ArrayBuffer.isView(value)) {
    const length = "length" in value ? value.length : value.byteLength;
    const View = Reflect.get(globalThis, Reflect.get(value, Symbol.toStringTag));
    return new View(copy(value.buffer), value.byteOffset, length);
  }
  if (value instanceof Error) return Object.assign(new Error(value.message), { name: value.name, stack: value.stack });
  return value instanceof Map ? new Map() : value instanceof Set ? new Set() : Array.isArray(value) ? [] : {};
}

export function structuredClone<T>(original: T): T {
  const copies = new Map<object, object>();
  function copy(value: unknown): unknown {
    if (typeof value === "function" || typeof value === "symbol")
      throw new TypeError(`a ${typeof value} cannot be cloned`);
    if (typeof value !== "object" || value === null) return value;
    if (copies.has(value)) return copies.get(value);
    const made = shell(value, copy);
    copies.set(value, made);
    if (made instanceof Map) for (const [key, item] of value as typeof made) made.set(copy(key), copy(item));
    else if (made instanceof Set) for (const item of value as typeof made) made.add(copy(item));
    else if (!ArrayBuffer.isView(made)) {
      // Assigning would let a member named `__proto__` replace the prototype.
      for (const [name, item] of Object.entries(value)) {
        Object.defineProperty(made, name, { value: copy(item), writable: true, enumerable: true, configurable: true });
      }
    }
    return made;
  }
  return copy(original) as T;
}
