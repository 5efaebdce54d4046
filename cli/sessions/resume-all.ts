// evenkeel resume --all. It takes no lock of its own, so one that is frozen holds up no other.
import { findPolicy } from "../../shared/policy/load.ts";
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

interface Result {
  task: string;
  action: "started" | "queued" | "woken" | "waiting" | "left";
  detail: string;
}

async function start(task: string): Promise<Result> {
  // A mistake in the policy stops every start, and must not use the tries up.
  await validPolicy(readLaunch(task)?.policy ?? findPolicy());
  // Each host starts before the next one does, so that a fleet does not start at once.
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

export async function resumeAll(json: boolean | undefined): Promise<number> {
  attempt(() => noteTimerRun(Date.now()));
  attempt(() => deleteOldFiles(Date.now()));
  const tasks = observeTasks({});
  for (const observed of tasks) recordWhatIsSeen(observed);
  const results: Result[] = [];
  for (const { task, restart, panel, state } of inLaunchOrder(tasks)) {
    if (!restart || panel || state.facts.cwd) continue;
    const result = await carryOn(task).catch((error): Result => ({ task, action: "left", detail: messageOf(error) }));
    if (result) results.push(result);
  }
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
