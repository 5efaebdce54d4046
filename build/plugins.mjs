// The esbuild plugins that make a bundle safe to load in a host, and quick to start.
import { isBuiltin } from "node:module";
import { basename, resolve } from "node:path";
import { build } from "esbuild";

/**
 * Runs a TypeScript module now, and returns its exports.
 * @param {string} path
 * @returns {Promise<Record<string, unknown>>}
 */
export async function evaluate(path) {
  const { outputFiles } = await build({ entryPoints: [path], bundle: true, format: "cjs", write: false });
  const module = { exports: {} };
  new Function("module", outputFiles[0]?.text ?? "")(module);
  return module.exports;
}

/**
 * `import` of a Node module evaluates every lazy export (node:fs pulls in all of streams); this way does not.
 * @type {import("esbuild").Plugin}
 */
export const requiredBuiltins = {
  name: "required-builtins",
  setup(build) {
    build.onResolve({ filter: /^[a-z_:/]+$/ }, ({ path }) =>
      isBuiltin(path) ? { path: path.replace(/^node:/, ""), namespace: "builtin", sideEffects: false } : undefined,
    );
    build.onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule("node:${path}");`,
    }));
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

/**
 * Replaces shared/checks.ts with the code that TypeBox generates for it, so a healthy start never loads TypeBox.
 * @type {import("esbuild").Plugin}
 */
export const precompiledChecks = {
  name: "precompiled-checks",
  setup(build) {
    build.onLoad({ filter: /[\\/]shared[\\/]checks\.ts$/ }, async ({ path }) => {
      const checks = /** @type {Record<string, {code: string}>} */ (await evaluate(path));
      const lines = Object.entries(checks).map(
        ([name, { code }]) => `export const ${name} = /* @__PURE__ */ (() => {${code}})();`,
      );
      return { contents: lines.join("\n") };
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
        parts[name] = resolve(resolveDir, path);
        return { path: `./${name}.mjs`, external: true };
      });
    },
  };
}
