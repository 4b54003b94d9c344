// Runs `sheaf demo` and `sheaf inspect`, uses their pages, and checks the files that they write.

import assert from "node:assert/strict";
import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { eventually, launch, open, workspace } from "./harness.js";

const browser = await launch();
after(() => browser.close());

/** A workspace that has the demo's save, as sheaf-demo.sheaf. */
async function withSave(t) {
  const folder = workspace(t, browser);
  const demo = await folder.serve("demo", "--rocks", "3");
  await demo.pause();
  await demo.save("Save file");
  return { ...folder, demo };
}

test("a save's own resources have editors, and a clock that cannot run is refused", async (t) => {
  const { demo, serve, sheaf, dump } = await withSave(t);
  await demo.page.close();
  const { page, button, type, notice, save } = await serve("inspect", "sheaf-demo.sheaf", "-o", "edited.sheaf");
  await button("Resources").click();
  await eventually(() => page.locator("#details h3").allTextContents(), ["Physics", "Time"]);
  for (const name of ["Time.step", "Time.max_steps"]) {
    await type(name, "0");
    await page.locator("#notices .problem").click();
  }
  await save("Save file");
  assert.equal(sheaf("diff", "sheaf-demo.sheaf", "edited.sheaf").status, 0);

  await type("Time.max_steps", "3");
  await save("Save file");
  const { status, stdout } = sheaf("diff", "sheaf-demo.sheaf", "edited.sheaf");
  assert.equal(status, 1);
  assert.match(stdout, /^[^\n]*max_steps.*10 != 3\n$/);
  await type("Physics.gravity", "2.5");
  await save("Save file");
  await notice("Saved edited.sheaf").waitFor();
  assert.deepEqual(dump("edited.sheaf").resources.Physics, { gravity: 2.5 });
});

test("a save that the game has overwritten meanwhile is kept", async (t) => {
  const { demo, serve, read } = await withSave(t);
  const editor = await serve("inspect", "sheaf-demo.sheaf");
  await demo.answered("step", () => demo.button("Step").click());
  await demo.save("Save file");
  const newer = read("sheaf-demo.sheaf", "hex");
  await editor.button("Save file").click();
  await editor.notice("another program has changed sheaf-demo.sheaf").waitFor();
  assert.equal(read("sheaf-demo.sheaf", "hex"), newer);
});

test("a store is inspected with a new file for its edits, and never replaced", async (t) => {
  const { child, ended, page, serve, sheaf, read, dump } = await open(t, browser, { variant: "store" });
  await page.close();
  child.stdin.end();
  await ended;
  const before = [read("world.store", "hex"), read("level.toml")];
  for (const output of ["world.store", "./world.store", "level.toml"]) {
    const { status, stderr } = sheaf("inspect", "world.store", "-o", output);
    assert(status === 2 && stderr.includes(`cannot save to \`${output}\``), stderr);
  }
  const { select, type, save } = await serve("inspect", "world.store", "-o", "edited.sheaf");
  await select("harbour");
  await type("Beacon.reach", "9");
  await save("Save file");
  assert.equal(dump("edited.sheaf").entities[0].components.Beacon.reach, 9);
  assert.deepEqual([read("world.store", "hex"), read("level.toml")], before);
});

test("a scene's resources have editors, and its names work as parents and references", async (t) => {
  const { serve, read } = workspace(t, browser);
  const before = read("level.toml");
  const { page, select, type, button, save } = await serve("inspect", "level.toml");
  await button("Resources").click();
  await eventually(() => page.locator("#details h3").allTextContents(), ["Weather"]);
  await type("Weather.wind", "3.5");
  await select("raider");
  await type("Follow.target", "picket/turret");
  await type("Parent", "harbour");
  await save("Save scene");
  const edited = before.replace("wind = 12.5", "wind = 3.5").replace('target = "flagship"', 'target = "picket/turret"');
  assert.equal(read("level.toml"), `${edited}parent = "harbour"\n`);
});

