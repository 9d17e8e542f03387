/* The analysis page's charts and maps. */
/* 95% intervals, and a dotted line at the level of a reference that has no place on the x axis. */
const marks = {
  id: "marks",
  beforeDatasetsDraw({ ctx, data: { datasets }, scales: { x, y }, chartArea }) {
    for (const dataset of datasets) {
      ctx.fillStyle = dataset.borderColor;
      for (const point of dataset.data.filter((one) => one.margin > 0)) {
        const top = y.getPixelForValue(point.y + point.margin), bottom = y.getPixelForValue(point.y - point.margin);
        ctx.fillRect(x.getPixelForValue(point.x) - 0.5, top, 1, bottom - top);
      }
      for (let left = chartArea.left; dataset.level && left < chartArea.right; left += 5)
        ctx.fillRect(left, y.getPixelForValue(dataset.level) - 0.5, 2, 1);
    }
  },
};

function plot(parent, title, xTitle, yTitle, datasets) {
  if (!datasets.some((dataset) => dataset.data.length > 1)) return null;
  const box = add(parent, "div", "");
  add(box, "h3", title);
  const axis = (text) => ({ type: "linear", title: { display: true, text },
                            grid: { color: ({ tick }) => (tick?.value === 0 ? "#8a939c" : "#e6e8ea") } });
  const reach = datasets.flatMap(({ data: points, level }) =>
    points.flatMap((point) => [point.y - (point.margin || 0), point.y + (point.margin || 0)]).concat(level ?? []));
  const [suggestedMin, suggestedMax] = [Math.min, Math.max].map((pick) => reach.reduce((one, other) => pick(one, other)));
  const label = ({ dataset, raw }) => [dataset.label, raw.words, `${rounded(raw.x)}; ${rounded(raw.y)}`].filter(Boolean);
  return new Chart(addCanvas(box, title), {
    type: "scatter",
    data: { datasets },
    plugins: [marks],
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "nearest", intersect: false },
      plugins: { legend: { display: false }, tooltip: { callbacks: { label } } },
      scales: { x: axis(xTitle), y: { ...axis(yTitle), suggestedMin, suggestedMax } },
    },
  });
}

const settingWords = ({ setting, observed }) =>
  [["cap", "W"], ["core", "MHz"], ["memory", "MHz"]]
    .flatMap(([name, unit], control) => (setting[control] == null ? [] : `${name} ${setting[control]} ${unit}`))
    .concat(observed ? `ran at ${Math.round(observed)} MHz` : []).join(", ") || "default settings";

/* A line through some of a view's points, dots for the others, and a ring round the best. */
function trace(view, line, place, style = {}) {
  const { colour, shape, label } = view.gpu;
  const placed = (points) => points.map((point) => ({ ...place(point), words: settingWords(point) }))
    .filter((point) => point.x != null).sort((left, right) => left.x - right.x);
  const common = { label: view.name ? `${label}: ${view.name}` : label, pointStyle: shape };
  if (view.thin)
    return [{ ...common, data: placed(line).map((point) => ({ ...point, margin: 0 })), showLine: true, pointRadius: 0,
              borderWidth: 1, borderColor: `${colour}40`, order: 3 }];
  const unplaced = view.points.find((point) => point.marks & REFERENCE && place(point).x == null);
  const others = view.points.filter((point) => !line.includes(point) && (!view.crowded || point.marks & BEST));
  return [
    { ...common, data: placed(line), showLine: true, borderColor: colour, backgroundColor: colour, borderWidth: 2,
      pointRadius: line.length > 40 ? 0 : 2.5, order: 1, level: unplaced && place(unplaced).y, ...style },
    { ...common, data: placed(others), borderColor: `${colour}77`, backgroundColor: `${colour}77`, borderWidth: 0,
      pointRadius: 2.5, order: 2 },
    { ...common, data: placed(view.points.filter((point) => point.marks & BEST)), pointStyle: "circle", pointRadius: 7,
      borderColor: colour, backgroundColor: "transparent", borderWidth: 2, order: 0 },
  ];
}

const varies = (points, control) =>
  new Set(points.map((point) => point.setting[control]).filter((value) => value != null)).size > 1;

/* Where no clock was set, the one that the card ran at stands in, on a dashed line. */
function against(views, control, height) {
  return views.flatMap((view) => {
    if (varies(view.points, control))
      return trace(view, view.points.filter((point) => point.marks & (1 << control)),
                   (point) => ({ x: point.setting[control], ...height(point) }));
    if (control !== CORE || view.points.some((point) => point.setting[CORE] != null || !point.observed)) return [];
    return trace(view, view.points, (point) => ({ x: point.observed, ...height(point) }), { borderDash: [5, 3] });
  });
}

