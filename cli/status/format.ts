// Tasks, as a line for a program or a table for a person.
import { styleText } from "node:util";
import prettyMs from "pretty-ms";
import { oneLine } from "../../shared/text/text.ts";
import { table } from "../command.ts";
import { hasNotice, type TaskStatus } from "./tasks.ts";

const present = (notes: unknown[]): string[] =>
  notes.filter((note): note is string => typeof note === "string" && note !== "");

export function statusLine({
  state,
  model,
  recorded,
  drift,
  error,
  until,
  session,
  problem,
  notice,
  was,
  interrupted,
  alertError,
}: TaskStatus): string {
  return present([
    `state: ${state}`,
    `model: ${model}`,
    was && !interrupted && `was: ${was}`,
    interrupted && state !== "dead" && "interrupted: its work has not gone on",
    drift && `model-drift: ${model} live (recorded ${recorded})`,
    error && `run-error: ${error}`,
    state === "waiting" && until && `until: ${until}`,
    session && `session: ${session}`,
    notice && `notice: ${notice}`,
    problem && `policy: ${problem}`,
    alertError && `alert: ${alertError}`,
  ]).join(" · ");
}

/** Such as "3m ago" or "in 2h". */
export function fromNow(moment: string | undefined, now: number): string {
  const ms = Date.parse(moment ?? "") - now;
  if (Number.isNaN(ms)) return "-";
  // Within a minute of two hours is "2h".
  const span = prettyMs(Math.max(1000, Math.abs(ms) * 1.01), { compact: true });
  return ms > 0 ? `in ${span}` : `${span} ago`;
}

function notesOn(status: TaskStatus, now: number): string[] {
  const { state, was, interrupted, drift, recorded, kind, until, activity, progress, error, session, problem } = status;
  const cause = kind?.replace("_", " ");
  return present([
    !status.named && `in ${status.directory}`,
    interrupted && (was === "blocked" ? "cut off while waiting for a person" : "cut off in mid-run"),
    interrupted && !status.attention && "left to the timer",
    was === "idle" && "was idle",
    state === "blocked" && "a dialog needs an answer",
    state === "stalled" && `${activity}, last progress ${fromNow(progress, now)}`,
    state === "working" && activity !== "model" && activity,
    state === "unknown" && "its owner cannot be seen from here",
    state === "waiting" && cause,
    error && oneLine(error, 80),
    (state === "waiting" || state === "failed") && until && `reset ${fromNow(until, now)}`,
    drift === "fallback" &&
      `${state === "ended" ? "stood" : "standing"} in for ${recorded}${cause && state !== "waiting" ? ` (${cause})` : ""}`,
    drift === "manual" && `switched by hand from ${recorded}`,
    drift === "other" && `nobody chose it; expected ${recorded}`,
    session && `session: ${session}`,
    problem && `policy: ${problem}`,
    status.alertError && `alert: ${status.alertError}`,
    status.notice && "answered under another name",
  ]);
}

export interface Screen {
  columns: number;
  colour: boolean;
}

function paint(line: string, status: TaskStatus, at: number): string {
  const colour = status.attention ? "red" : hasNotice(status) ? "yellow" : status.state === "working" ? "green" : "dim";
  return line.slice(0, at) + styleText(colour, status.state) + line.slice(at + status.state.length);
}

/** On a `screen`, the notes give way so that each task stays on one line. */
export function statusTable(tasks: TaskStatus[], now: number, screen?: Screen): string {
  if (tasks.length === 0) return "No tasks yet. Start one with `evenkeel run TASK -- omp` or `-- pi`.";
  const rows = [
    ["TASK", "STATE", "MODEL", "SINCE", "NOTES", "NEXT"],
    ...tasks.map((status) => [
      status.task,
      status.state,
      status.model,
      fromNow(status.since, now),
      notesOn(status, now).join(" · "),
      status.next ?? "",
    ]),
  ];
  if (!screen) return table(rows);
  const others = table(rows.map((row) => row.with(4, "")))
    .split("\n")
    .reduce((most, line) => Math.max(most, line.length), 0);
  const room = Math.max(screen.columns - others - 1, 24);
  const cut = (notes = ""): string => (notes.length > room ? `${notes.slice(0, room - 1)}…` : notes);
  const [header = "", ...lines] = table(rows.map((row) => row.with(4, cut(row[4])))).split("\n");
  if (!screen.colour) return [header, ...lines].join("\n");
  return [
    styleText("bold", header),
    ...tasks.map((status, row) => paint(lines[row] ?? "", status, header.indexOf("STATE"))),
  ].join("\n");
}
