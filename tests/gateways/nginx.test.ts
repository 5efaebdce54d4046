import { describe, expect, test } from "vitest";
import { collectAlerts, freePort, sendThrough, startNginx } from "../support/gateways.ts";
import { A, B, bash, HOSTS, setUp, until } from "../support/index.ts";

async function behindNginx(locations?: string) {
  const [rig, port] = [await setUp({ probed: locations === undefined }), await freePort()];
  sendThrough(rig, port, { keepsProvider: true });
  const start = () => startNginx(rig, port, locations);
  return { ...rig, startNginx: start, nginx: await start(), alerts: collectAlerts(rig) };
}

describe.each(HOSTS)("on %s", (host) => {
  test("a healthy nginx changes nothing", async () => {
    const rig = await behindNginx();
    expect((await rig.print(host)).stdout).toBe(`answer from ${A}\n`);
    expect([rig.asked(), await rig.status(), await rig.alerts()]).toEqual([[A], `state: ended · model: ${A}`, ""]);
  });

  test.each([
    ["502", "proxy_pass http://unix:/nonexistent;", ["server"]],
    ["504", "proxy_read_timeout 200ms; PASS;", ["server"]],
    ["403", "deny all;", ["server"]],
    ["limit_req", "limit_req zone=slow; PASS;", ["overloaded"]],
    ["413", "client_max_body_size 100; PASS;", []],
  ])("its %s page for the primary leads to the equal", async (page, rule, kinds) => {
    const rig = await behindNginx(`location /a/ { ${rule} }`);
    rig.script(A, { ...bash("true"), delayMs: page === "504" ? 2000 : 0 });
    expect(await rig.print(host)).toMatchObject({ code: 0, stdout: `answer from ${B}\n` });
    expect([(await rig.cooldowns()).map(({ kind }) => kind), await rig.alerts()]).toEqual([kinds, ""]);
  });

  test("its restart under both equals is one wait", async () => {
    const rig = await behindNginx();
    rig.script(A, (_, count) => {
      if (count === 0) rig.nginx.kill();
      return { text: "ok", delayMs: 200 };
    });
    const run = rig.print(host);
    await until(() => rig.record().state === "waiting");
    await rig.startNginx();
    expect(await run).toMatchObject({ code: 0, stdout: "ok\n" });
    const { events } = JSON.parse((await rig.cli(["log", "t", "--json"])).stdout);
    expect(events.map(({ event }) => event).filter((event) => /hop|return|wait/.test(event))).toEqual(["wait"]);
    expect([await rig.cooldowns(), await rig.alerts()]).toEqual([[], ""]);
  });
});
