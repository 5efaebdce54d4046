// What `evenkeel init` asks on a terminal.
import { autocompleteMultiselect, confirm, isCancel, log, text } from "@clack/prompts";
import { split } from "shlex";
import type { HostName } from "../../shared/hosts/types.ts";
import { attempt } from "../../shared/state/read.ts";
import { oneLine } from "../../shared/text/text.ts";
import { Refusal } from "../command.ts";
import { usableModels } from "./ask-host.ts";
import type { Choices } from "./starter.ts";

async function answerTo<Answer>(question: Promise<Answer>): Promise<Exclude<Answer, symbol>> {
  const answer = await question;
  if (isCancel(answer)) throw new Refusal(1, "cancelled; nothing was changed");
  return answer as Exclude<Answer, symbol>;
}

/** The command runs with no shell, so a line that needs one is given one. */
function commandOf(line: string): string[] {
  return /[|&;<>()$`*?~]|^\w+=/.test(line) ? ["sh", "-c", line] : split(line);
}

export async function askChoices(hosts: HostName[]): Promise<Choices> {
  log.step(`Asking ${hosts.join(" and ")} which models have credentials`);
  const usable = await Promise.all(hosts.map(usableModels));
  const options = [...new Set(usable.flat())].sort().map((model) => ({
    value: model,
    label: oneLine(model),
    hint: hosts.filter((_, index) => usable[index]?.includes(model)).join(", "),
  }));
  if (options.length === 0)
    throw new Refusal(1, `no model has credentials. Start ${hosts[0]}, use /login, and run this again.`);
  const equals = await answerTo(
    autocompleteMultiselect({
      message: "Which models may stand in for each other? Type to search, and pick the best first, with Tab.",
      options,
      required: true,
    }),
  );
  const alert = await answerTo(
    text({
      message:
        "Which command should tell you when a task needs a person? It gets one line on stdin. Leave it empty for none.",
      placeholder: "mail -s evenkeel root",
      validate: (line = "") => (attempt(() => split(line)) ? undefined : "A quote is not closed."),
    }),
  );
  return { classes: { strong: equals }, alert: alert.trim() ? commandOf(alert.trim()) : undefined };
}

export function askToInstall(host: HostName): Promise<boolean> {
  return answerTo(confirm({ message: `Install evenkeel into ${host}, so that plain \`${host}\` is protected?` }));
}
