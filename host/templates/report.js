for (const slider of document.querySelectorAll(".slider input")) {
  slider.addEventListener("input", () => {
    const section = slider.closest("section");
    for (const frame of section.querySelectorAll("[data-frame]")) {
      frame.setAttribute("display", frame.dataset.frame === slider.value ? "inline" : "none");
    }
    slider.nextElementSibling.value = section.querySelector(`text[data-frame="${slider.value}"]`).textContent;
  });
}

for (const button of document.querySelectorAll("figure button")) {
  button.addEventListener("click", () => {
    const chart = button.closest("figure").querySelector("svg").cloneNode(true);
    chart.querySelectorAll('[display="none"]').forEach((frame) => frame.remove());
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(chart)], { type: "image/svg+xml" }));
    link.download = chart.querySelector("title").textContent.toLowerCase().replace(/[^a-z0-9]+/g, "-") + ".svg";
    link.click();
  });
}
