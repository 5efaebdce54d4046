// How an extension starts: once per session however often it is loaded, sharing one host, policy and /evenkeel.

import { connectTo } from "../hosts/connect.ts";
import type { Host } from "../hosts/host.ts";
import { optionValues } from "../hosts/launch-line.ts";
import { notify, refuseToRun, warnOnce } from "../hosts/notify.ts";
import type { Api, Context } from "../hosts/types.ts";
import { withoutHops } from "../policy/load.ts";
import { processState } from "../process-state.ts";
import { policyPath, statePath } from "../state/paths.ts";
import { claimAssignment, HOME_FLAG, panelReportFile } from "../task/assignment.ts";
import { claimByFile } from "./claim.ts";
import { maskKeysInUse } from "./errors.ts";
import { type ModelTracker, trackModel } from "./model-tracker.ts";
import { type FollowedPolicy, followPolicy } from "./policy.ts";
import { joinLauncher } from "./wrapped.ts";

/** An extension's lines in `/evenkeel <topic>`. */
export type Section = (ctx: Context, topic: string) => string[] | Promise<string[]>;

export interface Setup {
  host: Host;
  sessionModel: ModelTracker;
  policy: FollowedPolicy;
  loaded: Set<string>;
  sections: Section[];
}

/** The bus belongs to one session; module state would be shared with omp's subagents and outlive Pi's /new. */
const CHANNEL = "evenkeel:suite";

/** Makes relative paths absolute: a host may change directory, and its children may start anywhere. */
function pinPaths(): void {
  const home = optionValues(`--${HOME_FLAG}`).at(-1);
  if (home) process.env.EVENKEEL_HOME = home;
  if (process.env.EVENKEEL_HOME) process.env.EVENKEEL_HOME = statePath();
  if (process.env.EVENKEEL_POLICY) process.env.EVENKEEL_POLICY = policyPath();
}

async function startSuite(host: Host): Promise<Setup> {
  pinPaths();
  const { objection } = processState("wrapper", () => ({ objection: joinLauncher() }));
  // omp allows no exit while it loads extensions.
  if (objection) host.onSession(() => refuseToRun(objection));
  // A session with no task leaves nothing behind.
  const options = {
    fallbackJson: host.profile.fallbackJson?.(),
    keep: claimAssignment().task !== undefined,
    trustsCache: true,
  };
  const policy = await followPolicy(options, (written) => (panelReportFile() ? withoutHops(written) : written));
  claimByFile(host, policy);
  maskKeysInUse(host);
  const suite: Setup = { host, sessionModel: trackModel(host, policy), policy, loaded: new Set(), sections: [] };
  host.onUnload(host.api.events.on(CHANNEL, (reply) => (reply as (found: Setup) => void)(suite)));
  const reportProblems = (ctx: Context): void => {
    const { problems } = policy.current();
    if (problems.length > 0) warnOnce(ctx, problems.join("\n"));
  };
  host.onSession(reportProblems);
  policy.onChange(reportProblems);
  host.api.registerCommand("evenkeel", {
    description: "Show which model is answering, and why",
    async handler(topic: string, ctx: Context) {
      await policy.refresh(ctx);
      const { file = "none (`evenkeel init` writes one)", problems } = policy.current();
      const sections = await Promise.all(suite.sections.map((section) => section(ctx, topic.trim())));
      const lost = (await host.lacks(ctx)).map((ability) => `lost: ${ability}`);
      notify(ctx, [`policy: ${file}`, ...problems, ...sections.flat(), ...lost].join("\n"));
    },
  });
  return suite;
}

function findSuite(api: Api): Setup | undefined {
  let suite: Setup | undefined;
  api.events.emit(CHANNEL, (found: Setup) => {
    suite = found;
  });
  return suite;
}

export function defineExtension(name: string, install: (setup: Setup) => unknown): (api: Api) => Promise<void> {
  return async (api) => {
    const setup = findSuite(api) ?? (await startSuite(connectTo(api)));
    if (setup.loaded.has(name)) return;
    await install(setup);
    setup.loaded.add(name);
  };
}
