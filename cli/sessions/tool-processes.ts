// Ends the tool calls that a task's host left in flight. Servers that earlier calls started are not among them.
import { endProcessGroup } from "../../shared/state/end-process.ts";
import { readTaskState } from "../../shared/task/store.ts";

const GRACE_MS = 2000;

export async function endToolProcesses(task: string): Promise<void> {
  await Promise.all(readTaskState(task)?.toolProcesses.map((one) => endProcessGroup(one, GRACE_MS)) ?? []);
}
