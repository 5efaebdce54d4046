// Reading and changing a panel's record.
import { setTimeout as sleep } from "node:timers/promises";
import { SEAT_NAMES, type SeatName } from "../../shared/policy/defaults.ts";
import { readLock, releaseLock, takeLock } from "../../shared/state/lock.ts";
import { findPanel, type Member, type Panel, panelPath, writePanel } from "../../shared/state/panel.ts";
import { isAlive, thisProcess } from "../../shared/state/processes.ts";
import { Refusal } from "../command.ts";

const LOCK_POLL_MS = 20;

export function membersOf(panel: Panel): [SeatName, Member][] {
  return SEAT_NAMES.flatMap((name): [SeatName, Member][] => {
    const member = panel.members[name];
    return member ? [[name, member]] : [];
  });
}

export function analystsOf(panel: Panel): [SeatName, Member][] {
  return membersOf(panel).filter(([name]) => name !== "judge");
}

export function isRunning({ run, result }: Member): boolean {
  return run !== undefined && !result;
}

export function runningIn(panel: Panel): [SeatName, Member][] {
  return membersOf(panel).filter(([, member]) => isRunning(member));
}

/** What a seat has cost, over all its runs. */
export function spentBy({ spent, result }: Member): Member["spent"] {
  return { tokens: spent.tokens + (result?.tokens ?? 0), cost: spent.cost + (result?.cost ?? 0) };
}

export function isReady({ result }: Member): boolean {
  return result?.report === "finished" || result?.report === "accepted";
}

export function readPanel(id: string): Panel {
  const panel = findPanel(id);
  if (!panel)
    throw new Refusal(2, `there is no readable panel at ${panelPath(id)}; \`evenkeel panel status\` lists them`);
  return panel;
}

/** Changes the record with no other process in between. If `change` throws, the record stays as it was. */
export async function updatePanel(id: string, change: (panel: Panel) => Promise<void>): Promise<Panel> {
  readPanel(id);
  while (true) {
    const seen = readLock(panelPath(id, "lock"));
    const lock = !isAlive(seen.holder) && takeLock(seen, thisProcess());
    if (!lock) {
      await sleep(LOCK_POLL_MS);
      continue;
    }
    try {
      const panel = readPanel(id);
      const before = JSON.stringify(panel);
      await change(panel);
      if (JSON.stringify(panel) !== before) writePanel(panel);
      return panel;
    } finally {
      releaseLock(lock);
    }
  }
}
