// evenkeel retire
import { existsSync, rmSync } from "node:fs";
import { panelOfTask, panelPath } from "../../shared/state/panel.ts";
import { statePath, taskPath } from "../../shared/state/paths.ts";
import { validPointer } from "../../shared/state/pointer.ts";
import { presenceOf } from "../../shared/state/processes.ts";
import { listFolder } from "../../shared/state/read.ts";
import {
  deleteExpired,
  deleteRetired,
  KEPT_DAYS,
  listRetired,
  type Shelf,
  shelve,
  unshelve,
} from "../../shared/state/retired.ts";
import { readLaunch } from "../../shared/task/launch.ts";
import { updateTask } from "../../shared/task/store.ts";
import { messageOf, printable } from "../../shared/text/text.ts";
import { FLAG, parse, Refusal, report, say, TEXTS, UsageError } from "../command.ts";
import { safeName } from "../names.ts";
import { readPanel } from "../panel/record.ts";
import { readTasks } from "../status/tasks.ts";
import { doubtAbout } from "./landed.ts";
import { claim, requireVacant } from "./ownership.ts";

const OPTIONS = { force: FLAG, purge: FLAG, ended: FLAG, panel: TEXTS, restore: FLAG, "assume-dead": FLAG, json: FLAG };
type Options = { [Name in "force" | "purge" | "assume-dead"]?: boolean };

interface Done {
  task?: string;
  panel?: string;
  removed?: string;
  /** Where it is kept. */
  kept?: string;
  restored?: string;
}

function putAway(shelf: Shelf, name: string, { purge }: Options): Done {
  const kept = shelve(shelf, name);
  if (purge) deleteRetired(kept);
  return {
    [shelf === "tasks" ? "task" : "panel"]: name,
    removed: statePath(shelf, name),
    kept: purge ? undefined : kept,
  };
}

function retireTask(task: string, options: Options): Done[] {
  if (!existsSync(taskPath(task))) {
    const copies = options.purge ? listRetired("tasks").filter(({ name }) => name === task) : [];
    if (copies.length === 0) throw new Refusal(2, `there is no task ${task}; \`evenkeel status\` lists them`);
    for (const { folder } of copies) deleteRetired(folder);
    return copies.map(({ folder }) => ({ task, removed: folder }));
  }
  const vacant = requireVacant(task, options["assume-dead"]);
  // A panel's member only reads.
  const doubt = !options.force && !panelOfTask(task) && doubtAbout(validPointer(task)?.cwd ?? readLaunch(task)?.cwd);
  if (doubt)
    throw new Refusal(
      3,
      `task ${task} is kept: ${doubt}. Commit and push the work, or retire it all the same with \`evenkeel retire ${task} --force\`.`,
    );
  claim(task, vacant);
  rmSync(statePath("alerts", "errors", task), { force: true }); // An earlier release kept it there.
  return [putAway("tasks", task, options)];
}

function retirePanel(id: string, options: Options): Done[] {
  if (presenceOf(readPanel(id).driver) === "alive")
    throw new Refusal(3, `panel ${id} is at work; stop it with \`evenkeel panel cancel ${id}\``);
  const members = listFolder(statePath("tasks")).filter((task) => panelOfTask(task) === id);
  for (const task of members) requireVacant(task, options["assume-dead"]);
  return [...members.flatMap((task) => retireTask(task, options)), putAway("panels", id, options)];
}

function restore(shelf: Shelf, name: string): Done[] {
  const all = listRetired(shelf);
  const retired = all.find((one) => one.name === name);
  if (!retired)
    throw new Refusal(
      2,
      `${name} is not among the retired ${shelf}: ${all.map((one) => one.name).join(", ") || "there are none"}`,
    );
  if (existsSync(statePath(shelf, name))) throw new Refusal(3, `there is another ${name} now; retire that first`);
  unshelve(shelf, retired);
  if (shelf === "tasks") {
    // A person put it away, so only a person starts it again.
    updateTask(name, ({ work }) => (work.is === "done" ? [] : [{ type: "stop" }, { type: "exited" }]));
    return [{ task: name, restored: taskPath(name) }];
  }
  const members = new Set(
    listRetired("tasks").flatMap((one) =>
      panelOfTask(one.name) === name && !existsSync(taskPath(one.name)) ? one.name : [],
    ),
  );
  return [{ panel: name, restored: panelPath(name) }, ...[...members].flatMap((task) => restore("tasks", task))];
}

function describe({ task, panel, removed, kept, restored }: Done): string {
  if (restored) return `Restored ${restored}`;
  if (!kept) return `Deleted ${removed}`;
  return `Retired ${task ?? `panel ${panel}`}. For ${KEPT_DAYS} days, \`evenkeel retire --restore ${task ?? `--panel ${panel}`}\` brings it back.`;
}

export default function retire(args: string[]): number {
  const { values, positionals } = parse(args, OPTIONS, Number.POSITIVE_INFINITY);
  const panels = (values.panel ?? []).map((id) => safeName(id, "panel id"));
  if (positionals.length + panels.length === 0 && !values.ended) throw new UsageError("missing the task name");
  const ended = values.ended ? readTasks({}).filter(({ state, interrupted }) => state === "ended" && !interrupted) : [];
  const tasks = new Set([...positionals.map((name) => safeName(name)), ...ended.map(({ task }) => task)]);
  const jobs = [
    ...[...tasks].map((task) => () => (values.restore ? restore("tasks", task) : retireTask(task, values))),
    ...panels.map((id) => () => (values.restore ? restore("panels", id) : retirePanel(id, values))),
  ];

  let code = 0;
  const done = jobs.flatMap((job) => {
    try {
      return job();
    } catch (error) {
      say(printable(messageOf(error)));
      code = Math.max(code, error instanceof Refusal ? error.code : 1);
      return [];
    }
  });
  deleteExpired(Date.now());
  const isSingle = positionals.length === 1 && jobs.length === 1;
  if (done.length > 0 || code === 0)
    report(values.json, isSingle ? done[0] : done, () => done.map(describe).join("\n") || "No task has ended.");
  return code;
}
