import { statePath } from "../../shared/state/paths.ts";
import { unclaimed } from "../../shared/task/assignment.ts";
import { FLAG, parse, print, Refusal, TEXT, UsageError } from "../command.ts";
import { safeName } from "../names.ts";
import { FORMATS, render } from "./render.ts";
import { hasNotice, readTasks, type TaskStatus } from "./tasks.ts";
import { watch } from "./watch.ts";

export default async function status(args: string[]): Promise<number> {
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
  if (values.watch) return watch(query, format);

  const tasks = readTasks(query);
  if (task && tasks.length === 0)
    throw new Refusal(1, `there is no task ${task} in ${statePath()}; \`evenkeel status\` lists them`);
  print(render(tasks, format, task !== undefined, 2));
  const counts = (one: TaskStatus): boolean => one.attention || (args.includes("--check=notice") && hasNotice(one));
  return values.check && tasks.some(counts) ? 1 : 0;
}
