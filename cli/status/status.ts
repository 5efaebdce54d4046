// evenkeel status
import { fstatSync } from "node:fs";
import { statePath } from "../../shared/state/paths.ts";
import { attempt } from "../../shared/state/read.ts";
import { unclaimed } from "../../shared/task/assignment.ts";
import { type Command, FLAG, parse, print, Refusal, TEXT, UsageError } from "../command.ts";
import { safeName } from "../names.ts";
import { type Screen, statusLine, statusTable } from "./format.ts";
import { prometheus } from "./prometheus.ts";
import { hasNotice, type Query, readTasks, type TaskStatus } from "./tasks.ts";

export type Format = "text" | "json" | "prometheus";
const FORMATS: Format[] = ["text", "json", "prometheus"];

/** Setting up `process.stdout` is slow, so it is left alone unless this may be a terminal. */
export function screenOf(): Screen | undefined {
  if (!attempt(() => fstatSync(1).isCharacterDevice()) || !process.stdout.isTTY) return undefined;
  return { columns: process.stdout.columns || 120, colour: process.stdout.hasColors() };
}

export function render(tasks: TaskStatus[], format: Format, single: boolean, indent?: number): string {
  if (format === "prometheus") return prometheus(tasks, Date.now());
  if (format === "json") return JSON.stringify(single ? (tasks[0] ?? null) : tasks, null, indent);
  if (!single) return statusTable(tasks, Date.now(), screenOf());
  return tasks[0] ? statusLine(tasks[0]) : "no such task yet";
}

export async function status(
  args: string[],
  watch?: (query: Query, format: Format) => Promise<number>,
): Promise<number> {
  const options = { recorded: TEXT, check: FLAG, watch: FLAG, json: FLAG, format: TEXT };
  const { values, positionals } = parse(
    args.map((arg) => (arg === "--check=notice" ? "--check" : arg)),
    options,
    1,
  );
  const format = FORMATS.find((known) => known === (values.format ?? (values.json ? "json" : "text")));
  if (!format) throw new UsageError(`unknown format ${values.format}`);
  const task = positionals[0] === undefined ? undefined : safeName(positionals[0]);
  if (values.recorded && !task) throw new UsageError("--recorded needs a task");
  if (values.watch && values.check) throw new UsageError("--check exits, so it cannot go with --watch");
  const query = { task, recorded: values.recorded, recordFile: task && unclaimed().recordFile };
  if (values.watch && watch) return watch(query, format);

  const tasks = readTasks(query);
  if (task && tasks.length === 0)
    throw new Refusal(1, `there is no task ${task} in ${statePath()}; \`evenkeel status\` lists them`);
  print(render(tasks, format, task !== undefined, 2));
  const counts = (one: TaskStatus): boolean => one.attention || (args.includes("--check=notice") && hasNotice(one));
  return values.check && tasks.some(counts) ? 1 : 0;
}

export const STATUS: Command = {
  usage: "status [TASK] [--recorded MODEL] [--check[=notice]] [--watch] [--json | --format prometheus]",
  summary: "Show what each task is doing, and which need a person",
  details: `  --recorded  measure drift from this model, not from the one asked for at launch
  --check     exit 1 if a person must act; with =notice, also for a stand-in or a wait
  --watch     keep showing changes, and raise the alerts that are due`,
  load: async () => ({ default: status }),
};
