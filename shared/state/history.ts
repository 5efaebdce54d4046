// tasks/<task>/history.jsonl: what has happened to a task, one line an event, and never any conversation.
// A full file becomes history.1.jsonl, in place of the one before.
import { appendFileSync, renameSync, statSync } from "node:fs";
import { type Static, Type } from "sinclair-typebox";
import { taskPath } from "./paths.ts";
import { attempt, readText } from "./read.ts";
import { compile, EpochMs, Version } from "./schema.ts";
import { makeFolder } from "./write.ts";

const FULL_BYTES = 512 * 1024;
const FILES = ["history.1.jsonl", "history.jsonl"] as const;

const HistoryEvent = Type.Object({
  version: Version,
  at: EpochMs,
  /** Such as `hop`, `wait` or `failed`; docs/overnight.md lists them. */
  event: Type.String(),
  model: Type.Optional(Type.String()),
  detail: Type.Optional(Type.String()),
  until: Type.Optional(EpochMs),
  /** For `usage`: what a model has done since its last such line. */
  used: Type.Optional(
    Type.Object({ ms: Type.Number(), replies: Type.Number(), tokens: Type.Number(), cost: Type.Number() }),
  ),
});
export type HistoryEvent = Static<typeof HistoryEvent>;
export type NewHistoryEvent = Omit<HistoryEvent, "version" | "at">;
export const isHistoryEvent = compile(HistoryEvent);

export function appendHistory(task: string, news: NewHistoryEvent): void {
  const old = taskPath(task, FILES[0]);
  const file = taskPath(task, FILES[1]);
  const size = statSync(file, { throwIfNoEntry: false })?.size;
  if (size === undefined) makeFolder(taskPath(task));
  else if (size > FULL_BYTES) renameSync(file, old);
  // The line break comes first, so that a torn line spoils no other.
  appendFileSync(file, `\n${JSON.stringify({ version: 1, at: Date.now(), ...news })}`, { mode: 0o600 });
}

/** Oldest first. */
export function readHistory(task: string, since = 0): HistoryEvent[] {
  const changed = FILES.map((name) => taskPath(task, name)).filter(
    (file) => (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? -1) >= since,
  );
  const lines = changed.flatMap((file) => readText(file)?.split("\n") ?? []);
  return lines
    .map((line) => line && attempt(() => JSON.parse(line)))
    .filter((one) => isHistoryEvent(one) && one.at >= since);
}
