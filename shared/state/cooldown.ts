// cooldowns/<model>.json: how long a failed model rests, for every process that uses this state folder.
import { existsSync, rmSync } from "node:fs";
import { type Static, Type } from "@sinclair/typebox";
import { keyOf } from "../../shared/models.ts";
import { type Lock, readLock, takeLock } from "./lock.ts";
import { isAnotherLiveProcess, thisProcess } from "./owner.ts";
import { statePath } from "./paths.ts";
import { listFolder, readJson } from "./read.ts";
import { compile, EpochMs, Version } from "./schema.ts";
import { writeJson } from "./write.ts";

export const Cooldown = Type.Object({
  version: Version,
  model: Type.String(),
  kind: Type.String(),
  reason: Type.String(),
  at: EpochMs,
  until: EpochMs,
  /** Whether `until` is the provider's word or our guess. */
  stated: Type.Boolean(),
  /** How many cooldowns in a row have ended in another failure. */
  repeats: Type.Integer({ minimum: 0 }),
});
export type Cooldown = Static<typeof Cooldown>;
export const isCooldown = compile(Cooldown);

/** Stated resets are often wrong, so nothing rests longer than this untried. */
const PROBE_EVERY_MS = 600_000;
/** A failure dated further ahead than this means that the clock has been set back. */
export const CLOCK_SLACK_MS = 5000;

export function isDue({ at, until }: Cooldown, now: number): boolean {
  return now >= Math.min(until, at + PROBE_EVERY_MS) || now < at - CLOCK_SLACK_MS;
}

/** How long the others wait for a probe whose owner is alive and says nothing. */
const PROBE_LEASE_MS = 60_000;

function cooldownPath(model: string, extension: "json" | "probe" | "pick" = "json"): string {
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

export function writeCooldown(cooldown: Cooldown): void {
  writeJson(cooldownPath(cooldown.model), cooldown);
}

export function removeCooldown(model: string): void {
  rmSync(cooldownPath(model), { force: true });
}

/** A cooldown that has not run out, though it may be due for a probe. */
export function activeCooldown(model: string, now: number): Cooldown | undefined {
  const cooldown = readCooldown(model);
  return cooldown && now < cooldown.until && now >= cooldown.at - CLOCK_SLACK_MS ? cooldown : undefined;
}

function isTaken({ holder, since }: Lock, cooldown: Cooldown, now: number): boolean {
  return since > cooldown.at && Math.abs(now - since) < PROBE_LEASE_MS && isAnotherLiveProcess(holder);
}

/** Of the processes that find a cooldown over, one gets true. */
export function claimProbe(cooldown: Cooldown, now: number): boolean {
  const lock = readLock(cooldownPath(cooldown.model, "probe"));
  return !isTaken(lock, cooldown, now) && takeLock(lock, thisProcess(), now) !== undefined;
}

/** Of the callers of `pick`, one is told to probe. It exits at once, so its claim lasts by the clock. */
export function claimPick(cooldown: Cooldown, now: number): boolean {
  if (!isDue(cooldown, now) || isTaken(readLock(cooldownPath(cooldown.model, "probe")), cooldown, now)) return false;
  const lock = readLock(cooldownPath(cooldown.model, "pick"));
  const isLeased = lock.since > cooldown.at && Math.abs(now - lock.since) < PROBE_LEASE_MS;
  return !isLeased && takeLock(lock, thisProcess(), now) !== undefined;
}