function front(points) {
  let fastest = 0;
  return points.filter((point) => point.throughput == null || point.marks & PARETO)
    .sort((left, right) => left.power - right.power).filter((point) => point.speed > fastest && (fastest = point.speed));
}

function heading(parent, title, note) {
  add(parent, "h2", title);
  add(parent, "p", note, "note");
  return add(parent, "div", "", "pair");
}

/* A control's values, in as many bands as a map has room for. */
function bands(points, control) {
  const values = [...new Set(points.map((point) => point.setting[control] ?? Infinity))].sort((a, b) => a - b);
  const size = Math.ceil(values.length / MAX_MAP_STEPS);
  return groupBy([...values.keys()], (index) => (values[index] === Infinity ? -1 : Math.floor(index / size))).map((band) => {
    const [low, high] = [values[band[0]], values[band.at(-1)]];
    return { name: low === Infinity ? "not set" : low === high ? `${low}` : `${low}+`,
             holds: (point) => (point.setting[control] ?? Infinity) >= low && (point.setting[control] ?? Infinity) <= high };
  });
}

function drawMap(parent, view, [down, across]) {
  const box = add(parent, "div", "");
  add(box, "h3", view.gpu.label);
  const table = add(add(box, "div", "", "scroll"), "table", "", "map");
  const [rows, columns] = [bands(view.points, down).reverse(), bands(view.points, across)];
  const top = add(table, "tr", "");
  add(top, "th", AXES[down]).rowSpan = 2;
  add(top, "th", AXES[across]).colSpan = columns.length;
  const head = add(table, "tr", "");
  for (const column of columns) add(head, "th", column.name);
  const scale = Math.max(5, ...view.points.map((point) => Math.abs(gain(point.efficiency))));
  const decimals = columns.length > 8 ? 0 : 1;
  const rank = (point) => (point.marks & BEST ? Infinity : point.efficiency);
  for (const row of rows) {
    const line = add(table, "tr", "");
    add(line, "th", row.name);
    for (const column of columns) {
      const [point] = view.points.filter((one) => row.holds(one) && column.holds(one)).sort((a, b) => rank(b) - rank(a));
      const cell = add(line, "td", "");
      cell.style.background = "#f0f1ef";
      if (!point) continue;
      const change = gain(point.efficiency);
      cell.textContent = change.toLocaleString("en", { signDisplay: "exceptZero", minimumFractionDigits: decimals, maximumFractionDigits: decimals });
      cell.className = point.marks & BEST ? "best" : point.marks & TIE ? "tie" : point.marks & ALLOWED ? "" : "barred";
      cell.style.background = `rgba(${change < 0 ? "213, 94, 0" : "0, 158, 115"}, ${(0.7 * Math.abs(change)) / scale})`;
      cell.title = `${settingWords(point)}: ${percent(1 - point.speed)} of throughput lost`;
    }
  }
}

function drawMaps(parent, views) {
  const mapped = views.flatMap((view) => {
    const both = ([one, other]) => view.points.filter((point) => point.setting[one] != null && point.setting[other] != null);
    const pair = [[CAP, CORE], [MEMORY, CORE], [CAP, MEMORY]].find((two) => two.every((control) => varies(both(two), control)));
    return pair && !view.thin ? [[view, pair]] : [];
  });
  const maps = heading(parent, "The map of caps and clocks", mapped.length === 0 ? "No sweep here varies two controls together." :
    "Throughput for each watt, in per cent above the reference. The best is boxed, those that cannot be told from it are " +
    "dashed, and those that are unstable or too slow are struck out. A cell that holds several settings shows the best of them." +
    (mapped.length > MAX_MAPS ? ` These are the first ${MAX_MAPS} GPUs.` : ""));
  for (const [view, pair] of mapped.slice(0, MAX_MAPS)) drawMap(maps, view, pair);
}

function chooseViews(workload) {
  const gpus = data.gpus.filter((gpu) => gpu.shown);
  const membersOf = (gpu) => gpu.drawn.filter((member) => workload == null || member.workload === workload);
  const withThinLines = gpus.length <= 2 && gpus.flatMap(membersOf).length <= MAX_THIN_LINES;
  return gpus.flatMap((gpu) => {
    const members = membersOf(gpu), crowded = gpus.length > 4 && workload == null;
    if (members.length < 2) return members.map(({ points, workload: name, unit }) => ({ gpu, points, name, unit, crowded }));
    const thin = withThinLines ? members.map(({ points, workload: name }) => ({ gpu, points, name, thin: true })) : [];
    return [{ gpu, points: average(members), crowded }, ...thin];
  });
}

/* Whether views can share an axis in their own unit without flattening one another. */
function areAlike(views) {
  if (views.length === 0 || views.some((view) => !view.name || view.thin || view.unit !== views[0].unit)) return false;
  const levels = views.map(({ points: [{ reference }] }) => reference.throughput / reference.counted);
  return Math.max(...levels) < MAX_SPREAD * Math.min(...levels);
}

