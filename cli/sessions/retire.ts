// evenkeel retire

import { existsSync, rmSync, statSync } from "node:fs";
import { basename } from "node:path";
import { panelOfTask, panelPath } from "../../shared/state/panel.ts";
import { statePath, taskPath } from "../../shared/state/paths.ts";
import { validPointer } from "../../shared/state/pointer.ts";
import { presenceOf } from "../../shared/state/processes.ts";
import { listFolder } from "../../shared/state/read.ts";
import { deleteRetired, KEPT_DAYS, listRetired, type Shelf, shelve, unshelve } from "../../shared/state/retired.ts";
import { readLaunch } from "../../shared/task/launch.ts";
import { updateTask } from "../../shared/task/store.ts";
import { deleteOldFiles } from "../../shared/task/tidy.ts";
import { messageOf, printable } from "../../shared/text/text.ts";
import { FLAG, parse, Refusal, report, say, TEXTS, UsageError } from "../command.ts";
import { noSuchTask, safeName } from "../names.ts";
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

function inodeOf(task: string): number | undefined {
  return statSync(taskPath(task), { throwIfNoEntry: false })?.ino;
}

function retireTask(task: string, options: Options): Done[] {
  const folder = inodeOf(task);
  if (folder === undefined) {
    const copies = options.purge ? listRetired("tasks").filter(({ name }) => name === task) : [];
    if (copies.length === 0) throw noSuchTask(task);
    for (const { folder } of copies) deleteRetired(folder);
    return copies.map(({ folder }) => ({ task, removed: folder }));
  }
  const vacant = requireVacant(task, options["assume-dead"]);
  // A panel's member only reads.
  const doubt = !options.force && !panelOfTask(task) && doubtAbout(validPointer(task)?.cwd ?? readLaunch(task)?.cwd);
  if (doubt)
    throw new Refusal(
      3,
      `task ${task} is kept: ${doubt}. To retire it all the same, run \`evenkeel retire ${task} --force\`. That leaves its directory as it is.`,
    );
  claim(task, vacant);
  if (inodeOf(task) !== folder) {
    // Another `retire` has come first, and to take the lock has made a folder again.
    rmSync(taskPath(task), { recursive: true });
    throw noSuchTask(task);
  }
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

/** `wanted` is a name, for the latest of that name, or `name@time`, as its folder is called. */
function restore(shelf: Shelf, wanted: string): Done[] {
  const all = listRetired(shelf);
  const retired = all.find(({ name, folder }) => name === wanted || basename(folder) === wanted);
  if (!retired)
    throw new Refusal(
      2,
      `${wanted} is not among the retired ${shelf}: ${all.map((one) => one.name).join(", ") || "there are none"}`,
    );
  const { name, folder } = retired;
  const option = shelf === "panels" ? "--panel " : "";
  if (existsSync(statePath(shelf, name)))
    throw new Refusal(
      3,
      `there is another ${name} now. Put it away with \`evenkeel retire ${option}${name}\`, then run \`evenkeel retire --restore ${option}${basename(folder)}\`.`,
    );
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
  const named = (typed: string, what?: string): string =>
    values.restore && /^[\w.-]+@\d+$/.test(typed) ? typed : safeName(typed, what);
  const panels = (values.panel ?? []).map((id) => named(id, "panel id"));
  if (positionals.length + panels.length === 0 && !values.ended) throw new UsageError("missing the task name");
  const ended = values.ended ? readTasks({}).filter(({ state, interrupted }) => state === "ended" && !interrupted) : [];
  const tasks = new Set([...positionals.map((name) => named(name)), ...ended.map(({ task }) => task)]);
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
  deleteOldFiles(Date.now());
  const isSingle = positionals.length === 1 && jobs.length === 1;
  if (done.length > 0 || code === 0)
    report(values.json, isSingle ? done[0] : done, () => done.map(describe).join("\n") || "No task has ended.");
  return code;
}
