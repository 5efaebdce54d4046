// What an installer is given: this package as a folder, a tarball and a git repository, and a loopback registry that
// holds its dependencies, so that no installer in the lab needs a way out.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { root } from "./rig.ts";

const run = (cwd: string, program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" });
const readJson = (file: string) => JSON.parse(readFileSync(file, "utf8"));

async function startRegistry(folder: string) {
  const manifests = Object.entries(readJson(root("package-lock.json")).packages)
    .filter(([path, { dev }]) => path && !dev && existsSync(root(path)))
    .map(([path, { integrity }]) => ({ ...readJson(root(`${path}/package.json`)), integrity }));
  const packed = JSON.parse(
    run(
      folder,
      "npm",
      "pack",
      "--json",
      "--prefer-offline",
      ...manifests.map(({ name, version }) => `${name}@${version}`),
    ),
  );
  const server = createServer((request, response) => {
    const name = decodeURIComponent(request.url.slice(1));
    if (packed.some(({ filename }) => filename === name)) return void response.end(readFileSync(join(folder, name)));
    const index = manifests.findIndex((manifest) => manifest.name === name);
    if (index < 0) return void response.writeHead(404).end("{}");
    const { integrity, ...manifest } = manifests[index];
    const dist = { integrity, tarball: `http://${request.headers.host}/${packed[index].filename}` };
    response.end(
      JSON.stringify({
        name,
        "dist-tags": { latest: manifest.version },
        versions: { [manifest.version]: { ...manifest, dist } },
      }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

export async function prepareSources() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "evenkeel-sources-")));
  const repository = join(folder, "owner/evenkeel");
  for (const file of run(root(), "git", "ls-files", "-co", "--exclude-standard").trim().split("\n")) {
    if (existsSync(root(file))) cpSync(root(file), join(repository, file));
  }
  const git = (...args: string[]) =>
    run(repository, "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", ...args);
  for (const args of [["init"], ["add", "."], ["commit", "-m", "release"], ["tag", "v1"]]) git(...args);
  const [{ filename }] = JSON.parse(
    run(root(), "npm", "pack", "--json", "--ignore-scripts", "--pack-destination", folder),
  );
  const registry = await startRegistry(folder);
  return {
    folder,
    repository,
    tarball: join(folder, filename),
    registry: `127.0.0.1:${registry.address().port}`,
    close() {
      registry.close();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
