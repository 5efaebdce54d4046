// Tasks, as a line or a table.
import { table } from "../command.ts";
import type { TaskStatus } from "./tasks.ts";

function notes({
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
}: TaskStatus): string[] {
  return [
    was && !interrupted && `was: ${was}`,
    interrupted && state !== "dead" && "interrupted: its work has not gone on",
    drift && `model-drift: ${model} live (recorded ${recorded})`,
    error && `run-error: ${error}`,
    state === "waiting" && until && `until: ${until}`,
    session && `session: ${session}`,
    notice && `notice: ${notice}`,
    problem && `policy: ${problem}`,
  ].filter((note): note is string => Boolean(note));
}

export function statusLine(status: TaskStatus): string {
  return [`state: ${status.state}`, `model: ${status.model}`, ...notes(status)].join(" · ");
}

export function statusTable(tasks: TaskStatus[]): string {
  if (tasks.length === 0) return "No tasks yet. Start one with `evenkeel run TASK -- omp` or `-- pi`.";
  const rows = tasks.map((status) => [status.task, status.state, status.model, notes(status).join(" · ")]);
  return table([["TASK", "STATE", "MODEL", "NOTES"], ...rows]);
}
