// A compressed night on real hosts: with evenkeel and `resume --all` on a timer, and then as the bare hosts have it.
import { execFileSync } from "node:child_process";
import * as fc from "fast-check";
import { attempt } from "../../shared/state/read.ts";
import { A, B, HOSTS, OVERLOADED, type Rig, refusal, retryAfter, W } from "../support/rig.ts";
import { openRpc } from "../support/rpc.ts";
import { allSteps, stepsOf } from "../support/steps.ts";
import { sleep } from "../support/until.ts";
import { row, withRig } from "./measure.ts";

const FULL = { tasks: 20, steps: 40, stepSeconds: 7 };
const SHORT = { tasks: 6, steps: 12, stepSeconds: 2 };
/** When each thing happens, as a share of the longest task's work. */
const WEATHER = { limit: [0.08, 0.14], outage: [0.2, 0.27], classLimit: [0.36, 0.46], kills: 0.3, reboot: 0.8 };
const TIMER_MS = 1000;
const ASKS =
  'export default (api) => api.on("tool_call", async (_, ctx) => { await ctx.ui.confirm("Deploy?", "To production"); });';
const SEED = 13;

async function planOf({ tasks, steps }: typeof FULL) {
  const lengths = await fc.sample(fc.noBias(fc.integer({ min: Math.ceil(steps / 2), max: steps })), {
    seed: SEED,
    numRuns: tasks,
  });
  return lengths.map((length, n) => ({
    job: `job-${10 + n}`,
    host: HOSTS[n % 2],
    steps: length,
    asks: n === 0,
    overflows: n === 1 || n === 2,
    killed: n % 7 === 3,
  }));
}

