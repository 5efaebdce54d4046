// What an older Pi cannot do for us.
import { dirname, join, resolve } from "node:path";
import { isObject, readJson, realPath } from "../../state/read.ts";
import { logsSwitches, SWITCHES_UNSEEN } from "../branch.ts";
import type { PiContext } from "../types.ts";
import { runtimeOf } from "./internals.ts";

export const TOO_OLD = "this Pi is too old to fail over safely, so nothing will. Update it to 0.87 or later.";

const SINCE = [
  { version: "0.99.0", lost: "a provider that answers with another model is not noticed" },
  { version: "1.6.1", lost: "a wait that Google states only in a response's headers is not seen" },
];

/** Session projections came with the hooks that failover needs. */
export function canFailOver(ctx: PiContext): boolean {
  return typeof ctx.sessionManager.buildSessionProjection === "function";
}

/** Importing Pi's `VERSION` would make it transpile the bundle. A compiled Pi has its manifest beside it. */
function piVersion(): string | undefined {
  const script = dirname(realPath(resolve(process.argv[1] ?? "")));
  const folders = [join(script, ".."), join(script, "../.."), dirname(process.execPath)];
  const manifests = folders.map((folder) => readJson(join(folder, "package.json"), isObject));
  return manifests.find((manifest) => String(manifest?.name).endsWith("pi-coding-agent"))?.version as
    | string
    | undefined;
}

export function lackingInPi(ctx: PiContext): string[] {
  const installed = piVersion();
  const tooNew = SINCE.filter(
    ({ version }) => installed && installed.localeCompare(version, "en", { numeric: true }) < 0,
  );
  return [
    ...(canFailOver(ctx) ? [] : [TOO_OLD]),
    ...(logsSwitches(ctx) ? [] : [SWITCHES_UNSEEN]),
    ...(runtimeOf(ctx) ? [] : ["summaries do not fail over, and timeout_seconds does nothing."]),
    ...tooNew.map(({ version, lost }) => `${lost}. Update Pi to ${version} or later.`),
  ];
}
