// alerts/queue/<id>.json: an alert that is yet to be sent. tasks/<task>/told/ has a file for each incident that has
// been raised, and alerts/errors/<task> says why the task's last alert failed.
import { existsSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Static, Type } from "sinclair-typebox";
import { oneLine } from "../text/text.ts";
import { statePath, taskPath } from "./paths.ts";
import { attempt, listFolder, readJson, readText } from "./read.ts";
import { compile, Version } from "./schema.ts";
import { makeFolder, writeJson, writeText } from "./write.ts";

const MOST_REMEMBERED = 50;

const Alert = Type.Object({
  version: Version,
  /** As the policy had it then; the file may have been spoilt since. */
  command: Type.Array(Type.String()),
  task: Type.String(),
  event: Type.String(),
  at: Type.String(),
  facts: Type.Record(Type.String(), Type.String()),
});
export type Alert = Static<typeof Alert>;
export const isAlert = compile(Alert);

/** Of the processes that notice an incident, one gets to `tell` it. If that throws, it is left for the next to notice. */
export function tellOnce(task: string, key: string, tell: () => void): void {
  const folder = taskPath(task, "told");
  const name = key.replace(/[^\w.-]/g, "_");
  if (existsSync(join(folder, name)) || !existsSync(taskPath(task))) return;
  makeFolder(folder);
  const age = (file: string): number => attempt(() => statSync(join(folder, file)).mtimeMs) ?? 0;
  for (const old of listFolder(folder)
    .sort((a, b) => age(b) - age(a))
    .slice(MOST_REMEMBERED))
    rmSync(join(folder, old), { force: true });
  if (!attempt(() => [writeFileSync(join(folder, name), "", { flag: "wx", mode: 0o600 })])) return;
  try {
    tell();
  } catch (error) {
    rmSync(join(folder, name), { force: true });
    throw error;
  }
}

export function queueAlert(alert: Alert): void {
  writeJson(statePath("alerts", "queue", `${Date.now()}-${alert.task}-${alert.event}.json`), alert);
}

/** Oldest first. */
export function queuedAlerts(): (Alert & { file: string })[] {
  const files = listFolder(statePath("alerts", "queue"))
    .filter((name) => name.endsWith(".json"))
    .sort();
  return files
    .map((name) => statePath("alerts", "queue", name))
    .flatMap((file) => {
      const alert = readJson(file, isAlert);
      return alert ? { ...alert, file } : [];
    });
}

export function noteDelivery(task: string, error: string | undefined): void {
  const file = statePath("alerts", "errors", task);
  if (!error) rmSync(file, { force: true });
  else if (existsSync(taskPath(task))) writeText(file, error);
}

/** By task. */
export function deliveryErrors(): Map<string, string> {
  const errorOf = (task: string): string => oneLine(readText(statePath("alerts", "errors", task)) ?? "");
  return new Map(listFolder(statePath("alerts", "errors")).map((task) => [task, errorOf(task)]));
}
