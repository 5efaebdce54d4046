// Names that become folders.
import { isSafeName, NAME_RULE } from "../shared/state/paths.ts";
import { Refusal, required } from "./command.ts";

export function safeName(typed: string | undefined, what = "task name"): string {
  const name = required(typed, `the ${what}`);
  if (!isSafeName(name)) throw new Refusal(2, `${JSON.stringify(name)} is not a ${what}; use ${NAME_RULE}`);
  return name;
}
