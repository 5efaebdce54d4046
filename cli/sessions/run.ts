// evenkeel run

import { basename, resolve } from "node:path";
import { optionWords } from "../../shared/hosts/launch-line.ts";
import { PROFILES } from "../../shared/hosts/profiles.ts";
import { hostVariables } from "../../shared/hosts/storable.ts";
import { findPolicy } from "../../shared/policy/load.ts";
import { ownNamespaces } from "../../shared/state/namespaces.ts";
import { readPointer } from "../../shared/state/pointer.ts";
import { unclaimed } from "../../shared/task/assignment.ts";
import type { Launch } from "../../shared/task/launch.ts";
import { isHeadless } from "../../shared/task/mode.ts";
import { FLAG, parse, Refusal, TEXT, UsageError } from "../command.ts";
import { membersOf } from "../fleet/ranking.ts";
import { parseHost } from "../installed.ts";
import { safeName } from "../names.ts";
import { launchPolicy } from "../policy/valid.ts";
import { detach } from "./background.ts";
import { candidatesOf, refusal } from "./candidates.ts";
import { runInForeground } from "./foreground.ts";
import { modeOf, requireUsable, splitAtSeparator, storable } from "./host-arguments.ts";
import { invocationOf, type Start } from "./launch.ts";
import { claim, requireVacant } from "./ownership.ts";
import { runAgain } from "./run-again.ts";
import { stdinFor } from "./stdin.ts";
import { splitAtHost } from "./wrapper.ts";

const OPTIONS = { class: TEXT, verify: TEXT, detach: FLAG, continue: FLAG, "assume-dead": FLAG };

/** A launch that ended before anything was written leaves a pointer, but no session. */
function hasSession(task: string): boolean {
  const pointer = readPointer(task);
  return candidatesOf(task).length > 0 || (typeof pointer === "string" ? pointer !== "missing" : pointer.written);
}

async function startOf(
  task: string,
  command: string[],
  { verify: check, class: className }: { verify?: string; class?: string },
): Promise<Start> {
  const { wrapper, program, hostArgs } = splitAtHost(command);
  requireUsable(hostArgs);
  const host = parseHost(basename(program));
  const mode = modeOf(hostArgs);
  if (check?.trim() === "") throw new UsageError("--verify is empty, so it would always pass");
  if (check && !isHeadless({ mode })) throw new Refusal(2, "--verify is for a headless task; add -p");
  const policy = await launchPolicy(findPolicy());
  if (className !== undefined) membersOf(policy, className);
  if (className !== undefined && optionWords(hostArgs).some((word) => word === "--model" || word === "--provider"))
    throw new UsageError("--class chooses the model, so leave --model and --provider out");
  const hostProgram = {
    host,
    program: program.includes("/") ? resolve(program) : undefined,
    wrapper,
    env: hostVariables(PROFILES[host]),
    cwd: process.cwd(),
  };
  const launch: Launch = {
    version: 1,
    ...hostProgram,
    ...storable(hostArgs, hostProgram),
    stdin: stdinFor(mode) === "store" ? "lost" : "none",
    earlierPrompts: 0,
    policy: policy.file,
    recordFile: unclaimed().recordFile,
    check,
    className,
    namespaces: ownNamespaces(),
  };
  return { task, launch, args: hostArgs, mode, expectsRun: isHeadless({ mode }), policy };
}

export default async function run(args: string[]): Promise<number> {
  const [own, command] = splitAtSeparator(args);
  const { values, positionals } = parse(own, OPTIONS, 1);
  const task = safeName(positionals[0]);
  const start = await startOf(task, command, values);
  const invocation = invocationOf(start);
  const vacant = requireVacant(task, values["assume-dead"]);
  const runFromStart = (isByTimer = false): Promise<number> => {
    if (values.detach) return detach(start);
    return runInForeground(
      { ...invocation, start: { ...start, isByTimer } },
      claim(task, vacant),
      stdinFor(start.mode),
    );
  };
  if (values.continue) return runAgain({ start, vacant, detaches: values.detach, runFromStart });
  if (hasSession(task)) {
    const wayOut = `Continue it with \`evenkeel resume ${task}\`, or put it away with \`evenkeel retire ${task}\`.`;
    throw refusal(task, `task ${task} already has a session`, wayOut);
  }
  return runFromStart();
}
