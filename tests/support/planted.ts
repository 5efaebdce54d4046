// Tasks that are written straight into the state folder, by the real reducer, for the commands that only read them.
import { readClock } from "../../shared/state/clock.ts";
import { thisProcess } from "../../shared/state/processes.ts";
import { reduce } from "../../shared/task/reduce.ts";
import { newTask } from "../../shared/task/state.ts";
import { A, type Rig } from "./rig.ts";

const GONE = { pid: process.pid, start: "earlier" };

export const FINISH = [
  { type: "settled", outcome: { is: "done" }, mode: "print" },
  { type: "exited", code: 0 },
];
export const failure = (error: string) => [
  { type: "settled", outcome: { is: "failed", kind: "auth", error }, mode: "print" },
  { type: "exited", code: 1 },
];

/** A task in mid-run that this process owns, and then has these events. */
export function plantTask(
  rig: Rig,
  task: string,
  { events = [], model = A, content = "Done.", history = "", owner = thisProcess() } = {},
) {
  const folder = `home/.local/state/evenkeel/tasks/${task}`;
  const facts = { host: "pi", model, recorded: model, pointer: "expected", quietSeconds: 900 };
  const begin = [
    { type: "opened", host: events.some(({ type }) => type === "exited") ? GONE : owner, mode: "print" },
    { type: "facts", facts },
    { type: "run", mode: "print" },
  ];
  const cwd = rig.path("work");
  const entries = [
    { type: "session", id: task, cwd },
    { type: "message", id: "1", parentId: null, message: { role: "assistant", content, stopReason: "stop" } },
  ];
  const file = rig.write(`${folder}/sessions/s.jsonl`, entries.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
  const where = { dir: rig.path(folder, "sessions"), file, id: task, cwd };
  rig.write(`${folder}/pointer.json`, {
    version: 1,
    task,
    host: "pi",
    ...where,
    written: true,
    hasLaunch: true,
    args: [],
  });
  const launch = { args: [], dropped: [], files: [], stdin: "none", earlierPrompts: 0, env: {} };
  rig.write(`home/.local/state/evenkeel/launches/${task}/launch.json`, { version: 1, host: "pi", cwd, ...launch });
  rig.write(`${folder}/history.jsonl`, history);
  const state = [...begin, ...events].reduce(
    (before, event) => reduce(before, event, readClock()),
    newTask(readClock()),
  );
  rig.write(`${folder}/state.json`, state);
}

/** A history of `count` lines, a minute apart, of which every other is a cent's usage. */
export function historyOf(count: number, from: number) {
  const used = { ms: 60_000, replies: 3, tokens: 9000, cost: 0.01 };
  const lineAt = (n: number) => ({
    version: 1,
    at: from + n * 60_000,
    model: A,
    ...(n % 2
      ? { event: "usage", used }
      : { event: "hop", detail: "rate limit: 429: Rate limit reached for this organisation" }),
  });
  return Array.from({ length: count }, (_, n) => JSON.stringify(lineAt(n))).join("\n");
}
