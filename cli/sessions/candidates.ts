// The session files that a task might mean, for a person to choose from.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shlex";
import { textOf } from "../../shared/hosts/branch.ts";
import { taskPath } from "../../shared/state/paths.ts";
import { supersededPointers, validPointer } from "../../shared/state/pointer.ts";
import { attempt, listFolder } from "../../shared/state/read.ts";
import { entriesOf } from "../../shared/state/transcript.ts";
import { maskSecrets } from "../../shared/text/secrets.ts";
import { oneLine, timestamp } from "../../shared/text/text.ts";
import { Refusal } from "../command.ts";
import { table } from "../table.ts";

const MOST_SHOWN = 20;
const PROMPT_CHARS = 60;

export interface Candidate {
  file: string;
  size: number;
  modified: number;
}

/** The files in `folders` and those that the task's pointers have named, newest first. */
export function candidatesOf(task: string, folders: string[] = []): Candidate[] {
  const pointers = [validPointer(task) ?? [], supersededPointers(task)].flat();
  const listed = [taskPath(task, "sessions"), ...folders].flatMap((folder) =>
    listFolder(folder).map((name) => join(folder, name)),
  );
  return [...new Set([...pointers.map(({ file }) => file), ...listed])]
    .flatMap((file) => {
      const stats = file.endsWith(".jsonl") ? attempt(() => lstatSync(file)) : undefined;
      return stats?.isFile() && stats.size > 0 ? { file, size: stats.size, modified: stats.mtimeMs } : [];
    })
    .sort((a, b) => b.modified - a.modified);
}

function firstPrompt(file: string): string {
  for (const { message } of entriesOf(file)) {
    if (message?.role === "user")
      return JSON.stringify(oneLine(maskSecrets(oneLine(textOf(message), 1000), []), PROMPT_CHARS));
  }
  return "(no prompt)";
}

/** Says what is wrong, what there is to choose from, and the way out. */
export function refusal(task: string, what: string, wayOut?: string): Refusal {
  const dir = validPointer(task)?.dir;
  const candidates = candidatesOf(task, dir ? [dir] : []);
  const rows = candidates
    .slice(0, MOST_SHOWN)
    .map(({ file, size, modified }) => [
      `  ${timestamp(modified)}`,
      `${size} bytes`,
      attempt(() => firstPrompt(file)) ?? "(unreadable)",
      quote(file),
    ]);
  const more = candidates.length > rows.length ? `\n  and ${candidates.length - rows.length} older` : "";
  // A path that is wrapped cannot be copied.
  const list =
    rows.length > 0
      ? `Candidates:\n${table(undefined, rows, { columns: Number.POSITIVE_INFINITY })}${more}`
      : "There are no candidate files.";
  const adopt = rows.length > 0 && `Choose the session yourself with \`evenkeel adopt ${task} <file>\`.`;
  return new Refusal(3, [`${what}. Nothing was changed.`, list, wayOut, adopt].filter(Boolean).join("\n"));
}
