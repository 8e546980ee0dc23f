// How the page answers keys, clicks and failures.
import assert from "node:assert/strict";
import { drawn } from "./browser.mjs";
import {
  canvasBox,
  fact,
  inAddress,
  openTab,
  rowOf,
  search,
  spanInAddress,
  title,
} from "./page.mjs";

export default {
  async backAfterAJump(page, name) {
    await drawn(page);
    await search(page, name);
    assert.equal(await inAddress(page, "whole"), "1");
    const first = await inAddress(page, "slice");
    const [box, row] = [await canvasBox(page), await rowOf(page, "Stream 47").boundingBox()];
    await page.mouse.move(box.x + box.width / 2, row.y + 10);
    await page.locator(".tooltip").waitFor();
    await page.keyboard.press("n");
    assert.notEqual(await inAddress(page, "slice"), first);
    assert.ok(await page.locator(".tooltip").isHidden());
    await page.goBack();
    assert.equal(await inAddress(page, "slice"), first);
  },

  async searchByKeys(page, text) {
    await drawn(page);
    await page.keyboard.press("/");
    await page.keyboard.type(text);
    await drawn(page);
    const second = page.locator(".matches button").nth(1);
    const [name, line] = [await second.getAttribute("title"), await second.textContent()];
    for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
    assert.equal(await title(page), name);
    await page.keyboard.press("l");
    assert.equal(await inAddress(page, "find"), name);
    const longest = await fact(page, "Duration").textContent();
    await page.keyboard.press("/");
    await page.keyboard.press("Escape");
    assert.equal(await inAddress(page, "find"), null);
    return { name, line, longest };
  },

  async anotherRankKeepsZoomAndDraft(page) {
    await drawn(page);
    await search(page, "Optimizer.step#SGD.step");
    await page.keyboard.press("f");
    const [from, to] = await spanInAddress(page, "view");
    await openTab(page, "SQL", "table");
    await page.getByLabel("SQL").fill("SELECT 'unfinished");
    await page.getByLabel("Rank", { exact: true }).selectOption({ label: "Rank 1" });
    await page.locator(".sql table").waitFor();
    assert.equal(await page.getByLabel("SQL").inputValue(), "SELECT 'unfinished");
    await page.getByRole("tab", { name: "Timeline" }).click();
    const after = await spanInAddress(page, "view");
    assert.ok(Math.abs(after[1] - after[0] - (to - from)) <= 1);
    return after[0] - from;
  },

  async doubleClickLowOnTheScreen(page) {
    await drawn(page);
    const [box, row] = [await canvasBox(page), await rowOf(page, "Stream 47").boundingBox()];
    // The panel then opens over that row.
    await page.setViewportSize({ width: 1366, height: Math.round(row.y + 60) });
    await drawn(page);
    await page.mouse.dblclick(box.x + box.width * 0.9, row.y + 10, { delay: 120 });
    const [from, to] = await spanInAddress(page, "view");
    return { width: to - from, duration: await fact(page, "Duration").textContent() };
  },

  async tallTrackKeepsItsName(page) {
    await drawn(page);
    await page
      .getByText(/^\d\d deep$/)
      .first()
      .click();
    await drawn(page);
    const rows = await page
      .locator(".of-track")
      .evaluateAll((all) =>
        all.map((each) => [each.offsetHeight, each.offsetTop, each.textContent]),
      );
    const [height, top, name] = rows.sort((a, b) => b[0] - a[0])[0];
    assert.ok(height > 150);
    await page.$eval(".scroller", (box, y) => box.scrollTo(0, y), top + 50);
    await inAddress(page, "y");
    const label = await rowOf(page, name).locator(".text").boundingBox();
    assert.ok(label.y >= (await canvasBox(page)).y + 24);
  },

  async failedRequestsRecover(page) {
    await drawn(page);
    await page.route(/api\/(window|report|cluster)/, (route) => route.abort());
    await page.keyboard.press("w");
    await page.locator(".banner", { hasText: "does not answer" }).waitFor();
    for (const name of ["Report", "Cluster"]) await openTab(page, name, ".error");
    await page.unrouteAll();
    for (const name of ["Report", "Cluster"]) {
      await page.getByRole("tab", { name }).click();
      await page.getByRole("button", { name: "Try again" }).click();
      await page.locator("main > :not([hidden]) .verdict").waitFor();
    }
    await page.getByRole("tab", { name: "Timeline" }).click();
    await page.locator(".banner").waitFor({ state: "hidden" });
  },

  async verdictOn(page, tab) {
    await drawn(page);
    await openTab(page, tab, ".verdict");
    return page.locator(".verdict").textContent();
  },

  async headingOf(page, slice) {
    await drawn(page);
    await search(page, slice);
    return page.locator(".details strong").textContent();
  },

  async comparesTwoRuns(page) {
    await drawn(page);
    const texts = [];
    for (const name of ["Report", "Cluster", "All runs", "Diff"]) {
      await openTab(page, name, ".verdict");
      texts.push(await page.locator("main > :not([hidden])").textContent());
    }
    assert.match(await page.locator(".diff tr.bad").first().textContent(), /slower/);
    await page.getByLabel("After").selectOption(await page.getByLabel("Before").inputValue());
    await page.locator(".diff .verdict", { hasText: "Faster" }).waitFor();
    return texts;
  },
};
