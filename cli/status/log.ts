// evenkeel log. It merges the tasks' histories as it prints them, so its memory does not grow with their size.
import { once } from "node:events";
import { existsSync } from "node:fs";
import type { HistoryEvent, Used } from "../../shared/state/history.ts";
import { isSafeName, statePath, taskPath } from "../../shared/state/paths.ts";
import { listFolder } from "../../shared/state/read.ts";
import { listRetired } from "../../shared/state/retired.ts";
import { dollars } from "../../shared/task/limits.ts";
import { oneLine, timestamp } from "../../shared/text/text.ts";
import { duration } from "../../shared/text/time.ts";
import { FLAG, parse, print, TEXT } from "../command.ts";
import { noSuchTask, safeName } from "../names.ts";
import { rowLayout, table } from "../table.ts";
import { sinceOf } from "./since.ts";
import { addUsage, wholeHistory } from "./usage.ts";

const LINES_A_WRITE = 200;
const LONGEST_EVENT = "check_failed".length;

type Entry = HistoryEvent & { task: string };
type Entries = IteratorObject<Entry, void>;
type Totals = Map<string, Used>;

/** Its usage goes to the totals. */
function* eventsOf(task: string, since: number, totals: Totals): Entries {
  for (const event of wholeHistory(taskPath(task), since)) {
    if (event.used) addUsage(totals, event);
    else yield Object.assign(event, { task });
  }
}

function* mergedPair(left: Entries, right: Entries): Entries {
  let waiting = right.next();
  for (const entry of left) {
    for (; !waiting.done && waiting.value.at < entry.at; waiting = right.next()) yield waiting.value;
    yield entry;
  }
  for (; !waiting.done; waiting = right.next()) yield waiting.value;
}

function merged(all: Entries[]): Entries {
  if (all.length <= 1) return all[0] ?? [].values();
  const half = Math.floor(all.length / 2);
  return mergedPair(merged(all.slice(0, half)), merged(all.slice(half)));
}

/** In the local time of the person who reads it. */
function clock(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(5, 19).replace("T", " ");
}

function byTime(totals: Totals): (Used & { model: string })[] {
  return [...totals].map(([model, used]) => ({ model, ...used })).sort((a, b) => b.ms - a.ms);
}

function* asText(entries: Entries, totals: Totals, tasks: string[]): Generator<string> {
  const longestName = tasks.reduce((most, task) => Math.max(most, task.length), 0);
  const linesOf = rowLayout([clock(0).length, longestName, LONGEST_EVENT, 0], {});
  let hasEvents = false;
  for (const { at, task, event, model, detail, until } of entries) {
    const details = [model, detail, until && `until ${clock(until)}`].flatMap((text) =>
      text ? oneLine(text, 400) : [],
    );
    yield* linesOf([clock(at), task, oneLine(event), details.join(" · ")]);
    hasEvents = true;
  }
  const sums = byTime(totals).map(({ model, ms, replies, tokens, cost, paid = 0 }) => [
    oneLine(model),
    duration(ms),
    `${replies}`,
    `${tokens}`,
    dollars(cost),
    dollars(paid),
  ]);
  if (sums.length > 0)
    yield `${hasEvents ? "\n" : ""}${table(["MODEL", "TIME", "REPLIES", "TOKENS", "COST", "PAID"], sums)}`;
  else if (!hasEvents) yield "Nothing has happened.";
}

function* asJson(entries: Entries, totals: Totals): Generator<string> {
  let line = '{"events": [';
  let separator = "";
  for (const { version: _, at, until, ...rest } of entries) {
    yield line + separator;
    line = JSON.stringify({ at: timestamp(at), ...rest, until: until && timestamp(until) });
    separator = ",";
  }
  yield line;
  yield `], "totals": ${JSON.stringify(byTime(totals), null, 2)}}`;
}

async function printAll(lines: Iterable<string>): Promise<void> {
  const batch: string[] = [];
  for (const line of lines) {
    if (batch.push(line) < LINES_A_WRITE) continue;
    print(batch.splice(0).join("\n"));
    if (process.stdout.writableNeedDrain) await once(process.stdout, "drain");
  }
  if (batch.length > 0) print(batch.join("\n"));
}

export default async function log(args: string[]): Promise<number> {
  const { values, positionals } = parse(args, { since: TEXT, json: FLAG }, 1);
  const since = sinceOf(values.since);
  const named = positionals[0] === undefined ? undefined : safeName(positionals[0]);
  if (named && !existsSync(taskPath(named))) throw noSuchTask(named, 1);
  const tasks = named ? [named] : listFolder(statePath("tasks")).filter(isSafeName);
  const totals: Totals = new Map();
  for (const { folder } of named ? [] : listRetired("tasks"))
    for (const event of wholeHistory(folder, since)) addUsage(totals, event);
  const entries = merged(tasks.map((task) => eventsOf(task, since, totals)));
  await printAll(values.json ? asJson(entries, totals) : asText(entries, totals, tasks));
  return 0;
}
