// An alert, ready to send. alerts/queue/ holds those that an earlier release had yet to send; nothing adds to it now.
import { type Static, Type } from "sinclair-typebox";
import { statePath } from "./paths.ts";
import { listFolder, readJson } from "./read.ts";
import { compile, Version } from "./schema.ts";

const Alert = Type.Object({
  version: Version,
  command: Type.Array(Type.String()),
  /** Where the command runs: the folder of the policy that names it. */
  folder: Type.Optional(Type.String()),
  task: Type.String(),
  event: Type.String(),
  at: Type.String(),
  facts: Type.Record(Type.String(), Type.String()),
});
export type Alert = Static<typeof Alert>;
export const isAlert = compile(Alert);

/** Oldest first. */
export function queuedAlerts(): { alert: Alert; file: string }[] {
  const names = listFolder(statePath("alerts", "queue")).filter((name) => name.endsWith(".json"));
  return names.sort().flatMap((name) => {
    const file = statePath("alerts", "queue", name);
    const alert = readJson(file, isAlert);
    return alert ? { alert, file } : [];
  });
}
