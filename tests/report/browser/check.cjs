// Usage: node check.cjs FOLDER [SCREENSHOTS]. FOLDER holds the output folders that .ci/checks/report makes.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const puppeteer = require("puppeteer-core");

const [folder, screenshots] = process.argv.slice(2);

const slide = (page, time) =>
  page.$eval(
    "#slider",
    (slider, time) => {
      slider.value = time;
      slider.dispatchEvent(new Event("input"));
    },
    time,
  );
const places = (page) => page.$$eval(".node", (dots) => dots.map((d) => `${d.getAttribute("cx")} ${d.getAttribute("cy")}`));
const drawn = (page, kind) => page.$eval(`#map .${kind}`, (line) => line.getAttribute("d") !== "");
const text = (page, selector) => page.$eval(selector, (element) => element.textContent);

async function sliderMovesNodes(page, time) {
  const before = await places(page);
  await slide(page, time);
  const moved = (await places(page)).filter((place, node) => place !== before[node]);
  assert.ok(moved.length > before.length / 2, "the slider moves the nodes");
}

const checks = {
  async mutex(page) {
    assert.ok(!(await drawn(page, "cut-link")));
    await page.click("#play");
    await page.waitForFunction(() => document.getElementById("slider").value > 0);
    await page.click("#play");
    const paused = await text(page, "#clock");
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
    assert.equal(await text(page, "#clock"), paused);
    await sliderMovesNodes(page, 135);
    for (const kind of ["link", "cut-link", "region-border"]) assert.ok(await drawn(page, kind), kind);
    assert.match(await text(page, "#state"), /Token.*Fault: cut/s);
  },
  async election(page) {
    await slide(page, 1e9);
    assert.match(await text(page, "#state"), /Leading: \d/);
  },
  async violation(page) {
    await page.click("#violation");
    assert.match(await text(page, "#state"), /Crashed: \d/);
    assert.match(await text(page, "figure"), /token.conservation is violated/);
  },
  async large(page) {
    assert.match(await text(page, ".warning"), /2000 of 100000 nodes/);
    await sliderMovesNodes(page, 9);
  },
  async sweep(page) {
    assert.match(await text(page, "body"), /mutex.entries against algorithm.think_time.*Mean paired differences/s);
  },
};

// Runs in the page: the charts that are not well-formed, and the labels that are cut off.
function flaws(files) {
  const broken = files.filter((svg) => new DOMParser().parseFromString(svg, "image/svg+xml").querySelector("parsererror"));
  document.querySelectorAll("details").forEach((details) => (details.open = true));
  const cut = [...document.querySelectorAll("figure text")].filter((label) => {
    const [inner, outer] = [label, label.ownerSVGElement].map((element) => element.getBoundingClientRect());
    const beyond = [outer.left - inner.left, inner.right - outer.right, outer.top - inner.top, inner.bottom - outer.bottom];
    return inner.width > 0 && Math.max(...beyond) > 1;
  });
  return [...broken, ...cut.map((label) => label.textContent)];
}

async function visit(browser, name) {
  const [page, complaints] = [await browser.newPage(), []];
  const [file, charts] = ["report.html", "charts"].map((part) => path.resolve(folder, name, part));
  const url = pathToFileURL(file).href;
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("request", (request) => request.url() === url || request.url() === "data:," || complaints.push(request.url()));
  await page.setViewport({ width: 1160, height: 900 });
  await page.goto(url);
  await checks[name](page);
  if (screenshots) await page.screenshot({ path: path.join(screenshots, `${name}.png`), fullPage: true });
  if (screenshots && name === "mutex") await (await page.$("#replay")).screenshot({ path: path.join(screenshots, "replay.png") });
  const files = fs.readdirSync(charts).map((chart) => fs.readFileSync(path.join(charts, chart), "utf8"));
  assert.deepEqual([...complaints, ...(await page.evaluate(flaws, files))], []);
  assert.ok(fs.statSync(file).size < 20e6);
  console.log(`${name}: ${files.length} charts, ${fs.statSync(file).size} bytes`);
  await page.close();
}

(async () => {
  // Chromium's sandbox refuses to run as root.
  const args = process.getuid() === 0 ? ["--no-sandbox"] : [];
  const browser = await puppeteer.launch({ executablePath: "/usr/bin/chromium", pipe: true, args });
  try {
    for (const name of Object.keys(checks)) await visit(browser, name);
  } finally {
    await browser.close();
  }
})();
