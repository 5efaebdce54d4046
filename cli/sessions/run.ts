// evenkeel run
import { basename, resolve } from "node:path";
import { findPolicy } from "../../shared/policy/load.ts";
import { readPointer } from "../../shared/state/pointer.ts";
import { unclaimed } from "../../shared/task/assignment.ts";
import { FLAG, parse, required } from "../command.ts";
import { parseHost } from "../installed.ts";
import { safeName } from "../names.ts";
import { validPolicy } from "../policy/valid.ts";
import { candidatesOf, refusal } from "./candidates.ts";
import { runInForeground, splitArgs } from "./foreground.ts";
import { invocationOf } from "./launch.ts";
import { claim, requireVacant } from "./ownership.ts";

/** A launch that ended before anything was written leaves a pointer, but no session. */
function hasSession(task: string): boolean {
  const pointer = readPointer(task);
  return candidatesOf(task).length > 0 || (typeof pointer === "string" ? pointer !== "missing" : pointer.written);
}

export default async function run(args: string[]): Promise<number> {
  const [own, [named, ...hostArgs]] = splitArgs(args);
  const { values, positionals } = parse(own, { "assume-dead": FLAG }, 1);
  const task = safeName(positionals[0]);
  const program = required(named, "the host, after --");
  const invocation = invocationOf({
    task,
    host: parseHost(basename(program)),
    program: program.includes("/") ? resolve(program) : undefined,
    args: hostArgs,
    cwd: process.cwd(),
    policy: await validPolicy(findPolicy()),
    recordFile: unclaimed().recordFile,
  });
  const vacant = requireVacant(task, values["assume-dead"]);
  if (hasSession(task)) {
    const wayOut = `Continue it with \`evenkeel resume ${task}\`, or put it away with \`evenkeel retire ${task}\`.`;
    throw refusal(task, `task ${task} already has a session`, wayOut);
  }
  return runInForeground(invocation, claim(task, vacant));
}
