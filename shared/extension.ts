// How an extension starts: once per session however often it is loaded, with one policy and one /evenkeel for all.
import { ompLifecycle } from "./hosts/omp.ts";
import { fallbackJsonPath, piLifecycle } from "./hosts/pi.ts";
import type { Api, Context, Host } from "./hosts/types.ts";
import { notify, warnOnce } from "./notify.ts";
import { policyPath, statePath } from "./paths.ts";
import { findPolicy, loadPolicy, type Policy, withoutHops } from "./policy/load.ts";
import { claimAssignment, panelReportFile } from "./task.ts";

/** An extension's lines in `/evenkeel <topic>`. */
export type Section = (ctx: Context, topic: string) => string[] | Promise<string[]>;

interface Suite {
  policy: Policy;
  loaded: Set<string>;
  sections: Section[];
}

export interface Setup {
  host: Host;
  policy: Policy;
  loaded: ReadonlySet<string>;
  addSection(section: Section): void;
}

/** The bus belongs to one session; module state would be shared with omp's subagents and outlive Pi's /new. */
const CHANNEL = "evenkeel:suite";

function hostOf(api: Api): Host {
  return "zod" in api ? { name: "omp", api, ...ompLifecycle(api) } : { name: "pi", api, ...piLifecycle(api) };
}

/** Makes relative paths absolute: a host may change directory, and its children may start anywhere. */
function pinPaths(): void {
  if (process.env.EVENKEEL_HOME) process.env.EVENKEEL_HOME = statePath();
  if (process.env.EVENKEEL_POLICY) process.env.EVENKEEL_POLICY = policyPath();
}

async function startSuite(host: Host): Promise<Suite> {
  pinPaths();
  const written = await loadPolicy(findPolicy(), {
    fallbackJson: host.name === "pi" ? fallbackJsonPath() : undefined,
    // A session with no task leaves nothing behind.
    keep: claimAssignment().task !== undefined,
  });
  const policy = panelReportFile() ? withoutHops(written) : written;
  const suite: Suite = { policy, loaded: new Set(), sections: [] };
  host.api.events.on(CHANNEL, (reply) => (reply as (found: Suite) => void)(suite));
  host.onSession((ctx) => {
    if (policy.problems.length > 0) warnOnce(ctx, policy.problems.join("\n"));
  });
  host.api.registerCommand("evenkeel", {
    description: "Show which model is answering, and why",
    async handler(topic: string, ctx: Context) {
      const sections = await Promise.all(suite.sections.map((section) => section(ctx, topic.trim())));
      const source = policy.file ?? "none (`evenkeel init` writes one)";
      notify(ctx, [`policy: ${source}`, ...policy.problems, ...sections.flat()].join("\n"));
    },
  });
  return suite;
}

function findSuite(api: Api): Suite | undefined {
  let suite: Suite | undefined;
  api.events.emit(CHANNEL, (found: Suite) => {
    suite = found;
  });
  return suite;
}

export function defineExtension(name: string, install: (setup: Setup) => unknown): (api: Api) => Promise<void> {
  return async (api) => {
    const found = findSuite(api);
    if (found?.loaded.has(name)) return;
    const host = hostOf(api);
    const { policy, loaded, sections } = found ?? (await startSuite(host));
    await install({ host, policy, loaded, addSection: (section) => sections.push(section) });
    loaded.add(name);
  };
}
