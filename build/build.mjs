// Makes dist/: a self-contained bundle for each extension, the suite, the command and the policy's JSON Schema.
import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import writeFileAtomic from "write-file-atomic";
import { hashOf, STAMP } from "./freshness.mjs";
import {
  evaluate,
  KEY_RULES,
  noSignalExit,
  precompiledChecks,
  requiredBuiltins,
  separateKeyRules,
  separateParts,
} from "./plugins.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const dist = join(root, "dist");
const sources = new Set(["package.json", "build/build.mjs", "build/plugins.mjs"]);

/** @param {import("esbuild").BuildOptions} options */
async function bundle(options) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    outdir: dist,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    minify: true,
    sourcemap: true,
    sourcesContent: false, // The package ships its sources.
    format: "esm",
    platform: "node",
    target: "node26",
    // yaml's Node entry is CommonJS, which cannot be tree-shaken.
    alias: { yaml: fileURLToPath(new URL("browser/index.js", import.meta.resolve("yaml/package.json"))) },
    loader: { ".md": "text", ".yml": "text" },
    // write-file-atomic is CommonJS and reads __filename.
    define: { __filename: "import.meta.url" },
    ...options,
    plugins: [requiredBuiltins, noSignalExit, precompiledChecks, ...(options.plugins ?? [])],
    write: false,
    metafile: true,
  });
  for (const input of Object.keys(metafile.inputs)) if (!/node_modules|:/.test(input)) sources.add(input);
  return outputFiles.map(({ path, text }) => ({ name: basename(path), text }));
}

const extensions = readdirSync(join(root, "extensions"), { withFileTypes: true }).filter((entry) =>
  entry.isDirectory(),
);
/** @type {Record<string, string>} */
const parts = {};
const plugins = [separateKeyRules];
const bundles = await Promise.all([
  bundle({ entryPoints: extensions.map(({ name }) => ({ in: `extensions/${name}/index.ts`, out: name })) }),
  bundle({ entryPoints: { cli: "cli/start.mjs", command: "cli/main.ts" }, plugins }),
  bundle({ entryPoints: { suite: "extensions/suite.ts" }, plugins: [...plugins, separateParts(parts)] }),
  bundle({
    entryPoints: { "key-rules": KEY_RULES },
    format: "cjs",
    outExtension: { ".js": ".cjs" },
    define: {},
    sourcemap: false,
  }),
]);
bundles.push(await bundle({ entryPoints: parts, plugins }));
const { PolicyFile } = await evaluate(join(root, "shared/policy/schema.ts"));
const files = [{ name: "policy.schema.json", text: `${JSON.stringify(PolicyFile, null, 2)}\n` }, ...bundles.flat()];

// A fleet may build and load at once: each file appears whole, and the stamp, which entry.mjs looks for, comes last.
const listed = [...sources].sort();
files.push({ name: basename(STAMP), text: JSON.stringify({ files: listed, hash: hashOf(root, listed) }) });
mkdirSync(dist, { recursive: true });
for (const { name, text } of files) {
  writeFileAtomic.sync(join(dist, name), text, { fsync: false, mode: name === "cli.mjs" ? 0o755 : 0o644 });
}
for (const name of readdirSync(dist)) {
  if (/\.mjs(\.map)?$/.test(name) && !files.some((file) => file.name === name))
    rmSync(join(dist, name), { force: true });
}
