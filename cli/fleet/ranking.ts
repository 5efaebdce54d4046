// The ranking, as a command asks for it. A command cannot know its host's account, so it goes by the newest reading.
import { type Asker, equalsOf } from "../../shared/choice/equals.ts";
import { type Ranked, rank } from "../../shared/choice/rank.ts";
import { providerOf } from "../../shared/models.ts";
import type { Policy } from "../../shared/policy/load.ts";
import { activeCooldown } from "../../shared/state/cooldown.ts";
import { listReadings } from "../../shared/state/quota.ts";
import { suggest } from "../../shared/text/suggest.ts";
import { Refusal } from "../command.ts";

export function membersOf({ classes }: Policy, name: string): string[] {
  const members = Object.hasOwn(classes, name) && classes[name];
  if (!members) throw new Refusal(2, `the policy has no class ${name}; ${suggest(name, Object.keys(classes))}`);
  return members;
}

export function rankNow(models: string[], policy: Policy, given: Pick<Asker, "role"> & Partial<Asker>): Ranked[] {
  const now = Date.now();
  const asker: Asker = {
    readingOf: (model) => listReadings(providerOf(model))[0],
    isCooling: (model) => activeCooldown(model, now) !== undefined,
    ...given,
  };
  return rank(equalsOf(models, policy, asker, now), {}, now);
}
