// evenkeel status --watch
import { setTimeout as sleep } from "node:timers/promises";
import { timestamp } from "../../shared/text/text.ts";
import { checkAlerts } from "../alerts/check.ts";
import { print } from "../command.ts";
import { statusLine } from "./format.ts";
import { observeTasks, type Query } from "./observe.ts";
import { type Format, render, screenOf } from "./render.ts";
import { statusesOf } from "./tasks.ts";

const LOOK_MS = 500;
const HOME = "\x1b[H";
const CLEAR_LINE = "\x1b[K";
const CLEAR_BELOW = "\x1b[J";

function redraw(text: string): void {
  const lines = text.split("\n");
  const room = Math.max(3, process.stdout.rows - 1);
  const shown = lines.length > room ? [...lines.slice(0, room - 1), `and ${lines.length - room + 1} more`] : lines;
  process.stdout.write(`${HOME}${shown.map((line) => `${line}${CLEAR_LINE}\n`).join("")}${CLEAR_BELOW}`);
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
    if (isTable && !screenOf()) {
      const latest = new Map(tasks.map((one) => [one.task, statusLine(one)]));
      printChanges(lines, latest);
      lines = latest;
    } else {
      const text = render(tasks, format, query.task !== undefined);
      if (text !== shown) (isTable ? redraw : print)(text);
      shown = text;
    }
  }
}
