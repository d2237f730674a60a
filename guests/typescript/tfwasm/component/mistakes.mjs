/** Says why a build failed, in terms of the author's files. */

import { isBuiltin } from "node:module";
import { relative, sep } from "node:path";

const isJcos = (id) => /^\0|^jco:|[\\/]node_modules[\\/](@bytecodealliance|unenv|readable-stream)[\\/]/.test(id);

/** The nearest module outside jco that leads to `id`, and what it imports on the way. */
function culprit(bundler, id) {
  const modules = [...bundler.getModuleIds()].flatMap((each) => bundler.getModuleInfo(each) ?? []);
  const reached = new Map([[id, id]]);
  for (const [module, imported] of reached) {
    if (module !== id && !isJcos(module)) return { module, imported };
    for (const { id: importer, importedIds, dynamicallyImportedIds } of modules) {
      const leadsHere = importedIds.includes(module) || dynamicallyImportedIds.includes(module);
      if (leadsHere && !reached.has(importer)) reached.set(importer, module);
    }
  }
  return { module: "a module", imported: id };
}

/** Refuses an import that is left in the bundle and that the host will not have. */
export const importsChecked = (project) => ({
  name: "tfwasm-imports-checked",
  generateBundle(_, bundle) {
    const missing = Object.values(bundle)
      .flatMap(({ imports = [] }) => imports)
      .find((id) => !/^(tfwasm|wasi):/.test(id));
    if (!missing) return;
    const { module, imported } = culprit(this, missing);
    const file = relative(project, module).replaceAll(sep, "/");
    if (isJcos(missing) || isBuiltin(missing)) {
      const name = /node:[\w/]+$/.exec(imported)?.[0] ?? missing;
      throw new Error(
        `${file} imports ${name}, which needs an operating system. A plugin has only HTTP: use the context's requests, ` +
          "fetch, or a package that also runs in browsers.",
      );
    }
    const [name] = /^(@[^/]+\/)?[^/]+/.exec(missing);
    throw new Error(`${file} imports ${missing}, which is not installed. Run \`npm install ${name}\`.`);
  },
});

function explain({ message, errors }) {
  if (message.includes("blocking on a promise"))
    return "A module uses `await` at its top level. Move that into a method.";
  const whole = errors?.map((error) => error.message).join("\n") ?? message;
  // The bundler's paths start at this folder.
  return whole.replaceAll("../../", "").replace(/^.*JavaScript module evaluation: /, "Loading the plugin failed: ");
}

// jco prints a failure with its own stack, which would bury the cause.
const { error: print } = console;
console.error = (first, ...rest) => print(first instanceof Error ? explain(first) : first, ...rest);
