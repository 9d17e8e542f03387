/* The analysis page's charts and maps. */
const settingWords = ({ setting, observed }) =>
  [["cap", "W"], ["core", "MHz"], ["memory", "MHz"]]
    .flatMap(([name, unit], control) => (setting[control] == null ? [] : `${name} ${setting[control]} ${unit}`))
    .concat(observed ? `ran at ${Math.round(observed)} MHz` : []).join(", ") || "default settings";

/* A setting in few letters, without the control that an axis already shows. */
const shortWords = ({ setting }, shown) =>
  [(value) => `${value} W`, (value) => `${value} MHz`, (value) => `mem ${value}`]
    .flatMap((words, control) => (setting[control] == null || control === shown ? [] : words(setting[control]))).join(", ");

/* Lines through some of a view's points, dots for the others, and a ring round the best. */
function trace(view, lines, place, { control, ...style } = {}) {
  const { colour, shape, label } = view.gpu;
  const tagOf = (point) => (point.marks & REFERENCE ? shortWords(point, control) || "reference" : shortWords(point, control));
  const placed = (points, tag) => points.map((point) => ({ ...place(point), words: settingWords(point), tag: tag?.(point) }))
    .filter((point) => point.x != null).sort((left, right) => left.x - right.x);
  const common = { label: view.name ? `${label}: ${view.name}` : label, pointStyle: shape, borderColor: colour, backgroundColor: colour };
  if (view.thin)
    return lines.map((line) => ({ ...common, data: placed(line).filter((point) => point.x !== DEFAULT).map((point) => ({ ...point, margin: 0 })),
                                  showLine: true, pointRadius: 0, borderWidth: 1, borderColor: `${colour}40`, order: 3 }));
  const best = view.points.filter((point) => point.marks & BEST);
  /* The points of a line along one control have the same tag, so one of them bears it. */
  const tagIn = (line) => (point) => view.tagged && !(point.marks & BEST) && (control == null || point.marks & REFERENCE ||
    !line || (point === line[0] && !line.includes(best[0]))) && tagOf(point);
  const unplaced = view.points.find((point) => point.marks & REFERENCE && place(point).x === DEFAULT);
  const others = view.points.filter((point) => !lines.some((line) => line.includes(point)) && (!view.crowded || point.marks & BEST));
  const faded = view.sparse ? colour : `${colour}77`, radius = view.sparse ? 3.5 : 2.5;
  const segment = { borderDash: ({ p1 }) => (p1.raw?.isDefault ? [2, 4] : undefined) };
  return [
    ...lines.map((line) => ({ ...common, data: placed(line, tagIn(line)), showLine: true, borderWidth: 2, segment,
                              pointRadius: line.length > 40 ? 0 : radius, order: 1, ...style })),
    { ...common, data: placed(others, tagIn(null)), borderColor: faded, backgroundColor: faded, borderWidth: 0, pointRadius: radius,
      order: 2, level: unplaced && place(unplaced).y },
    { ...common, data: placed(best, (point) => (view.tagged ? `best: ${shortWords(point) || "default"}` : view.apart && view.name.slice(0, 24))),
      pointStyle: "circle", pointRadius: 7, backgroundColor: "transparent", borderWidth: 2, order: 0 },
  ];
}

const valuesOf = (points, control) => new Set(points.map((point) => point.setting[control] ?? DEFAULT));
const varies = (points, control) => [...valuesOf(points, control)].filter((value) => value !== DEFAULT).length > 1;
const othersOf = (point, control) => point.setting.filter((_, other) => other !== control);

/* Of a few settings, all that differ in this control alone are joined; of many, only those that are otherwise as the reference. */
function linesAlong(view, control) {
  const isSet = (point) => point.setting[control] != null;
  if (!view.sparse) return [view.points.filter((point) => point.marks & ((1 << control) | REFERENCE))];
  return groupBy(view.points, (point) => String(othersOf(point, control))).filter((line) => line.length > 1 && line.some(isSet));
}

