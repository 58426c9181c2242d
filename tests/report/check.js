// Opens each of `pages` in a frame, uses it as a reader would, and leaves what it found as the body's text.
const found = [];
const expect = (holds, fault) => holds || found.push(fault);
const visible = (root, selector) => [...root.querySelectorAll(selector)].filter((part) => !part.closest('[display="none"]'));

function checkLayout(chart, title) {
  const frame = chart.getBoundingClientRect();
  expect((13 * frame.width) / chart.viewBox.baseVal.width >= 9, `${title}: its text is too small`);
  for (const text of visible(chart, "text")) {
    const box = text.getBoundingClientRect();
    const fits = box.left >= frame.left - 1 && box.right <= frame.right + 1 && box.bottom <= frame.bottom + 1;
    expect(fits, `${title}: "${text.textContent}" is cut off`);
  }
  for (const label of chart.querySelectorAll(".axis")) {
    expect(/\(.+\)$|^Layer$/.test(label.textContent), `${title}: "${label.textContent}" has no unit`);
  }
}

function checkSlider(slider, view) {
  const section = slider.closest("section");
  const drawn = () => visible(section, "g[data-frame] path").map((path) => path.getAttribute("d") + path.getAttribute("stroke"));
  const [before, caption] = [drawn().join(), slider.nextElementSibling.value];
  slider.value = 0;
  slider.dispatchEvent(new view.Event("input"));
  expect(drawn().length > 0 && drawn().join() !== before, "a slider changes nothing");
  expect(slider.nextElementSibling.value !== caption, "a slider keeps its caption");
  expect(visible(section, "[data-frame]").every((frame) => frame.dataset.frame === "0"), "two frames show at once");
}

function checkSaving(figure, title, view) {
  let name;
  const request = new XMLHttpRequest();
  view.HTMLAnchorElement.prototype.click = function () {
    name = this.download;
    request.open("GET", this.href, false);
    request.send();
  };
  figure.querySelector("button").click();
  const saved = new DOMParser().parseFromString(request.responseText, "image/svg+xml");
  expect(name.endsWith(".svg") && !saved.querySelector("parsererror"), `${title}: it is not saved as SVG`);
  expect(saved.querySelectorAll("path").length === visible(figure, "path").length, `${title}: another picture is saved`);
}

async function check(page, width) {
  const frame = Object.assign(document.createElement("iframe"), { width, height: 800, srcdoc: page });
  await new Promise((loaded) => ((frame.onload = loaded), document.body.append(frame)));
  const view = frame.contentWindow;
  const root = view.document.documentElement;
  expect(root.scrollWidth <= root.clientWidth, "the page scrolls sideways");
  expect(root.querySelector(".figures").getBoundingClientRect().bottom < 800, "the verdict is not on the first screen");
  expect(!root.querySelector("[src], [href]") && !view.performance.getEntriesByType("resource").length, "it loads files");
  const [figures, sliders] = ["figure", ".slider input"].map((selector) => root.querySelectorAll(selector));
  sliders.forEach((slider) => checkSlider(slider, view));
  for (const figure of figures) {
    const title = figure.querySelector("title").textContent;
    checkLayout(figure.querySelector("svg"), title);
    checkSaving(figure, title, view);
  }
  found.push(`${figures.length} charts and ${sliders.length} sliders at ${width}`);
}

(async () => {
  for (const page of pages) for (const width of [360, 1200]) await check(page, width).catch((error) => found.push(error));
  document.body.textContent = found.join("\n");
})();