async function playNight(rig: Rig, size: typeof FULL, guarded: boolean) {
  const plan = await planOf(size);
  const nightMs = size.steps * size.stepSeconds * 1000;
  const luck = await fc.sample(fc.noBias(fc.nat(99)), { seed: SEED, numRuns: 997 });
  const seen = new Map<string, { first: number; last?: number; overflowed?: boolean }>();
  let [dusk, wasted] = [Number.POSITIVE_INFINITY, 0];
  const share = () => (performance.now() - dusk) / nightMs;
  const during = ([from, to]: number[]) =>
    share() >= from && share() < to && Math.ceil(((to - share()) * nightMs) / 1000);

  function faultFor(model: string, count: number) {
    const wait = during(WEATHER.classLimit) || (model === A && during(WEATHER.limit));
    if (wait && model !== W) return retryAfter(wait);
    if (model !== A) return undefined;
    if (during(WEATHER.outage)) return OVERLOADED;
    return [{ text: "half", end: "drop" }, { text: "half", end: "cut" }, {}][luck[count % luck.length]];
  }

  for (const model of [A, B, W]) {
    rig.script(model, (request, count) => {
      const task = plan.find(({ job }) => request.raw.includes(job));
      const fault = faultFor(model, count);
      if (fault) wasted++;
      if (fault || !task) return fault ?? { text: "OK" };
      if (!request.body.tools || request.body.tool_choice === "none")
        return { text: `Of ${task.job}: ${request.raw.match(/did-\d+/g)?.at(-1)}` };
      if (!seen.has(task.job)) seen.set(task.job, { first: performance.now() });
      const progress = seen.get(task.job);
      if (task.overflows && !progress.overflowed && request.raw.includes("did-4")) {
        progress.overflowed = true;
        return refusal(400, "This model's maximum context length is 200000 tokens.");
      }
      const reply = stepsOf(request, task.steps, size.stepSeconds);
      if (!reply.tool) progress.last = performance.now();
      return reply;
    });
  }

  const alerts = rig.write("alerts", "");
  rig.policy({
    fallback: { cooldown_seconds: 5 },
    alerts: { command: ["sh", "-c", 'printf "%s\\n" "$EVENKEEL_EVENT" >> "$0"', alerts] },
  });
  rig.configure("pi", { compaction: { keepRecentTokens: 10 } });
  rig.configure("omp", { compaction: { keepRecentTokens: 10 }, retry: { fallbackChains: { default: [B, W] } } });
  const workers = [];
  for (const { job, host, asks } of plan) {
    const args = [
      host,
      "--model",
      A,
      ...(asks ? ["-e", rig.write("asks.mjs", ASKS), "--mode", "rpc"] : ["-p", `Do ${job}.`]),
    ];
    const worker = rig.start(guarded ? rig.cliCommand(["run", job, "--", ...args]) : args, { deadlineMs: nightMs * 3 });
    if (asks) await (await openRpc(host, worker)).send("prompt", { message: `Do ${job}.` });
    else worker.child.stdin.end();
    workers.push(worker);
    for (let waited = 0; !seen.has(job) && waited < 10_000; waited += 50) await sleep(50);
  }

  dusk = performance.now();
  const statuses = async () => JSON.parse((await rig.cli(["status", "--json"])).stdout);
  let isNight = true;
  const timer = (async () => {
    for (; guarded && isNight; await sleep(TIMER_MS)) await rig.cli(["resume", "--all"]);
  })();
  /** The only tasks of which `dead` is true. */
  const victims = new Set(plan.filter(({ killed }) => killed).map(({ job }) => job));
  const killAll = async () => {
    for (const { job } of plan) if (!seen.get(job)?.last) victims.add(job);
    for (const worker of workers) worker.kill();
    const groupOf = (pid: number) => Number(execFileSync("ps", ["-o", "pgid=", "-p", `${pid}`], { encoding: "utf8" }));
    for (const { pid, alive } of await statuses())
      if (alive) attempt(() => groupOf(pid) > 1 && process.kill(-groupOf(pid), "SIGKILL"));
  };
  await sleep(WEATHER.kills * nightMs);
  for (const [n, { killed }] of plan.entries()) if (killed) workers[n].kill();
  await sleep((WEATHER.reboot - share()) * nightMs);
  await killAll();
  const workless = plan.filter(({ asks }) => !asks);
  while (guarded && share() < 3 && workless.some(({ job }) => !seen.get(job)?.last)) await sleep(200);
  await sleep(1500);
  isNight = false;
  await timer;

  const finished = workless.filter(
    ({ job, steps }) => seen.get(job)?.last && rig.read(`work/${job}`) === allSteps(steps),
  );
  const [from, to] = WEATHER.classLimit.map((part) => dusk + part * nightMs);
  const spans = finished.map(({ job, steps }) => {
    const { first, last } = seen.get(job);
    const needed = steps * size.stepSeconds * 1000 + Math.max(0, Math.min(last, to) - Math.max(first, from));
    return { took: last - first, needed };
  });
  const sum = (key: string) => spans.reduce((total, span) => total + span[key], 0);
  const told = rig
    .read("alerts")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  const isTrue = ({ event, tasks }) =>
    tasks.every((task) =>
      event === "dead" ? victims.has(task) : event === "blocked" && plan.find(({ job }) => job === task).asks,
    );
  const untrue = told.filter((alert) => !isTrue(alert)).length;
  const morning = guarded && [(await rig.cli(["log"])).stdout, (await rig.cli(["report"])).stdout];
  await killAll();
  return {
    of: workless.length,
    finished: finished.length,
    strays: rig.asked().filter((model) => model === W).length,
    wasted,
    told,
    untrue,
    lost: 1 - sum("needed") / sum("took"),
    morning,
  };
}

async function compare(size: typeof FULL, judged: boolean) {
  const [ours, bare] = await Promise.all(
    [true, false].map((guarded) => withRig({}, (rig) => playNight(rig, size, guarded))),
  );
  const count = (event: string) => ours.told.filter((alert) => alert.event === event).length;
  const { untrue } = ours;
  const show = (name: string, figures: string, target: string, met: boolean) =>
    judged ? row(name, figures, target, met) : row(name, figures);
  show(
    "tasks finished",
    `${ours.finished} of ${ours.of}; bare ${bare.finished}`,
    "all, and 2× bare",
    ours.finished === ours.of && ours.finished >= 2 * bare.finished,
  );
  show("requests outside the class", `${ours.strays}; bare ${bare.strays}`, "0", ours.strays === 0);
  row("requests wasted", `${ours.wasted}; bare ${bare.wasted}`);
  show(
    "alerts",
    `${count("blocked")} for the dialog, ${count("dead")} for killed hosts, ${untrue} false`,
    "1, and 0 false",
    count("blocked") === 1 && untrue === 0,
  );
  show("time lost beyond the outages", `${(ours.lost * 100).toFixed(1)}%`, "10%", ours.lost < 0.1);
  return ours.morning;
}

export const night = () => compare(FULL, true);

export async function demo() {
  console.log(
    "Six tasks meet a short night of limits, outages, broken streams, kills and a reboot. It takes about a minute.\n",
  );
  const [log, report] = await compare(SHORT, false);
  console.log(`\n$ evenkeel log\n${log}\n$ evenkeel report\n${report}`);
}
