// The inspector inside a program with its own saving, types, observers and store, and in two tabs.

import assert from "node:assert/strict";
import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { eventually, launch, open } from "./harness.js";

const browser = await launch();
after(() => browser.close());

test("a long save shows its progress, and then its own result", async (t) => {
  const { page, directory, write, world, button, notice } = await open(t, browser, { variant: "slow" });
  function finish(problem) {
    write("signal", problem);
    renameSync(join(directory, "signal"), join(directory, "go"));
  }
  await button("Save file").click();
  await notice(/^Saving… \d+ s/).waitFor();
  // The page's other requests have timed out once this shows.
  await page.getByRole("alert").getByText("Waiting for the program").waitFor();
  finish("the disk is <b>full</b>");
  await eventually(() => notice("").allTextContents(), ["the disk is <b>full</b>"]);

  rmSync(join(directory, "go"));
  await button("Save file").click();
  await notice("Saving…").waitFor();
  finish("");
  await notice(/^Saved /).waitFor();
  assert.deepEqual(await world("!saved"), await world("harbour"));
});

test("a file that the program's own button writes is not overwritten by a double click", async (t) => {
  const { read, write, world, button, notice, pause, save } = await open(t, browser);
  await save("Save file");
  write("world.sheaf", "newer");
  await button("Save file").dblclick();
  await notice("another program has changed").waitFor();
  await pause();
  assert.equal(read("world.sheaf"), "newer");
  await save("Save file");
  assert.equal((await world("!saved")).reach, 80);
});

test("what is neither Clone nor Data comes back with an undo, and observers see it whole", async (t) => {
  const { page, row, select, sees, button, notice } = await open(t, browser, { variant: "mast" });
  await page.getByText("no timeline").waitFor();
  assert.match(await page.locator("#frame").getAttribute("title"), /Socket|Cable/);
  await select("east");
  await button("Duplicate").click();
  await notice("`Socket`").click();

  await button("Despawn").click();
  await sees("", "entities", 3);
  await button("Undo").click();
  await sees("mast", "socket", 8080);
  await sees("mast", "parent", "east");
  await sees("harbour", "cable", 12);
  const mast = 'Some("mast") under Some("east")';
  await sees("", "observed", [`removed ${mast}`, `added ${mast}`, `set ${mast}`]);
  await eventually(() => row("east").getAttribute("aria-selected"), "true");
  assert.deepEqual(await notice("").allTextContents(), []);
});

test("an edit and its undo run observers, and a removed component keeps its skipped fields", async (t) => {
  const { field, sees, type, button } = await open(t, browser, { variant: "mast" });
  await field("Search").fill("mast");
  await field("Search").press("Enter");
  await type("Shield.strength", "6");
  await button("Undo").click();
  await sees("", "observed", Array(2).fill('set Some("mast") under Some("east")'));
  await button("Remove Shield").click();
  await sees("mast", "shield", null);
  await button("Undo").click();
  await sees("mast", "shield", 5);
  await sees("mast", "charge", 77);
});

test("a transient entity is marked, and its edits are undone but never unsaved", async (t) => {
  const { page, row, select, sees, type, button, heading, answered, save } = await open(t, browser, { variant: "camera" });
  const note = page.getByText("Transient: outside the world's state");
  await row("camera").getByText("transient · Shield").waitFor();
  await select("camera");
  await note.waitFor();
  await page.keyboard.press("ArrowRight");
  await row("lens").getByText("transient").waitFor();

  await type("Shield.strength", "6");
  await sees("camera", "shield", 6);
  await answered("edit", () => button("Despawn").click());
  await row("camera").waitFor({ state: "detached" });
  await answered("undo", () => button("Undo").click());
  await heading("camera").waitFor();
  await note.waitFor();
  await answered("undo", () => button("Undo").click());
  await sees("camera", "shield", 5);
  assert.equal((await (await answered("status", () => {})).json()).unsaved, false);

  await select("harbour");
  assert(await note.isHidden());
  await type("Beacon.reach", "7");
  assert.equal((await (await answered("pause", () => button("Pause").click())).json()).unsaved, true);
  await save("Save file");
});

test("an export names what it leaves out, and opens without the program", async (t) => {
  const { dump, notice, save } = await open(t, browser, { variant: "mast" });
  await save("Export scene");
  const text = await notice(/^Saved /).textContent();
  for (const name of ["Cable", "Radio", "Socket"]) assert(text.includes(`\`${name}\` is left out, as it is not \`Data\``), text);
  assert.deepEqual(dump("world.toml").entities.find(({ key }) => key === "mast").components, { Shield: { strength: 5 } });
});

test("a store gets the edits and the rewinds, and no button replaces it", async (t) => {
  const { select, sees, type, field, button, notice, pause, save } = await open(t, browser, { variant: "store" });
  await select("harbour");
  await type("Beacon.reach", "7");
  await sees("!stored", "reach", 7);
  await pause();
  await type("Beacon.reach", "8");
  await save("Commit");
  await sees("!stored", "reach", 8);

  await button("Save file").click();
  await notice(/cannot.*store/s).waitFor();
  await field("Timeline").press("Home");
  await sees("harbour", "reach", 80);
  await button("Resume").click();
  await sees("!stored", "reach", 80);
});

test("two tabs have their own views of one world and one history", async (t) => {
  const first = await open(t, browser);
  const second = await first.anotherTab();
  await second.field("Search").fill("harbour");
  await second.field("Search").press("Enter");
  await second.field("Beacon.reach").focus();
  await first.select("harbour");
  await first.type("Beacon.reach", "12");
  await eventually(() => second.field("Beacon.reach").inputValue(), "12.0");
  assert.equal(await first.page.getByRole("treeitem").count(), 4);
  assert.equal(await second.page.getByRole("treeitem").count(), 1);

  await second.button("Undo").click();
  await eventually(() => first.field("Beacon.reach").inputValue(), "80.0");
  await second.pause();
  await first.button("Resume").waitFor();
  await first.button("Despawn").click();
  await second.page.getByText("The selection is no longer alive.").waitFor();

  await first.save("Save file");
  await eventually(() => second.page.title(), "World · Sheaf");
  first.write("world.sheaf", "newer");
  for (const tab of [first, second]) {
    await tab.button("Save file").click();
    await tab.notice("another program has changed").waitFor();
  }
  assert.equal(first.read("world.sheaf"), "newer");
});

test("a server's traffic shows by client and type", async (t) => {
  const { page } = await open(t, browser, { variant: "server" });
  const panel = page.getByRole("region", { name: "Traffic" });
  await eventually(() => panel.locator(".name").allTextContents(), ["Client 7", "Position", "Hull"]);
  await panel.getByText(/kbit\/s to 1 client$/).waitFor();
});
