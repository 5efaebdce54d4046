// npm run bench -- [SECTION]... [CORPUS.jsonl]

import { cpus } from "node:os";
import { hostCommand } from "../../cli/installed.ts";
import { root } from "../support/rig.ts";
import { commands, panel, sessions } from "./commands.ts";
import { excerpt } from "./excerpt.ts";
import { decisions, failover, longChaos } from "./failover.ts";
import { startup } from "./host-cost.ts";
import { hopInMidRun, longSession } from "./long-session.ts";
import { night } from "./night/compare.ts";
import { quota } from "./quota.ts";

const SECTIONS = {
  night,
  failover,
  quota,
  decisions,
  chaos: longChaos,
  startup,
  long: longSession,
  hop: hopInMidRun,
  commands,
  sessions,
  excerpt,
  panel,
};

const args = process.argv.slice(2);
const corpus = args.find((arg) => !(arg in SECTIONS)) ?? root("tests/bench/corpus.jsonl");
const chosen = args.filter((arg) => arg in SECTIONS);
console.log(`${cpus().length} × ${cpus()[0].model}; Pi under ${/bun/.test(hostCommand("pi")[0]) ? "Bun" : "Node"}\n`);
for (const name of chosen.length > 0 ? chosen : Object.keys(SECTIONS)) await SECTIONS[name](corpus);
process.exit(); // A stalled stream of the scripted provider would keep Bun running.
