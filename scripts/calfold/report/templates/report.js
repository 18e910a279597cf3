// Name the sample nearest to the pointer.
const tip = document.getElementById("tip");

for (const plot of document.querySelectorAll("[data-samples]")) {
  const svg = plot.querySelector("svg");
  let samples;
  const show = (event) => {
    samples ??= JSON.parse(plot.dataset.samples);
    const toScreen = svg.getScreenCTM();
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(toScreen.inverse());
    let nearest, reach = event.pointerType === "touch" ? 16 : 8;
    for (const sample of samples) {
      const distance = Math.hypot(sample[0] - at.x, sample[1] - at.y);
      if (distance < reach) [nearest, reach] = [sample, distance];
    }
    tip.hidden = !nearest;
    if (!nearest) return;
    const spot = new DOMPoint(nearest[0], nearest[1]).matrixTransform(toScreen);
    tip.firstElementChild.textContent = nearest[2];
    tip.classList.toggle("left", spot.x > innerWidth / 2);
    tip.style.left = `${spot.x + scrollX}px`;
    tip.style.top = `${spot.y + scrollY}px`;
  };
  plot.addEventListener("pointermove", show);
  plot.addEventListener("pointerdown", show);
  plot.addEventListener("pointerleave", (event) => { if (event.pointerType !== "touch") tip.hidden = true; });
}

// Paper cannot be clicked, so print what is folded away.
let folded = [];
addEventListener("beforeprint", () => {
  folded = document.querySelectorAll("details:not([open])");
  for (const details of folded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of folded) details.open = false;
});
