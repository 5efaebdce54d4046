// What each host needs in its scratch home.
import type { HostName } from "../../shared/hosts/types.ts";
import { splitName } from "../../shared/models.ts";

/** omp asks these for model lists at launch, three of them on local ports. */
const DISCOVERED = [
  "ollama",
  "llama.cpp",
  "lm-studio",
  "alibaba-coding-plan",
  "charm-hyper",
  "commandcode",
  "kilo",
  "venice",
  "zenmux",
];

interface Home {
  modelsFile: string;
  settingsFile: string;
  /** omp rejects the whole file over a provider with no key. */
  takesKeyless: boolean;
  /** What a model must say of its thinking for the host to send it no probes. */
  knownThinking(api: string): object;
  quiet(providers: string[]): object;
}

export const HOMES: Record<HostName, Home> = {
  omp: {
    modelsFile: "home/.omp/agent/models.yml",
    settingsFile: "home/.omp/agent/config.yml",
    takesKeyless: false,
    knownThinking: (api) => ({
      thinking: {
        mode: api === "anthropic-messages" ? "budget" : "effort",
        efforts: ["minimal", "low", "medium", "high", "xhigh"],
      },
      ...(api === "openai-completions" && { compat: { thinkingFormat: "openai" } }),
    }),
    quiet: (providers) => ({
      disabledProviders: DISCOVERED.filter((name) => !providers.includes(name)),
      startup: { checkUpdate: false },
      marketplace: { autoUpdate: "off" },
      composer: { predictions: false }, // Each is one more request after a turn in the terminal.
    }),
  },
  pi: {
    modelsFile: "home/.pi/agent/models.json",
    settingsFile: "home/.pi/agent/settings.json",
    takesKeyless: true,
    knownThinking: () => ({}),
    quiet: () => ({}),
  },
};

export interface LabModel {
  name: string;
  api?: string;
  /** It is in the host's own catalogue, and only its provider's address and key are set. */
  builtIn?: { path?: string; key?: string };
  contextWindow?: number;
  reasoning?: boolean;
  input?: string[];
  /** Dollars for a million tokens of each kind. */
  cost?: Record<string, number>;
  keyless?: boolean;
  /** Its thinking controls are left unsaid, as most users leave them, so omp probes it before its first request. */
  probed?: boolean;
}

export function catalogue(models: LabModel[], port: number, host: HostName): object {
  const providers: Record<string, { baseUrl: string; apiKey?: string; api?: string; models?: object[] }> = {};
  for (const { name, api = "openai-completions", builtIn, keyless, probed, ...traits } of models) {
    if (keyless && !HOMES[host].takesKeyless) continue;
    const { provider, id } = splitName(name);
    const path = builtIn ? (builtIn.path ?? "") : api === "anthropic-messages" ? "" : "/v1";
    const baseUrl = `http://127.0.0.1:${port}/${encodeURIComponent(provider)}${path}`;
    providers[provider] ??= { baseUrl, apiKey: keyless ? undefined : (builtIn?.key ?? `lab-key-${provider}`) };
    if (builtIn) continue;
    const cost = { input: 1, output: 5, cacheRead: 0, cacheWrite: 0 };
    const model = {
      id,
      name: id,
      api,
      reasoning: true,
      input: ["text"],
      contextWindow: 200_000,
      maxTokens: 16_384,
      cost,
      ...(!probed && traits.reasoning !== false && HOMES[host].knownThinking(api)),
      ...traits,
    };
    Object.assign(providers[provider], { api, models: [...(providers[provider].models ?? []), model] });
  }
  return { providers };
}