test("a despawn that is saved and then undone leaves the original text", async (t) => {
  const { serve, read } = workspace(t, browser);
  const before = read("level.toml");
  const { row, select, button, heading, save } = await serve("inspect", "level.toml");
  for (const name of ["raider", "harbour"]) {
    await select(name);
    await button("Despawn").click();
    await row(name).waitFor({ state: "detached" });
    await save("Save scene");
    assert(!read("level.toml").includes(`[entity.${name}]`));
    await button("Undo").click();
    await heading(name).waitFor();
    await save("Save scene");
    assert.equal(read("level.toml"), before);
  }
});

test("a duplicate keeps its prefab, and entities are renamed with the references to them", async (t) => {
  const { serve, read, dump } = workspace(t, browser);
  const before = read("level.toml");
  const { field, select, type, button, heading, notice, answered, save } = await serve("inspect", "level.toml");
  await field("Search").fill("picket");
  await select("picket");
  await button("Duplicate").click();
  await heading("picket_1").waitFor();
  await type("Name", "flagship");
  await notice("another entity is called `flagship`").waitFor();
  await type("Name", "<b>scout");
  await heading("<b>scout").waitFor();
  await save("Save scene");
  const added = read("level.toml").slice(before.length);
  assert.match(added, /^\n\[entity\."<b>scout"\]\nprefab = "fleet\/corvette"\n/);
  assert.doesNotMatch(added, /Hull|Turret/);

  await field("Search").fill("flagship");
  await select("flagship");
  await type("Name", "admiral");
  await save("Save scene");
  assert.equal(dump("level.toml").entities.find(({ name }) => name === "raider").components.Follow.target, "admiral");
  for (let steps = 0; steps < 3; steps += 1) await answered("undo", () => button("Undo").click());
  await save("Save scene");
  assert.equal(read("level.toml"), before);
});

test("a stand-in is marked, read-only and never written", async (t) => {
  const { serve, read, write } = workspace(t, browser);
  const level = read("level.toml");
  write("level.toml", level.replace('target = "flagship"', 'target = "@player"'));
  const { page, row, select, type, notice, save } = await serve("inspect", "level.toml");
  await select("player");
  await row("player").getByText("stand-in").waitFor();
  await page.getByText("A stand-in is read-only").waitFor();
  assert.equal(await page.locator("#details :is(input, button)").count(), 0);
  await page.keyboard.press("Delete");
  await notice("only stands in").click();

  await select("raider");
  await type("Follow.target", "flagship");
  await save("Save scene");
  await save("Save scene");
  assert.equal(read("level.toml"), level);
  await eventually(() => page.locator("#notices .warning").count(), 0);
});

test("an exported scene opens, also from another folder, and a removed requirement stays removed", async (t) => {
  const { directory, page, pause, save, serve, dump } = await open(t, browser);
  await pause();
  await save("Export scene");
  await page.close();
  mkdirSync(join(directory, "copies"));
  const editor = await serve("inspect", "world.toml", "-o", "copies/world.toml");
  await editor.select("east");
  await editor.answered("edit", () => editor.button("Remove Position").click());
  await editor.save("Save scene");
  assert.deepEqual(Object.keys(dump("copies/world.toml").entities[1].components), ["Beacon"]);
});

test("the demo's exported scene opens", async (t) => {
  const { demo, serve } = await withSave(t);
  await demo.save("Export scene");
  await demo.page.close();
  const { select, field } = await serve("inspect", "sheaf-demo.toml");
  await select("harbour");
  assert.equal(await field("Beacon.reach").inputValue(), "80.0");
});

test("a world that is too large for a scene is refused with the remedy, and no file is written", async (t) => {
  // A debug build of the demo takes seconds for each frame of such a world, and the host does not.
  const { directory, button, notice } = await open(t, browser, { entities: 1_100_000 });
  const before = readdirSync(directory);
  await button("Export scene").click();
  await notice(/too large.*as a save/s).waitFor();
  assert.deepEqual(readdirSync(directory), before);
});

