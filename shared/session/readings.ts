// The readings of this session's own accounts. What it hears counts at once, and is shared a moment later.
import { isListedAsPaid } from "../choice/money.ts";
import { type News, overageFor, withNews } from "../choice/windows.ts";
import type { Context } from "../hosts/types.ts";
import { providerOf } from "../models.ts";
import type { Policy } from "../policy/load.ts";
import { processState } from "../process-state.ts";
import { listReadings, type Reading, writeReading } from "../state/quota.ts";
import { succeeds } from "../state/read.ts";
import { accountFor, hasUnsteadyAccount, learnAccount } from "./accounts.ts";

interface Heard {
  news: News;
  model?: string;
  at: number;
}

/** Of what cannot be stored, the latest is enough. */
const MOST_UNSHARED = 5;

/** By provider. */
const unshared = processState("unshared-readings", () => new Map<string, Heard[]>());

export function readingOf(model: string): Reading | undefined {
  const provider = providerOf(model);
  const account = accountFor(model);
  const all = account === undefined ? [] : listReadings(provider);
  const stored = all.find((one) => one.account === account) ?? (hasUnsteadyAccount(model) ? all[0] : undefined);
  let reading = stored;
  for (const { news, model: of, at } of unshared.get(provider) ?? [])
    reading = withNews(
      reading ?? { version: 1, provider, account: account ?? "unknown", windows: [], at },
      news,
      of,
      at,
    );
  return reading;
}

/** To be awaited before `readingOf`. It asks the host only of a provider that has a reading. */
export async function learnAccountsWithReadings(ctx: Context, models: string[]): Promise<void> {
  for (const model of models)
    if (accountFor(model) === undefined && listReadings(providerOf(model)).length > 0) await learnAccount(ctx, model);
}

function share(model: string): void {
  const reading = unshared.has(providerOf(model)) && accountFor(model) !== undefined && readingOf(model);
  if (reading && succeeds(() => writeReading(reading))) unshared.delete(providerOf(model));
}

/** For a host that is exiting. */
export function shareReadingsNow(): void {
  for (const provider of [...unshared.keys()]) share(`${provider}/`);
}

/** `model` is the one that was asked. Of an account as a whole, it is the provider and a slash. */
export function noteNews(ctx: Context, model: string, news: News): void {
  if (news.windows.length === 0 && news.isOverage === undefined) return;
  const provider = providerOf(model);
  unshared.set(provider, [...(unshared.get(provider) ?? []), { news, model, at: Date.now() }].slice(-MOST_UNSHARED));
  learnAccount(ctx, model).then(
    () => setImmediate(share, model),
    () => undefined,
  );
}

/** Whether a reply of this model costs money now. */
export function isBilled(model: string, { spending }: Policy): boolean {
  return isListedAsPaid(model, spending) || overageFor(model, readingOf(model), Date.now()) !== undefined;
}
