// Tasks, as a line for a program or a table for a person.
import { styleText } from "node:util";
import { driftNote, waitNotes } from "../../shared/task/causes.ts";
import { oneLine } from "../../shared/text/text.ts";
import { fromNow } from "../../shared/text/time.ts";
import { tableLines } from "../table.ts";
import { hasNotice, type TaskStatus } from "./tasks.ts";

const HEADING = ["TASK", "STATE", "MODEL", "SINCE", "NOTES", "NEXT"];
const ERROR_CHARS = 140;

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

function cutOffNote({ state, was }: TaskStatus): string {
  if (state === "queued") return "its launcher is gone";
  return was === "blocked" ? "cut off while waiting for a person" : "cut off in mid-run";
}

export function notesOn(status: TaskStatus, now: number): string[] {
  const { state, was, interrupted, activity, progress, error, session, problem, openCall } = status;
  return present([
    !status.named && `in ${status.directory}`,
    interrupted && cutOffNote(status),
    interrupted && !status.attention && "left to the timer",
    was === "idle" && "was idle",
    state === "blocked" && "a dialog needs an answer",
    state === "stalled" &&
      `${activity ?? "no activity"}, last progress ${fromNow(Date.parse(progress ?? status.since ?? ""), now)}`,
    openCall,
    state === "working" && activity !== "model" && activity,
    state === "unknown" && "its owner cannot be seen from here",
    error && oneLine(error, ERROR_CHARS),
    ...waitNotes(status, now),
    driftNote(status),
    session && `session: ${session}`,
    problem && `policy: ${problem}`,
    status.alertError && `alert: ${status.alertError}`,
    status.notice && "answered under another name",
  ]);
}

/** The state's word is in colour, on a terminal that has it. */
function paint([line = "", ...below]: string[], status: TaskStatus, at: number): string[] {
  const colour = status.attention ? "red" : hasNotice(status) ? "yellow" : status.state === "working" ? "green" : "dim";
  const end = at + status.state.length;
  return [line.slice(0, at) + styleText(colour, line.slice(at, end)) + line.slice(end), ...below];
}

/** The lines of the heading, and then of each task. */
export function statusRows(tasks: TaskStatus[], now: number): string[][] {
  if (tasks.length === 0) return [["No tasks yet. Start one with `evenkeel run TASK -- omp` or `-- pi`."]];
  const cells = tasks.map((status) => [
    status.task,
    status.state,
    status.model,
    fromNow(Date.parse(status.since ?? ""), now),
    notesOn(status, now).join(" · "),
    status.next ?? "",
  ]);
  const [[heading = ""] = [], ...rows] = tableLines(HEADING, cells, { notes: HEADING.indexOf("NOTES") });
  return [
    [styleText("bold", heading)],
    ...tasks.map((status, row) => paint(rows[row] ?? [], status, heading.indexOf("STATE"))),
  ];
}
