// evenkeel run
import { basename, resolve } from "node:path";
import { PROFILES } from "../../shared/hosts/profiles.ts";
import { hostVariables } from "../../shared/hosts/storable.ts";
import { findPolicy } from "../../shared/policy/load.ts";
import { readPointer } from "../../shared/state/pointer.ts";
import { unclaimed } from "../../shared/task/assignment.ts";
import type { Launch } from "../../shared/task/launch.ts";
import { isHeadless } from "../../shared/task/mode.ts";
import { FLAG, parse, required } from "../command.ts";
import { parseHost } from "../installed.ts";
import { safeName } from "../names.ts";
import { launchPolicy } from "../policy/valid.ts";
import { candidatesOf, refusal } from "./candidates.ts";
import { runInForeground, stdinFor } from "./foreground.ts";
import { modeOf, splitAtSeparator, storable } from "./host-arguments.ts";
import { invocationOf } from "./launch.ts";
import { claim, requireVacant } from "./ownership.ts";

/** A launch that ended before anything was written leaves a pointer, but no session. */
function hasSession(task: string): boolean {
  const pointer = readPointer(task);
  return candidatesOf(task).length > 0 || (typeof pointer === "string" ? pointer !== "missing" : pointer.written);
}

export default async function run(args: string[]): Promise<number> {
  const [own, [named, ...hostArgs]] = splitAtSeparator(args);
  const { values, positionals } = parse(own, { "assume-dead": FLAG }, 1);
  const task = safeName(positionals[0]);
  const program = required(named, "the host, after --");
  const host = parseHost(basename(program));
  const policy = await launchPolicy(findPolicy());
  const hostProgram = {
    host,
    program: program.includes("/") ? resolve(program) : undefined,
    env: hostVariables(PROFILES[host]),
  };
  const mode = modeOf(hostArgs);
  const stdin = stdinFor(mode);
  const launch: Launch = {
    version: 1,
    ...hostProgram,
    cwd: process.cwd(),
    ...storable(hostArgs, hostProgram, process.cwd()),
    stdin: stdin === "store" ? "lost" : "none",
    earlierPrompts: 0,
    policy: policy.file,
    recordFile: unclaimed().recordFile,
  };
  const invocation = invocationOf({ task, launch, args: hostArgs, mode, expectsRun: isHeadless({ mode }), policy });
  const vacant = requireVacant(task, values["assume-dead"]);
  if (hasSession(task)) {
    const wayOut = `Continue it with \`evenkeel resume ${task}\`, or put it away with \`evenkeel retire ${task}\`.`;
    throw refusal(task, `task ${task} already has a session`, wayOut);
  }
  return runInForeground(invocation, claim(task, vacant), stdin);
}
