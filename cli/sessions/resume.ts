// evenkeel resume
import { findPolicy } from "../../shared/policy/load.ts";
import { panelOfTask } from "../../shared/state/panel.ts";
import { queuePrompt, takeQueuedPrompt } from "../../shared/state/queued-prompt.ts";
import { attempt } from "../../shared/state/read.ts";
import { unclaimed } from "../../shared/task/assignment.ts";
import { type Launch, writeLaunch } from "../../shared/task/launch.ts";
import { hasLeft, type TaskState } from "../../shared/task/state.ts";
import { updateTask } from "../../shared/task/store.ts";
import { messageOf, oneLine } from "../../shared/text/text.ts";
import { checkAlerts } from "../alerts/check.ts";
import { FLAG, parse, print, Refusal, say, UsageError } from "../command.ts";
import { safeName } from "../names.ts";
import { validPolicy } from "../policy/valid.ts";
import { observeTasks } from "../status/observe.ts";
import { runInForeground } from "./foreground.ts";
import { splitAtSeparator } from "./host-arguments.ts";
import { asShell, type Invocation, invocationOf, writeLaunchFiles } from "./launch.ts";
import { claim, requireVacant } from "./ownership.ts";
import { hasNotBegun, requireLaunch, requireSession } from "./resumable.ts";
import { resumeAll } from "./resume-all.ts";
import { type Plan, planFromStart, planToCarryOn, planToOpen } from "./resume-plan.ts";
import { endToolProcesses } from "./tool-processes.ts";

/** `by-timer` is for `resume --all`, which starts this command for each task. */
const OPTIONS = { print: FLAG, continue: FLAG, all: FLAG, "assume-dead": FLAG, json: FLAG, "by-timer": FLAG };

interface Request {
  task: string;
  hostArgs: string[];
  carriesOn: boolean;
  isByTimer: boolean;
  state: TaskState | undefined;
}

/** Undefined if there is no work to carry on. */
async function prepare(request: Request): Promise<{ plan: Plan; invocation: Invocation; earlier: Launch } | undefined> {
  const { task, hostArgs, carriesOn, isByTimer, state } = request;
  const pointer = carriesOn && hasNotBegun(task, state) ? undefined : requireSession(task);
  const earlier = requireLaunch(task, hostArgs, carriesOn);
  const launch = { ...earlier, recordFile: unclaimed().recordFile ?? earlier.recordFile };
  const resumed = { task, state, launch, hostArgs };
  const plan = !pointer
    ? planFromStart(resumed)
    : carriesOn
      ? planToCarryOn(resumed, pointer)
      : planToOpen(resumed, pointer);
  if (!plan) return undefined;
  const policy = await validPolicy(launch.policy ?? findPolicy());
  return { plan, earlier, invocation: invocationOf({ ...plan, task, policy, isByTimer, earlier: state }) };
}

/** Nobody reads what the timer's restart prints, so the reason goes to the task. A refusal is final. */
async function reportNotStarted(task: string, error: unknown): Promise<void> {
  const isRefusal = error instanceof Refusal && error.code === 3;
  const failure = {
    is: "failed",
    kind: isRefusal ? "refused" : "launch",
    error: oneLine(messageOf(error).split("\n")[0] ?? "", 400),
    retryAt: isRefusal ? undefined : Date.now(),
  } as const;
  attempt(() => updateTask(task, ({ owner }) => (hasLeft(owner) ? [{ type: "not-started", failure }] : [])));
  await checkAlerts(observeTasks({ task }));
}

export default async function resume(args: string[]): Promise<number> {
  const [own, hostArgs] = splitAtSeparator(args);
  const { values, positionals } = parse(own, OPTIONS, 1);
  if (values.all && (positionals.length > 0 || hostArgs.length > 0 || values.print || values["assume-dead"]))
    throw new UsageError("--all takes no task and no other option but --json");
  if (values.all) return resumeAll(values.json);
  const task = safeName(positionals[0]);
  const panel = panelOfTask(task);
  if (panel)
    throw new Refusal(3, `${task} runs only under its panel's guard. Use \`evenkeel panel advance ${panel} --retry\`.`);

  const isByTimer = values["by-timer"] ?? false;
  const vacant = requireVacant(task, values["assume-dead"]);
  const [observed] = observeTasks({ task });
  // Another timer, or a person, may have come first.
  if (isByTimer && observed?.restart?.action !== "start") return 0;
  const request = { task, hostArgs, carriesOn: values.continue ?? false, isByTimer, state: observed?.state };
  const prepared = await prepare(request).catch(async (error) => {
    if (isByTimer) await reportNotStarted(task, error);
    throw error;
  });
  if (values.print) {
    if (!prepared) return 0;
    // The command may never be run, so the stored launch stays as it was.
    writeLaunchFiles(prepared.invocation, prepared.earlier);
    print(asShell(prepared.invocation));
    return 0;
  }

  const lock = claim(task, vacant);
  await endToolProcesses(task);
  if (!prepared) {
    updateTask(task, ({ work }) => (isByTimer && work.is === "stopped" ? [] : [{ type: "found-finished" }]), {
      ifMissing: request.state,
    });
    say(`task ${task} has no unfinished work`);
    return 0;
  }
  const { plan, invocation, earlier } = prepared;
  takeQueuedPrompt(task);
  if (plan.queuedPrompt) queuePrompt(task, plan.queuedPrompt);
  // Arguments that the host rejects would spoil every later resume.
  const forgetArguments = (): void => attempt(() => writeLaunch(task, earlier));
  return runInForeground(invocation, lock, plan.stdin, hostArgs.length > 0 ? forgetArguments : undefined);
}
