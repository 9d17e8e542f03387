/* Draws the experiment's charts from the JSON in #data. */
(() => {
  const SHOWN_AT_FIRST = ["static", "simple", "paper", "part"];
  const LEARNING_VARIANTS = 6; /* the first ones, which differ only in what is learned */
  const PALETTE = ["#009e73", "#d55e00", "#e69f00", "#56b4e9", "#0072b2", "#444444", "#cc79a7", "#999999"];
  const SHAPES = ["circle", "triangle", "rect", "rectRot"];
  const policyLabel = (name) => (data.reimplemented.includes(name) ? `${name} (re-implementation)` : name);
  const coloured = (label, colour, values, style) =>
    ({ label, borderColor: colour, backgroundColor: colour, data: values, ...style });
  const axis = (text, more) => ({ title: { display: true, text }, ...more });

  function draw(parent, title, type, content, options, plugins = []) {
    return new Chart(addCanvas(parent, title), {
      type,
      data: content,
      plugins,
      options: {
        animation: false,
        maintainAspectRatio: false,
        ...options,
        plugins: {
          title: { display: true, text: title },
          legend: { position: "bottom", labels: { boxWidth: 9, boxHeight: 9, padding: 14, usePointStyle: true } },
          ...options.plugins,
        },
      },
    });
  }

  function sideBySide(id, drawCase) {
    const pair = add(document.getElementById(id), "div", "", "pair");
    for (const study of data.cases) drawCase(add(pair, "div", ""), `${study.label} (simulated)`, study);
  }

  const paint = (id, painter) => ({
    id,
    afterDatasetsDraw(chart) {
      const { left, top, width, height } = chart.chartArea;
      chart.ctx.save();
      chart.ctx.beginPath();
      chart.ctx.rect(left, top, width, height);
      chart.ctx.clip();
      painter(chart.ctx, chart.scales, chart);
      chart.ctx.restore();
    },
  });

  sideBySide("power", (parent, title, study) => {
    const names = Object.keys(study.policies);
    const figures = Object.values(study.policies);
    const captions = paint("captions", (ctx, { x, y }) => {
      ctx.fillStyle = "#1d2329";
      ctx.textBaseline = "middle";
      figures.forEach(({ power_w, fps }, i) =>
        ctx.fillText(`${power_w.mean.toFixed(0)} W, ${fps.mean.toFixed(1)} fps`,
                     x.getPixelForValue(power_w.mean) + 6, y.getPixelForValue(i)));
    });
    const watts = (each) => Object.values(each.policies).map((policy) => policy.power_w.mean);
    const most = Math.max(...data.cases.flatMap(watts));
    const bars = coloured("watts", names.map((name) => policyColours[name]), watts(study));
    draw(parent, title, "bar", { labels: names.map(policyLabel), datasets: [bars] }, {
      indexAxis: "y",
      plugins: { legend: { display: false } },
      scales: { x: axis("watts", { min: 0, suggestedMax: 1.35 * most }), y: { grid: { display: false } } },
    }, [captions]);
  });

  function drawStability() {
    const host = document.getElementById("stability");
    const menu = add(add(host, "label", "Scene "), "select", "");
    for (const scene of data.scenes) add(menu, "option", scene.name);
    menu.selectedIndex = Math.max(0, data.scenes.findIndex((scene) => !scene.trained_on));
    const charts = data.cases.map((study) => {
      const lines = Object.keys(study.policies).map((name) =>
        coloured(policyLabel(name), policyColours[name], [], {
          hidden: !SHOWN_AT_FIRST.includes(name),
          borderWidth: name === "part" ? 2.5 : 1.5,
        }));
      return draw(host, `${study.label} (simulated)`, "line", { datasets: lines }, {
        interaction: { mode: "index", intersect: false },
        elements: { point: { radius: 0 } },
        scales: {
          x: axis("position in the load, after the warm-up (s)", { type: "linear", min: 0 }),
          y: axis("frames a second", { suggestedMin: data.target_fps / 2, max: 1.5 * data.target_fps }),
        },
      });
    });
    function show() {
      charts.forEach((chart, which) => {
        const { time_s, fps } = data.cases[which].series[menu.selectedIndex];
        Object.values(fps).forEach((rates, i) => {
          chart.data.datasets[i].data =
            rates.map((y, at) => ({ x: time_s[at] - data.warm_up_s, y })).filter((point) => point.x >= 0);
        });
        chart.options.scales.x.max = Math.ceil(time_s[time_s.length - 1] - data.warm_up_s);
        chart.update();
      });
    }
    menu.addEventListener("change", show);
    show();
  }
  drawStability();

  draw(document.getElementById("forecast"), "Lower is better", "bar", {
    labels: data.scenes.map((scene) => (scene.trained_on ? [scene.name, "(trained on)"] : scene.name)),
    datasets: Object.entries(data.predictors).map(([key, label], i) =>
      coloured(label, PALETTE[i], data.scenes.map((scene) => 100 * scene.forecast.error[key]))),
  }, { scales: { x: { grid: { display: false } }, y: axis("mean absolute error (%)", { min: 0 }) } });

  sideBySide("nodes", (parent, title, study) => {
    const datasets = Object.keys(study.nodes[0].saved_w).flatMap((name) => {
      const points = (watts) => study.nodes.map((cluster) => ({ x: cluster.nodes, y: watts(cluster) }));
      const alone_w = study.nodes[0].saved_w[name].mean;
      return [
        coloured(`part against ${name}`, policyColours[name], points((cluster) => cluster.saved_w[name].mean),
                 { pointRadius: 4, borderWidth: 2 }),
        coloured("if linear", policyColours[name], points((cluster) => cluster.nodes * alone_w),
                 { pointRadius: 0, borderWidth: 1, borderDash: [5, 4], pointStyle: "line" }),
      ];
    });
    draw(parent, title, "line", { datasets }, {
      scales: { x: axis("nodes", { type: "linear", min: 0 }), y: axis("watts saved", { beginAtZero: true }) },
    });
  });

  function drawAblation(parent, title, variants) {
    const intervals = paint("intervals", (ctx, { x, y }, chart) =>
      variants.forEach(([, { late, joules_per_frame: energy }], i) => {
        if (!chart.isDatasetVisible(i)) return;
        const at = (across, up) => [x.getPixelForValue(100 * (late.mean + across * late.margin)),
                                    y.getPixelForValue(energy.mean + up * energy.margin)];
        ctx.strokeStyle = PALETTE[i];
        ctx.beginPath();
        for (const [across, up] of [[1, 0], [0, 1]]) {
          ctx.moveTo(...at(-across, -up));
          ctx.lineTo(...at(across, up));
        }
        ctx.stroke();
      }));
    const datasets = variants.map(([label, { late, joules_per_frame: energy }], i) =>
      coloured(label, PALETTE[i], [{ x: 100 * late.mean, y: energy.mean }],
               { pointRadius: i ? 5 : 8, pointStyle: SHAPES[i % SHAPES.length] }));
    const spanning = (key, scale) => {
      const ends = variants.flatMap(([, { [key]: { mean, margin } }]) => [mean - margin, mean + margin]);
      return { suggestedMin: scale * Math.max(0, Math.min(...ends)), suggestedMax: scale * Math.max(...ends) };
    };
    draw(parent, title, "scatter", { datasets }, {
      scales: {
        x: axis("avoidably late (%)", spanning("late", 100)),
        y: axis("joules a frame", spanning("joules_per_frame", 1)),
      },
    }, [intervals]);
  }
  sideBySide("ablation", (parent, title, study) => {
    const variants = Object.entries(study.ablation);
    drawAblation(parent, title, variants);
    drawAblation(parent, `${title}: the forecast and the margin, closer`, variants.slice(0, LEARNING_VARIANTS));
  });
})();
