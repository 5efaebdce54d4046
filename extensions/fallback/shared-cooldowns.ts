// The cooldowns of every process that uses this state folder: a file for each model, replaced whole.
import { existsSync, rmSync } from "node:fs";
import { isCooldown } from "../../shared/checks.ts";
import { type Lock, readLock, takeLock } from "../../shared/lock.ts";
import { keyOf } from "../../shared/models.ts";
import { isAnotherLiveProcess, thisProcess } from "../../shared/owner.ts";
import { statePath } from "../../shared/paths.ts";
import { listFolder, readJson } from "../../shared/read.ts";
import type { Cooldown } from "../../shared/stored.ts";
import { isDue } from "./cooldown.ts";

/** How long the others wait for a probe whose owner is alive and says nothing. */
const PROBE_LEASE_MS = 60_000;

export function cooldownPath(model: string, extension: "json" | "probe" = "json"): string {
  return statePath("cooldowns", `${encodeURIComponent(keyOf(model))}.${extension}`);
}

export function readCooldown(model: string): Cooldown | undefined {
  const file = cooldownPath(model);
  // Every healthy turn asks, and a failed read costs an exception.
  return existsSync(file) ? readJson(file, isCooldown) : undefined;
}

export function listCooldowns(): Cooldown[] {
  return listFolder(statePath("cooldowns"))
    .filter((name) => name.endsWith(".json"))
    .flatMap((name) => readJson(statePath("cooldowns", name), isCooldown) ?? []);
}

export function removeCooldown(model: string): void {
  rmSync(cooldownPath(model), { force: true });
}

/** The cooldown that still holds a model back, if any. */
export function activeCooldown(model: string, now: number): Cooldown | undefined {
  const cooldown = readCooldown(model);
  return cooldown && !isDue(cooldown, now) ? cooldown : undefined;
}

function isTaken({ holder, since }: Lock, cooldown: Cooldown, now: number): boolean {
  return since > cooldown.at && Math.abs(now - since) < PROBE_LEASE_MS && isAnotherLiveProcess(holder);
}

/** Of the processes that find a cooldown over, one gets true. */
export function claimProbe(cooldown: Cooldown, now: number): boolean {
  const lock = readLock(cooldownPath(cooldown.model, "probe"));
  return !isTaken(lock, cooldown, now) && takeLock(lock, thisProcess(), now) !== undefined;
}
