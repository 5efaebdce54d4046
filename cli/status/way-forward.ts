// What a person can do next with one task, in full. `status` has room only for a command.
import { isAtCap } from "../../shared/task/limits.ts";
import { hasLeft } from "../../shared/task/state.ts";
import { messageOf, printable } from "../../shared/text/text.ts";
import { doubtAbout } from "../sessions/landed.ts";
import { hasNotBegun, requireLaunch, requireSession } from "../sessions/resumable.ts";
import { type ObservedTask, observeTasks } from "./observe.ts";

function whyResumeRefuses({ task, state }: ObservedTask): string | undefined {
  try {
    if (!hasNotBegun(task, state)) requireSession(task);
    requireLaunch(task, [], true);
    return undefined;
  } catch (error) {
    return printable(messageOf(error));
  }
}

function afterFinish({ task, pointer }: ObservedTask): string {
  const doubt = doubtAbout(pointer?.cwd);
  const retire = `\`evenkeel retire ${task}\` puts it away`;
  return doubt
    ? `Its work has not landed: ${printable(doubt)}. Once it has, ${retire}.`
    : `Its work has landed, so ${retire}.`;
}

export function wayForward(task: string): string | undefined {
  const [observed] = observeTasks({ task });
  if (!observed || observed.panel || observed.state.facts.cwd) return undefined;
  const { state, label, session, obstacle } = observed;
  const resume = `\`evenkeel resume ${task} --continue\``;
  if (label === "blocked") return `Answer it where it runs, or end it with \`evenkeel stop ${task}\`.`;
  if (label === "stalled") return `If it is stuck, run \`evenkeel stop ${task}\` and then ${resume}.`;
  if (label === "unknown") return `Look where it was started. If it has gone, add --assume-dead to ${resume}.`;
  if (!hasLeft(state.owner)) return undefined;
  if (state.work.is === "done" && !session) return afterFinish(observed);
  if (isAtCap(state.work)) return `Raise the cap in the policy, then run ${resume}.`;
  return (
    whyResumeRefuses(observed) ??
    `${obstacle ? `The timer leaves it, since ${obstacle}. ` : ""}${resume} carries it on.`
  );
}
