import { expect, test } from "vitest";
import { chaos } from "../support/chaos.ts";
import { HOSTS } from "../support/rig.ts";

// `npm run bench -- chaos` runs 300 rounds on each host.
test.concurrent.each(HOSTS)(
  "on %s, random faults and interference lose nothing, repeat nothing and stay in the class",
  { timeout: 300_000 },
  async (host) => {
    expect(await chaos(host, 20270102, 25)).toEqual([]);
  },
);
