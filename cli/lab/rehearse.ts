// One rehearsal on one real host, whose own default chain leads to a weak model.
import { setTimeout as sleep } from "node:timers/promises";
import { PROFILES } from "../../shared/hosts/profiles.ts";
import type { HostName } from "../../shared/hosts/types.ts";
import { isAmong } from "../../shared/models.ts";
import type { Policy } from "../../shared/policy/load.ts";
import { errorLine } from "../../shared/text/text.ts";
import { packagePath } from "../installed.ts";
import { type Finished, type Lab, openLab, type RunOptions } from "./lab.ts";
import { READ_A_FILE, type Rehearsal, WEAK } from "./rehearsals.ts";

const PROMPT = "Say hello.";
const POLL_MS = 20;

export interface Stage {
  host: HostName;
  class: string;
  route: string[];
  guarded: boolean;
  policy: Policy;
  overlays: string[];
}

export interface Result
  extends Pick<Stage, "host" | "class" | "guarded">,
    Pick<Rehearsal, "name" | "story" | "expected"> {
  members: string[];
  down: string[];
  requests: string[];
  exit: number | null;
  status?: string;
  /** What went wrong, if anything. */
  fault?: string;
}

/** Such as `a ×2 → b ×1`. */
export function tally(requests: string[]): string {
  const starts = requests.flatMap((model, index) => (model === requests[index - 1] ? [] : index));
  return starts.map((start, run) => `${requests[start]} ×${(starts[run + 1] ?? requests.length) - start}`).join(" → ");
}

function faultOf(
  { expected, exit }: Rehearsal,
  { route, policy }: Stage,
  requests: string[],
  run: Finished,
): string | undefined {
  const stray = requests.find((model) => !isAmong(route, model));
  if (stray) return `${stray} got a request, and is outside the class`;
  if (requests.length === 0) return `the host sent no request: ${errorLine(run.stderr)}`;
  if (run.code !== exit) return exit === 0 ? "the run died, although a model was up" : "the run hid its failure";
  // Without the fast path, the host's transport retries as it likes.
  const shown = (models: string[]): string =>
    policy.fallback.fast_path ? tally(models) : tally(models).replace(/ ×\d+/g, "");
  return shown(requests) === shown(expected) ? undefined : `the requests should have been ${tally(expected)}`;
}

async function crashAndResume(
  lab: Lab,
  [host = "", ...args]: string[],
  model: string,
  launch: RunOptions,
): Promise<Finished> {
  const cli = [process.execPath, packagePath("dist/cli.mjs")];
  lab.provider.script(model, [READ_A_FILE, { end: "stall" }, { text: "Hello." }]);
  const first = lab.start([...cli, "run", "drill", "--", host, ...args], launch);
  first.child.stdin.end();
  while (lab.provider.requests.length < 2 && first.child.exitCode === null && !first.child.signalCode)
    await sleep(POLL_MS);
  first.kill();
  await first.finished;
  return lab.run([...cli, "resume", "drill", "--", "-p", "Go on."], launch);
}

export async function rehearse(rehearsal: Rehearsal, stage: Stage): Promise<Result> {
  const { name, story, scripts, expected, extension, probed } = rehearsal;
  const { host, route, guarded, policy, overlays } = stage;
  const [primary = ""] = route;
  const names = new Set([...Object.values(policy.classes).flat(), ...policy.fallback.fallback_models, WEAK]);
  const lab = await openLab([...names].map((name) => ({ name, probed })));
  const interrupted = (): void => void lab.close().finally(() => process.exit(130));
  process.once("SIGINT", interrupted);
  try {
    lab.configure("omp", { retry: { fallbackChains: { default: [WEAK] }, fallbackRevertPolicy: "never" } });
    lab.write("work/notes.txt", "Nothing to add.");
    for (const [model, script] of scripts) lab.provider.script(model, script);
    const { overlayFlag } = PROFILES[host];
    const command = [
      host,
      ...(overlayFlag ? overlays.flatMap((file) => [overlayFlag, file]) : []),
      ...(extension ? ["-e", lab.write("other.mjs", extension)] : []),
      ...(guarded && name !== "crash" ? ["-e", packagePath("entry.mjs")] : []),
      ...["--model", primary, "-p", PROMPT],
    ];
    // Only the routing part of the policy, so that a rehearsal alerts nobody.
    const launch = {
      env: {
        EVENKEEL_POLICY: lab.write("policy.yml", { classes: policy.classes, fallback: policy.fallback }),
        EVENKEEL_TASK: "drill",
      },
    };
    const run = await (name === "crash" ? crashAndResume(lab, command, primary, launch) : lab.run(command, launch));
    const status = guarded
      ? await lab.run([process.execPath, packagePath("dist/cli.mjs"), "status", "drill"])
      : undefined;
    const requests = lab.provider.requests.map(({ model }) => model);
    const fault = [
      faultOf(rehearsal, stage, requests, run),
      !lab.provider.requests.at(-1)?.raw.includes(PROMPT) && "the last request had lost the conversation",
      status?.code && `evenkeel did not load: ${errorLine(run.stderr)}`,
    ].find(Boolean);
    const about = {
      host,
      class: stage.class,
      guarded,
      name,
      story,
      members: route,
      down: scripts.map(([model]) => model),
    };
    return { ...about, expected, requests, exit: run.code, status: status?.stdout.trim(), fault: fault || undefined };
  } finally {
    process.off("SIGINT", interrupted);
    await lab.close();
  }
}
