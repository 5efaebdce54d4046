// What both hosts' manifests load. Some installers run no `prepare`, so the suite is built here if it is missing.
const { existsSync } = process.getBuiltinModule("node:fs");
const { fileURLToPath } = process.getBuiltinModule("node:url");

const root = fileURLToPath(new URL(".", import.meta.url));
const suite = `${root}dist/suite.mjs`;

function build() {
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  // BUN_BE_BUN makes a compiled host run the script as Bun would.
  const env = { ...process.env, BUN_BE_BUN: "1" };
  const { status, stderr } = spawnSync(process.execPath, [`${root}build/build.mjs`], { env, encoding: "utf8" });
  if (status !== 0) {
    throw new Error(`evenkeel could not be built, so it guards nothing. Run \`npm install\` in ${root}\n${stderr}`);
  }
}

/** @param {unknown} api */
export default async function evenkeel(api) {
  if (!existsSync(suite)) build();
  // A computed name also keeps omp from parsing the whole bundle at the first launch.
  await (await import(suite)).default(api);
}
