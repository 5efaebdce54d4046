// quota/readings/<provider>@<account>.json: what a provider last said of an account's quota.
import { existsSync } from "node:fs";
import { type Static, Type } from "sinclair-typebox";
import { statePath } from "./paths.ts";
import { listFolder, readJson } from "./read.ts";
import { compile, EpochMs, Version } from "./schema.ts";
import { writeJson } from "./write.ts";

const Window = Type.Object({
  /** Such as `5h`, `7d` or `tokens`. */
  name: Type.String(),
  /** The one model that it is for, if it is not the whole account's. */
  model: Type.Optional(Type.String()),
  lengthMs: Type.Optional(Type.Number({ minimum: 1 })),
  used: Type.Number({ minimum: 0, maximum: 1 }),
  resetAt: Type.Optional(EpochMs),
  /** When it was read. */
  at: EpochMs,
});
export type Window = Static<typeof Window>;

const Reading = Type.Object({
  version: Version,
  provider: Type.String(),
  /** A fingerprint, as in a cooldown. */
  account: Type.String({ pattern: "^\\w+$" }),
  windows: Type.Array(Window),
  /** The plan has run out, and its replies are billed. */
  overage: Type.Optional(Type.Object({ at: EpochMs, until: EpochMs, model: Type.Optional(Type.String()) })),
  at: EpochMs,
});
export type Reading = Static<typeof Reading>;
export const isReading = compile(Reading);

/** Of one provider, or of all. The newest comes first. */
export function listReadings(provider?: string): Reading[] {
  const folder = statePath("quota", "readings");
  const start = provider === undefined ? "" : `${encodeURIComponent(provider)}@`;
  // Every turn of a task asks, and a failed read costs an exception.
  const names = existsSync(folder) ? listFolder(folder) : [];
  return names
    .filter((name) => name.startsWith(start) && name.endsWith(".json"))
    .flatMap((name) => readJson(`${folder}/${name}`, isReading) ?? [])
    .sort((a, b) => b.at - a.at);
}

export function writeReading(reading: Reading): void {
  writeJson(statePath("quota", "readings", `${encodeURIComponent(reading.provider)}@${reading.account}.json`), reading);
}
