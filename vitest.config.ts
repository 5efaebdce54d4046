import { defineConfig } from "vitest/config";

/** These start no host. */
const pure = [
  "tests/shared/*.test.ts",
  "tests/**/{decisions,seats}.test.ts",
  "tests/extensions/fallback/quota.test.ts",
];
/** Installs, drills, crashes, fleets, long waits and every provider's protocol. */
const slow = [
  "tests/{slow,providers}/*.test.ts",
  "tests/routing/{chaos,fleet,long-waits,omp-transport,probing,return,waiting}.test.ts",
  "tests/{overlays,hostile-state}.test.ts",
  "tests/cli/{alerts,init,night,policy,sessions/carry-on}.test.ts",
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
        test: { name: "hosts", include: ["tests/**/*.test.ts"], exclude: [...pure, ...slow, ...gateways] },
      },
      { extends: true, test: { name: "slow", include: slow } },
      { extends: true, test: { name: "gateways", include: gateways } },
    ],
  },
});
