// The esbuild plugins that make a bundle safe to load in a host, and quick to start.
import { readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { basename, resolve } from "node:path";
import { build } from "esbuild";

/**
 * Runs a TypeScript module now, and returns its exports.
 * @param {string} path
 * @returns {Promise<Record<string, unknown>>}
 */
export async function evaluate(path) {
  const { outputFiles } = await build({
    entryPoints: [path],
    bundle: true,
    format: "cjs",
    platform: "node",
    write: false,
    plugins: [noSignalExit],
  });
  const module = { exports: {} };
  new Function("module", "require", outputFiles[0]?.text ?? "")(module, process.getBuiltinModule);
  return module.exports;
}

/**
 * `import` of a Node module evaluates every lazy export (node:fs pulls in all of streams), and esbuild's own interop
 * copies every export for each importer. This way reads only the names that are used.
 * @type {import("esbuild").Plugin}
 */
export const requiredBuiltins = {
  name: "required-builtins",
  setup(build) {
    build.onResolve({ filter: /^[a-z_:/]+$/ }, ({ path, kind }) => {
      const namespace = kind === "require-call" ? "required" : "imported";
      return isBuiltin(path) ? { path: path.replace(/^(node:)?/, "node:"), namespace, sideEffects: false } : undefined;
    });
    build.onLoad({ filter: /./, namespace: "required" }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule("${path}");`,
    }));
    build.onLoad({ filter: /./, namespace: "imported" }, ({ path }) => {
      const names = Object.keys(process.getBuiltinModule(path) ?? {}).filter((name) => /^\w+$/.test(name));
      const lines = names.map(
        (name) => `const _${name} = /* @__PURE__ */ get("${name}"); export { _${name} as ${name} };`,
      );
      const head = `const all = process.getBuiltinModule("${path}"); const get = (name) => all[name]; export default all;`;
      return { contents: [head, ...lines].join("\n") };
    });
  },
};

/**
 * signal-exit, which write-file-atomic loads, captures omp's load-time exit guard and fails a healthy `omp -p`.
 * @type {import("esbuild").Plugin}
 */
export const noSignalExit = {
  name: "no-signal-exit",
  setup(build) {
    build.onResolve({ filter: /^signal-exit$/ }, ({ path }) => ({ path, namespace: "no-op" }));
    build.onLoad({ filter: /./, namespace: "no-op" }, () => ({ contents: "export const onExit = () => () => {};" }));
  },
};

const CHECK = /^(export const (\w+) = )compile\(\w+\);$/gm;

/**
 * Replaces each schema's check with the code that TypeBox generates for it, and lets the schema itself be dropped.
 * @type {import("esbuild").Plugin}
 */
export const precompiledChecks = {
  name: "precompiled-checks",
  setup(build) {
    build.onLoad({ filter: /shared[\\/](state|policy|task)[\\/][\w-]+\.ts$/ }, async ({ path }) => {
      const source = readFileSync(path, "utf8").replace(/\bType\.\w+\(/g, "/* @__PURE__ */ $&");
      const checks = /** @type {Record<string, {code: string}>} */ (source.match(CHECK) && (await evaluate(path)));
      // At the end, so that the source map's lines stay true.
      const makers = [...source.matchAll(CHECK)].map(
        ([, , name = ""]) => `function ${name}Maker() {${checks[name]?.code}}`,
      );
      return { contents: source.replace(CHECK, "$1/* @__PURE__ */ $2Maker();") + makers.join("\n"), loader: "ts" };
    });
  },
};

/**
 * Leaves each `import()` to a bundle of its own, which is added to `parts`. Code splitting would also cut the start-up
 * path into many files, and each costs a host half a millisecond.
 * @param {Record<string, string>} parts
 * @returns {import("esbuild").Plugin}
 */
export function separateParts(parts) {
  return {
    name: "separate-parts",
    setup(build) {
      build.onResolve({ filter: /\.ts$/ }, ({ kind, path, resolveDir }) => {
        if (kind !== "dynamic-import") return undefined;
        const name = `suite-${basename(path, ".ts")}`;
        const source = resolve(resolveDir, path);
        parts[name] ??= source;
        if (parts[name] !== source)
          throw new Error(`${parts[name]} and ${source} would both become ${name}.mjs; rename one`);
        return { path: `./${name}.mjs`, external: true };
      });
    },
  };
}

export const KEY_RULES = "@secretlint/secretlint-rule-preset-recommend";

/**
 * Leaves secretlint's rules, which are large and seldom needed, in a file of their own.
 * @type {import("esbuild").Plugin}
 */
export const separateKeyRules = {
  name: "separate-key-rules",
  setup(build) {
    build.onResolve({ filter: new RegExp(KEY_RULES) }, ({ path }) => ({ path, namespace: "key-rules" }));
    build.onLoad({ filter: /./, namespace: "key-rules" }, () => ({
      contents: `export const { rules } = process.getBuiltinModule("node:module").createRequire(import.meta.url)("./key-rules.cjs");`,
    }));
  },
};
