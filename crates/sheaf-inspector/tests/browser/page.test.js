// Uses the real page as a person would, and checks each effect in the host's world.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { eventually, launch, open } from "./harness.js";

const browser = await launch();
after(() => browser.close());

test("an entity is found, edited, given a component, and saved", async (t) => {
  const { page, world, sees, type, field, button } = await open(t, browser);
  await field("Search").fill("HARB");
  await field("Search").press("Enter");
  await eventually(() => page.getByRole("treeitem").count(), 1);
  assert.equal(await page.getByText("reach", { exact: true }).getAttribute("title"), "How far the signal carries.");

  await type("Beacon.reach", "120.5");
  await sees("harbour", "reach", 120.5);
  await type("Beacon.serial", "18446744073709551615");
  await sees("harbour", "serial", "18446744073709551615");
  await field("Beacon.serial").press("ArrowDown");
  await sees("harbour", "serial", "18446744073709551614");
  await type("Beacon.reach", "900");
  await page.locator("#notices .problem", { hasText: "500" }).waitFor();
  await eventually(() => field("Beacon.reach").inputValue(), "120.5");

  await button("Add component…").click();
  await page.locator("#picker-search").fill("combat");
  await page.keyboard.press("Enter");
  await sees("harbour", "shield", 25);
  await button("Undo").click();
  await sees("harbour", "shield", null);
  await button("Redo").click();
  await sees("harbour", "shield", 25);

  await button("Save file").click();
  await page.getByText(/^Saved .*world\.sheaf/).waitFor();
  assert.deepEqual(await world("!saved"), await world("harbour"));
  await button("Remove Shield").click();
  await sees("harbour", "shield", null);
});

test("enums, lists, links and resources have editors", async (t) => {
  const { page, select, sees, type, field, button } = await open(t, browser);
  await select("harbour");
  await field("Beacon.mode").selectOption("Pulsing");
  await type("Beacon.mode.seconds", "1.5");
  await sees("harbour", "mode", "Pulsing { seconds: 1.5 }");
  await button("Add to Beacon.calls").click();
  await type("Beacon.calls[0]", "<i>mayday</i>");
  await sees("harbour", "calls", ["<i>mayday</i>"]);
  await button("Delete Beacon.calls[0]").click();
  await sees("harbour", "calls", []);
  await field("Beacon.relay is set").click();
  await type("Beacon.relay", "east");
  await sees("harbour", "relay", "east");
  await button("east").click();
  await page.getByRole("heading", { name: "east" }).waitFor();

  await button("Resources").click();
  await type("Tide.height", "2.5");
  await sees("", "height", 2.5);
});

test("a drag edits every selected entity, and is one step to undo", async (t) => {
  const { page, select, row, world, sees, field, button } = await open(t, browser);
  await select("east");
  await row("west").click({ modifiers: ["Control"] });
  await eventually(() => field("Beacon.reach").getAttribute("placeholder"), "mixed");
  const { x, y, width, height } = await field("Beacon.reach slider").boundingBox();
  await page.mouse.move(x + width / 2, y + height / 2);
  await page.mouse.down();
  await eventually(async () => (await world("east")).reach > 200, true);
  await page.mouse.move(x + width + 10, y + height / 2, { steps: 5 });
  await page.mouse.up();
  await sees("east", "reach", 500);
  await sees("west", "reach", 500);
  await page.keyboard.press("Control+z");
  await sees("east", "reach", 89);
  await sees("west", "reach", 71);
  await eventually(() => button("Undo").isDisabled(), true);
});

test("entities are spawned, duplicated, reparented and despawned", async (t) => {
  const { page, select, row, sees, button } = await open(t, browser);
  await button("Spawn…").click();
  await page.getByRole("option", { name: "buoy" }).click();
  await sees("", "entities", 6);
  await button("Duplicate").click();
  await sees("", "entities", 8);
  await row("west").dragTo(row("east"));
  await sees("west", "parent", "east");
  await eventually(() => row("west").getAttribute("aria-level"), "2");
  await page.getByRole("heading", { name: "west" }).waitFor();
  await select("east");
  await page.keyboard.press("Delete");
  await sees("", "entities", 6);
  await page.keyboard.press("Control+z");
  await sees("west", "parent", "east");
});

test("the timeline pauses, steps and scrubs back", async (t) => {
  const { page, select, world, sees, type, field, button } = await open(t, browser);
  await select("harbour");
  await eventually(() => field("Timeline").isEnabled(), true);
  await page.locator("#systems-list").getByText("count_frames").waitFor();
  await page.locator("#memory-list").getByText("Beacon, Position").waitFor();
  await button("Pause").click();
  await button("Resume").waitFor();
  const paused = (await world("")).frames;
  await button("Step").click();
  await sees("", "frames", paused + 1);
  await type("Beacon.reach", "7");
  await sees("harbour", "reach", 7);

  const first = Number(await field("Timeline").getAttribute("min"));
  await field("Timeline").press("Home");
  await sees("", "frames", first);
  await sees("harbour", "reach", 80);
  await eventually(() => field("Beacon.reach").inputValue(), "80.0");
  await field("Timeline").press("End");
  await sees("", "frames", paused + 1);
  await sees("harbour", "reach", 7);
  await button("Resume").click();
  await eventually(async () => (await world("")).frames > paused + 1, true);
});

