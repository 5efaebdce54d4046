// Who could be seated on this machine, now.

import type { Policy } from "../../shared/policy/load.ts";
import { activeCooldown } from "../../shared/state/cooldown.ts";
import { rankNow } from "../fleet/ranking.ts";
import { hostCommand } from "../installed.ts";
import type { Availability } from "./seats.ts";

export function availabilityOf(policy: Policy): Availability {
  return {
    policy,
    defaultHost: hostCommand("pi") || !hostCommand("omp") ? "pi" : "omp",
    ranked: (members) => rankNow(members, policy, { role: "attended" }).map(({ model }) => model),
    isReady: ({ host, model }) => hostCommand(host) !== undefined && !activeCooldown(model, Date.now()),
  };
}
