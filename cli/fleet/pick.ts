// evenkeel pick
import type { Ranked } from "../../shared/choice/rank.ts";
import { activeCooldown, claimPick } from "../../shared/state/cooldown.ts";
import { attempt } from "../../shared/state/read.ts";
import { timestamp } from "../../shared/text/text.ts";
import { FLAG, parse, Refusal, report, required } from "../command.ts";
import { requiredPolicy } from "../policy/valid.ts";
import { membersOf, rankNow } from "./ranking.ts";

export default async function pick(args: string[]): Promise<number> {
  const { values, positionals } = parse(args, { json: FLAG }, 1);
  const name = required(positionals[0], "the class");
  const policy = await requiredPolicy();
  const now = Date.now();
  // A model with a cooldown keeps its place, for the one caller that is to try it again.
  const ranked = rankNow(membersOf(policy, name), policy, { role: "headless", isCooling: () => false });
  const isReady = ({ model, hold }: Ranked): boolean => {
    const cooldown = activeCooldown(model, now);
    return !hold && (!cooldown || attempt(() => claimPick(cooldown, now)) === true);
  };
  const ready = ranked.find(isReady);
  if (ready) {
    report(values.json, { class: name, model: ready.model, why: ready.why }, () => ready.model);
    return 0;
  }
  const resets = ranked.map(({ model, hold }) =>
    Math.max(activeCooldown(model, now)?.until ?? now, hold?.until ?? now),
  );
  const earliest = Math.min(...resets);
  const { model = "", hold } = ranked[resets.indexOf(earliest)] ?? {};
  if (values.json) report(true, { class: name, model: null, earliest: { model, until: timestamp(earliest) } }, String);
  throw new Refusal(
    1,
    `no member of ${name} is ready; the earliest reset is ${timestamp(earliest)} (${model}). See \`evenkeel ${hold ? "quota" : "cooldowns"}\`.`,
  );
}
