// Who sits where. Roles are fixed here, and models never are.
import { PROFILES } from "../../shared/hosts/profiles.ts";
import type { HostName } from "../../shared/hosts/types.ts";
import { parseSelector, sameWeights } from "../../shared/models.ts";
import type { SeatName } from "../../shared/policy/defaults.ts";
import type { Policy } from "../../shared/policy/load.ts";
import type { Seating } from "../../shared/state/panel.ts";
import { Refusal } from "../command.ts";

export interface Availability {
  policy: Policy;
  /** For seats that the policy leaves open. */
  defaultHost: HostName;
  isReady(seating: Seating): boolean;
  /** The members of a class, the best first. */
  ranked(members: string[]): string[];
}

export type Lineup = { analyst_a: Seating; analyst_b?: Seating; judge: Seating };

function candidatesFor(name: SeatName, { policy, defaultHost, ranked }: Availability): Seating[] {
  const [firstClass] = Object.keys(policy.classes);
  const seats = policy.panel[name] ?? (firstClass === undefined ? undefined : { host: defaultHost, class: firstClass });
  if (!seats) {
    throw new Refusal(
      2,
      `nobody can sit as ${name}: the policy has neither \`panel.${name}\` nor any \`classes\`. Add one of them (\`evenkeel init\` writes a starter).`,
    );
  }
  return [seats].flat().flatMap(({ host, model, class: className = "", effort: written }) =>
    (model ? [model] : ranked(policy.classes[className] ?? [])).map((selector) => {
      const { model, thinking } = parseSelector(selector);
      const effort = written?.trim().toLowerCase() ?? thinking;
      if (effort === undefined || PROFILES[host].thinkingLevels.includes(effort)) return { host, model, effort };
      throw new Refusal(
        2,
        `panel.${name}: ${host} does not accept the effort "${written}"; use one of ${PROFILES[host].thinkingLevels.join(", ")}`,
      );
    }),
  );
}

function best<T>(options: T[], penalty: (option: T) => number): T {
  return options.reduce((leader, option) => (penalty(option) < penalty(leader) ? option : leader));
}

function notIndependent(a: Seating, b: Seating): Refusal {
  return new Refusal(
    4,
    `the analysts would not be independent: ${a.model} and ${b.model} are one model. Seat a different model as \`panel.analyst_b\` or add one to the class, or ask for a single-analyst review with --reduced.`,
  );
}

/** The best candidate for one seat, given the analysts who are already seated. */
export function fillSeat(name: SeatName, seated: Seating[], availability: Availability): Seating {
  const twinOf = (seating: Seating): Seating | undefined =>
    seated.find(({ model }) => sameWeights(model, seating.model));
  // An analyst must differ, even if that means a model that is cooling down. A judge had better be ready.
  const twinPenalty = name === "judge" ? 1 : 4;
  const choice = best(
    candidatesFor(name, availability),
    (seating) => (twinOf(seating) ? twinPenalty : 0) + (availability.isReady(seating) ? 0 : 2),
  );
  const twin = twinOf(choice);
  if (twin && name !== "judge") throw notIndependent(twin, choice);
  return choice;
}

export function chooseLineup(availability: Availability, reduced: boolean): Lineup {
  if (reduced) {
    const only = fillSeat("analyst_a", [], availability);
    return { analyst_a: only, judge: fillSeat("judge", [only], availability) };
  }
  // The first seat's favourite may be the only model that the second can take.
  const rivals = candidatesFor("analyst_b", availability);
  const leavesRoom = (seating: Seating, ready: boolean): boolean =>
    rivals.some((rival) => !sameWeights(rival.model, seating.model) && (!ready || availability.isReady(rival)));
  const analyst_a = best(
    candidatesFor("analyst_a", availability),
    (seating) =>
      (leavesRoom(seating, false) ? 0 : 4) +
      Number(!availability.isReady(seating)) +
      Number(!leavesRoom(seating, true)),
  );
  const analyst_b = fillSeat("analyst_b", [analyst_a], availability);
  return { analyst_a, analyst_b, judge: fillSeat("judge", [analyst_a, analyst_b], availability) };
}
