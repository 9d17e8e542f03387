/* Draws each trace's charts from the JSON in #data. */
const cardColours = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d3a9b", "#666666"];
const activityShades = { governed: "#009e7326", saving: "#00000000", limiter: "#d55e0026", settling: "#00000000",
                         learning: "#0072b21a", waiting: "#00000014" };
const otherShades = ["#e69f0030", "#cc79a730", "#56b4e930", "#5d3a9b22"];
const DASHED = { borderDash: [6, 3], stepped: "middle" }, DOTTED = { borderDash: [2, 3], stepped: "middle" };

data.forEach((trace, traceIndex) => {
  const host = document.getElementById(`charts${traceIndex}`);
  const { cards } = trace, several = cards.length > 1, bins = cards[0].rows.length, charts = [];
  const spanS = (bins * trace.bin_ms) / 1e3;
  const [unit, unitS] = spanS < 600 ? ["seconds", 1] : spanS < 7200 ? ["minutes", 60] : ["hours", 3600];
  const timeOf = (bin) => (trace.first_ms + bin * trace.bin_ms) / 1e3 / unitS;
  const shadeOf = (index) =>
    Object.hasOwn(activityShades, trace.activities[index]) ? activityShades[trace.activities[index]]
                                                           : otherShades[index % otherShades.length];
  const has = (key) => cards.some((card) => card[key]);
  const everAbove = (key, floor) => cards.some((card) => card[key]?.line.some((value) => value > floor));
  cards.forEach((card, index) => {
    card.colour = cardColours[index % cardColours.length];
    card.label = /^GPU-[-0-9a-f]{36}$/.test(card.id) ? card.id.slice(0, 12) : card.id.slice(0, 40);
    /* Rows may be further apart than bins. Only a stretch much longer than usual without one is a gap. */
    const stretches = card.rows.split(/[^-]/).map((stretch) => stretch.length).sort((a, b) => a - b);
    const usual = stretches[stretches.length >> 1];
    card.bridged = card.rows.replace(/-+/g, (run) => (run.length <= 3 * usual + 2 ? " ".repeat(run.length) : run));
  });

  const shading = {
    id: "shading",
    beforeDatasetsDraw({ ctx, chartArea: { left, right, top, height }, scales }) {
      const edge = (bin) => Math.min(right, Math.max(left, scales.x.getPixelForValue(timeOf(bin - 0.5))));
      for (const { 0: run, index } of cards[0].rows.matchAll(/(\d)(\1|-)*/g)) {
        ctx.fillStyle = shadeOf(Number(run[0]));
        ctx.fillRect(edge(index), top, edge(index + run.length) - edge(index), height);
      }
    },
  };

  function line(card, values, label, style) {
    const points = values.map((y, bin) => ({ x: timeOf(bin), y })).filter((_, bin) => card.bridged[bin] !== " ");
    const alone = (at) => (points[at - 1]?.y ?? null) === null && (points[at + 1]?.y ?? null) === null;
    return { card: cards.indexOf(card), label: several ? `${card.label} ${label}` : label, data: points,
             borderColor: card.colour, backgroundColor: card.colour,
             pointRadius: points.map((_, at) => (alone(at) ? 1.5 : 0)), ...style };
  }

  function lines(key, label, style = {}, among = cards) {
    return among.filter((card) => card[key]).flatMap((card) => {
      const { line: values, low, high } = card[key];
      const band = { borderWidth: 0.5, borderColor: card.colour + "a0", backgroundColor: card.colour + "28", order: 1 };
      const range = high ? [line(card, high, "highest", { ...band, fill: "+1" }), line(card, low, "lowest", band)] : [];
      return [line(card, values, label, style), ...range];
    });
  }

  function chart(title, notes, yTitle, datasets, y = { min: 0, grace: "3%" }) {
    if (datasets.length === 0) return;
    add(host, "h2", title);
    add(host, "p", notes.filter(Boolean).join(" "), "note");
    charts.push(new Chart(addCanvas(host, title), {
      type: "line",
      data: { datasets },
      plugins: [shading],
      options: {
        animation: false,
        maintainAspectRatio: false,
        interaction: { mode: "nearest", axis: "x", intersect: false },
        elements: { line: { borderWidth: 1.5 } },
        plugins: {
          legend: { display: false },
          tooltip: { callbacks: { title: ([item]) => item && `${+item.parsed.x.toFixed(2)} ${unit}` } },
        },
        scales: {
          x: { type: "linear", min: Math.floor(timeOf(0) * 10) / 10, max: timeOf(Math.max(1, bins - 1)),
               ticks: { includeBounds: false, maxRotation: 0 }, title: { display: true, text: unit } },
          y: { title: { display: true, text: yTitle }, afterFit: (axis) => (axis.width = 70), ...y },
        },
      },
    }));
  }

  /* What was set; or, if nothing was, what would have been. */
  function setting(key, name) {
    if (has(key)) return [`Dashed: the ${name} that PART set.`, lines(key, name, DASHED)];
    const wanted = lines(`wanted_${key}`, `${name} wanted`, DOTTED);
    return [wanted.length > 0 && `Dotted: the ${name} that PART would have set.`, wanted];
  }

  function addKey() {
    const key = add(host, "div", "", "picker");
    for (const card of several ? cards : []) {
      const label = add(key, "label", "");
      const box = Object.assign(add(label, "input", ""), { type: "checkbox", checked: true });
      add(label, "span", "", "swatch").style.color = card.colour;
      label.append(card.label);
      label.title = card.id;
      box.addEventListener("change", () => charts.forEach((one) => {
        for (const set of one.data.datasets) if (cards[set.card] === card) set.hidden = !box.checked;
        one.update();
      }));
    }
    trace.activities.forEach((name, index) => {
      const label = add(key, "label", "");
      add(label, "span", "", "shade").style.background = shadeOf(index);
      label.append(name);
    });
  }

  /* Of the cards that report power, wherever all of them did. */
  function totalPower() {
    const metered = cards.filter((card) => card.power);
    if (metered.length < 2) return [];
    const sums = metered[0].power.line.map((_, bin) => {
      const values = metered.map((card) => card.power.line[bin]);
      return values.includes(null) ? null : values.reduce((sum, value) => sum + value);
    });
    return [line({ ...metered[0], label: "all", colour: "#1d2329" }, sums, "cards")];
  }

  const span = trace.bin_ms < 120e3 ? `${trace.bin_ms / 1e3} s` : `${(trace.bin_ms / 60e3).toFixed(1)} min`;
  addKey();
  add(host, "p", "A gap in a line is a reading that is unknown, or a control that is not in use." +
      (trace.thinned ? ` Lines are means over ${span}; bands reach from the lowest reading to the highest.` : ""), "note");
  const [capNote, caps] = setting("cap", "power cap"), [ceilingNote, ceilings] = setting("ceiling", "ceiling");
  const worker = cards.filter((card) => card.work).slice(0, 1), slowed = cards.filter((card) => card.slowdown).slice(0, 1);
  const ofTheJob = { borderColor: "#1d2329", backgroundColor: "#1d2329", card: -1 };
  chart("Power of all cards", [], "watts", totalPower());
  chart("Power", [capNote], "watts", [...lines("power", "power"), ...caps]);
  chart("Core clock", [ceilingNote], "MHz", [...lines("clock", "clock"), ...ceilings]);
  chart("Memory ceiling", [], "MHz", lines("memory_ceiling", "memory ceiling", DASHED));
  chart("Temperature", [], "°C", lines("temperature", "temperature"), { grace: 2, ticks: { precision: 0 } });
  chart("Utilisation", [], "% of the time", lines("utilization", "utilisation"), { min: 0, max: 100 });
  chart("Frame rate", [several && "Of the frames that each card worked on."], "frames a second", lines("fps", "fps"));
  chart("GPU time", ["For each frame."], "milliseconds", lines("latency", "GPU time"));
  if (everAbove("late", 0))
    chart("Late frames", ["Frames whose GPU time exceeded 1.05 frame budgets."], `frames in ${span}`,
          lines("late", "late frames", { stepped: "middle", fill: "origin", borderWidth: 1 }),
          { min: 0, ticks: { precision: 0 } });
  if (several) chart("Shares", ["Each card's part of every frame."], "% of the frame", lines("share", "share"), { min: 0, max: 100 });
  chart("Work", ["Done so far, in the job's own unit."], "work", lines("work", "work", ofTheJob, worker),
        { min: 0, ticks: { format: { notation: "compact" } } });
  chart("Estimated slowdown", ["What the settings were believed to cost, against full speed."], "% of throughput",
        lines("slowdown", "slowdown", ofTheJob, slowed), { beginAtZero: true });
});