test("Ctrl+C lists the unsaved edits, and quits only when pressed again with no new ones", async (t) => {
  const { serve, read } = workspace(t, browser);
  const before = read("level.toml");
  const { child, ended, stderr, select, type, answered, button } = await serve("inspect", "level.toml");
  async function interrupt(warnings) {
    child.kill("SIGINT");
    await eventually(() => stderr().split("Press Ctrl+C again").length - 1, warnings);
  }
  await select("harbour");
  await type("Beacon.reach", "9");
  await interrupt(1);
  await select("raider");
  await answered("edit", () => button("Despawn").click());
  await interrupt(2);
  assert(stderr().includes("not saved:\n  edit Beacon.reach of harbour\n  despawn raider\n"), stderr());
  child.kill("SIGINT");
  assert.deepEqual(await ended, [null, "SIGINT"]);
  assert.equal(read("level.toml"), before);
});

test("Ctrl+C quits at once when all is saved", async (t) => {
  const { child, ended, stderr, select, type, save } = await workspace(t, browser).serve("inspect", "level.toml");
  await select("harbour");
  await type("Beacon.reach", "9");
  await save("Save scene");
  child.kill("SIGINT");
  await ended;
  assert.doesNotMatch(stderr(), /not saved/);
});

test("the plot's sample of the demo's rocks shows all three belts", async (t) => {
  // With this many, one in five is drawn, and the belts are also dealt out in fives.
  const { page, field, pause } = await workspace(t, browser).serve("demo", "--rocks", "20000");
  await pause();
  const plotted = page.waitForResponse((response) => {
    const request = response.request().postDataJSON();
    return request?.do === "plot" && request.query === "Orbit, Ore" && response.ok();
  });
  await field("Query").fill("Orbit, Ore");
  const { points } = await (await plotted).json();
  const share = (radius) => points.filter(([, x, y]) => Math.abs(Math.hypot(x, y) - radius) < 40).length / points.length;
  assert.deepEqual([160, 270, 380].map((radius) => Math.round(10 * share(radius))), [2, 4, 4]);
  await page.getByText("4,000 of 20,000 points").waitFor();
});

/** The text and the controls that an edge, of theirs or of anything around them, cuts off. */
function findClipped() {
  const clipped = [];
  const all = document.querySelectorAll("header *, main :is(h2, h3, button, select, input, .figure, .faint, .label, .stat .name)");
  for (const element of [...all].filter((one) => one.checkVisibility())) {
    const box = element.getBoundingClientRect();
    let isCut = box.left < 0 || box.right > document.documentElement.clientWidth;
    isCut ||= !element.matches("input") && element.clientWidth > 0 && element.scrollWidth > element.clientWidth + 1;
    isCut ||= element.matches("input:not([type=checkbox]), select, .stat .name") && box.width < 40;
    for (let around = element.parentElement; around !== document.body; around = around.parentElement) {
      const frame = around.getBoundingClientRect();
      isCut ||= box.left < frame.left - 1 || box.right > frame.right + 1;
      isCut ||= around.matches(".bar") && box.bottom > frame.bottom + 1;
    }
    if (isCut) clipped.push(element.id || element.ariaLabel || element.textContent);
  }
  return clipped;
}

test("nothing is cut off on a phone, in half a screen or in a whole one", async (t) => {
  const { page, select, button, pause } = await workspace(t, browser).serve("demo", "--rocks", "1000");
  await page.locator("#systems-list").getByText("follow_routes").waitFor();
  await pause();
  for (const width of [375, 640, 920, 1100, 1280]) {
    await page.setViewportSize({ width, height: 800 });
    await select("harbour");
    assert.deepEqual(await page.evaluate(findClipped), [], `the selection at ${width} px`);
    await button("Resources").click();
    await page.getByText("max_steps").waitFor();
    assert.deepEqual(await page.evaluate(findClipped), [], `the resources at ${width} px`);
  }
});
