// Starts the host program and a page in Chromium, for one test.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { chromium } from "playwright-core";

const PATIENCE = 60_000;
const root = fileURLToPath(new URL("../../../..", import.meta.url));
const hostProgram = resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "debug/examples/browser_host");

export function launch() {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  assert(executablePath, "install chromium, or set CHROMIUM to a browser's path");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Waits until `read` gives `expected`. */
export async function eventually(read, expected) {
  const deadline = Date.now() + PATIENCE;
  let seen;
  while (!isDeepStrictEqual((seen = await read()), expected) && Date.now() < deadline) await sleep(30);
  assert.deepEqual(seen, expected);
}

export async function open(test, browser, extraEntities = 0) {
  assert(existsSync(hostProgram), "first run: cargo build --package sheaf-inspector --example browser_host");
  const directory = mkdtempSync(join(tmpdir(), "sheaf-inspector-"));
  const host = spawn(hostProgram, [directory, String(extraEntities)], { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface({ input: host.stdout })[Symbol.asyncIterator]();
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  const errors = [];
  page.setDefaultTimeout(PATIENCE);
  page.on("pageerror", (error) => errors.push(error.message));
  // Chromium logs each refused request, which some tests ask for.
  page.on("console", (line) => line.type() === "error" && !line.text().startsWith("Failed to load") && errors.push(line.text()));
  test.after(async () => {
    await page.close();
    host.kill();
    rmSync(directory, { recursive: true });
    assert.deepEqual(errors, []);
  });
  await page.goto((await lines.next()).value);

  /** What the host's Rust code sees. */
  async function world(question) {
    host.stdin.write(`${question}\n`);
    return JSON.parse((await lines.next()).value);
  }
  const row = (text) => page.getByRole("treeitem").filter({ hasText: text });
  const field = (name) => page.getByLabel(name, { exact: true });
  return {
    page, host, directory, world, row, field,
    button: (name) => page.getByRole("button", { name, exact: true }),
    sees: (key, property, expected) => eventually(async () => (await world(key))[property], expected),
    async select(key) {
      await row(key).click();
      await page.getByRole("heading", { name: key }).waitFor();
    },
    async type(name, text) {
      await field(name).fill(text);
      await field(name).press("Enter");
    },
  };
}
