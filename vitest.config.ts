import { defineConfig } from "vitest/config";

/** These start no host. */
const pure = [
  "tests/shared/*.test.ts",
  "tests/**/{decisions,seats}.test.ts",
  "tests/extensions/fallback/quota.test.ts",
  "tests/bench/night/judge.test.ts",
];
/** Alerts, crashes, fleets and long waits. */
const slow = [
  "tests/slow/*.test.ts",
  "tests/routing/{chaos,class-outage,fleet,long-waits,probing,return,waiting}.test.ts",
  "tests/hostile-state.test.ts",
  "tests/cli/{alerts,night,sessions/carry-on}.test.ts",
];
/** Installs, drills, 200 signals, overlays and every provider's protocol. They would take `.ci/run` past 40 minutes. */
const nightly = [
  "tests/{nightly,providers}/*.test.ts",
  "tests/routing/omp-transport.test.ts",
  "tests/overlays.test.ts",
  "tests/cli/{init,policy}.test.ts",
  "tests/extensions/compaction/deferral.test.ts",
];
/** These need LiteLLM and nginx. */
const gateways = ["tests/gateways/*.test.ts"];

export default defineConfig({
  test: {
    testTimeout: 120_000,
    hookTimeout: 60_000,
    maxWorkers: 4,
    projects: [
      { extends: true, test: { name: "pure", include: pure } },
      {
        extends: true,
        test: { name: "hosts", include: ["tests/**/*.test.ts"], exclude: [...pure, ...slow, ...nightly, ...gateways] },
      },
      { extends: true, test: { name: "slow", include: slow } },
      { extends: true, test: { name: "nightly", include: nightly } },
      { extends: true, test: { name: "gateways", include: gateways } },
    ],
  },
});
