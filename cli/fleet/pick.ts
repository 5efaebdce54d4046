// evenkeel pick
import { activeCooldown } from "../../shared/state/cooldown.ts";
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
  const resets = members.map((model) => activeCooldown(model, Date.now())?.until ?? 0);
  const earliest = Math.min(...resets);
  const model = members[resets.indexOf(earliest)] ?? "";
  if (earliest === 0) {
    report(values.json, { class: name, model }, () => model);
    return 0;
  }
  if (values.json) report(true, { class: name, model: null, earliest: { model, until: timestamp(earliest) } }, String);
  throw new Refusal(
    1,
    `no member of ${name} is ready; the earliest reset is ${timestamp(earliest)} (${model}). See \`evenkeel cooldowns\`.`,
  );
}
