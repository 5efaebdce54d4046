// Starting the `evenkeel` command from any of our bundles, which all lie beside it.
import { basename } from "node:path";
import { fileURLToPath } from "node:url";

export function commandLine(...args: string[]): [program: string, args: string[]] {
  // `process.execPath` may be a compiled host.
  const runtime = /^(node|bun)(\.exe)?$/.test(basename(process.execPath)) ? process.execPath : "node";
  return [runtime, [fileURLToPath(new URL("cli.mjs", import.meta.url)), ...args]];
}
