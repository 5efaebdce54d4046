// The lab as the tests use it: a policy, four models, and short ways to run a host and read what happened.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { onPath } from "../../cli/installed.ts";
import type { LabModel } from "../../cli/lab/homes.ts";
import { type Lab, openLab, type RunOptions } from "../../cli/lab/lab.ts";
import { openRpc } from "./rpc.ts";
import { WIRES } from "./wires/index.ts";

export const HOSTS = ["omp", "pi"] as const;
export type HostName = (typeof HOSTS)[number];

/** What the host under test does, where the oldest supported omp differs. */
export const IS_OMP_18 = /\/omp-18\./.test(process.env.EVENKEEL_OMP ?? "");
/** Whether `--model` takes a name that only resembles a model's. */
export const matchesLoosely = (host: HostName) => host === "pi" || IS_OMP_18;

/** The primary, its two equals, and a weaker model. */
export const [A, B, C, W] = ["a/strong", "b/equal", "c/peer", "w/weak"];

export const root = (path = "") => fileURLToPath(new URL("../../", import.meta.url)) + path;
export const bundle = (name: string) => root(`dist/${name}.mjs`);

export const refusal = (status: number, message: string, headers = {}) => ({
  status,
  headers,
  body: { error: { message } },
});
export const BAD_KEY = refusal(401, "Invalid API key");
export const THROTTLED = refusal(429, "Rate limit reached");
export const OVERLOADED = refusal(503, "Service unavailable");
export const retryAfter = (seconds: number | string) =>
  refusal(429, "Rate limit reached", { "retry-after": `${seconds}` });
export const bash = (command: string) => ({ tool: { name: "bash", args: { command } } });

/** Without what omp says by itself: that it is working, and on a busy machine that it is still starting. */
export const withoutHostsWords = (stderr: string) =>
  stderr.replace(/^(Working\.\.\.|Still starting after .*\n +logs: .*)\n/gm, "");

export interface Options {
  models?: LabModel[];
  /** Merged over a class of A and B; null for no policy at all. */
  policy?: object | string | null;
  prefix?: string;
  /** Leaves omp to probe every model's thinking controls. */
  probed?: boolean;
}

export interface HostOptions extends RunOptions {
  args?: string[];
  /** Bundles to load; the suite if not given. */
  load?: string[];
  model?: string | null;
}

function helpers(lab: Lab) {
  const cliCommand = (args: string[]) => [onPath("node"), bundle("cli"), ...args];
  const state = (...parts: string[]) => lab.path("home/.local/state/evenkeel", ...parts);
  const cli = (args: string[], launch?: RunOptions) => lab.run(cliCommand(args), launch);
  const command = (host: HostName, { args = [], load = ["suite"], model = A }: HostOptions) => [
    host,
    ...load.flatMap((name) => ["-e", name === "suite" ? root("entry.mjs") : bundle(name)]),
    ...(model ? ["--model", model] : []),
    ...(host === "omp" ? ["--no-title", "--no-lsp"] : []),
    ...args,
  ];
  const asTask = (launch: RunOptions) => ({ ...launch, env: { EVENKEEL_TASK: "t", ...launch.env } });

  return {
    state,
    cli,
    cliCommand,
    command,
    script: lab.provider.script,
    requests: lab.provider.requests,
    /** Who got each request, in order. */
    asked: () => lab.provider.requests.map(({ model }) => model),
    bundle,
    exists: (file: string) => existsSync(lab.path(file)),
    read: (file: string) => readFileSync(lab.path(file), "utf8"),
    policy: (policy: object | string) =>
      lab.write(
        "home/.config/evenkeel/policy.yml",
        typeof policy === "string" ? policy : { classes: { strong: [A, B] }, ...policy },
      ),
    /** The arguments that pass omp the generated overlay. */
    overlay: async () => ["--config", lab.write("overlay.yml", (await cli(["overlay"])).stdout)],
    print: (host: HostName, launch: HostOptions = {}, prompt = "hello") =>
      lab.run([...command(host, launch), "-p", prompt], asTask(launch)),
    rpc: (host: HostName, launch: HostOptions = {}) =>
      openRpc(host, lab.start([...command(host, launch), "--mode", "rpc"], asTask(launch))),
    status: async (...args: string[]) => (await cli(["status", "t", ...args])).stdout.trim(),
    record(task = "t"): Record<string, string> {
      const file = state("tasks", task, "live-model");
      const lines = existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : [];
      return Object.fromEntries(lines.map((line) => line.split(/=(.*)/s).slice(0, 2)));
    },
    cooldowns: async () => JSON.parse((await cli(["cooldowns", "--json"])).stdout),
  };
}

export async function openRig({ models = [], policy = {}, prefix, probed }: Options = {}) {
  const defaults = [A, B, C, W].filter((name) => !models.some((model) => model.name === name));
  const lab = await openLab(
    [...models, ...defaults.map((name) => ({ name }))].map((model) => ({ probed, ...model })),
    { prefix, wires: WIRES },
  );
  // A test's host lives too briefly to gain from Bun's optimising compilers. The benchmark keeps them.
  if (process.env.VITEST) lab.env.BUN_JSC_useDFGJIT = "0";
  const rig = { ...lab, ...helpers(lab) };
  if (policy !== null) rig.policy(policy);
  return rig;
}
export type Rig = Awaited<ReturnType<typeof openRig>>;

/** Every file under a folder with its content, to show that nothing changed. */
export function snapshot(folder: string) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  return Object.fromEntries(
    entries.map((entry) => {
      const path = `${entry.parentPath}/${entry.name}`;
      return [path, entry.isFile() ? readFileSync(path, "base64") : ""];
    }),
  );
}
