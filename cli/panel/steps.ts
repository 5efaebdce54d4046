// The changes that move a panel on. Each runs under the record's lock, so it happens once however many ask.
import { readFileSync } from "node:fs";
import type { SeatName } from "../../shared/policy/defaults.ts";
import type { Policy } from "../../shared/policy/load.ts";
import { type Member, type Panel, panelPath, writePanel } from "../../shared/state/panel.ts";
import { presenceOf } from "../../shared/state/processes.ts";
import { writeText } from "../../shared/state/write.ts";
import { Refusal } from "../command.ts";
import { availabilityOf } from "./availability.ts";
import { cancelMember, endMember, resultOf, startMember } from "./members.ts";
import { verdictOf } from "./present.ts";
import { analystsOf, isReady, membersOf, runningIn, spentBy } from "./record.ts";
import { fillSeat } from "./seats.ts";

export interface Overrides {
  retry?: boolean;
  rejudge?: boolean;
  accept?: string[];
}

/** Fills in the result of each member that has gone, and returns what they wrote. Writes nothing itself. */
export function observe(panel: Panel): Map<SeatName, string> {
  const texts = new Map<SeatName, string>();
  for (const [name, member] of membersOf(panel)) {
    if (!member.run || member.result || presenceOf(member.run.owner) !== "dead") continue;
    const { result, text } = resultOf(panel, member, member.run);
    member.result = result;
    if (result.report !== "none") texts.set(name, text);
  }
  return texts;
}

function writeVerdict(panel: Panel): void {
  writeText(
    panelPath(panel.id, "verdict.md"),
    verdictOf(panel, readFileSync(panelPath(panel.id, "judge.md"), "utf8")),
    { durable: true },
  );
}

export function collect(panel: Panel): void {
  const texts = observe(panel);
  for (const [name, text] of texts) writeText(panelPath(panel.id, `${name}.md`), text, { durable: true });
  if (texts.has("judge") && isReady(panel.members.judge)) writeVerdict(panel);
}

export function overdue(panel: Panel, now: number): Member[] {
  return runningIn(panel).flatMap(([, member]) => (now > (member.run?.deadline ?? now) ? member : []));
}

export function due(panel: Panel): [SeatName, Member][] {
  if (panel.cancelled) return [];
  const reported = analystsOf(panel).every(([, analyst]) => isReady(analyst));
  return membersOf(panel).filter(([name, { run }]) => !run && (name !== "judge" || reported));
}

export async function step(panel: Panel, policy: Policy): Promise<void> {
  await Promise.all(overdue(panel, Date.now()).map(({ run }) => run && endMember(run)));
  collect(panel);
  for (const [name, member] of due(panel)) {
    await startMember(panel, name, member, policy);
    writePanel(panel); // Even if the next cannot be started.
  }
}

/** Makes a seat due again. What its run cost is not forgotten. */
function vacate(member: Member): void {
  member.spent = spentBy(member);
  member.run = undefined;
  member.result = undefined;
}

export async function cancel(panel: Panel): Promise<void> {
  collect(panel);
  const running = runningIn(panel).map(([, member]) => member);
  await Promise.all(running.map(({ run }) => run && cancelMember(run)));
  collect(panel);
  for (const member of running) if (!isReady(member)) vacate(member);
  panel.cancelled = !isReady(panel.members.judge);
}

function accept(panel: Panel, typed: string): void {
  const [name, { result } = { result: undefined }] =
    membersOf(panel).find(([seat]) => seat === typed.replace("-", "_")) ?? [];
  if (!name) throw new Refusal(2, `${typed} is not a member; use one of ${Object.keys(panel.members).join(", ")}`);
  if (!result || result.report === "none") {
    throw new Refusal(
      1,
      `${name} left no report, and a missing or blank one is never waived. See \`evenkeel panel status ${panel.id}\`.`,
    );
  }
  if (result.report !== "unfinished") return;
  result.report = "accepted";
  if (name === "judge") writeVerdict(panel);
}

export function override(panel: Panel, { retry, rejudge, accept: accepted = [] }: Overrides, policy: Policy): void {
  if (!retry && !rejudge && accepted.length === 0) return;
  const [busy] = runningIn(panel)[0] ?? [];
  if (busy)
    throw new Refusal(
      3,
      `${busy} is still at work. Wait with \`evenkeel panel advance ${panel.id}\`, or stop it with \`evenkeel panel cancel ${panel.id}\`.`,
    );
  for (const name of accepted) accept(panel, name);
  for (const [name, member] of membersOf(panel)) {
    if (!member.result || isReady(member) || !(name === "judge" ? rejudge : retry)) continue;
    // The policy may have been mended since, or another candidate may be ready now.
    const others = analystsOf(panel).flatMap(([other, { seat }]) => (other === name ? [] : seat));
    member.seat = fillSeat(name, others, availabilityOf(policy));
    vacate(member);
  }
}
