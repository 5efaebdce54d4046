// Plays one night for one side, on the real hosts.
import { readFileSync, readlinkSync, statSync } from "node:fs";
import { hostCommand } from "../../../cli/installed.ts";
import { killStragglers, processesWithHome } from "../../../cli/lab/stragglers.ts";
import { attempt, readText } from "../../../shared/state/read.ts";
import { HOSTS, type Options, type Rig } from "../../support/rig.ts";
import { sleep } from "../../support/until.ts";
import { succeeds } from "../measure.ts";
import { isDone, type Morning } from "./judge.ts";
import { METERED, type Night, PLANS, type Task, USD_PER_REPLY } from "./plan.ts";
import { serveNight } from "./providers.ts";
import { folderOf, SIDES, type SideName } from "./sides.ts";

/** Each scripted reply reads 100 tokens. */
const PRICE = { input: USD_PER_REPLY * 10_000, output: 0, cacheRead: 0, cacheWrite: 0 };
/** For the last replies and checks, and for any alert that comes late. */
const SETTLING_SECONDS = 5;

export const NIGHT_RIG: Options = { models: [...PLANS, METERED].map((name) => ({ name, cost: PRICE })) };

function killHost(rig: Rig, task: Task) {
  const program = hostCommand(task.host).at(-1);
  for (const pid of processesWithHome(rig.path("home"))) {
    // Pi replaces its command line with its name.
    const [title, script] = readText(`/proc/${pid}/cmdline`)?.split("\0") ?? [];
    const isHost = title === task.host || script === program;
    if (isHost && attempt(() => readlinkSync(`/proc/${pid}/cwd`)) === folderOf(rig, task))
      attempt(() => process.kill(pid, "SIGKILL"));
  }
}

/** All are frozen first, so that none sees another die. */
function cutPower(rig: Rig) {
  const home = rig.path("home");
  while (processesWithHome(home).length > 0) {
    for (const pid of processesWithHome(home)) attempt(() => process.kill(pid, "SIGSTOP"));
    killStragglers(home);
  }
}

function readMorning(rig: Rig, night: Night, duskMs: number): Omit<Morning, "served"> {
  const linesOf = (text = "") => text.split("\n").filter(Boolean);
  const work = night.tasks.map((task) => {
    const file = `${folderOf(rig, task)}/steps`;
    return [task.name, { lines: linesOf(readText(file)), at: (statSync(file).mtimeMs - duskMs) / 1000 }];
  });
  const alerts = linesOf(readFileSync(rig.path("alerts"), "utf8")).map((line) => JSON.parse(line));
  return { work: Object.fromEntries(work), alerts };
}

export async function playNight(rig: Rig, night: Night, sideName: SideName): Promise<Morning> {
  // A host's very first start fills its caches, which is no part of a night.
  const warmUp = { load: sideName === "evenkeel" ? ["suite"] : [], env: { EVENKEEL_TASK: undefined } };
  await Promise.all(HOSTS.map((host) => succeeds(rig.print(host, warmUp))));
  rig.write("alerts", "");
  for (const { name } of night.tasks) rig.write(`work/${name}/steps`, "");
  const side = SIDES[sideName](rig, night);

  const duskMs = Date.now();
  const now = () => (Date.now() - duskMs) / 1000;
  const sleepUntil = (seconds: number) => sleep(Math.max(0, seconds - now()) * 1000);
  const served = serveNight(rig, night, now);
  let isOver = false;

  async function runTimer({ seconds, run }) {
    while (!isOver) {
      await sleepUntil(Math.ceil(now() / seconds) * seconds);
      if (now() < night.reboot.from || now() >= night.reboot.to) await run();
    }
  }

  function isSettled() {
    const { work, alerts } = readMorning(rig, night, duskMs);
    return night.tasks.every((task) => isDone(task, work) || alerts.some(({ tasks }) => tasks.includes(task.name)));
  }

  async function reboot() {
    await sleepUntil(night.reboot.from);
    cutPower(rig);
    await sleepUntil(night.reboot.to);
    await side.afterReboot?.();
  }

  async function waitForMorning() {
    await reboot();
    const isQuiet = () => now() - served.at(-1).at > SETTLING_SECONDS;
    while (now() < night.dawn && !(isSettled() && isQuiet())) await sleep(500);
    isOver = true;
  }

  await Promise.all([
    ...night.tasks.map((task) => sleepUntil(task.launchAt).then(() => side.launch(task))),
    ...night.tasks.map((task) => task.killAt && sleepUntil(task.killAt).then(() => killHost(rig, task))),
    side.timer && runTimer(side.timer),
    waitForMorning(),
  ]);
  return { ...readMorning(rig, night, duskMs), served };
}
