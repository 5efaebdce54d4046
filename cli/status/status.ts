// evenkeel status
import { unclaimed } from "../../shared/session/task.ts";
import { statePath } from "../../shared/state/paths.ts";
import { type Command, FLAG, parse, print, Refusal, TEXT, UsageError } from "../command.ts";
import { safeName } from "../names.ts";
import { statusLine, statusTable } from "./format.ts";
import { prometheus } from "./prometheus.ts";
import { type Query, readTasks, type TaskStatus } from "./tasks.ts";

const WATCH_MS = 500;
const CLEAR_SCREEN = "\x1b[H\x1b[2J";

function render(tasks: TaskStatus[], format: string, single: boolean, indent?: number): string {
  if (format === "prometheus") return prometheus(tasks, Date.now());
  if (format === "json") return JSON.stringify(single ? (tasks[0] ?? null) : tasks, null, indent);
  if (!single) return statusTable(tasks);
  return tasks[0] ? statusLine(tasks[0]) : "no such task yet";
}

async function watch(query: Query, format: string): Promise<never> {
  for (let shown = ""; ; await new Promise((resolve) => setTimeout(resolve, WATCH_MS))) {
    const text = render(readTasks(query), format, query.task !== undefined);
    if (text !== shown) print(process.stdout.isTTY && !query.task ? CLEAR_SCREEN + text : text);
    shown = text;
  }
}

async function status(args: string[]): Promise<number> {
  const { values, positionals } = parse(
    args,
    { recorded: TEXT, check: FLAG, watch: FLAG, json: FLAG, format: TEXT },
    1,
  );
  const format = values.format ?? (values.json ? "json" : "text");
  if (!["text", "json", "prometheus"].includes(format)) throw new UsageError(`unknown format ${format}`);
  const task = positionals[0] === undefined ? undefined : safeName(positionals[0]);
  if (values.recorded && !task) throw new UsageError("--recorded needs a task");
  if (values.watch && values.check) throw new UsageError("--check exits, so it cannot go with --watch");
  const query = { task, recorded: values.recorded, recordFile: task && unclaimed().recordFile };
  if (values.watch) return watch(query, format);

  const tasks = readTasks(query);
  if (task && tasks.length === 0)
    throw new Refusal(1, `there is no task ${task} in ${statePath()}; \`evenkeel status\` lists them`);
  print(render(tasks, format, task !== undefined, 2));
  return values.check && tasks.some(({ attention }) => attention) ? 1 : 0;
}

export const STATUS: Command = {
  usage: "status [TASK] [--recorded MODEL] [--check] [--watch] [--json | --format prometheus]",
  summary: "Show which model is answering, and why a run stopped",
  details: `  --recorded  measure drift from this model, not from the one asked for at launch
  --check     exit 1 if any task needs attention
  --watch     print again whenever something changes`,
  load: async () => ({ default: status }),
};
