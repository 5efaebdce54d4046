import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { SourceMap } from "node:module";
import { dirname } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { separateParts } from "../build/plugins.mjs";
import { root } from "./support/rig.ts";
import { scratch } from "./support/unit.ts";

const read = (file: string) => readFileSync(root(file), "utf8");

function tree(files: Record<string, string>) {
  const path = scratch();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), text);
  }
  return path;
}

test.each([
  ["cli/a.ts", "../extensions/panel/guard.ts", 1],
  ["extensions/panel/a.ts", "../../cli/command.ts", 1],
  ["extensions/panel/a.ts", "../fallback/failover.ts", 1],
  ["shared/a.ts", "../extensions/panel/guard.ts", 1],
  ["extensions/panel/a.ts", "../../shared/state/panel.ts", 0],
  ["shared/hosts/omp/a.ts", "../../session/model.ts", 1],
  ["shared/task/a.ts", "../hosts/types.ts", 1],
  ["shared/choice/a.ts", "../task/state.ts", 1],
  ["shared/policy/a.ts", "../choice/rank.ts", 1],
  ["shared/policy/a.ts", "../task/state.ts", 1],
  ["shared/state/a.ts", "../policy/load.ts", 1],
  ["shared/text/a.ts", "../state/read.ts", 1],
  ["shared/a.ts", "./state/read.ts", 1],
  ["shared/session/a.ts", "../text/text.ts", 0],
])("the linter's answer to %s importing %s is %s", (file, target, code) => {
  const path = tree({ [file]: `export { x } from "${target}";\n` });
  cpSync(root("biome.json"), path("biome.json"));
  const { status, stderr } = spawnSync(root("node_modules/.bin/biome"), ["lint", "--vcs-enabled=false", file], {
    cwd: path(),
    encoding: "utf8",
  });
  expect([status, stderr.includes("noRestrictedImports")]).toEqual([code, code === 1]);
});

test("the linter rejects a circle of imports, even of types alone", () => {
  const path = tree({
    "shared/state/a.ts": 'import type { B } from "./b.ts";\nexport type A = B[];\n',
    "shared/state/b.ts": 'import type { A } from "./a.ts";\nexport type B = { a: A };\n',
  });
  cpSync(root("biome.json"), path("biome.json"));
  const { stderr } = spawnSync(root("node_modules/.bin/biome"), ["lint", "--vcs-enabled=false"], {
    cwd: path(),
    encoding: "utf8",
  });
  expect(stderr).toContain("noImportCycles");
});

test("only the code that connects to a host asks which one it is", () => {
  const sources = ["cli", "extensions", "shared"].flatMap((folder) =>
    readdirSync(root(folder), { recursive: true }).map((file) => `${folder}/${file}`),
  );
  const asking = sources.filter((file) => file.endsWith(".ts") && /[=!]== "(omp|pi)"/.test(read(file)));
  expect(asking).toEqual(["shared/hosts/connect.ts"]);
});

test("two lazy bundles with one name stop the build", async () => {
  const path = tree({ "main.ts": 'import("./a/part.ts"); import("./b/part.ts");' });
  const options = { entryPoints: [path("main.ts")], bundle: true, write: false, logLevel: "silent" };
  await expect(build({ ...options, plugins: [separateParts({})] })).rejects.toThrow("would both become suite-part.mjs");
});

test.each([
  ["suite", "Show which model is answering, and why"],
  ["command", "pointer.json"],
])("the source map of %s leads to the line that holds %j", (name, text) => {
  const lines = read(`dist/${name}.mjs`).split("\n");
  const line = lines.findIndex((candidate) => candidate.includes(`"${text}"`));
  const map = new SourceMap(JSON.parse(read(`dist/${name}.mjs.map`)));
  const { originalSource, originalLine } = map.findEntry(line, lines[line].indexOf(`"${text}"`));
  expect(read(`dist/${originalSource}`).split("\n")[originalLine]).toContain(text);
});
