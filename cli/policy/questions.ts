// What `evenkeel init` asks on a terminal.

import { autocompleteMultiselect, confirm, isCancel, log, multiselect, text } from "@clack/prompts";
import { split } from "shlex";
import type { HostName } from "../../shared/hosts/types.ts";
import { providerOf } from "../../shared/models.ts";
import { attempt } from "../../shared/state/read.ts";
import { oneLine } from "../../shared/text/text.ts";
import { Refusal } from "../command.ts";
import { factsOfModels, usableModels } from "./ask-host.ts";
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

/** A key is only a hint: coding plans and gateways use keys too. */
async function askSpending(equals: string[], hosts: HostName[]): Promise<Choices["spending"]> {
  const facts = (await Promise.all(hosts.map((host) => factsOfModels(host).catch(() => [])))).flat();
  const providers = [...new Set(equals.map(providerOf))];
  const hasKey = (provider: string): boolean =>
    facts.some(({ model, usesLogin }) => providerOf(model) === provider && !usesLogin);
  const paid = await answerTo(
    multiselect({
      message:
        "Which providers bill you by the token? They are asked last. Those with a key are ticked; Space changes that.",
      options: providers.map((provider) => ({ value: provider, label: oneLine(provider) })),
      initialValues: providers.filter(hasKey),
      required: false,
    }),
  );
  const cap = await answerTo(
    text({
      message: "How many dollars a day may tasks pay, there and for a plan's overage? Leave it empty for no cap.",
      placeholder: "no cap",
      validate: (typed = "") => (/^\s*(\$?\d+(\.\d+)?)?\s*$/.test(typed) ? undefined : "Type a number, such as 20."),
    }),
  );
  const max_usd_per_day = cap.trim() ? Number(cap.replace("$", "")) : undefined;
  return paid.length > 0 || max_usd_per_day !== undefined ? { paid, max_usd_per_day } : undefined;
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
  const spending = await askSpending(equals, hosts);
  const alert = await answerTo(
    text({
      message:
        "Which command should tell you when a task needs a person? It gets one line on stdin. Leave it empty for none.",
      placeholder: "none; for example, mail -s evenkeel root",
      validate: (line = "") => (attempt(() => split(line)) ? undefined : "A quote is not closed."),
    }),
  );
  return { classes: { strong: equals }, spending, alert: alert.trim() ? commandOf(alert.trim()) : undefined };
}

export function askToInstall(host: HostName): Promise<boolean> {
  return answerTo(confirm({ message: `Install evenkeel into ${host}, so that plain \`${host}\` is protected?` }));
}
