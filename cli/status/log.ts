// evenkeel log
import { existsSync } from "node:fs";
import prettyMs from "pretty-ms";
import { type HistoryEvent, readHistory } from "../../shared/state/history.ts";
import { isSafeName, statePath, taskPath } from "../../shared/state/paths.ts";
import { listFolder } from "../../shared/state/read.ts";
import { printable, timestamp } from "../../shared/text/text.ts";
import { FLAG, parse, print, Refusal, TEXT, table, UsageError } from "../command.ts";
import { safeName } from "../names.ts";

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

type Entry = HistoryEvent & { task: string };
type Total = NonNullable<HistoryEvent["used"]> & { model: string };

function sinceOf(typed: string | undefined): number {
  if (typed === undefined) return 0;
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?([smhd])$/.exec(typed.trim().toLowerCase()) ?? [];
  const since = amount
    ? Date.now() - Number(amount) * (UNIT_MS[unit] ?? 0)
    : /^\d{4}-/.test(typed)
      ? Date.parse(typed.replace(/^[\d-]{10}$/, "$&T00:00")) // A date alone would be read as UTC.
      : Number.NaN;
  if (Number.isNaN(since)) throw new UsageError(`--since takes an age such as 90m, 12h or 2d, or a date; not ${typed}`);
  return since;
}

function totalsOf(entries: Entry[]): Total[] {
  const totals = new Map<string, Total>();
  for (const { model = "", used } of entries) {
    if (!used) continue;
    const { ms = 0, replies = 0, tokens = 0, cost = 0 } = totals.get(model) ?? {};
    totals.set(model, {
      model,
      ms: ms + used.ms,
      replies: replies + used.replies,
      tokens: tokens + used.tokens,
      cost: cost + used.cost,
    });
  }
  return [...totals.values()].sort((a, b) => b.ms - a.ms);
}

/** In the local time of the person who reads it. */
function clock(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(5, 19).replace("T", " ");
}

function describe(events: Entry[], totals: Total[]): string {
  if (events.length + totals.length === 0) return "Nothing has happened.";
  const rows = events.map(({ at, task, event, model, detail, until }) => [
    clock(at),
    task,
    event,
    [model, detail, until && `until ${clock(until)}`].filter(Boolean).join(" · "),
  ]);
  const sums = totals.map(({ model, ms, replies, tokens, cost }) => [
    model,
    prettyMs(ms, { unitCount: 2, secondsDecimalDigits: 0 }),
    `${replies}`,
    `${tokens}`,
    `$${cost.toFixed(2)}`,
  ]);
  const tables = [rows, sums.length > 0 ? [["MODEL", "TIME", "REPLIES", "TOKENS", "COST"], ...sums] : []];
  return printable(tables.map(table).filter(Boolean).join("\n\n"));
}

export default function log(args: string[]): number {
  const { values, positionals } = parse(args, { since: TEXT, json: FLAG }, 1);
  const since = sinceOf(values.since);
  const named = positionals[0] === undefined ? undefined : safeName(positionals[0]);
  if (named && !existsSync(taskPath(named)))
    throw new Refusal(1, `there is no task ${named}; \`evenkeel status\` lists them`);
  const tasks = named ? [named] : listFolder(statePath("tasks")).filter(isSafeName);
  const entries = tasks.flatMap((task) => readHistory(task, since).map((one) => Object.assign(one, { task })));
  const events = entries.filter(({ used }) => !used).sort((a, b) => a.at - b.at);
  const totals = totalsOf(entries);
  const dated = ({ version: _, at, until, ...rest }: Entry): object => ({
    at: timestamp(at),
    ...rest,
    until: until && timestamp(until),
  });
  print(values.json ? JSON.stringify({ events: events.map(dated), totals }, null, 2) : describe(events, totals));
  return 0;
}
