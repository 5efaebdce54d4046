// What a person should know at a launch, and not find out in the night.
import { quote } from "shlex";
import { PROFILES } from "../../shared/hosts/profiles.ts";
import { statePath } from "../../shared/state/paths.ts";
import { withoutCredentials } from "../../shared/task/launch.ts";
import { isHeadless } from "../../shared/task/mode.ts";
import { say } from "../command.ts";
import { packagePath } from "../installed.ts";
import type { Start } from "./launch.ts";
import { warnIfTemporary } from "./temporary.ts";

export function advise({ task, launch, policy, args, mode }: Start): void {
  warnIfTemporary(statePath(), "Set EVENKEEL_HOME to a lasting place.");
  if (!policy.file) say("there is no policy, so nothing holds this session to a class; `evenkeel init` writes one");
  const advice = PROFILES[launch.host].advice?.(args);
  if (advice) say(`${advice}. Run \`${launch.host} install ${quote(packagePath(""))}\`.`);
  const { withheld = [] } = withoutCredentials(launch);
  const unstored = [...launch.dropped, ...withheld.map((part) => `the ${part}`)];
  if (unstored.length > 0)
    say(
      `warning: ${unstored.join(", ")} holds a credential, which is never stored, so nothing can restart this task by itself. Keep keys in the host's login or in the environment.`,
    );
  if (launch.check && !isHeadless({ mode }))
    say(`its check runs only after a -p run. Afterwards, \`evenkeel resume ${task} --continue\` runs it.`);
}
