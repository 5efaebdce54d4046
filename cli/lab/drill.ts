// evenkeel drill: outages, a stray switch and a crash, rehearsed on the installed hosts.
import { resolve } from "node:path";
import { narrowed } from "../../shared/hosts/omp/chains.ts";
import { PROFILES } from "../../shared/hosts/profiles.ts";
import { findPolicy } from "../../shared/policy/load.ts";
import { routeOf } from "../../shared/policy/routes.ts";
import { FLAG, parse, print, Refusal, report, say, TEXT, TEXTS } from "../command.ts";
import { chooseHosts, packagePath } from "../installed.ts";
import { readableOverlay, validPolicy } from "../policy/valid.ts";
import { lostOn } from "./abilities.ts";
import { type Rehearsal, rehearsalsFor } from "./rehearsals.ts";
import { type Result, rehearse, type Stage, tally } from "./rehearse.ts";

function describe({ host, guarded, story, requests, exit, status, fault }: Result): string {
  return [
    `${host} ${guarded ? "with" : "without"} evenkeel, while ${story}`,
    `  requests  ${tally(requests) || "none"}`,
    status && `  status    ${status}`,
    `  ${fault ? `FAILED    ${fault}` : `ok        ${exit === 0 ? "it finished in its class" : "it stopped and said why"}`} (exit ${exit})`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** A switch and a crash are the same for every class, and a crash needs evenkeel. */
function planFor(stage: Stage, isFirstClass: boolean, compare: boolean): [Rehearsal, Stage][] {
  const all = rehearsalsFor(stage.route, stage.policy.fallback);
  const named = (...names: Rehearsal["name"][]): Rehearsal[] => all.filter(({ name }) => names.includes(name));
  const on = (rehearsals: Rehearsal[], guarded: boolean): [Rehearsal, Stage][] =>
    rehearsals.map((one) => [one, { ...stage, guarded }]);
  if (compare) return [...on(named("401"), false), ...on(named("401", "all down"), true)];
  if (!stage.guarded) return on(named("401", "all down"), false);
  return on(isFirstClass ? all : named("401", "503", "return", "all down"), true);
}

export default async function drill(args: string[]): Promise<number> {
  const { values } = parse(args, { host: TEXT, config: TEXTS, example: FLAG, bare: FLAG, compare: FLAG, json: FLAG });
  const policy = await validPolicy((!values.example && findPolicy()) || packagePath("examples/policy.yml"));
  if (!values.example && !findPolicy())
    say("you have no policy, so this rehearses the example one; `evenkeel init` writes yours");
  const overlays = (values.config ?? []).map((file) => resolve(file));
  const narrowing = overlays.map((file) => readableOverlay(file).data);
  const classes = Object.entries(policy.classes).slice(0, values.compare ? 1 : undefined);
  if (classes.length === 0)
    throw new Refusal(2, `${policy.file} has no classes to rehearse; add one, or use --example`);
  const hosts = chooseHosts(values.host);
  const plan = hosts.flatMap((host) =>
    classes.flatMap(([name, [primary = ""]], index) => {
      const route = narrowed(routeOf(policy, primary) ?? [], PROFILES[host].overlayFlag ? narrowing : []);
      return planFor(
        { host, class: name, route, guarded: !values.bare, policy, overlays },
        index === 0,
        values.compare ?? false,
      );
    }),
  );

  const results: Result[] = [];
  for (const [rehearsal, stage] of plan) {
    const result = await rehearse(rehearsal, stage);
    if (!values.json) print(`${describe(result)}\n`);
    results.push(result);
  }
  const lost = values.bare ? [] : (await Promise.all(hosts.map(lostOn))).flat();
  const passed = results.every(({ fault, guarded }) => !fault || (values.compare && !guarded));
  report(values.json, { passed, results, lost }, () =>
    [
      ...lost.map((ability) => `Lost: ${ability}`),
      passed
        ? `The drill passed${lost.length > 0 ? ", apart from what is lost" : ""}.`
        : "The drill failed. `evenkeel check` may say why.",
    ].join("\n"),
  );
  return passed ? 0 : 1;
}
