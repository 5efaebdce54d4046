// What a person can do next with one task, in full. `status` has room only for a command.
import { hasLeft } from "../../shared/task/state.ts";
import { messageOf, printable } from "../../shared/text/text.ts";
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
    ? `Its work has not landed: ${printable(doubt)}. Once it has, ${retire}.`
    : `Its work has landed, so ${retire}.`;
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
  return (await whyResumeRefuses(observed)) ?? carryOn;
}
