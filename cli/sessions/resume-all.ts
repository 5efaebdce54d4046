// evenkeel resume --all. It takes no lock of its own, so one that is frozen holds up no other.
import { availableParallelism } from "node:os";
import { findPolicy, loadPolicy } from "../../shared/policy/load.ts";
import { queuePrompt } from "../../shared/state/queued-prompt.ts";
import { attempt } from "../../shared/state/read.ts";
import { noteTimerRun } from "../../shared/state/timer.ts";
import { readLaunch } from "../../shared/task/launch.ts";
import { readTaskState, updateTask } from "../../shared/task/store.ts";
import { deleteOldFiles } from "../../shared/task/tidy.ts";
import { messageOf, printable, timestamp } from "../../shared/text/text.ts";
import { fromNow } from "../../shared/text/time.ts";
import { checkAlerts, recordWhatIsSeen } from "../alerts/check.ts";
import { report } from "../command.ts";
import { validPolicy } from "../policy/valid.ts";
import { type ObservedTask, observeTasks } from "../status/observe.ts";
import { table } from "../table.ts";
import { isInQueue, outputPath, restartInBackground } from "./background.ts";
import { readConversation } from "./conversation.ts";
import { inLaunchOrder } from "./queue.ts";
import { carryOnPrompt } from "./remaining.ts";

/** The group of the tasks that may be queued. They start one at a time, to keep their order. */
const QUEUE = "queue";

interface Result {
  task: string;
  action: "started" | "queued" | "woken" | "waiting" | "left";
  detail: string;
}

async function start(task: string): Promise<Result> {
  // A mistake in the policy stops every start, and must not use the tries up.
  await validPolicy(readLaunch(task)?.policy ?? findPolicy());
  const exit = await restartInBackground(task).until((state) => state.owner.is === "open" || isInQueue(state));
  const output = outputPath(task);
  if (readTaskState(task)?.work.is === "queued")
    return { task, action: "queued", detail: `its output is in ${output}` };
  const refused = exit?.code === 2 || exit?.code === 3;
  return {
    task,
    action: refused ? "left" : "started",
    detail: `${refused ? "it could not be resumed; the reason" : "its output"} is in ${output}`,
  };
}

function prompt({ task, pointer }: ObservedTask): Result {
  if (!pointer) return { task, action: "left", detail: "it has no pointer" };
  const text = carryOnPrompt(readConversation(pointer.file));
  updateTask(task, ({ work }) => {
    if (work.is !== "failed") return [];
    queuePrompt(task, text);
    return [{ type: "prompted" }];
  });
  return { task, action: "woken", detail: "its session is still open" };
}

async function carryOn(task: string): Promise<Result | undefined> {
  // Starting the others has taken time.
  const [observed] = observeTasks({ task });
  const restart = observed?.restart;
  if (!observed || !restart) return undefined;
  switch (restart.action) {
    case "start":
      return start(task);
    case "prompt":
      return prompt(observed);
    case "wait":
      return { task, action: "waiting", detail: `until ${timestamp(restart.until)} (${fromNow(restart.until)})` };
    case "leave":
      return { task, action: "left", detail: `${restart.why}: ${observed.next}` };
  }
}

/** Each host has a group, so that one which is slow to start does not hold the other up. */
async function groupOf({ task, state }: ObservedTask): Promise<string | undefined> {
  const { tasks } = await loadPolicy(readLaunch(task)?.policy ?? findPolicy());
  return tasks.max_running === undefined ? state.facts.host : QUEUE;
}

/** Starts as many of a group at once as there are cores, in their order. A fleet that starts together all starts late. */
async function carryOnAll(tasks: ObservedTask[]): Promise<Result[]> {
  const results = new Map<string, Result | undefined>();
  async function carryOnEach(remaining: ObservedTask[]): Promise<void> {
    for (let next = remaining.shift(); next; next = remaining.shift()) {
      const { task } = next;
      const left = (error: unknown): Result => ({ task, action: "left", detail: messageOf(error) });
      results.set(task, await carryOn(task).catch(left));
    }
  }
  const groups = await Promise.all(tasks.map((one) => (one.restart?.action === "leave" ? undefined : groupOf(one))));
  const starts = [...Map.groupBy(tasks, (_, at) => groups[at])].flatMap(([group, members]) => {
    const atOnce = group === QUEUE ? 1 : availableParallelism();
    return Array.from({ length: atOnce }, () => carryOnEach(members));
  });
  await Promise.all(starts);
  return tasks.flatMap(({ task }) => results.get(task) ?? []);
}

export async function resumeAll(json: boolean | undefined): Promise<number> {
  attempt(() => noteTimerRun(Date.now()));
  attempt(() => deleteOldFiles(Date.now()));
  const tasks = observeTasks({});
  for (const observed of tasks) recordWhatIsSeen(observed);
  const unfinished = tasks.filter(({ restart, panel, state }) => restart && !panel && !state.facts.cwd);
  const results = await carryOnAll(inLaunchOrder(unfinished));
  // After the restarts, so that a crash that they have mended wakes nobody.
  await checkAlerts(results.length > 0 ? observeTasks({}) : tasks);
  report(json, results, () =>
    results.length > 0
      ? table(
          undefined,
          results.map(({ task, action, detail }) => [task, action, printable(detail)]),
        )
      : "No task needs resuming.",
  );
  return 0;
}