function drawSweeps(parent, workload) {
  const views = chooseViews(workload);
  const absolute = workload != null && areAlike(views);
  const unit = (absolute && views[0].unit) || "throughput";
  const efficiency = (point) => {
    const value = absolute ? point.throughput / point.counted : 100 * point.efficiency;
    return { y: absolute ? value : value - 100, margin: data.objective === "edp" ? 0 : value * point.meritMargin };
  };
  const lost = (point) => ({ y: -gain(point.speed), margin: 100 * point.speed * point.speedMargin });
  const perWatt = absolute ? `${unit} for each watt` : "% above the reference";
  const lostTitle = "% of throughput lost";
  const means = views.some((view) => !view.name) ? " A thick line is a GPU's workloads together." : "";

  const first = heading(parent, "Throughput for each watt",
    `A line moves one control, with the others as in the reference, and dots are the other settings.${means} A ring is the ` +
    "recommendation, a bar a 95% interval, a dotted level the default settings, and a dashed line a clock that was " +
    "observed rather than set.");
  const charts = ["Against the cap", "Against the core clock", "Against the memory clock"].map((title, control) =>
    plot(first, title, AXES[control], perWatt, against(views, control, efficiency)));
  const second = heading(parent, "Throughput lost", "Against the reference. A card may draw less than its cap allows.");
  const drawn = (point) => (absolute ? point.watts : 100 * point.power);
  const drawnTitle = absolute ? "power drawn (W)" : "power drawn (% of the reference's)";
  const mainCurve = (view) => {
    const control = [CAP, CORE, MEMORY].find((one) => varies(view.points, one));
    return control == null ? view.points : view.points.filter((point) => point.marks & ((1 << control) | REFERENCE));
  };
  charts.push(
    plot(second, "Against the cap", AXES[CAP], lostTitle, against(views, CAP, lost)) ??
      plot(second, "Against the core clock", AXES[CORE], lostTitle, against(views, CORE, lost)),
    plot(second, "Against the power drawn", drawnTitle, lostTitle,
         views.flatMap((view) => trace(view, mainCurve(view), (point) => ({ x: drawn(point), ...lost(point) })))));
  drawMaps(parent, views);
  const third = heading(parent, "The Pareto front", "No other setting is both faster and draws less than one on the line.");
  charts.push(plot(third, "Throughput against power", drawnTitle, absolute ? unit : "throughput (% of the reference's)",
    views.filter((view) => !view.thin).flatMap((view) =>
      trace(view, front(view.points), (point) => ({ x: drawn(point), y: absolute ? point.throughput : 100 * point.speed })))));
  for (const empty of [first, second, third].filter((pair) => !pair.hasChildNodes()))
    empty.previousSibling.textContent = "There are too few settings to draw.";
  return charts;
}

function drawFleet(parent) {
  const gpus = data.gpus.filter((gpu) => gpu.shown && gpu.workloads > 0);
  if (gpus.length === 0) return [];
  const box = add(parent, "div", "");
  add(box, "h3", "Energy for the same year of work");
  const bars = (label, key, backgroundColor) =>
    ({ label, backgroundColor, maxBarThickness: 28, data: gpus.map((gpu) => gpu.year[key].kwh) });
  const energy = new Chart(addCanvas(box, "Yearly energy"), {
    type: "bar",
    data: { labels: gpus.map((gpu) => gpu.label.slice(0, 36)), datasets: [bars("reference", "reference", "#b4bac0"), bars("tuned", "tuned", "#007a59")] },
    options: { animation: false, maintainAspectRatio: false, indexAxis: "y", plugins: { legend: { labels: { boxWidth: 14 } } },
               scales: { x: { title: { display: true, text: "kWh" }, ticks: { maxTicksLimit: 6 } }, y: { ticks: { autoSkip: false } } } },
  });
  const curve = (gpu, column, borderDash) => ({
    label: gpu.label, showLine: true, borderColor: gpu.colour, backgroundColor: gpu.colour, borderWidth: 2, pointRadius: 0, borderDash,
    data: gpu.host_curve.map((row) => ({ x: row[0], y: 100 * row[column] })),
  });
  const host = plot(parent, "How the rest of the machine absorbs the saving", "the host's power for each card (W)",
                    "% of the machine's energy saved", gpus.flatMap((gpu) => [curve(gpu, 1, []), curve(gpu, 2, [4, 4])]));
  add(host.canvas.parentNode.parentNode, "p", "A slower card keeps its host running for longer. Solid: the settings " +
      "recommended here. Dashed: settings chosen for that host, as --host-watts does.", "note");
  return [energy, host];
}
