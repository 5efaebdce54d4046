// A simulation of tasks and an owner who share some plans, a minute at a time. Its sizes are assumptions.
import { rank } from "../../shared/choice/rank.ts";
import { isCurrent } from "../../shared/choice/windows.ts";

const MINUTE_MS = 60_000;
const [HOUR, DAY, WEEK] = [60, 1440, 10_080];
const NIGHTS = 14;
const NIGHT = 9 * HOUR;
/** The owner works for ten hours, from the end of the night, and uses this much of the first plan. */
const OWNER = { from: NIGHT, minutes: 10 * HOUR, usd: 20 };
const CACHE_MINUTES = 5;
/** Dollars: for a turn's new tokens, and for each token of its context that is in the cache, or is not. */
const PRICE = { turn: 0.018, cached: 0.3e-6, uncached: 3.75e-6 };

export interface Load {
  /** Each plan's dollars in five hours and in a week. */
  plans: [number, number][];
  tasks: number;
  maxRunning: number;
}

function randomFrom(seed: number) {
  let state = seed * 2_654_435_761;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}

/** Five hours begin with their first use. A week is under way at the start, and has been used on schedule. */
function createPlan([hoursUsd, weekUsd]: [number, number], weekLeft: number, model: string) {
  const hours = { name: "5h", length: 5 * HOUR, size: hoursUsd, spent: 0, end: 0 };
  const week = {
    name: "7d",
    length: WEEK,
    size: weekUsd,
    spent: 0.8 * weekUsd * (1 - weekLeft),
    end: Math.ceil(weekLeft * WEEK),
  };
  const plan = {
    model,
    /** What its last response said. */
    reading: [],
    coolingUntil: 0,
    /** Returns false for a refusal, which states its reset. */
    charge(usd: number, minute: number) {
      if (minute >= hours.end) Object.assign(hours, { spent: 0, end: minute + hours.length });
      while (minute >= week.end) Object.assign(week, { spent: 0, end: week.end + WEEK });
      const full = [hours, week].filter(({ spent, size }) => spent >= size);
      for (const window of full.length === 0 ? [hours, week] : []) window.spent += usd;
      plan.coolingUntil = Math.max(0, ...full.map(({ end }) => end));
      plan.reading = [hours, week].map(({ name, length, size, spent, end }) => ({
        name,
        lengthMs: length * MINUTE_MS,
        used: Math.min(1, spent / size),
        resetAt: end * MINUTE_MS,
        at: minute * MINUTE_MS,
      }));
      return full.length === 0;
    },
    windowsAt: (minute: number) => plan.reading.filter((window) => isCurrent(window, minute * MINUTE_MS)),
  };
  return plan;
}

function homeFirst(home, plans, minute: number) {
  return [home, ...plans].find(({ coolingUntil }) => coolingUntil <= minute);
}

/** Each gives the plan that a task asks next, or undefined if it has to wait. */
export const RULES = {
  "a fixed primary": (_task, _running, plans, minute) => homeFirst(plans[0], plans, minute),
  "most left, at launch"(task, _running, plans, minute) {
    const leftOf = (plan) => Math.min(1, ...plan.windowsAt(minute).map(({ used }) => 1 - used));
    task.home ??= plans.toSorted((a, b) => leftOf(b) - leftOf(a))[0];
    return homeFirst(task.home, plans, minute);
  },
  evenkeel(task, running, plans, minute) {
    const equals = plans.map((plan) => ({
      model: plan.model,
      windows: plan.windowsAt(minute),
      sessions: running.filter((other) => other !== task && other.plan === plan).length,
      isCooling: plan.coolingUntil > minute,
      isPaid: false,
    }));
    const warm = minute - task.answeredAt <= CACHE_MINUTES ? task.plan?.model : undefined;
    const [best] = rank(equals, { warm }, minute * MINUTE_MS);
    return best.isCooling ? undefined : plans.find(({ model }) => model === best.model);
  },
};

export function simulate(rule: keyof typeof RULES, load: Load, seed: number) {
  const random = randomFrom(seed);
  const plans = load.plans.map((sizes, n) => createPlan(sizes, random(), `plan-${n}/model`));
  const sums = { tasks: 0, finished: 0, hops: 0, refusals: 0, lockedMinutes: 0 };

  function takeTurn(task, running, minute: number) {
    for (let plan = RULES[rule](task, running, plans, minute); plan; plan = RULES[rule](task, running, plans, minute)) {
      const isWarm = plan === task.plan && minute - task.answeredAt <= CACHE_MINUTES;
      const context = Math.min(20_000 + 1000 * task.done, 150_000);
      if (plan.charge(PRICE.turn + context * (isWarm ? PRICE.cached : PRICE.uncached), minute)) {
        if (task.plan && plan !== task.plan) sums.hops++;
        return Object.assign(task, { plan, answeredAt: minute, done: task.done + 1 });
      }
      sums.refusals++;
    }
  }

  for (let night = 0; night < NIGHTS; night++) {
    const count = Math.round(load.tasks * (0.75 + 0.5 * random()));
    let left = Array.from({ length: count }, () => ({ turns: 40 + Math.floor(161 * random()), done: 0 }));
    for (let minute = night * DAY; minute < night * DAY + NIGHT; minute++) {
      const running = left.slice(0, load.maxRunning);
      for (const task of running) takeTurn(task, running, minute);
      left = left.filter(({ done, turns }) => done < turns);
    }
    sums.tasks += count;
    sums.finished += count - left.length;
    for (let minute = 0; minute < OWNER.minutes; minute++)
      if (!plans[0].charge(OWNER.usd / OWNER.minutes, night * DAY + OWNER.from + minute)) sums.lockedMinutes++;
  }
  return {
    finished: sums.finished / sums.tasks,
    hops: sums.hops / NIGHTS,
    refusals: sums.refusals / NIGHTS,
    lockedOut: sums.lockedMinutes / (NIGHTS * OWNER.minutes),
  };
}
