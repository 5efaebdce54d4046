// evenkeel panel start
import { randomBytes, randomInt } from "node:crypto";
import { mkdirSync, readFileSync } from "node:fs";
import { findPolicy, type Policy } from "../../shared/policy/load.ts";
import { type Member, type Panel, panelPath, type Seating, writePanel } from "../../shared/state/panel.ts";
import { statePath } from "../../shared/state/paths.ts";
import { makeFolder, writeText } from "../../shared/state/write.ts";
import { messageOf, timestamp } from "../../shared/text/text.ts";
import { FLAG, parse, Refusal, report, say, TEXT, UsageError } from "../command.ts";
import { chooseHosts } from "../installed.ts";
import { safeName } from "../names.ts";
import { validPolicy } from "../policy/valid.ts";
import { availabilityOf } from "./availability.ts";
import { drive } from "./drive.ts";
import { caveatsOf, lineupOf } from "./present.ts";
import { membersOf } from "./record.ts";
import { chooseLineup } from "./seats.ts";

const MOST_QUESTION_BYTES = 262_144;
/** Leaves room for the rest of a member's task name. */
const MOST_ID_CHARS = 64;

function readQuestion(typed: string | undefined, file: string | undefined): string {
  if ((typed === undefined) === (file === undefined))
    throw new UsageError("give either a question, in quotes, or --question-file");
  let text: string;
  try {
    text = typed ?? new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file === "-" ? 0 : (file ?? "")));
  } catch (error) {
    throw new Refusal(2, `cannot read ${file} as UTF-8 text: ${messageOf(error)}`);
  }
  if (text.includes("\0")) throw new Refusal(2, `${file} is not UTF-8 text; save it as UTF-8`);
  if (Buffer.byteLength(text) > MOST_QUESTION_BYTES)
    throw new Refusal(
      2,
      `the question is over the limit of ${MOST_QUESTION_BYTES} bytes; put the material in a file, and name it`,
    );
  if (!text.trim()) throw new UsageError("the question is blank");
  return `${text.trim().replace(/\r\n?/g, "\n")}\n`;
}

function planPanel(id: string, policy: Policy, reduced: boolean): Panel {
  const { analyst_a, analyst_b, judge } = chooseLineup(availabilityOf(policy), reduced);
  const member = (seat: Seating, label?: string): Member => ({ seat, label, runs: 0, spent: { tokens: 0, cost: 0 } });
  const [first, second] = analyst_b && randomInt(2) ? ["B", "A"] : ["A", "B"];
  return {
    version: 1,
    id,
    form: reduced ? "single-analyst review" : "panel",
    created: timestamp(Date.now()),
    cwd: process.cwd(),
    policy: policy.file,
    shell: policy.panel.shell,
    deadlineSeconds: policy.panel.deadline_seconds,
    cancelled: false,
    members: {
      analyst_a: member(analyst_a, first),
      analyst_b: analyst_b && member(analyst_b, second),
      judge: member(judge),
    },
  };
}

function createFolder(id: string): void {
  makeFolder(statePath("panels"));
  try {
    mkdirSync(panelPath(id), { mode: 0o700 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    throw new Refusal(
      2,
      `panel ${id} already exists. Carry it on with \`evenkeel panel advance ${id}\`, or choose another --id.`,
    );
  }
}

export async function start(args: string[]): Promise<number> {
  const options = { id: TEXT, reduced: FLAG, "dry-run": FLAG, detach: FLAG, "question-file": TEXT, json: FLAG };
  const { values, positionals } = parse(args, options, 1);
  const question = readQuestion(positionals[0], values["question-file"]);
  const id = safeName(
    values.id ?? `${timestamp(Date.now()).slice(0, 10)}-${randomBytes(3).toString("hex")}`,
    "panel id",
  );
  if (id.length > MOST_ID_CHARS) throw new Refusal(2, `a panel id has at most ${MOST_ID_CHARS} characters`);
  const panel = planPanel(id, await validPolicy(findPolicy()), values.reduced ?? false);
  const caveats = caveatsOf(panel);
  if (values["dry-run"]) {
    report(values.json, { form: panel.form, members: panel.members, caveats }, () =>
      [lineupOf(panel), ...caveats].join("\n"),
    );
    return 0;
  }
  for (const [, { seat }] of membersOf(panel)) chooseHosts(seat.host);
  createFolder(id);
  writeText(panelPath(id, "question.md"), question, { durable: true });
  writePanel(panel);
  for (const line of [`panel ${id} has started`, ...caveats]) say(line);
  return drive(id, values);
}
