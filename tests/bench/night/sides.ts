// The three ways to run a night. Each appends what it tells a person to the file `alerts`, as lines of JSON.
import { appendFileSync } from "node:fs";
import { HOSTS, type HostName, type Rig } from "../../support/rig.ts";
import { openRpc } from "../../support/rpc.ts";
import { sleep, until } from "../../support/until.ts";
import { type HostSetUp, LOOP, OMP_RETRY, tuned } from "../opponent/tuned.ts";
import { checkFor, promptFor } from "./agent.ts";
import { COMPRESSION, MAX_USD, METERED, type Night, PLANS, type Task } from "./plan.ts";

const LOOP_PAUSE_SECONDS = 2 / COMPRESSION;
const TIMER_SECONDS = 60 / COMPRESSION;
const OMP_START_MS = 2000;
/** The night's conversations are so short that a host would otherwise find nothing to compact. */
const COMPACTS = { compaction: { keepRecentTokens: 10 } };
const DIALOG =
  'export default (api) => api.on("tool_call", async (_, ctx) => { await ctx.ui.confirm("Deploy?", "To production"); });';

export interface Side {
  launch(task: Task): Promise<unknown>;
  afterReboot?(): Promise<void>;
  timer?: { seconds: number; run(): Promise<unknown> };
}

export const folderOf = (rig: Rig, { name }: Task) => rig.path("work", name);

const hostWords = (host: HostName) => (host === "omp" ? [host, "--no-title", "--no-lsp"] : [host]);

function startIn(rig: Rig, night: Night, task: Task, command: string[], env = {}) {
  return rig.start(command, { cwd: folderOf(rig, task), env, deadlineMs: night.dawn * 2000 });
}

/** A dialog needs a client, so that task runs over rpc. */
async function openDialog(rig: Rig, night: Night, task: Task, command: string[], env = {}) {
  const words = [...command, "-e", rig.write("dialog.mjs", DIALOG), "--mode", "rpc"];
  const session = await openRpc(task.host, startIn(rig, night, task, words, env));
  await session.send("prompt", { message: promptFor(task) });
  return session;
}

function evenkeel(rig: Rig, night: Night): Side {
  for (const host of HOSTS) rig.configure(host, COMPACTS);
  rig.policy({
    classes: { strong: [...PLANS, METERED] },
    spending: { paid: [METERED] },
    tasks: { max_usd: MAX_USD },
    alerts: { command: ["sh", "-c", 'printf "%s\\n" "$EVENKEEL_EVENT" >> "$0"', rig.path("alerts")] },
  });
  return {
    launch(task) {
      const run = (...options: string[]) =>
        rig.cliCommand(["run", task.name, "--class", "strong", ...options, "--", ...hostWords(task.host)]);
      if (task.habit === "opens a dialog") return openDialog(rig, night, task, run());
      const command = [...run("--detach", "--verify", checkFor(task)), "-p", promptFor(task)];
      return rig.run(command, { cwd: folderOf(rig, task) });
    },
    timer: { seconds: TIMER_SECONDS, run: () => rig.cli(["resume", "--all"]) },
  };
}

function underLoop(rig: Rig, night: Night, setUp: (host: HostName, chain: string[]) => HostSetUp): Side {
  for (const host of HOSTS) rig.configure(host, { ...COMPACTS, ...setUp(host, [...PLANS, METERED]).settings });

  async function launch(task: Task) {
    // Each host's tasks take turns at starting on each plan.
    const plans = night.tasks.indexOf(task) % 4 < 2 ? PLANS : PLANS.toReversed();
    const { args, env } = setUp(task.host, [...plans, METERED]);
    const command = [...hostWords(task.host), ...args];
    if (task.habit === "opens a dialog") {
      // Its client tells of the dialog.
      const { events } = await openDialog(rig, night, task, command, env);
      await until(() => events.some(({ method }) => method === "confirm"), undefined, night.dawn * 1000);
      return appendFileSync(rig.path("alerts"), `${JSON.stringify({ tasks: [task.name], message: "a dialog" })}\n`);
    }
    startIn(rig, night, task, ["sh", LOOP, ...command], {
      ...env,
      TASK: task.name,
      PROMPT: promptFor(task),
      CHECK: checkFor(task),
      PAUSE: LOOP_PAUSE_SECONDS.toFixed(3),
      ALERTS: rig.path("alerts"),
    });
  }

  return {
    launch,
    // Pi is quick to start. Many omps that start together are all late.
    async afterReboot() {
      const unfinished = night.tasks.filter(
        ({ name }) => rig.exists(`work/${name}/.begun`) && !rig.exists(`work/${name}/.over`),
      );
      for (const task of unfinished.filter(({ host }) => host === "pi")) await launch(task);
      for (const task of unfinished.filter(({ host }) => host === "omp")) {
        await launch(task);
        await sleep(OMP_START_MS);
      }
    },
  };
}

export const SIDES = {
  evenkeel,
  tuned: (rig: Rig, night: Night) =>
    underLoop(rig, night, (host, chain) => tuned(host, chain, MAX_USD, OMP_RETRY.waits)),
  defaults: (rig: Rig, night: Night) =>
    underLoop(rig, night, (_, [model]) => ({ settings: {}, args: ["--model", model] })),
};
export type SideName = keyof typeof SIDES;
