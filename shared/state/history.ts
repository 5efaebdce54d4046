// tasks/<task>/history.jsonl: what has happened to a task, one line an event, and never any conversation.
// A full file becomes history.1.jsonl, in place of the one before.
import { appendFileSync, renameSync, statSync } from "node:fs";
import { type Static, Type } from "sinclair-typebox";
import { linesOf } from "./lines.ts";
import { taskPath } from "./paths.ts";
import { attempt } from "./read.ts";
import { compile, EpochMs, Version } from "./schema.ts";
import { makeFolder } from "./write.ts";

const FULL_BYTES = 512 * 1024;
const CHUNK_BYTES = 8192;
const FILES = ["history.1.jsonl", "history.jsonl"] as const;

export const Used = Type.Object({
  ms: Type.Number(),
  replies: Type.Number(),
  tokens: Type.Number(),
  /** At the host's list prices. */
  cost: Type.Number(),
  /** The part of that which was billed, and not covered by a plan. */
  paid: Type.Optional(Type.Number()),
});
export type Used = Static<typeof Used>;
export const UNUSED: Used = { ms: 0, replies: 0, tokens: 0, cost: 0 };

export function sumOf(a: Used, b: Used): Used {
  return {
    ms: a.ms + b.ms,
    replies: a.replies + b.replies,
    tokens: a.tokens + b.tokens,
    cost: a.cost + b.cost,
    paid: (a.paid ?? 0) + (b.paid ?? 0),
  };
}

const HistoryEvent = Type.Object({
  version: Version,
  at: EpochMs,
  /** Such as `hop`, `wait` or `failed`; docs/status.md lists them. */
  event: Type.String(),
  model: Type.Optional(Type.String()),
  detail: Type.Optional(Type.String()),
  until: Type.Optional(EpochMs),
  /** For `usage`: what a model has done since its last such line. */
  used: Type.Optional(Used),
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

/** Oldest first. `folder` is a task's, retired or not. */
export function* readHistory(folder: string, since = 0): Generator<HistoryEvent> {
  for (const file of FILES.map((name) => `${folder}/${name}`)) {
    const stats = attempt(() => statSync(file, { throwIfNoEntry: false }));
    if (!stats?.isFile() || stats.mtimeMs < since) continue;
    for (const line of linesOf(file, CHUNK_BYTES)) {
      const event: unknown = line.length > 0 && attempt(() => JSON.parse(line.toString()));
      if (isHistoryEvent(event) && event.at >= since) yield event;
    }
  }
}