/* Where no clock was set, the one that the card ran at stands in, on a dashed line. */
function against(views, control, height) {
  return views.flatMap((view) => {
    const hasPlace = (point) => point.marks & REFERENCE || ((view.sparse || point.marks & BEST) && shortWords(point));
    if (varies(view.points, control))
      return trace(view, linesAlong(view, control),
                   (point) => ({ x: point.setting[control] ?? (hasPlace(point) ? DEFAULT : null), ...height(point) }), { control });
    if (control !== CORE || view.points.some((point) => point.setting[CORE] != null || !point.observed)) return [];
    return trace(view, [view.points], (point) => ({ x: point.observed, ...height(point) }), { borderDash: [5, 3] });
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
  const values = [...valuesOf(points, control)].sort((a, b) => a - b);
  const size = Math.ceil(values.length / MAX_MAP_STEPS);
  return groupBy([...values.keys()], (index) => (values[index] === DEFAULT ? -1 : Math.floor(index / size))).map((band) => {
    const [low, high] = [values[band[0]], values[band.at(-1)]];
    return { name: low === DEFAULT ? "default" : low === high ? `${low}` : `${low}+`,
             holds: (point) => (point.setting[control] ?? DEFAULT) >= low && (point.setting[control] ?? DEFAULT) <= high };
  });
}

/* Where there is room, each pair of the other two controls has a row, so that no setting hides another. */
function mapRows(points, down, across) {
  const third = [CAP, CORE, MEMORY].find((control) => control !== down && control !== across);
  const pairs = bands(points, down).reverse().flatMap((one) => bands(points, third).reverse().map((other) =>
    ({ name: `${one.name} / ${other.name}`, holds: (point) => one.holds(point) && other.holds(point) })))
    .filter((pair) => points.some(pair.holds));
  return valuesOf(points, third).size > 1 && pairs.length <= MAX_MAP_STEPS
    ? [`${AXES[down]} / ${AXES[third]}`, pairs] : [AXES[down], bands(points, down).reverse()];
}

function drawMap(parent, view, [down, across]) {
  const box = add(parent, "div", "");
  add(box, "h3", view.apart ? `${view.gpu.label}: ${view.name}` : view.gpu.label);
  const table = add(add(box, "div", "", "scroll"), "table", "", "map");
  const [rowTitle, rows] = mapRows(view.points, down, across), columns = bands(view.points, across);
  const top = add(table, "tr", "");
  add(top, "th", rowTitle).rowSpan = 2;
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
    const pairs = [[CAP, CORE], [MEMORY, CORE], [CAP, MEMORY]];
    const pair = pairs.find((two) => two.every((control) => varies(both(two), control))) ??
      pairs.find((two) => two.every((control) => valuesOf(view.points, control).size > 1));
    return pair && !view.thin ? [[view, pair]] : [];
  });
  const maps = heading(parent, "The map of caps and clocks", mapped.length === 0 ? "No sweep here varies more than one control." :
    "Throughput for each watt, in per cent above the reference. The best is boxed, those that cannot be told from it are " +
    "dashed, and those that are unstable or too slow are struck out. An empty cell was not tried, and one that holds several settings shows the best of them." +
    (mapped.length > MAX_MAPS ? ` These are the first ${MAX_MAPS}.` : ""));
  for (const [view, pair] of mapped.slice(0, MAX_MAPS)) drawMap(maps, view, pair);
}

