/* Draws the report's charts from the JSON in #data. */
(() => {
  const names = Object.keys(data.policies);
  const host = document.getElementById("charts");
  const isRival = (name) => data.policies[name].reimplementation === true;
  const labelOf = (name) => (isRival(name) ? `${name} (re-implementation)` : name);
  const cardColours = ["#0072b2", "#009e73", "#d55e00", "#cc79a7", "#e69f00", "#56b4e9", "#444444", "#999999"];
  const cardColour = (card) => cardColours[card % cardColours.length];
  const anyPoints = data.policies[names[0]].points;

  const warmUpShade = {
    id: "warmUpShade",
    beforeDatasetsDraw({ ctx, chartArea, scales }) {
      const width = scales.x.getPixelForValue(data.warm_up_s) - chartArea.left;
      ctx.save();
      ctx.fillStyle = "#0000000d";
      ctx.fillRect(chartArea.left, chartArea.top, width, chartArea.height);
      ctx.fillStyle = "#59636e";
      if (width > 150) ctx.fillText("warm-up, not counted", chartArea.left + 8, chartArea.bottom - 8);
      ctx.restore();
    },
  };

  function chart(title, note, unit, datasets, y) {
    add(host, "h2", title);
    add(host, "p", note, "note");
    const canvas = addCanvas(host, title);
    const end = Math.ceil(anyPoints[anyPoints.length - 1].time_s);
    return new Chart(canvas, {
      type: "line",
      data: { datasets },
      plugins: [warmUpShade],
      options: {
        animation: false,
        maintainAspectRatio: false,
        interaction: { mode: "index", intersect: false },
        elements: { point: { radius: 0 }, line: { borderWidth: 1.5 } },
        plugins: { legend: { onClick: null, labels: { boxWidth: 14, filter: (item) => !item.hidden } } },
        scales: {
          x: { type: "linear", min: 0, max: end, title: { display: true, text: "position in the load (s)" } },
          y: { title: { display: true, text: unit }, afterFit: (axis) => (axis.width = 70), ...y },
        },
      },
    });
  }

  const series = (label, colour, points, value, style) => ({
    label,
    borderColor: colour,
    backgroundColor: colour,
    data: points.map((point) => ({ x: point.time_s, y: value(point) })),
    ...style,
  });
  const byPolicy = (value) =>
    names.map((name) =>
      series(labelOf(name), policyColours[name], data.policies[name].points, value,
             name === "part" ? { borderWidth: 2.5, order: -1 } : { borderDash: isRival(name) ? [5, 2] : [] }));
  const byCard = (name, value, style) =>
    data.cards.map((label, card) =>
      series(label, cardColour(card), data.policies[name].points, (point) => value(point, card), style(card)));
  const clocks = (name) => byCard(name, (point, card) => point.mhz[card], () => ({}));
  const shares = (name) =>
    byCard(name, (point, card) => 100 * point.share[card],
           (card) => ({ fill: card ? "-1" : "origin", borderWidth: 0, backgroundColor: cardColour(card) + "b0" }));

  chart("Load", "What each frame costs, as a part of all the simulated cards' full speed at the target rate.",
        "% of full speed", [series("load", "#444444", anyPoints, (point) => 100 * point.demand)], { min: 0 });

  /* Nine lines hide one another, so a few are drawn at first, among them the cheapest rival. */
  const energy = (name) => data.policies[name].joules_per_frame;
  const [cheapestRival] = names.filter(isRival).sort((left, right) => energy(left) - energy(right));
  const drawnFirst = names.length <= 5 ? names : ["static", "limiter", "part", cheapestRival, "oracle"];
  add(host, "h2", "Policies to draw");
  const picker = add(host, "div", "", "picker");
  const policyCharts = [
    chart("Frame rate (simulated)", "The paced policies lie on top of one another.", "frames a second",
          byPolicy((point) => point.fps), { min: 0 }),
    chart("Power (simulated)", "All cards together.", "watts", byPolicy((point) => point.power_w), {}),
  ];
  names.forEach((name, index) => {
    const label = add(picker, "label", "");
    const box = Object.assign(add(label, "input", ""), { type: "checkbox", checked: drawnFirst.includes(name) });
    Object.assign(add(label, "span", "", "swatch").style,
                  { color: policyColours[name], borderTopStyle: isRival(name) ? "dashed" : "solid" });
    label.append(labelOf(name));
    const draw = () => policyCharts.forEach((one) => (box.checked ? one.show(index) : one.hide(index)));
    box.addEventListener("change", draw);
    draw();
  });

  const shown = names.includes("part") ? "part" : names[0];
  const menu = add(add(host, "label", "Clocks and shares under the policy "), "select", "");
  for (const name of names) menu.add(new Option(labelOf(name), name, false, name === shown));
  const whose = data.nodes > 1 ? " This is the first node." : "";
  const clockChart = chart("Clocks (simulated)", `A gap is a card at rest.${whose}`, "MHz", clocks(shown), { min: 0 });
  const shareChart = chart("Shares (simulated)", `Each card's part of every frame.${whose}`, "% of the frame",
                           shares(shown), { min: 0, max: 100, stacked: true });
  menu.addEventListener("change", () => {
    clockChart.data.datasets = clocks(menu.value);
    shareChart.data.datasets = shares(menu.value);
    clockChart.update();
    shareChart.update();
  });
})();
