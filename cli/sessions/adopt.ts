// evenkeel adopt
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { nameOf } from "../../shared/models.ts";
import { findPolicy } from "../../shared/policy/load.ts";
import { readClock } from "../../shared/state/clock.ts";
import { clearLastResult } from "../../shared/state/last-result.ts";
import { taskPath } from "../../shared/state/paths.ts";
import { type Pointer, supersededPointers, validPointer, writePointer } from "../../shared/state/pointer.ts";
import { entriesOf } from "../../shared/state/transcript.ts";
import { type Launch, launchIn, readLaunch, writeLaunch } from "../../shared/task/launch.ts";
import { newTask, type TaskState } from "../../shared/task/state.ts";
import { readTaskState, updateTask } from "../../shared/task/store.ts";
import { printable } from "../../shared/text/text.ts";
import { FLAG, parse, report, required, TEXT } from "../command.ts";
import { safeName } from "../names.ts";
import { refusal } from "./candidates.ts";
import { readHeader } from "./inspect.ts";
import { claim, requireVacant } from "./ownership.ts";
import { requireWhole } from "./resumable.ts";
import { warnIfTemporary } from "./temporary.ts";

/** The model that a session began on. Its last may be a stand-in. */
function firstModel(file: string): string | undefined {
  for (const { type, model, provider, modelId } of entriesOf(file)) {
    if (type === "model_change") return provider && modelId ? nameOf({ provider, id: modelId }) : model;
  }
  return undefined;
}

/** The task's launch serves for another session too, if it was of the same host. */
function launchFor(task: string, { host, cwd }: Pointer, known: Pointer[]): Launch {
  const inPointers = known.filter(({ hasLaunch }) => !hasLaunch).map(launchIn);
  const earlier = [readLaunch(task), ...inPointers].find((launch) => launch?.host === host);
  const bare = {
    args: [],
    dropped: [],
    files: [],
    stdin: "none" as const,
    earlierPrompts: 0,
    env: {},
    policy: findPolicy(),
  };
  return { version: 1, host, ...bare, ...earlier, cwd };
}

export default function adopt(args: string[]): number {
  const { values, positionals } = parse(args, { model: TEXT, json: FLAG, "assume-dead": FLAG }, 2);
  const task = safeName(positionals[0]);
  const named = required(positionals[1], "the session file");
  const file = existsSync(named) || named.includes("/") ? resolve(named) : taskPath(task, "sessions", named);
  const vacant = requireVacant(task, values["assume-dead"]);
  const header = readHeader(file);
  if (typeof header === "string") throw refusal(task, `cannot adopt ${file}: it ${header}`);

  const known = [validPointer(task) ?? [], supersededPointers(task).reverse()]
    .flat()
    .filter((old) => old.task === task);
  const same = known.find(({ id }) => id === header.id);
  const state = readTaskState(task);
  const pointer: Pointer = {
    version: 1,
    task,
    ...header,
    dir: dirname(file),
    file,
    model: values.model ?? same?.model ?? firstModel(file) ?? state?.facts.recorded,
    written: true,
    valuedOptions: same?.valuedOptions,
    hasLaunch: true,
    args: [],
  };
  requireWhole(task, pointer);
  const launch = launchFor(task, pointer, known);
  claim(task, vacant);
  writeLaunch(task, launch);
  writePointer(pointer);
  clearLastResult(task);
  // A task that is new has been neither finished nor cut off, so only a person starts it.
  const ifMissing: TaskState = state ?? { ...newTask(readClock()), work: { is: "stopped" } };
  updateTask(task, () => [{ type: "adopted" }], { ifMissing });
  warnIfTemporary(file, "Move it, and adopt it again.");
  report(values.json, pointer, () =>
    printable(
      `Task ${task} now points at ${file} (${pointer.host}, ${pointer.model}).\nContinue it with \`evenkeel resume ${task}\`.`,
    ),
  );
  return 0;
}
