// What a person can do next with one task, in full. `status` has room only for a command.
import { existsSync } from "node:fs";
import { readLaunch } from "../../shared/task/launch.ts";
import { hasLeft } from "../../shared/task/state.ts";
import { messageOf, printable } from "../../shared/text/text.ts";
import { outputPath } from "../sessions/background.ts";
import { doubtAbout } from "../sessions/landed.ts";
import { prepare } from "../sessions/resume.ts";
import { type ObservedTask, observeTasks } from "./observe.ts";

function whyResumeRefuses({ task, state }: ObservedTask): Promise<string | undefined> {
  return prepare({ task, state, hostArgs: [], carriesOn: true, isByTimer: false }).then(
    () => undefined,
    (error) => printable(messageOf(error)),
  );
}

function afterFinish({ task, pointer }: ObservedTask): string {
  const doubt = doubtAbout(pointer?.cwd);
  const retire = `\`evenkeel retire ${task}\` puts it away`;
  return doubt
    ? `Its work has not landed: ${printable(doubt)}. Once it has, ${retire}; with --force it does so now.`
    : `Its work has landed, so ${retire}.`;
}

/** For a failure that would only happen again if the task were carried on as it is. */
function afterAgentsFailure({ task, state: { work } }: ObservedTask): string | undefined {
  const kind = work.is === "failed" ? work.kind : undefined;
  if (kind !== "loop" && kind !== "verify") return undefined;
  const { check, cwd } = readLaunch(task) ?? {};
  const lines = [
    `It worked in ${cwd}`,
    ...(kind === "verify" ? [`Its check is: ${check}`] : []),
    ...(existsSync(outputPath(task)) ? [`Its output is in ${outputPath(task)}`] : []),
    `To tell the agent what to do instead, run \`evenkeel resume ${task} -- -p "…"\`.`,
    ...(kind === "verify"
      ? [`If you mend it yourself, \`evenkeel resume ${task} --continue\` runs the check first.`]
      : []),
    `To give it up, run \`evenkeel retire ${task} --force\`.`,
  ];
  return printable(lines.join("\n"));
}

export async function wayForward(task: string): Promise<string | undefined> {
  const [observed] = observeTasks({ task });
  if (!observed || observed.panel || observed.state.facts.cwd) return undefined;
  const { state, label, session, obstacle } = observed;
  const resume = `\`evenkeel resume ${task} --continue\``;
  if (label === "blocked") return `Answer it where it runs, or end it with \`evenkeel stop ${task}\`.`;
  if (label === "stalled") return `If it is stuck, run \`evenkeel stop ${task}\` and then ${resume}.`;
  if (label === "unknown") return `Look where it was started. If it has gone, add --assume-dead to ${resume}.`;
  if (!hasLeft(state.owner)) return undefined;
  if (state.work.is === "done" && !session) return afterFinish(observed);
  const carryOn = obstacle
    ? `The timer leaves it, since ${obstacle}. With that seen to, run ${resume}.`
    : `${resume} carries it on.`;
  return (await whyResumeRefuses(observed)) ?? afterAgentsFailure(observed) ?? carryOn;
}
