// Ends the tool calls that a task's host left in flight. Servers that earlier calls started are not among them.
import { endProcessGroup, endProcessTree } from "../../shared/state/end-process.ts";
import { readTaskState } from "../../shared/task/store.ts";

const GRACE_MS = 2000;

export async function endToolProcesses(task: string): Promise<void> {
  const { toolProcesses = [], progress } = readTaskState(task) ?? {};
  // Nothing that a check has started is meant to stay.
  const end = progress?.activity === "check" ? endProcessTree : endProcessGroup;
  await Promise.all(toolProcesses.map((one) => end(one, GRACE_MS)));
}
