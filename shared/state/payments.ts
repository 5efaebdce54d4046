// quota/paid/<hour>.jsonl: each request that a task paid for. It lies apart from the tasks, so it outlasts `retire`.
import { accessSync, appendFileSync, constants, rmSync, statSync } from "node:fs";
import { type Static, Type } from "sinclair-typebox";
import { DAY_MS, HOUR_MS } from "../text/time.ts";
import { statePath } from "./paths.ts";
import { attempt, listFolder, readText, succeeds } from "./read.ts";
import { compile, EpochMs, Version } from "./schema.ts";
import { makeFolder } from "./write.ts";

const Payment = Type.Object({ version: Version, at: EpochMs, model: Type.String(), usd: Type.Number({ minimum: 0 }) });
export type Payment = Static<typeof Payment>;
export const isPayment = compile(Payment);

const folder = (): string => statePath("quota", "paid");
/** Only the present hour's file grows, so the others are read once. */
const known = new Map<string, { size: number; payments: Payment[] }>();

export function addPayment(model: string, usd: number, at: number): void {
  makeFolder(folder());
  // The line break comes first, so that a torn line spoils no other.
  const line = `\n${JSON.stringify({ version: 1, at, model, usd })}`;
  appendFileSync(`${folder()}/${Math.floor(at / HOUR_MS)}.jsonl`, line, { mode: 0o600 });
}

export function canAddPayments(): boolean {
  return succeeds(() => makeFolder(folder())) && succeeds(() => accessSync(folder(), constants.W_OK));
}

function paymentsIn(file: string): Payment[] {
  const size = attempt(() => statSync(file).size) ?? 0;
  const earlier = known.get(file);
  if (earlier?.size === size) return earlier.payments;
  const lines = readText(file)?.split("\n") ?? [];
  const payments = lines.map((line) => line && attempt(() => JSON.parse(line))).filter(isPayment);
  known.set(file, { size, payments });
  return payments;
}

function isOlderThanADay(name: string, now: number): boolean {
  return (Number.parseInt(name, 10) + 1) * HOUR_MS <= now - DAY_MS;
}

/** Oldest first. One that is dated in the future counts, since the clock may have been set back. */
export function paymentsOfLastDay(now: number): Payment[] {
  const names = listFolder(folder()).filter((name) => !isOlderThanADay(name, now));
  const payments = names.flatMap((name) => paymentsIn(`${folder()}/${name}`));
  return payments.filter(({ at }) => at > now - DAY_MS).sort((a, b) => a.at - b.at);
}

export function deleteOldPayments(now: number): void {
  for (const name of listFolder(folder()))
    if (isOlderThanADay(name, now - DAY_MS)) rmSync(`${folder()}/${name}`, { force: true });
}
