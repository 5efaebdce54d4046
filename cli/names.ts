// Names that become folders.
import { isSafeName, NAME_RULE } from "../shared/state/paths.ts";
import { type ExitCode, Refusal, required } from "./command.ts";

export function safeName(typed: string | undefined, what = "task name"): string {
  const name = required(typed, `the ${what}`);
  if (!isSafeName(name)) throw new Refusal(2, `${JSON.stringify(name)} is not a ${what}; use ${NAME_RULE}`);
  return name;
}

export function noSuchTask(task: string, code: ExitCode = 2): Refusal {
  return new Refusal(code, `there is no task ${task}; \`evenkeel status\` lists them`);
}
