// evenkeel resume

import { namedModel } from "../../shared/hosts/launch-line.ts";
import { findPolicy } from "../../shared/policy/load.ts";
import type { Lock } from "../../shared/state/lock.ts";
import { ownNamespaces } from "../../shared/state/namespaces.ts";
import { isAlive } from "../../shared/state/processes.ts";
import { queuePrompt, takeQueuedPrompt } from "../../shared/state/queued-prompt.ts";
import { attempt } from "../../shared/state/read.ts";
import { unclaimed } from "../../shared/task/assignment.ts";
import type { TaskEvent } from "../../shared/task/events.ts";
import { type Launch, writeLaunch } from "../../shared/task/launch.ts";
import { hasLeft, type TaskState } from "../../shared/task/state.ts";
import { updateTask } from "../../shared/task/store.ts";
import { messageOf, oneLine } from "../../shared/text/text.ts";
import { checkAlerts } from "../alerts/check.ts";
import { FLAG, parse, print, Refusal, say, UsageError } from "../command.ts";
import { membersOf } from "../fleet/ranking.ts";
import { safeName } from "../names.ts";
import { validPolicy } from "../policy/valid.ts";
import { observeTasks } from "../status/observe.ts";
import { detach } from "./background.ts";
import { bestModel } from "./class.ts";
import { restoreEnvironment } from "./environment.ts";
import { runInForeground } from "./foreground.ts";
import { requireUsable, splitAtSeparator } from "./host-arguments.ts";
import { asShell, invocationOf, requiredCommand, type Start, writeLaunchFiles } from "./launch.ts";
import { claim, refuseMember, requireVacant } from "./ownership.ts";
import { hasNotBegun, type Repeated, requireLaunch, requireSession, requireUnderCaps } from "./resumable.ts";
import { resumeAll } from "./resume-all.ts";
import { type Plan, planFromStart, planToCarryOn, planToOpen } from "./resume-plan.ts";
import { endToolProcesses } from "./tool-processes.ts";

/** `by-timer` is for `resume --all`, which starts this command for each task. */
const OPTIONS = {
  print: FLAG,
  continue: FLAG,
  detach: FLAG,
  all: FLAG,
  "assume-dead": FLAG,
  json: FLAG,
  "by-timer": FLAG,
};

export interface Request {
  task: string;
  hostArgs: string[];
  carriesOn: boolean;
  /** Or by an engine, through `run --continue`. */
  isByTimer: boolean;
  state: TaskState | undefined;
  repeated?: Repeated;
}

interface Prepared {
  plan: Plan;
  start: Start;
  earlier: Launch;
}

/** Undefined if there is no work to carry on. */
export async function prepare(request: Request): Promise<Prepared | undefined> {
  const { task, hostArgs, carriesOn, isByTimer, state, repeated } = request;
  const pointer = carriesOn && hasNotBegun(task, state) ? undefined : requireSession(task);
  const earlier = requireLaunch(task, hostArgs, carriesOn, repeated);
  const recordFile = unclaimed().recordFile ?? earlier.recordFile;
  if (state?.work.is === "queued" && earlier.queuedWith && carriesOn && !repeated)
    restoreEnvironment(earlier.queuedWith);
  // A model that a person names takes the class's place.
  const className = namedModel(hostArgs) ? undefined : earlier.className;
  const resumed = { task, state, launch: { ...earlier, className, recordFile, namespaces: ownNamespaces() }, hostArgs };
  const plan = !pointer
    ? planFromStart(resumed)
    : carriesOn
      ? planToCarryOn(resumed, pointer)
      : planToOpen(resumed, pointer);
  if (!plan) return undefined;
  const policy = await validPolicy(earlier.policy ?? findPolicy());
  // The timer's restart goes ahead, and so is failed and told for its true cause.
  if (plan.expectsRun && !plan.isCheckOnly && !isByTimer) requireUnderCaps(task, state, policy);
  const start = { ...plan, task, policy, isByTimer, earlier: state };
  requiredCommand(start.launch);
  if (className !== undefined) membersOf(policy, className);
  return { plan, earlier, start };
}

/** Takes the task, and runs what was prepared. */
export async function carryOutResume(request: Request, prepared: Prepared | undefined, vacant: Lock): Promise<number> {
  const { task, hostArgs, isByTimer, state } = request;
  const invocation = prepared && invocationOf(prepared.start);
  const lock = claim(task, vacant);
  await endToolProcesses(task);
  if (!prepared || !invocation) {
    updateTask(task, ({ work }) => (isByTimer && work.is === "stopped" ? [] : [{ type: "found-finished" }]), {
      ifMissing: state,
    });
    say(`task ${task} has no unfinished work`);
    return 0;
  }
  const { plan, earlier } = prepared;
  takeQueuedPrompt(task);
  if (plan.queuedPrompt) queuePrompt(task, plan.queuedPrompt);
  // Arguments that the host rejects would spoil every later resume.
  const forgetArguments = (): void => void attempt(() => writeLaunch(task, earlier));
  return runInForeground(invocation, lock, plan.stdin, hostArgs.length > 0 ? forgetArguments : undefined);
}

/** Nobody reads what the timer's restart prints, so the reason goes to the task. A refusal is final. */
export async function reportNotStarted(task: string, error: unknown): Promise<never> {
  const isRefusal = error instanceof Refusal && error.code === 3;
  const failure = {
    is: "failed",
    kind: isRefusal ? "refused" : "launch",
    error: oneLine(messageOf(error).split("\n")[0] ?? "", 400),
    retryAt: isRefusal ? undefined : Date.now(),
  } as const;
  const events = ({ owner }: TaskState): TaskEvent[] =>
    isAlive(owner.id) && !hasLeft(owner) ? [] : [{ type: "exited" }, { type: "not-started", failure }];
  attempt(() => updateTask(task, events));
  await checkAlerts(observeTasks({ task }));
  throw error;
}

export default async function resume(args: string[]): Promise<number> {
  const [own, hostArgs] = splitAtSeparator(args);
  const { values, positionals } = parse(own, OPTIONS, 1);
  requireUsable(hostArgs);
  if (
    values.all &&
    (positionals.length > 0 || hostArgs.length > 0 || values.print || values.detach || values["assume-dead"])
  )
    throw new UsageError("--all takes no task and no other option but --json");
  if (values.all) return resumeAll(values.json);
  const task = safeName(positionals[0]);
  refuseMember(task);

  const isByTimer = values["by-timer"] ?? false;
  const vacant = requireVacant(task, values["assume-dead"]);
  const [observed] = observeTasks({ task });
  // Another timer, or a person, may have come first.
  if (isByTimer && observed?.restart?.action !== "start") return 0;
  const request = { task, hostArgs, carriesOn: values.continue ?? false, isByTimer, state: observed?.state };
  const prepared = await prepare(request).catch((error) =>
    isByTimer ? reportNotStarted(task, error) : Promise.reject(error),
  );
  if (values.print) {
    if (!prepared) return 0;
    const { className } = prepared.start.launch;
    const model = className && bestModel(prepared.start, className).model;
    const invocation = invocationOf({ ...prepared.start, model }, false);
    // The command may never be run, so the stored launch stays as it was.
    writeLaunchFiles(invocation, prepared.earlier);
    print(
      prepared.plan.isCheckOnly
        ? `# Only its check is left: ${oneLine(prepared.earlier.check ?? "")}`
        : asShell(invocation),
    );
    return 0;
  }
  return values.detach && prepared ? detach(prepared.start) : carryOutResume(request, prepared, vacant);
}
