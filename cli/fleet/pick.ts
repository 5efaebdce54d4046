// evenkeel pick
import { activeCooldown, claimPick } from "../../shared/state/cooldown.ts";
import { attempt } from "../../shared/state/read.ts";
import { suggest } from "../../shared/text/suggest.ts";
import { timestamp } from "../../shared/text/text.ts";
import { FLAG, parse, Refusal, report, required } from "../command.ts";
import { requiredPolicy } from "../policy/valid.ts";

export default async function pick(args: string[]): Promise<number> {
  const { values, positionals } = parse(args, { json: FLAG }, 1);
  const name = required(positionals[0], "the class");
  const { classes } = await requiredPolicy();
  const members = Object.hasOwn(classes, name) && classes[name];
  if (!members) throw new Refusal(2, `the policy has no class ${name}; ${suggest(name, Object.keys(classes))}`);
  const now = Date.now();
  const cooldowns = members.map((model) => activeCooldown(model, now));
  const ready = members[cooldowns.findIndex((cooldown) => !cooldown || attempt(() => claimPick(cooldown, now)))];
  if (ready) {
    report(values.json, { class: name, model: ready }, () => ready);
    return 0;
  }
  const resets = cooldowns.map((cooldown) => cooldown?.until ?? now);
  const earliest = Math.min(...resets);
  const model = members[resets.indexOf(earliest)] ?? "";
  if (values.json) report(true, { class: name, model: null, earliest: { model, until: timestamp(earliest) } }, String);
  throw new Refusal(
    1,
    `no member of ${name} is ready; the earliest reset is ${timestamp(earliest)} (${model}). See \`evenkeel cooldowns\`.`,
  );
}
