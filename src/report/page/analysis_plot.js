/* One chart of the analysis page. A point whose x is DEFAULT has a place of its own, at the top of the axis. */
const DEFAULT = Infinity, PADDING = 0.07, DEFAULT_GAP = 0.22, LABEL_HEIGHT = 13;
const extent = (values) => [Math.min, Math.max].map((pick) => values.reduce((one, other) => pick(one, other)));

/* 95% intervals, and a dotted line at the level of the default settings. */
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

/* Each point's tag goes beside it, where it hides no other tag or point; the rings choose first. */
const tags = {
  id: "tags",
  afterDatasetsDraw({ ctx, data: { datasets }, scales: { x, y }, chartArea: area }) {
    const spots = [...datasets].sort((one, other) => one.order - other.order).flatMap(({ data: points, borderColor, pointRadius }) =>
      points.map((point) => ({ tag: point.tag, x: x.getPixelForValue(point.x), y: y.getPixelForValue(point.y), borderColor, pointRadius })));
    const taken = spots.map((spot) => [spot.x - 4, spot.y - 4, 8, 8]);
    const isFree = ([left, top, width, height]) =>
      left > area.left && left + width < area.right && top > area.top - 4 && top + height < area.bottom &&
      !taken.some(([l, t, w, h]) => left < l + w && l < left + width && top < t + h && t < top + height);
    ctx.save();
    Object.assign(ctx, { font: "11px system-ui, sans-serif", textBaseline: "top", strokeStyle: "#fafaf8", lineWidth: 3, lineJoin: "round" });
    for (const spot of spots.filter((one) => one.tag)) {
      const { width } = ctx.measureText(spot.tag), gap = spot.pointRadius + 4;
      const [left, middle, right] = [spot.x - gap - width, spot.x - width / 2, spot.x + gap];
      const [above, level, below] = [spot.y - gap - LABEL_HEIGHT + 2, spot.y - LABEL_HEIGHT / 2 + 1, spot.y + gap - 1];
      const box = [[middle, above], [right, level], [left, level], [middle, below], [left, above], [right, below], [right, above]]
        .map((corner) => [...corner, width, LABEL_HEIGHT - 2]).find(isFree);
      if (!box) continue;
      taken.push(box);
      ctx.fillStyle = spot.borderColor;
      ctx.strokeText(spot.tag, box[0], box[1]);
      ctx.fillText(spot.tag, box[0], box[1]);
    }
    ctx.restore();
  },
};

/* Moves the points at DEFAULT to their place, and gives the options of an axis that has room round them all. */
function fitAxis(points) {
  const unset = points.filter((point) => point.x === DEFAULT);
  const [low, high] = extent(points.map((point) => point.x).filter((x) => x !== DEFAULT));
  const span = high - low || high, place = high + (unset.length > 0 ? DEFAULT_GAP * span : 0);
  for (const point of unset) Object.assign(point, { x: place, isDefault: true });
  const options = { min: Math.max(0, low - PADDING * span), max: place + PADDING * span, ticks: { includeBounds: false, maxRotation: 0 } };
  if (unset.length === 0) return options;
  Object.assign(options.ticks, { autoSkip: false, maxTicksLimit: 8, callback: (value) => (value === place ? "default" : rounded(value)) });
  options.afterBuildTicks = (axis) => {
    axis.ticks = [...axis.ticks.filter(({ value }) => value <= high + PADDING * span), { value: place }];
  };
  return options;
}

function plot(parent, title, xTitle, yTitle, datasets) {
  const points = datasets.flatMap((dataset) => dataset.data);
  if (new Set(points.map((point) => point.words ?? point.x)).size < 2 || points.every((point) => point.x === DEFAULT)) return null;
  const box = add(parent, "div", "");
  add(box, "h3", title);
  const axis = (text) => ({ type: "linear", title: { display: true, text },
                            grid: { color: ({ tick }) => (tick?.value === 0 ? "#8a939c" : "#e6e8ea") } });
  const [low, high] = extent(points.flatMap((point) => [point.y - (point.margin || 0), point.y + (point.margin || 0)]));
  const room = 1.5 * PADDING * (high - low || Math.abs(high) || 1);
  const label = ({ dataset, raw }) =>
    [dataset.label, raw.words, `${raw.isDefault ? "default" : rounded(raw.x)}; ${rounded(raw.y)}`].filter(Boolean);
  const scales = { x: { ...axis(xTitle), ...fitAxis(points) },
                   y: { ...axis(yTitle), min: low - room, max: high + room, ticks: { includeBounds: false } } };
  return new Chart(addCanvas(box, title), {
    type: "scatter",
    data: { datasets },
    plugins: [marks, tags],
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "nearest", intersect: false },
      plugins: { legend: { display: false }, tooltip: { callbacks: { label } } },
      scales,
    },
  });
}
