// evenkeel stop
import { endProcess } from "../../shared/state/end-process.ts";
import { isAlive } from "../../shared/state/processes.ts";
import { attempt } from "../../shared/state/read.ts";
import { unreportedExit } from "../../shared/task/owners.ts";
import { hasLeft } from "../../shared/task/state.ts";
import { readTaskState, updateTask } from "../../shared/task/store.ts";
import { messageOf, printable } from "../../shared/text/text.ts";
import { FLAG, parse, Refusal, report, say, UsageError } from "../command.ts";
import { noSuchTask, safeName } from "../names.ts";
import { type ObservedTask, observeTasks } from "../status/observe.ts";
import { outOfSight } from "./ownership.ts";
import { endToolProcesses } from "./tool-processes.ts";

/** For the host to save its session and end its commands. */
const GRACE_MS = 5000;
/** The task's owner may change from its launcher to its host while it is being ended. */
const MOST_OWNERS = 3;

interface Result {
  task: string;
  action: "stopped" | "none";
}

async function endOwner(task: string): Promise<void> {
  for (let ended = 0; ended <= MOST_OWNERS; ended++) {
    const { id } = readTaskState(task)?.owner ?? {};
    if (!isAlive(id)) return;
    await endProcess(id, GRACE_MS);
  }
  throw new Refusal(1, `task ${task} will not be restarted, but its host could not be ended`);
}

async function stopTask(task: string, assumeDead: boolean | undefined): Promise<Result> {
  const [observed] = observeTasks({ task });
  if (!observed) throw noSuchTask(task);
  const { panel, presence, state } = observed;
  if (panel) throw new Refusal(3, `${task} is its panel's to stop. Use \`evenkeel panel cancel ${panel}\`.`);
  if (presence === "unknown" && !hasLeft(state.owner) && !assumeDead) throw outOfSight(task, state.owner.id);
  // It is marked first, so that nothing takes the end of its host for a crash.
  try {
    updateTask(task, (latest) => [...unreportedExit(task, latest), { type: "stop" }]);
  } catch (error) {
    // On a full disk the stop holds all the same.
    if (readTaskState(task)?.work.is !== "stopped") throw error;
  }
  if (readTaskState(task)?.work.is !== "stopped") return { task, action: "none" };
  await endOwner(task);
  await endToolProcesses(task);
  attempt(() => updateTask(task, ({ owner }) => (owner.is === "stopping" ? [{ type: "exited" }] : [])));
  return { task, action: "stopped" };
}

/** Those that are at work, or that the timer would start. A failure that is final keeps its cause. */
function isActive({ state, restart, panel }: ObservedTask): boolean {
  const isNamed = !panel && !state.facts.cwd;
  return isNamed && (!hasLeft(state.owner) || (restart !== undefined && restart.action !== "leave"));
}

function describe({ task, action }: Result): string {
  if (action === "none") return `${task} has no work to stop.`;
  return `Stopped ${task}. \`evenkeel resume ${task} --continue\` carries it on.`;
}

export default async function stop(args: string[]): Promise<number> {
  const options = { all: FLAG, "assume-dead": FLAG, json: FLAG };
  const { values, positionals } = parse(args, options, Number.POSITIVE_INFINITY);
  if (values.all && positionals.length > 0) throw new UsageError("--all takes no task");
  if (!values.all && positionals.length === 0) throw new UsageError("missing the task name");
  const active = values.all ? observeTasks({}).filter(isActive) : [];
  const tasks = new Set([...positionals.map((name) => safeName(name)), ...active.map(({ task }) => task)]);

  let code = 0;
  const results: Result[] = [];
  for (const outcome of await Promise.allSettled([...tasks].map((task) => stopTask(task, values["assume-dead"])))) {
    if (outcome.status === "fulfilled") results.push(outcome.value);
    else {
      say(printable(messageOf(outcome.reason)));
      code = Math.max(code, outcome.reason instanceof Refusal ? outcome.reason.code : 1);
    }
  }
  if (results.length > 0 || code === 0)
    report(values.json, results, () => results.map(describe).join("\n") || "No task is at work.");
  return code;
}
