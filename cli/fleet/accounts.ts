// Each account's quota as it stands now, and what tasks have paid.
import { isCurrent, overageFor } from "../../shared/choice/windows.ts";
import { occupiedProviders } from "../../shared/state/occupants.ts";
import { paymentsOfLastDay } from "../../shared/state/payments.ts";
import { listReadings, type Reading } from "../../shared/state/quota.ts";

export interface Account extends Pick<Reading, "provider" | "account" | "windows"> {
  isOverage: boolean;
  /** The tasks that are on its provider. */
  sessions: number;
}

export function currentAccounts(now: number): Account[] {
  const occupied = occupiedProviders();
  return listReadings()
    .map((reading) => ({
      provider: reading.provider,
      account: reading.account,
      windows: reading.windows
        .filter((window) => isCurrent(window, now))
        .sort((a, b) => (a.lengthMs ?? 0) - (b.lengthMs ?? 0)),
      isOverage: overageFor(reading.overage?.model ?? "", reading, now) !== undefined,
      sessions: occupied.filter((provider) => provider === reading.provider).length,
    }))
    .filter(({ windows, isOverage }) => windows.length > 0 || isOverage)
    .sort((a, b) => `${a.provider} ${a.account}`.localeCompare(`${b.provider} ${b.account}`));
}

export function paidInLastDay(now: number): number {
  return paymentsOfLastDay(now).reduce((total, { usd }) => total + usd, 0);
}
