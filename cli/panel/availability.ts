// Who could be seated on this machine, now.

import type { Ranked } from "../../shared/choice/rank.ts";
import type { Policy } from "../../shared/policy/load.ts";
import { rankNow } from "../fleet/ranking.ts";
import { hostCommand } from "../installed.ts";
import type { Availability } from "./seats.ts";

export function availabilityOf(policy: Policy): Availability {
  const ranking = (models: string[]): Ranked[] => rankNow(models, policy, { role: "attended" });
  return {
    policy,
    defaultHost: hostCommand("pi") || !hostCommand("omp") ? "pi" : "omp",
    ranked: (members) => ranking(members).map(({ model }) => model),
    isReady: ({ host, model }) =>
      hostCommand(host) !== undefined && ranking([model]).every(({ isCooling, hold }) => !isCooling && !hold),
  };
}
