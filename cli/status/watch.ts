// evenkeel status --watch
import { setTimeout as sleep } from "node:timers/promises";
import { timestamp } from "../../shared/text/text.ts";
import { checkAlerts } from "../alerts/check.ts";
import { print, write } from "../command.ts";
import { statusLine, statusRows } from "./format.ts";
import { observeTasks, type Query } from "./observe.ts";
import { type Format, render } from "./render.ts";
import { statusesOf, type TaskStatus } from "./tasks.ts";

const LOOK_MS = 500;
const USUAL_ROWS = 24;
const HOME = "\x1b[H";
const CLEAR_LINE = "\x1b[K";
const CLEAR_BELOW = "\x1b[J";

/** The tasks that need nobody lose their notes first, then the others do, and then the last rows are left out. */
function screenful(tasks: TaskStatus[], room: number): string[] {
  const rows = statusRows(tasks, Date.now());
  const urgent = 1 + tasks.filter(({ attention }) => attention).length;
  const linesWith = (wholeRows: number): string[] =>
    rows.flatMap((lines, row) => (row < wholeRows ? lines : lines.slice(0, 1)));
  if (rows.flat().length <= room) return rows.flat();
  const wholeRows = rows.slice(0, urgent).flat().length < room ? urgent : 0;
  const lines = linesWith(wholeRows);
  return lines.length <= room ? lines : [...lines.slice(0, room - 1), `and ${lines.length - room + 1} more`];
}

function screenOf(tasks: TaskStatus[]): string {
  const lines = screenful(tasks, Math.max(3, (process.stdout.rows || USUAL_ROWS) - 1));
  // Clearing after a line that fills the screen's width would take its last letter.
  return `${HOME}${lines.map((line) => `${CLEAR_LINE}${line}\n`).join("")}${CLEAR_BELOW}`;
}

function printChanges(before: Map<string, string>, after: Map<string, string>): void {
  for (const task of new Set([...after.keys(), ...before.keys()])) {
    if (before.get(task) !== after.get(task)) print(`${timestamp(Date.now())} ${task} ${after.get(task) ?? "gone"}`);
  }
}

export async function watch(query: Query, format: Format): Promise<never> {
  const isTable = format === "text" && !query.task;
  let shown = "";
  let lines = new Map<string, string>();
  for (; ; await sleep(LOOK_MS)) {
    const observed = observeTasks(query);
    const tasks = statusesOf(observed);
    // A supervisor's own record of the model changes what is shown, and not what is told.
    await checkAlerts(query.recorded ? observeTasks({ task: query.task }) : observed);
    if (isTable && !process.stdout.isTTY) {
      const latest = new Map(tasks.map((one) => [one.task, statusLine(one)]));
      printChanges(lines, latest);
      lines = latest;
    } else {
      const text = isTable ? screenOf(tasks) : `${render(tasks, format, query.task !== undefined)}\n`;
      if (text !== shown) write(text);
      shown = text;
    }
  }
}
