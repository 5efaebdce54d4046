// Everything that an opt-in turns on. It is loaded only then, with the judge's SDK.
import type { Setup } from "../../shared/extension.ts";
import { createAdviser } from "./adviser.ts";
import type { Metrics } from "./metrics.ts";
import { compactOnOmp, connectOmp } from "./omp.ts";
import { compactOnPi, connectPi } from "./pi.ts";

export function timeCompaction({ host, policy, addSection }: Setup, record: Metrics): void {
  const settings = policy.compaction;
  const adviser = createAdviser(host, settings, record, host.name === "omp" ? compactOnOmp : compactOnPi);
  if (host.name === "omp") connectOmp(host.api, adviser, settings.defer);
  else connectPi(host.api, adviser, settings.defer);
  addSection(adviser.explain);
}
