// How good a checkpoint is, and how good it has to be. The figures are those published by compact-adviser.

export interface Odds {
  finished: number;
  notFinished: number;
  handsOn: number;
}

export interface Usage {
  tokens: number;
  window: number;
}

const STRICTEST = { floor: 0.9, upTo: 0.1 };
const LAXEST = { floor: 0.5, from: 0.9 };

export function scoreOf({ finished, handsOn }: Odds): number {
  return finished * (0.5 + 0.5 * handsOn);
}

export function isUnfinished({ finished, notFinished }: Odds): boolean {
  return notFinished > Math.max(finished, 1 - finished - notFinished);
}

/** The fuller the window, the less a checkpoint has to offer. A budget stands in for a larger window. */
export function floorAt(usage: Usage | undefined, tokenBudget: number = Number.POSITIVE_INFINITY): number {
  if (!usage?.window) return STRICTEST.floor;
  const share = usage.tokens / Math.min(usage.window, tokenBudget);
  const along = Math.min(1, Math.max(0, (share - STRICTEST.upTo) / (LAXEST.from - STRICTEST.upTo)));
  return STRICTEST.floor + along * (LAXEST.floor - STRICTEST.floor);
}
