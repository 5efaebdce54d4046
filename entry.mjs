// What both hosts' manifests load. It builds the suite if an installer has not, or if the sources have changed since.
import { isFresh } from "./build/freshness.mjs";

const root = process.getBuiltinModule("node:url").fileURLToPath(new URL(".", import.meta.url));

function build() {
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  // BUN_BE_BUN makes a compiled host run the script as Bun would.
  const env = { ...process.env, BUN_BE_BUN: "1" };
  const { status, stderr } = spawnSync(process.execPath, [`${root}build/build.mjs`], { env, encoding: "utf8" });
  if (status !== 0) throw new Error(`it could not be built.\n${stderr}`);
}

/** @param {{ on(event: string, handler: () => void): void }} api */
export default async function evenkeel(api) {
  try {
    if (!isFresh(root)) build();
    // A computed name also keeps omp from parsing the whole bundle at the first launch.
    await (await import(`${root}dist/suite.mjs`)).default(api);
  } catch (error) {
    // omp would only warn of a throw, and run unguarded. It allows no exit while it loads extensions.
    const message = `evenkeel: did not load, so nothing is sent. Run \`npm install\` in ${root}, or uninstall it.\n${error}\n`;
    process.on("exit", () => process.getBuiltinModule("node:fs").writeSync(2, message));
    api.on("session_start", () => process.exit(3));
  }
}