/* The few settings of a search, in the order of their savings. */
function drawRanking(parent, { points }) {
  add(parent, "h2", "Every setting measured");
  add(parent, "p", "Energy is for the same work. Both figures are against the reference.", "note");
  const table = add(add(parent, "div", "", "scroll"), "table", "", "wrap ranking");
  const head = add(add(table, "thead", ""), "tr", ""), body = add(table, "tbody", "");
  for (const name of ["Setting", "Energy saved", "Throughput lost", ""]) add(head, "th", name, "text");
  const shares = (point) => [1 - 1 / point.efficiency, 1 - point.speed];
  const scale = Math.max(0.05, ...points.flatMap(shares));
  for (const point of [...points].sort((one, other) => other.efficiency - one.efficiency)) {
    const line = add(body, "tr", "", point.marks & BEST ? "part" : "");
    add(line, "td", settingWords({ ...point, observed: !shortWords(point) && !(point.marks & REFERENCE) && point.observed }), "text");
    shares(point).forEach((share, column) =>
      add(line, "td", percent(share), column ? "bar lost" : "bar").style.setProperty("--share", Math.max(0, share) / scale));
    const verdicts = [[BEST, "best"], [TIE, "as good"], [REFERENCE, "reference"], [ALLOWED, ""]];
    add(line, "td", verdicts.find(([mark]) => point.marks & mark)?.[1] ?? "unstable or too slow", "text");
  }
}

function chooseViews(workload) {
  const gpus = data.gpus.filter((gpu) => gpu.shown);
  const membersOf = (gpu) => gpu.drawn.filter((member) => workload == null || member.workload === workload);
  const withThinLines = gpus.length <= 2 && gpus.flatMap(membersOf).length <= MAX_THIN_LINES;
  const views = gpus.flatMap((gpu) => {
    const members = membersOf(gpu), crowded = gpus.length > 4 && workload == null;
    /* Workloads that were tried at different settings have no mean to draw. */
    const apart = members.length > 1 && gpu.tried_apart && members.length <= MAX_MAPS;
    if (members.length < 2 || apart)
      return members.map(({ points, workload: name, unit }) => ({ gpu, points, name, unit, crowded, apart }));
    const thin = withThinLines ? members.map(({ points, workload: name }) => ({ gpu, points, name, thin: true })) : [];
    return [{ gpu, points: average(members), crowded }, ...thin];
  });
  const solid = views.filter((view) => !view.thin);
  for (const view of solid) {
    view.sparse = !view.crowded && view.points.length <= MAX_SPARSE_POINTS;
    view.tagged = view.sparse && solid.length === 1;
  }
  return views;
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

  if (views[0]?.tagged && views[0].points.length > 1) drawRanking(parent, views[0]);
  const first = heading(parent, "Throughput for each watt",
    `A line joins settings that differ in one control; one that was left alone is at "default".${means} A ring is the ` +
    "recommendation, a bar a 95% interval, a dotted level the reference, and a dashed line a clock that was " +
    "observed rather than set.");
  const charts = ["Against the cap", "Against the core clock", "Against the memory clock"].map((title, control) =>
    plot(first, title, AXES[control], perWatt, against(views, control, efficiency)));
  const second = heading(parent, "Throughput lost", "Against the reference. A card may draw less than its cap allows.");
  const drawn = (point) => (absolute ? point.watts : 100 * point.power);
  const drawnTitle = absolute ? "power drawn (W)" : "power drawn (% of the reference's)";
  const mainCurve = (view) => {
    if (view.sparse) return front(view.points);
    const control = [CAP, CORE, MEMORY].find((one) => varies(view.points, one));
    return control == null ? view.points : view.points.filter((point) => point.marks & ((1 << control) | REFERENCE));
  };
  charts.push(
    plot(second, "Against the cap", AXES[CAP], lostTitle, against(views, CAP, lost)),
    plot(second, "Against the core clock", AXES[CORE], lostTitle, against(views, CORE, lost)),
    plot(second, "Against the power drawn", drawnTitle, lostTitle,
         views.flatMap((view) => trace(view, [mainCurve(view)], (point) => ({ x: drawn(point), ...lost(point) })))));
  drawMaps(parent, views);
  const third = heading(parent, "The Pareto front", "No other setting is both faster and draws less than one on the line.");
  charts.push(plot(third, "Throughput against power", drawnTitle, absolute ? unit : "throughput (% of the reference's)",
    views.filter((view) => !view.thin).flatMap((view) =>
      trace(view, [front(view.points)], (point) => ({ x: drawn(point), y: absolute ? point.throughput : 100 * point.speed })))));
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
