// Takes readings from this session's ordinary replies, and tells the machine which provider its task is on.

import type { Context } from "../../../shared/hosts/types.ts";
import { providerOf } from "../../../shared/models.ts";
import { standInsFor } from "../../../shared/policy/routes.ts";
import { processState } from "../../../shared/process-state.ts";
import type { Setup } from "../../../shared/session/extension.ts";
import { noteNews, shareReadingsNow } from "../../../shared/session/readings.ts";
import { occupy, vacate } from "../../../shared/state/occupants.ts";
import { attempt } from "../../../shared/state/read.ts";
import { claimAssignment } from "../../../shared/task/assignment.ts";
import { routersChoice } from "./asker.ts";
import { newsIn } from "./signals.ts";

/** omp keeps its reports this long. */
const REPORTS_MS = 300_000;

function followReports({ host, policy, sessionModel }: Setup): void {
  const last = processState("usage-reports", () => ({ at: Number.NEGATIVE_INFINITY }));
  async function read(ctx: Context, provider: string): Promise<void> {
    const news = await host.quota.reported(ctx, provider);
    if (news) noteNews(ctx, `${provider}/`, news);
  }
  // After a reply, so that no request waits for it, and an idle session asks nothing.
  host.onReply((ctx) => {
    if (performance.now() - last.at < REPORTS_MS) return;
    last.at = performance.now();
    const { primary = "" } = sessionModel.current();
    const equals = standInsFor(policy.current(), primary);
    const providers = new Set(equals.length > 0 ? [primary, ...equals].map(providerOf) : []);
    for (const provider of providers) setImmediate(() => read(ctx, provider).catch(() => undefined));
  });
}

function followModel({ host, sessionModel }: Setup): void {
  let isOpen = false;
  let occupied: string | undefined;
  function mark(): void {
    const { task } = claimAssignment();
    const provider = providerOf(sessionModel.current().live ?? "");
    if (!isOpen || !task || provider === occupied) return;
    occupied = provider;
    attempt(() => occupy(task, provider));
  }
  host.onSession(() => {
    const { live, followsClass } = sessionModel.current();
    isOpen = true;
    routersChoice.model = followsClass ? live : undefined;
    mark();
  });
  sessionModel.subscribe(() => {
    const { live, cause, followsClass } = sessionModel.current();
    if (isOpen) routersChoice.model = cause === "router" || followsClass ? live : undefined;
    setImmediate(mark);
  });
  host.onExit(() => {
    const { task } = claimAssignment();
    isOpen = false;
    if (task) attempt(() => vacate(task));
  });
}

export function followQuota(setup: Setup): void {
  const { host } = setup;
  host.quota.onResponse((ctx, response) => noteNews(ctx, response.model, newsIn(response, Date.now())));
  host.onExit(shareReadingsNow);
  followReports(setup);
  followModel(setup);
}
