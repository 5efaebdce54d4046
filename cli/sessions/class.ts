// Chooses the model for one start of a task that was launched on a class.
import { statSync } from "node:fs";
import type { Ranked } from "../../shared/choice/rank.ts";
import { PROFILES } from "../../shared/hosts/profiles.ts";
import { isAmong, providerOf } from "../../shared/models.ts";
import { withLease } from "../../shared/state/lock.ts";
import { occupy } from "../../shared/state/occupants.ts";
import { statePath } from "../../shared/state/paths.ts";
import { attempt, readText } from "../../shared/state/read.ts";
import { writeText } from "../../shared/state/write.ts";
import type { Launch } from "../../shared/task/launch.ts";
import { isHeadless } from "../../shared/task/mode.ts";
import { membersOf, rankNow } from "../fleet/ranking.ts";
import { outputOfHost } from "./host-arguments.ts";
import type { Start } from "./launch.ts";

/** Asking takes as long as a host's start, so a fleet's launches share one answer. */
const LIST_KEPT_MS = 600_000;
const FAILURE_KEPT_MS = 30_000;
/** How long the others wait for the launch that is asking. */
const ASKING_MS = 15_000;

function askForModels(launch: Launch): string[] {
  const { args, parse } = PROFILES[launch.host].modelList;
  return attempt(() => parse(outputOfHost(launch, args) ?? "")) ?? [];
}

function modelsOfHost(launch: Launch): string[] {
  const isUsual = !launch.wrapper && !launch.program && Object.keys(launch.env).length === 0;
  if (!isUsual) return askForModels(launch);
  const file = statePath("launches", `.${launch.host}-models`);
  function readOrAsk(): string[] {
    const ageMs = Date.now() - (attempt(() => statSync(file).mtimeMs) ?? 0);
    const kept = readText(file)?.split("\n").filter(Boolean) ?? [];
    if (Math.abs(ageMs) < (kept.length > 0 ? LIST_KEPT_MS : FAILURE_KEPT_MS)) return kept;
    const models = askForModels(launch);
    attempt(() => writeText(file, models.join("\n")));
    return models;
  }
  return withLease(`${file}.lock`, readOrAsk, ASKING_MS);
}

/** A host exits if it is launched on a model that it does not know. */
function usableMembers({ policy, launch }: Start, className: string): string[] {
  const members = membersOf(policy, className);
  const known = modelsOfHost(launch);
  const usable = members.filter((model) => isAmong(known, model));
  return usable.length > 0 ? usable : members;
}

/** If none is ready, the session starts on the least bad, and waits there. */
function bestOf(members: string[], { task, policy, mode }: Start): Ranked {
  const role = isHeadless({ mode }) ? "headless" : "attended";
  return rankNow(members, policy, { role, task })[0] as Ranked;
}

export function bestModel(start: Start, className: string): Ranked {
  return bestOf(usableMembers(start, className), start);
}

/** The task counts there at once, so that a fleet which is launched together spreads out. */
export function takeBestModel(start: Start, className: string): Ranked {
  const members = usableMembers(start, className);
  return withLease(statePath("quota", "choosing"), () => {
    const best = bestOf(members, start);
    occupy(start.task, providerOf(best.model));
    return best;
  });
}
