// evenkeel quota
import { splitName } from "../../shared/models.ts";
import { findPolicy, loadPolicy } from "../../shared/policy/load.ts";
import type { Window } from "../../shared/state/quota.ts";
import { dollars } from "../../shared/task/limits.ts";
import { oneLine, timestamp } from "../../shared/text/text.ts";
import { fromNow } from "../../shared/text/time.ts";
import { FLAG, parse, report } from "../command.ts";
import { table } from "../table.ts";
import { type Account, currentAccounts, paidInLastDay } from "./accounts.ts";

const BAR_CELLS = 10;
const HEADING = ["ACCOUNT", "TASKS", "WINDOW", "USED", "RESET", "READ", "NOTES"];

function usedOf({ used }: Window): string {
  const full = Math.round(used * BAR_CELLS);
  const bar = process.stdout.isTTY ? `${"█".repeat(full)}${"░".repeat(BAR_CELLS - full)} ` : "";
  return `${bar}${`${Math.round(used * 100)}%`.padStart(4)}`;
}

function rowsOf(account: Account, all: Account[], reserves: Record<string, number>): string[][] {
  const { provider, windows, sessions, isOverage } = account;
  const hasTwin = all.some((other) => other !== account && other.provider === provider);
  const reserve = Object.hasOwn(reserves, provider) && reserves[provider];
  const notes = [isOverage && "billing for overage", reserve && `reserve ${reserve}%`];
  const name = oneLine(hasTwin ? `${provider} ${account.account}` : provider);
  if (windows.length === 0) return [[name, `${sessions}`, "-", "", "", "", notes.filter(Boolean).join(" · ")]];
  return windows.map((window, row) => [
    row === 0 ? name : "",
    row === 0 ? `${sessions}` : "",
    oneLine(window.name),
    usedOf(window),
    window.resetAt ? fromNow(window.resetAt) : "-",
    fromNow(window.at),
    [window.model && `only ${oneLine(splitName(window.model).id)}`, ...(row === 0 ? notes : [])]
      .filter(Boolean)
      .join(" · "),
  ]);
}

function dated({ windows, ...account }: Account): object {
  const withDates = ({ at, resetAt, ...rest }: Window): object => ({
    ...rest,
    resetAt: resetAt && timestamp(resetAt),
    at: timestamp(at),
  });
  return { ...account, windows: windows.map(withDates) };
}

export default async function quota(args: string[]): Promise<number> {
  const { values } = parse(args, { json: FLAG });
  const { max_usd_per_day: cap, reserve } = (await loadPolicy(findPolicy())).spending;
  const accounts = currentAccounts(Date.now());
  const paid = paidInLastDay(Date.now());
  report(values.json, { accounts: accounts.map(dated), paid: { usd: paid, cap: cap ?? null } }, () => {
    const rows = accounts.flatMap((account) => rowsOf(account, accounts, reserve));
    const readings = rows.length > 0 ? table(HEADING, rows) : "No readings. They come with a provider's replies.";
    return `${readings}\n\nTasks have paid ${dollars(paid)} in 24 hours${cap === undefined ? "" : `, of at most ${dollars(cap)}`}.`;
  });
  return 0;
}
