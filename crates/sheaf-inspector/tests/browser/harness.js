// Starts the host program or the `sheaf` command, and pages in Chromium, for one test.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { chromium } from "playwright-core";

const PATIENCE = 60_000;
const root = fileURLToPath(new URL("../../../..", import.meta.url));
const BUILD = "cargo build --workspace --all-features --bins --example browser_host";

function program(name) {
  const path = resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "debug", name);
  assert(existsSync(path), `first run: ${BUILD}`);
  return path;
}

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

/** A new folder with the example level and its schema, and ways to run programs and pages there. */
export function workspace(test, browser) {
  const directory = mkdtempSync(join(tmpdir(), "sheaf-inspector-"));
  cpSync(join(root, "examples/scenes"), directory, { recursive: true });
  const pages = [];
  const children = [];
  const errors = [];
  test.after(async () => {
    await Promise.all(pages.map((page) => page.close()));
    for (const { child, ended } of children) {
      child.kill();
      await ended;
    }
    rmSync(directory, { recursive: true });
    assert.deepEqual(errors, []);
  });

  async function openTab(url) {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    pages.push(page);
    page.setDefaultTimeout(PATIENCE);
    page.on("pageerror", (error) => errors.push(error.message));
    // Chromium logs each refused request, which some tests ask for.
    page.on("console", (line) => line.type() === "error" && !line.text().startsWith("Failed to load") && errors.push(line.text()));
    await page.goto(url);
    return controls(page);
  }

  /** Starts a program that prints the page's URL, and opens that. */
  async function start(name, args) {
    const child = spawn(program(name), args, { cwd: directory });
    const ended = once(child, "close");
    children.push({ child, ended });
    let stderr = "";
    child.stderr.on("data", (text) => (stderr += text));
    const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    async function nextLine() {
      const { value, done } = await lines.next();
      if (done) await ended;
      assert(!done, `${name} has ended: ${stderr}`);
      return value;
    }
    const url = await nextLine();
    return { ...(await openTab(url)), child, ended, nextLine, stderr: () => stderr, anotherTab: () => openTab(url) };
  }

  /** Runs the command to its end. */
  const sheaf = (...args) => spawnSync(program("sheaf"), args, { cwd: directory, encoding: "utf8", timeout: PATIENCE });
  return {
    directory, start, sheaf,
    serve: (...args) => start("sheaf", args),
    read: (name, encoding = "utf8") => readFileSync(join(directory, name), encoding),
    write: (name, contents) => writeFileSync(join(directory, name), contents),
    dump(name) {
      const { status, stdout, stderr } = sheaf("dump", name);
      assert.equal(status, 0, stderr);
      return JSON.parse(stdout);
    },
  };
}

/** Starts host.rs, and opens its page. */
export async function open(test, browser, { entities = 0, variant = "" } = {}) {
  const folder = workspace(test, browser);
  const host = await folder.start("examples/browser_host", [folder.directory, String(entities), variant]);

  /** What the host's Rust code sees. */
  async function world(question) {
    host.child.stdin.write(`${question}\n`);
    return JSON.parse(await host.nextLine());
  }
  const sees = (key, property, expected) => eventually(async () => (await world(key))[property], expected);
  return { ...folder, ...host, world, sees };
}

/** What a person does with one page. */
function controls(page) {
  const row = (text) => page.getByRole("treeitem").filter({ has: page.getByText(text, { exact: true }) });
  const field = (name) => page.getByLabel(name, { exact: true });
  const button = (name) => page.getByRole("button", { name, exact: true });
  const heading = (name) => page.getByRole("heading", { name, exact: true });
  const notice = (text) => page.locator("#notices p", { hasText: text });
  /** Does something that sends this request, and waits for the answer. */
  async function answered(request, act) {
    const response = page.waitForResponse((one) => one.request().postDataJSON()?.do === request);
    await act();
    return response;
  }
  return {
    page, row, field, button, heading, notice, answered,
    selected: () => page.locator("#tree [aria-selected=true] .name").allTextContents(),
    async select(name) {
      await row(name).click();
      await heading(name).waitFor();
    },
    async type(name, text) {
      await field(name).fill(text);
      await answered("edit", () => field(name).press("Enter"));
    },
    /** Presses a save button, and fails unless the program says that it has saved. */
    async save(label) {
      const response = await answered("save", () => button(label).click());
      assert(response.ok(), await response.text());
    },
    async pause() {
      await button("Pause").click();
      await button("Resume").waitFor();
    },
  };
}
