// Real gateways between a rig's hosts and a scripted provider. They run inside a lab, so they too can reach nothing else.

import { once } from "node:events";
import { connect, createServer } from "node:net";
import { HOMES } from "../../cli/lab/homes.ts";
import { noteAlerts } from "./alerts.ts";
import { HOSTS, type Rig, root } from "./rig.ts";
import { until } from "./until.ts";

const program = (name: string) => root(`.cache/gateways/bin/${name}`);

export async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

async function serve(rig: Rig, port: number, command: string[], env = {}) {
  const running = rig.start(command, { env, deadlineMs: 1_800_000 });
  const listens = () => {
    const socket = connect(port, "127.0.0.1");
    return once(socket, "connect").then(
      () => socket.destroy(),
      () => false,
    );
  };
  await until(listens, () => running.output.stderr + running.output.stdout, 90_000);
  return running;
}

/** `aliases` gives the scripted model behind each name that LiteLLM offers. */
export async function startLiteLlm(upstream: Rig, aliases: Record<string, string>, fallbacks: object[]) {
  const port = await freePort();
  const model_list = Object.entries(aliases).map(([model_name, behind]) => {
    const [provider, id] = behind.split("/");
    const isAnthropic = id.startsWith("claude");
    const api_base = `http://127.0.0.1:${upstream.provider.port}/${provider}${isAnthropic ? "" : "/v1"}`;
    return {
      model_name,
      litellm_params: {
        model: `${isAnthropic ? "anthropic" : "openai"}/${id}`,
        api_base,
        api_key: "lab-key",
        max_retries: 0,
      },
    };
  });
  const config = upstream.write("litellm.yml", {
    model_list,
    router_settings: { num_retries: 0, disable_cooldowns: true, fallbacks },
  });
  const command = [
    program("litellm"),
    "--config",
    config,
    "--host",
    "127.0.0.1",
    "--port",
    `${port}`,
    "--telemetry",
    "False",
  ];
  await serve(upstream, port, command, { LITELLM_LOCAL_MODEL_COST_MAP: "True", NO_PROXY: "127.0.0.1" });
  return port;
}

/** `locations` come before the one that passes everything on. */
export function startNginx(rig: Rig, port: number, locations = "") {
  const upstream = `proxy_pass http://127.0.0.1:${rig.provider.port};`;
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${rig.path("tmp")};`,
  );
  const config = `${process.getuid() === 0 ? "user root root;" : ""} daemon off; master_process off; pid ${rig.path("nginx.pid")}; events {}
    http { access_log off; proxy_buffering off; ${temporary.join(" ")}
      limit_req_zone $server_port zone=slow:1m rate=1r/m;
      server { listen 127.0.0.1:${port}; ${locations.replaceAll("PASS;", upstream)} location / { ${upstream} } } }`;
  return serve(rig, port, [program("nginx"), "-e", "stderr", "-c", rig.write("nginx.conf", config)]);
}

/** Points the rig's hosts at a gateway. LiteLLM has one address for every provider. */
export function sendThrough(rig: Rig, port: number, { keepsProvider }: { keepsProvider: boolean }) {
  const direct = new RegExp(`127\\.0\\.0\\.1:${rig.provider.port}(/\\w+)`, "g");
  for (const { modelsFile } of HOSTS.map((host) => HOMES[host]))
    rig.write(modelsFile, rig.read(modelsFile).replace(direct, `127.0.0.1:${port}${keepsProvider ? "$1" : ""}`));
  rig.env.NO_PROXY += `,127.0.0.1:${port}`;
}

/** Makes the rig's policy note each alert, and returns the reader of those. */
export function collectAlerts(rig: Rig, policy: object = {}) {
  const { alertCommand: command, flush } = noteAlerts(rig);
  rig.policy({ ...policy, alerts: { command } });
  return async () => ((await flush()).length > 0 ? rig.read("alerts.lines") : "");
}
