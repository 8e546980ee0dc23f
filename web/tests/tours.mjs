// Longer ways through the page, as a user goes them.
import assert from "node:assert/strict";
import { drawn } from "./browser.mjs";
import {
  canvasBox,
  cells,
  colouredPixels,
  dragAcross,
  fact,
  followLink,
  inAddress,
  openTab,
  rowOf,
  search,
  spanInAddress,
  title,
} from "./page.mjs";

export default {
  async kernelToLaunchAndRange(page, kernel) {
    await drawn(page);
    assert.ok((await colouredPixels(page, "Stream 47")) > 100);
    await search(page, kernel);
    assert.equal(await title(page), kernel);
    const start = await fact(page, "Start").textContent();
    const duration = await fact(page, "Duration").textContent();

    // The found slice is in the middle, where a click finds it again.
    await page.keyboard.press("Escape");
    await drawn(page);
    const [box, row] = [await canvasBox(page), await rowOf(page, "Stream 47").boundingBox()];
    await page.mouse.click(box.x + box.width / 2, row.y + 10);
    assert.equal(await fact(page, "Start").textContent(), start);

    const launch = await followLink(page, "Launch");
    const launchDuration = await fact(page, "Duration").textContent();
    const launchedItem = await fact(page, "item_id").textContent();
    await page.keyboard.press("]");
    await page.locator(".details strong").getByText(kernel, { exact: true }).waitFor();
    assert.equal(await fact(page, "Start").textContent(), start);

    await page.keyboard.press("0");
    await drawn(page);
    await dragAcross(page, 10, 0.31, 0.62);
    const range = await spanInAddress(page, "range");
    const summary = await page.locator(".panel .summary").textContent();
    const rows = await cells(page, ".panel");
    return { duration, launch, launchDuration, launchedItem, range, summary, rows };
  },

  async ranksSideBySide(page) {
    await drawn(page);
    assert.ok((await colouredPixels(page, "Thread")) > 100);
    await page.getByLabel("Add a rank").selectOption({ label: "Rank 1" });
    await page.getByText("clock aligned by collectives").waitFor();
    await drawn(page);
    await page.locator(".of-rank", { hasText: "Rank 0" }).locator("button.fold").click();
    await drawn(page);
    assert.ok((await colouredPixels(page, "Stream 2")) > 100);
    await openTab(page, "Cluster", ".heat");
    await openTab(page, "Diff", ".answer table");
    await openTab(page, "Health", ".verdict");
    await openTab(page, "Kernels", "tbody tr");
    await page.getByRole("button", { name: "Runs" }).click();
    await page.locator('th[aria-sort="descending"]', { hasText: "Runs" }).waitFor();
    return cells(page, "main > .sums");
  },

  async startOnEachRank(page, name) {
    await drawn(page);
    await page.getByLabel("Add a rank").selectOption({ label: "Rank 1" });
    await page.getByText("clock aligned by collectives").waitFor();
    const starts = [];
    for (const label of ["Rank 0", "Rank 1"]) {
      await page.getByLabel("Rank", { exact: true }).selectOption({ label });
      await search(page, name);
      await page.locator(".details .where", { hasText: label }).waitFor();
      starts.push(await fact(page, "Start").textContent());
      await page.keyboard.press("Escape");
      await page.keyboard.press("Escape");
    }
    return starts;
  },

  async namesStayText(page, name) {
    const isText = async (where) => {
      await page.locator(where).getByText(name).first().waitFor();
      assert.equal(await page.locator("img").count(), 0);
    };
    await drawn(page);
    await search(page, name);
    await isText(".details");
    await page.keyboard.press("f");
    await drawn(page);
    const [box, row] = [await canvasBox(page), await rowOf(page, "Stream").boundingBox()];
    await page.mouse.move(box.x + box.width / 2, row.y + 10);
    await isText(".tooltip");
    await page.keyboard.press("m");
    await isText(".panel tbody");
    for (const tab of ["Report", "Kernels", "Diff", "SQL"]) {
      await openTab(page, tab, "table");
      await isText("main > :not([hidden])");
    }
    return page.title();
  },

  async movesAndShares(page) {
    const view = () => spanInAddress(page, "view");
    const width = ([from, to]) => to - from;
    await drawn(page);
    const box = await canvasBox(page);
    await page.mouse.move(box.x + box.width / 2, box.y + 100);
    await page.mouse.wheel(0, -600);
    const wheeled = await view();
    await page.keyboard.press("w");
    const zoomed = await view();
    assert.ok(width(zoomed) < width(wheeled));
    await page.keyboard.press("d");
    const panned = await view();
    assert.ok(panned[0] > zoomed[0]);
    await dragAcross(page, 100, 0.25, 0.75);
    const dragged = await view();
    assert.ok(Math.abs(panned[0] - dragged[0] - width(panned) / 2) < width(panned) / 100);

    await rowOf(page, "Thread").locator(".pin").click();
    await page.locator(".of-group", { hasText: "CANN" }).locator("button").click();
    await search(page, "aten::mm");
    assert.ok(await inAddress(page, "slice"));
    const picture = () => page.$eval("canvas.tracks", (canvas) => canvas.toDataURL());
    const address = page.url();
    await page.reload();
    await page.locator(".details strong").waitFor();
    await drawn(page);
    assert.equal(await page.locator(".pinned").count(), 1);
    assert.equal(
      await page.locator('.of-group [aria-expanded="false"]', { hasText: "CANN" }).count(),
      1,
    );
    assert.equal(await title(page), "aten::mm");
    await inAddress(page, "view");
    assert.equal(page.url(), address);

    const light = await picture();
    await page.keyboard.press("t");
    await drawn(page);
    assert.notEqual(await picture(), light);
    await page.keyboard.press("?");
    await page.getByText("Keys and mouse").waitFor();
    await page.keyboard.press("Escape");

    await openTab(page, "Memory", "canvas");
    await openTab(page, "Report", ".jump");
    const { startNs, endNs } = await page.$eval(".answer .jump", (row) => ({ ...row.dataset }));
    await page.locator(".answer .jump").first().click();
    const range = await spanInAddress(page, "range");
    await page.goBack();
    await page.locator(".answer .jump").first().waitFor();
    return { startNs, endNs, range };
  },

  async followsAClusterFinding(page) {
    await drawn(page);
    await openTab(page, "Cluster", ".jump");
    await page.locator(".answer .jump", { hasText: "computes for" }).click();
    await page.locator(".panel tbody tr").first().waitFor();
    return { input: await inAddress(page, "input"), range: await spanInAddress(page, "range") };
  },

  async choosesAPart(page) {
    await page.getByText("Choose a part").waitFor();
    await page.getByText(/It lasts .* of which about/).waitFor();
    await page.getByText("It has the steps 1–3").waitFor();
    await page.getByLabel("To", { exact: true }).fill("0.1");
    await page.getByText("which is over the budget").waitFor();
    await page.getByLabel("Kind of part").selectOption("steps");
    await page.getByLabel("From").fill("70");
    await page.getByLabel("To", { exact: true }).fill("80");
    await page.getByRole("button", { name: "Open", exact: true }).click();
    const refusal = await page.locator(".notice .error").textContent();
    await page.getByLabel("Kind of part").selectOption("steps");
    await page.getByLabel("From").fill("2");
    await page.getByLabel("To", { exact: true }).fill("2");
    await page.getByRole("button", { name: "Open", exact: true }).click();
    await drawn(page);
    await page.getByText("only steps 2 to 2").waitFor();
    await page.locator(".damage-banner", { hasText: "over the memory budget" }).waitFor();
    await openTab(page, "SQL", "table");
    await page.getByLabel("SQL").fill("SELECT nonsense");
    await page.keyboard.press("Control+Enter");
    return { refusal, sqlError: await page.locator(".sql .error").textContent() };
  },
};
