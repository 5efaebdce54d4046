// The shipped ranking beside two simpler rules: over simulated nights, and then on the real hosts.
import { keepPlan } from "../support/plans.ts";
import { A, B, HOSTS } from "../support/rig.ts";
import { stepsOf } from "../support/steps.ts";
import { row, succeeds, withRig } from "./measure.ts";
import { type Load, RULES, simulate } from "./quota-nights.ts";

const TWO_PLANS = [
  [40, 400],
  [30, 250],
];
const LOADS: Record<string, Load> = {
  tight: { plans: TWO_PLANS, tasks: 13, maxRunning: 6 },
  "tight, with no limit on running tasks": { plans: TWO_PLANS, tasks: 13, maxRunning: 99 },
  light: { plans: TWO_PLANS, tasks: 5, maxRunning: 6 },
  overload: { plans: TWO_PLANS, tasks: 22, maxRunning: 6 },
  "three plans": { plans: [...TWO_PLANS, [20, 150]], tasks: 16, maxRunning: 6 },
};
/** The ranking was tried only on seeds below this. */
const FIRST_SEED = 101;
const SEEDS = 100;
const TASKS = 6;
const STEPS = 8;

const percent = (share: number) => `${(share * 100).toFixed(1)}%`;

function meansOf(rule, load: Load) {
  const runs = Array.from({ length: SEEDS }, (_, n) => simulate(rule, load, FIRST_SEED + n));
  return Object.fromEntries(
    Object.keys(runs[0]).map((key) => [key, runs.reduce((sum, run) => sum + run[key], 0) / SEEDS]),
  );
}

function simulated() {
  for (const [name, load] of Object.entries(LOADS)) {
    console.log(`A night, ${name}`);
    const means = Object.fromEntries(Object.keys(RULES).map((rule) => [rule, meansOf(rule, load)]));
    for (const [rule, { finished, hops, refusals, lockedOut }] of Object.entries(means)) {
      const figures = `${percent(finished)} finish, ${hops.toFixed(1)} hops, ${refusals.toFixed(1)} refusals, owner locked out ${percent(lockedOut)}`;
      const isJudged = name === "tight" && rule === "evenkeel";
      const isMet = finished >= 0.97 && hops <= means["most left, at launch"].hops / 2 && lockedOut <= 0.03;
      row(`  ${rule}`, figures, isJudged ? "97%, half the hops, 3%" : "", isJudged ? isMet : undefined);
    }
  }
}

/** Together, the two plans have a little more room than the tasks need, and neither has enough alone. */
function onRealHosts(name: string, choose) {
  return withRig({}, async (rig) => {
    const answer = (request) => (/job-\d/.test(request.raw) ? stepsOf(request, STEPS, 1) : { text: "ok" });
    const plans = [
      keepPlan(rig, A, { size: 50, turns: 34, week: 0.5 }, answer),
      keepPlan(rig, B, { size: 50, turns: 32, week: 0.5 }, answer),
    ];
    for (const model of [A, B]) await succeeds(rig.print("pi", { model, env: { EVENKEEL_TASK: undefined } }));
    const runs = Array.from({ length: TASKS }, (_, n) =>
      rig.cli(["run", `job-${n}`, ...choose(HOSTS[n % 2]), "-p", `Do job-${n}.`]),
    );
    const finished = (await Promise.all(runs)).filter(({ code }) => code === 0).length;
    const hops = JSON.parse((await rig.cli(["log", "--json"])).stdout).events.filter(
      ({ event }) => event === "hop",
    ).length;
    row(`  ${name}`, `${finished} of ${TASKS} finish, ${hops} hops, ${plans[0].refusals + plans[1].refusals} refusals`);
  });
}

export async function quota() {
  simulated();
  console.log("On the real hosts");
  await onRealHosts("--model, on the plan with most left", (host) => ["--", host, "--model", A]);
  await onRealHosts("--class", (host) => ["--class", "strong", "--", host]);
}
