// The judge's key, and the address that the key belongs to.
import type { Context } from "../../shared/hosts/types.ts";

export interface Access {
  apiKey: string;
  /** Undefined for $TYPESAFE_BASE_URL, or else TypeSafe's own. */
  baseURL?: string;
}

const PROVIDER = "typesafe";
const TYPESAFE = /^https:\/\/api\.typesafe\.ai(\/|$)/;

/** Where the host would send its own TypeSafe key, if that is not TypeSafe. The client adds the `/v1`. */
function hostAddress({ modelRegistry: registry }: Context): string | undefined {
  const address =
    "getProviderBaseUrl" in registry
      ? registry.getProviderBaseUrl(PROVIDER)
      : registry.findOfType?.("classifier", PROVIDER, "jev-latest")?.baseUrl;
  return address && !TYPESAFE.test(address) ? address.replace(/\/v1\/?$/, "") : undefined;
}

/** The environment's key, or else the host's own TypeSafe login. */
export async function judgeAccess(ctx: Context): Promise<Access | undefined> {
  const own = process.env.TYPESAFE_API_KEY?.trim();
  if (own && process.env.TYPESAFE_BASE_URL) return { apiKey: own };
  const apiKey = own || (await ctx.modelRegistry.getApiKeyForProvider(PROVIDER).catch(() => undefined));
  return apiKey ? { apiKey, baseURL: hostAddress(ctx) } : undefined;
}
