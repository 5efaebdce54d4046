// evenkeel report
import { styleText } from "node:util";
import { readClock } from "../../shared/state/clock.ts";
import { taskPath } from "../../shared/state/paths.ts";
import type { Label } from "../../shared/state/record.ts";
import { listRetired } from "../../shared/state/retired.ts";
import { dollars } from "../../shared/task/limits.ts";
import { workedMs } from "../../shared/task/spent.ts";
import type { TaskState } from "../../shared/task/state.ts";
import { oneLine } from "../../shared/text/text.ts";
import { duration } from "../../shared/text/time.ts";
import { FLAG, parse, report as show, TEXT } from "../command.ts";
import { noSuchTask, safeName } from "../names.ts";
import { table, wrap } from "../table.ts";
import { notesOn } from "./format.ts";
import { type Ending, endingOf, shortened } from "./last-words.ts";
import { observeTasks } from "./observe.ts";
import { sinceOf } from "./since.ts";
import { byUrgency, statusOf, type TaskStatus } from "./tasks.ts";
import { stateIn, wholeHistory } from "./usage.ts";
import { wayForward } from "./way-forward.ts";

/** Two lines of a narrow terminal. */
const WORDS_CHARS = 136;

interface Spending {
  ms: number;
  /** At list prices. */
  cost: number;
  /** The part of that which was billed. */
  paid: number;
}

interface Row extends Spending, Ending, Pick<TaskStatus, "task" | "kind" | "error" | "verified" | "attention"> {
  outcome: Label;
  /** Null without `--verify`. */
  check: "passed" | "failed" | "not run" | null;
  notes: string[];
}

/** A history keeps only its latest part, and the state of an earlier release has no sums, so the larger is true. */
function spendingIn(folder: string, state: TaskState | undefined): Spending & { lastAt: number } {
  const logged = { ms: 0, cost: 0, paid: 0, lastAt: 0 };
  for (const { at, used } of wholeHistory(folder)) {
    logged.ms += used?.ms ?? 0;
    logged.cost += used?.cost ?? 0;
    logged.paid += used?.paid ?? 0;
    logged.lastAt = Math.max(logged.lastAt, at);
  }
  if (!state) return logged;
  return {
    ms: Math.max(logged.ms, workedMs(state.spent, readClock().uptimeMs)),
    cost: Math.max(logged.cost, state.spent.usd),
    paid: Math.max(logged.paid, state.spent.paidUsd ?? 0),
    lastAt: Math.max(logged.lastAt, state.progress.at),
  };
}

function sum(all: Spending[]): Spending {
  const totalOf = (key: keyof Spending): number => all.reduce((total, one) => total + one[key], 0);
  return { ms: totalOf("ms"), cost: totalOf("cost"), paid: totalOf("paid") };
}

/** What is still at work or needs a person is shown however old it is. */
function rowsSince(task: string | undefined, since: number): Row[] {
  const tasks = observeTasks({ task }).map((observed) => ({ observed, status: statusOf(observed) }));
  return tasks
    .filter(({ status }) => task !== undefined || status.named)
    .sort((a, b) => byUrgency(a.status, b.status))
    .flatMap(({ observed, status }): Row[] => {
      const { state } = observed;
      const { kind, error, verified, attention, alive } = status;
      const { ms, cost, paid, lastAt } = spendingIn(taskPath(status.task), state);
      if (lastAt < since && !attention && !alive) return [];
      const check = state.check ? (state.check.result ?? "not run") : null;
      const notes = notesOn(status, Date.now());
      return [
        {
          task: status.task,
          outcome: status.state,
          kind,
          error,
          check,
          verified,
          attention,
          ms,
          cost,
          paid,
          ...endingOf(observed),
          notes,
        },
      ];
    });
}

function tableOf(rows: Row[], hasWords: boolean): string {
  const cells = rows.map(({ task, outcome, check, ms, cost, paid, notes, lastWords = "" }) => [
    task,
    outcome,
    check ?? "-",
    duration(Math.max(ms, 1000)),
    dollars(cost),
    dollars(paid),
    notes.join(" · "),
    hasWords && lastWords ? `"${shortened(oneLine(lastWords, lastWords.length), WORDS_CHARS)}"` : "",
  ]);
  const heading = ["TASK", "OUTCOME", "CHECK", "TIME", "COST", "PAID", "NOTES", hasWords ? "LAST WORDS" : ""];
  const [first = "", ...rest] = table(heading, cells, { notes: heading.indexOf("NOTES") }).split("\n");
  return [styleText("bold", first), ...rest].join("\n");
}

function summary(rows: Row[], retired: Spending[]): string {
  const { ms, cost, paid } = sum([...rows, ...retired]);
  const counts = [...Map.groupBy(rows, ({ outcome }) => outcome)].map(
    ([outcome, { length }]) => `${length} ${outcome}`,
  );
  if (retired.length > 0) counts.push(`${retired.length} retired`);
  const needing = rows.filter(({ attention }) => attention).length;
  const you =
    needing === 0 ? "None needs you." : `${needing} ${needing === 1 ? "needs" : "need"} you; see \`evenkeel status\`.`;
  return wrap(
    `Total: ${duration(ms)} and ${dollars(cost)} for ${counts.join(", ")}. Of that, ${dollars(paid)} was paid. ${you}`,
  ).join("\n");
}

function describeAll(rows: Row[], retired: Spending[]): string {
  if (rows.length + retired.length === 0) return "Nothing has happened.";
  return [...(rows.length > 0 ? [tableOf(rows, true)] : []), summary(rows, retired)].join("\n\n");
}

function describeOne(row: Row, advice: string | undefined): string {
  const { lastWords, openCall } = row;
  const paragraphs = [lastWords && `Last words:\n${lastWords}`, openCall && `Its open call is ${openCall}`, advice];
  const wrapped = paragraphs.flatMap((text) =>
    text
      ? text
          .split("\n")
          .flatMap((line) => wrap(line))
          .join("\n")
      : [],
  );
  return [tableOf([row], false), ...wrapped].join("\n\n");
}

export default async function report(args: string[]): Promise<number> {
  const { values, positionals } = parse(args, { since: TEXT, json: FLAG }, 1);
  const task = positionals[0] === undefined ? undefined : safeName(positionals[0]);
  const since = task ? 0 : sinceOf(values.since);
  const rows = rowsSince(task, since);
  const [first] = rows;
  if (task && !first) throw noSuchTask(task, 1);
  const retired = (task ? [] : listRetired("tasks"))
    .map(({ folder }) => spendingIn(folder, stateIn(folder)))
    .filter(({ lastAt }) => lastAt >= since);
  const totals = { tasks: rows.length, retired: retired.length, ...sum([...rows, ...retired]) };
  const advice = task && (await wayForward(task));
  show(values.json, { tasks: rows, totals }, () =>
    task && first ? describeOne(first, advice) : describeAll(rows, retired),
  );
  return 0;
}