test("a click in the plot selects, and a query narrows the tree and the plot", async (t) => {
  const { page, field } = await open(t, browser);
  await page.getByText("3 points").waitFor();
  await page.locator("#plot-canvas").click();
  await page.getByRole("heading", { name: "harbour" }).waitFor();
  await field("Query").fill("Baecon");
  await page.getByText("did you mean `Beacon`?").waitFor();
  await field("Query").fill("!Beacon");
  await page.getByText("0 points").waitFor();
  await eventually(() => page.getByRole("treeitem").count(), 1);
});

test("the plot colours its points by a field, and says what the colours mean", async (t) => {
  const { page, field, select, type } = await open(t, browser);
  const legend = () => page.locator("#plot-legend .entry").allTextContents();
  /** Whether the canvas has a pixel of the ramp's highest colour, which is orange. */
  const hasOrange = () => page.locator("#plot-canvas").evaluate((canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.some((red, at) => at % 4 === 0 && Math.hypot(red - 218, data[at + 1] - 118, data[at + 2] - 47) < 6);
  });
  await page.getByText("3 points").waitFor();
  await field("Colour").selectOption("Beacon.mode");
  await eventually(legend, ["Steady"]);
  await select("harbour");
  await type("Beacon.reach", "499.5");
  await select("east");
  assert(!(await hasOrange()));
  await field("Colour").selectOption("Beacon.reach");
  await eventually(async () => (await legend()).at(-1), "499.5");
  await eventually(hasOrange, true);
  await field("Colour").selectOption("None");
  await eventually(legend, []);
  await eventually(hasOrange, false);
});

test("names are shown as text, and a lost connection is announced", async (t) => {
  const { page, child, select } = await open(t, browser);
  await select("<img src=x><b>bold</b>");
  assert.equal(await page.locator("main img, main b").count(), 0);
  await page.locator(".card", { hasText: "Radio" }).getByText("not Data").waitFor();
  child.stdin.end();
  await page.getByRole("alert").getByText("The connection is lost").waitFor();
});

test("the timeline's arrow keys go from snapshot to snapshot where frames were skipped", async (t) => {
  const { page, world, field, pause, answered } = await open(t, browser, { variant: "ballast" });
  const span = async () => (await field("Timeline").getAttribute("max")) - (await field("Timeline").getAttribute("min"));
  await eventually(async () => (await span()) > 40, true);
  await pause();
  async function press(key) {
    await answered("seek", () => field("Timeline").press(key));
    return (await world("")).frames;
  }
  const present = (await world("")).frames;
  const earlier = await press("ArrowLeft");
  const earliest = await press("ArrowLeft");
  assert(earliest < earlier - 1 && earlier < present, `${earliest}, ${earlier}, ${present}`);
  assert.deepEqual([await press("ArrowRight"), await press("ArrowRight")], [earlier, present]);
  await page.getByText(`frame ${present}`, { exact: true }).waitFor();
});

test("a selection that is cut short says so", async (t) => {
  const { page, select, heading, notice } = await open(t, browser, { entities: 2997 });
  await select("harbour");
  await page.keyboard.press("Shift+End");
  await notice("Only 1,000 of 3,001 entities are selected").waitFor();
  await heading("1,000 entities").waitFor();
});

test("a range runs from the row that was last clicked, wherever that is by then", async (t) => {
  const { page, row, select, selected, sees } = await open(t, browser, { variant: "mast" });
  const markup = "<img src=x><b>bold</b>";
  await select("harbour");
  await row("west").click({ modifiers: ["Control"] });
  await row(markup).click({ modifiers: ["Shift"] });
  await eventually(selected, ["west", markup]);

  await select("west");
  await row("east").locator(".twist").click();
  await row("mast").waitFor();
  await row(markup).click({ modifiers: ["Shift"] });
  await eventually(selected, ["west", markup]);
  await row("harbour").click({ modifiers: ["Control"] });
  await row("east").click({ modifiers: ["Control", "Shift"] });
  await eventually(selected, ["harbour", "east", "west", markup]);
  await page.keyboard.press("Delete");
  await sees("", "entities", 0);
});

test("a search for an id finds only that generation", async (t) => {
  const { page, row, field } = await open(t, browser, { entities: 20 });
  await field("Search").fill("13v1");
  await eventually(() => page.getByRole("treeitem").count(), 1);
  await row("13v1").waitFor();
  await field("Search").fill("13v7");
  await page.getByText("No entities.").waitFor();
});

test("Delete despawns only while the tree has the focus", async (t) => {
  const { page, select, world, sees, field, button, pause } = await open(t, browser);
  await select("harbour");
  await field("Beacon.reach slider").press("Delete");
  await field("Timeline").press("Delete");
  await button("Resources").click();
  await page.keyboard.press("Delete");
  // Requests are sent in order, so a despawn would be done by now.
  await pause();
  assert.equal((await world("")).entities, 4);
  await field("Entity tree").press("Delete");
  await sees("", "entities", 3);
});

test("the tree reaches the last of a million entities by keyboard", async (t) => {
  const { page, row, field } = await open(t, browser, { entities: 1_000_000 });
  await row("harbour").click();
  await page.keyboard.press("End");
  await row("1000003v1").waitFor();
  await eventually(() => field("Position.y").inputValue(), "999.0");
  assert((await page.getByRole("treeitem").count()) < 50);
  await page.locator("#tree").evaluate((tree) => (tree.scrollTop = (tree.scrollHeight - tree.clientHeight) / 2));
  await row("500000v1").waitFor();
});
