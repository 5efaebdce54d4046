// What each host needs in its scratch home.
import type { HostName } from "../../shared/hosts/types.ts";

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
  quiet(providers: string[]): object;
}

export const HOMES: Record<HostName, Home> = {
  omp: {
    modelsFile: "home/.omp/agent/models.yml",
    settingsFile: "home/.omp/agent/config.yml",
    takesKeyless: false,
    quiet: (providers) => ({
      disabledProviders: DISCOVERED.filter((name) => !providers.includes(name)),
      startup: { checkUpdate: false },
      marketplace: { autoUpdate: "off" },
    }),
  },
  pi: {
    modelsFile: "home/.pi/agent/models.json",
    settingsFile: "home/.pi/agent/settings.json",
    takesKeyless: true,
    quiet: () => ({}),
  },
};
