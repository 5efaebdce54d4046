// evenkeel drill: the incident, replayed. A burst of 401s meets a host whose default chain ends on a weak model.
import { resolve } from "node:path";
import { PROFILES } from "../../shared/hosts/profiles.ts";
import type { HostName } from "../../shared/hosts/types.ts";
import { sameName } from "../../shared/models.ts";
import { findPolicy, type Policy } from "../../shared/policy/load.ts";
import { standInsFor } from "../../shared/policy/routes.ts";
import { errorLine } from "../../shared/text/text.ts";
import { FLAG, parse, print, Refusal, report, say, TEXT, TEXTS } from "../command.ts";
import { chooseHosts, packagePath } from "../installed.ts";
import { overlayOf } from "../policy/omp/overlay.ts";
import { readableOverlay, validPolicy } from "../policy/valid.ts";
import { openLab } from "./lab.ts";

const WEAK = "drill/weak";
const REJECTED = { status: 401, body: { error: { message: "Invalid API key (scripted outage)" } } };

interface Rehearsal {
  host: HostName;
  class: string;
  members: string[];
  down: string[];
  guarded: boolean;
}

interface Result extends Rehearsal {
  requests: string[];
  exit: number | null;
  status?: string;
  /** What went wrong, if anything. */
  fault?: string;
}

function faultOf({ members, down, requests, exit }: Result, policy: Policy, stderr: string): string | undefined {
  const stray = requests.find((model) => !members.some((member) => sameName(member, model)));
  if (stray) return `${stray} got a request, and is outside the class`;
  if (requests.length === 0) return `the host sent no request: ${errorLine(stderr)}`;
  const equalIsUp = standInsFor(policy, members[0] ?? "").some((model) => !down.includes(model));
  if (equalIsUp) return exit === 0 ? undefined : "the run died, although an equal was up";
  return exit === 0 ? "the run hid its failure" : undefined;
}

async function rehearse(rehearsal: Rehearsal, policy: Policy, overlays: string[]): Promise<Result> {
  const { host, members, down, guarded } = rehearsal;
  const names = new Set([...Object.values(policy.classes).flat(), ...policy.fallback.fallback_models, WEAK]);
  const lab = await openLab([...names].map((name) => ({ name })));
  const interrupted = (): void => void lab.close().finally(() => process.exit(130));
  process.once("SIGINT", interrupted);
  try {
    lab.configure("omp", { retry: { fallbackChains: { default: [WEAK] }, fallbackRevertPolicy: "never" } });
    for (const model of down) lab.provider.script(model, REJECTED);
    const generated = guarded ? [lab.write("overlay.yml", overlayOf(policy))] : [];
    const { overlayFlag } = PROFILES[host];
    const config = overlayFlag ? [...generated, ...overlays].flatMap((file) => [overlayFlag, file]) : [];
    const suite = guarded ? ["-e", packagePath("entry.mjs")] : [];
    const env = { EVENKEEL_POLICY: policy.file, EVENKEEL_TASK: "drill" };
    const run = await lab.run([host, ...config, ...suite, "--model", members[0] ?? "", "-p", "Say hello."], { env });
    const status = guarded
      ? await lab.run([process.execPath, packagePath("dist/cli.mjs"), "status", "drill"])
      : undefined;
    const requests = lab.provider.requests.map(({ model }) => model);
    const result = { ...rehearsal, requests, exit: run.code, status: status?.stdout.trim() };
    const unloaded = status?.code ? `evenkeel did not load: ${errorLine(run.stderr)}` : undefined;
    return { ...result, fault: faultOf(result, policy, run.stderr) ?? unloaded };
  } finally {
    process.off("SIGINT", interrupted);
    await lab.close();
  }
}

function describe({ host, guarded, members, down, requests, exit, status, fault, class: name }: Result): string {
  const outage = down.length === members.length ? `all of class ${name} answers 401` : `${down[0]} answers 401`;
  const asked = [...new Set(requests)].map(
    (model) => `${model} ×${requests.filter((other) => other === model).length}`,
  );
  return [
    `${host} ${guarded ? "with" : "without"} evenkeel, while ${outage}`,
    `  requests  ${asked.join(" → ") || "none"}`,
    status && `  status    ${status}`,
    `  ${fault ? `FAILED    ${fault}` : `ok        ${exit === 0 ? "an equal answered" : "it stopped and said why"}`} (exit ${exit})`,
  ]
    .filter(Boolean)
    .join("\n");
}

export default async function drill(args: string[]): Promise<number> {
  const { values } = parse(args, { host: TEXT, config: TEXTS, example: FLAG, bare: FLAG, compare: FLAG, json: FLAG });
  const policy = await validPolicy((!values.example && findPolicy()) || packagePath("examples/policy.yml"));
  if (!values.example && !findPolicy())
    say("you have no policy, so this rehearses the example one; `evenkeel init` writes yours");
  const overlays = (values.config ?? []).map((file) => resolve(file));
  overlays.forEach(readableOverlay);
  const classes = Object.entries(policy.classes).slice(0, values.compare ? 1 : undefined);
  if (classes.length === 0)
    throw new Refusal(2, `${policy.file} has no classes to rehearse; add one, or use --example`);
  const rehearsals = chooseHosts(values.host).flatMap((host) =>
    classes.flatMap(([name, members]): Rehearsal[] => {
      const burst = { host, class: name, members, down: members.slice(0, 1), guarded: !values.bare };
      return [
        ...(values.compare ? [{ ...burst, guarded: false }] : []),
        burst,
        ...(members.length > 1 ? [{ ...burst, down: members }] : []),
      ];
    }),
  );

  const results: Result[] = [];
  for (const rehearsal of rehearsals) {
    const result = await rehearse(rehearsal, policy, overlays);
    if (!values.json) print(`${describe(result)}\n`);
    results.push(result);
  }
  const passed = results.every(({ fault, guarded }) => !fault || (values.compare && !guarded));
  report(values.json, { passed, results }, () =>
    passed ? "With evenkeel, no request left its class." : "The drill failed. `evenkeel check` may say why.",
  );
  return passed ? 0 : 1;
}
